package kafka

import (
	"fmt"

	"github.com/qualimaster/qualimaster/layers/data/broker"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// readPosition is a source's place in a topic.
type readPosition struct {
	Topic string
	// ID tells the topic from a later one of its name.
	ID         [16]byte
	Partitions []partition
	Watermark  int64
}

type partition struct {
	Next, Watermark int64
	// end is where the partition ended at the last fetch.
	end int64
}

// fit checks the position against the topic as it is, and takes in new partitions.
func (at *readPosition) fit(id [16]byte, starts, ends []int64, startsNew bool) error {
	fresh := at.Partitions == nil
	if len(starts) != len(ends) {
		return fmt.Errorf("the partitions of topic %s are changing", at.Topic)
	}
	if !fresh && (id != at.ID || len(ends) < len(at.Partitions)) {
		return fmt.Errorf("topic %s has been deleted and created again since it was last read; %w", at.Topic, broker.ErrLostPlace)
	}
	for i, p := range at.Partitions {
		if ends[i] < p.Next {
			return fmt.Errorf("partition %d of topic %s ends at offset %d, but had been read up to %d: its brokers have lost messages; %w",
				i, at.Topic, ends[i], p.Next, broker.ErrLostPlace)
		}
	}
	at.ID = id
	for i := len(at.Partitions); i < len(ends); i++ {
		p := partition{Watermark: sdk.NoWatermark}
		if fresh && startsNew {
			p.Next = ends[i]
		} else if fresh {
			p.Next = starts[i]
		}
		at.Partitions = append(at.Partitions, p)
	}
	return nil
}

// advance returns the watermark: that of the slowest partition with messages waiting or, if none
// has any, that of the fastest. So a backlog makes no record late, and an idle partition holds up no window.
func (at *readPosition) advance(ends []int64) int64 {
	slowest, fastest := sdk.EndOfTime, sdk.NoWatermark
	for i, p := range at.Partitions {
		if fastest = max(fastest, p.Watermark); p.Next < max(ends[i], p.end) {
			slowest = min(slowest, p.Watermark)
		}
	}
	at.Watermark = max(at.Watermark, min(slowest, fastest))
	return at.Watermark
}
