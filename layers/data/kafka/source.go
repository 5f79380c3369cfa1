package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/broker"
	"github.com/qualimaster/qualimaster/layers/data/message"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// These bound what is fetched ahead from a broker and a partition. They count compressed bytes,
// which may come to thirty times as many in memory. A larger batch of messages comes all the same.
const (
	fetchBytes     = 256 << 10
	partitionBytes = 128 << 10
)

// errChanged ends a session, so that the next one looks at the topic anew.
var errChanged = errors.New("the topic has other partitions than before")

// source reads without a consumer group, as the checkpoint holds its offsets.
type source struct {
	dialer
	decoder   *message.Decoder
	startsNew bool
	at        readPosition
}

func openSource(o sdk.Opening) (sdk.Source, error) {
	s := &source{startsNew: broker.StartsAtNew(o.With), at: readPosition{Topic: o.With["topic"].Text, Watermark: sdk.NoWatermark}}
	if err := position.Decode(o.From, &s.at); err != nil {
		return nil, err
	}
	var dialErr, decodeErr error
	s.dialer, dialErr = newDialer(o)
	s.decoder, decodeErr = message.NewDecoder(o.Records, o.With)
	return broker.NewSource(o, s.decoder, s.connect), errors.Join(dialErr, decodeErr, broker.Unchanged(o.With, "topic", s.at.Topic))
}

type session struct {
	*source
	client *kgo.Client
	id     kadm.TopicID
	// began is the sum of the offsets at which the session began.
	began int64
	// ends are the latest known ends of the partitions.
	ends atomic.Pointer[[]int64]

	// starts are where the partitions began, until the first Read has caught up with them.
	starts  []int64
	fetched []kgo.FetchPartition
}

func (s *source) connect(ctx context.Context) (broker.Session, error) {
	client, err := s.dial(
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxPartitionBytes(partitionBytes),
		kgo.FetchMaxWait(time.Second), kgo.MetadataMinAge(10*time.Millisecond),
	)
	if err != nil {
		return nil, err
	}
	session := &session{source: s, client: client}
	if err := session.begin(ctx); err != nil {
		client.Close()
		return nil, s.explain(err)
	}
	return session, nil
}

func (s *session) begin(ctx context.Context) error {
	topic, err := s.describe(ctx, s.client)
	if err != nil {
		return err
	}
	s.id = topic.ID
	admin := kadm.NewClient(s.client)
	if s.starts, err = s.list(ctx, admin.ListStartOffsets); err != nil {
		return err
	}
	ends, err := s.list(ctx, admin.ListEndOffsets)
	if err != nil {
		return err
	}
	if err := s.at.fit(topic.ID, s.starts, ends, s.startsNew); err != nil {
		return err
	}
	offsets := map[int32]kgo.Offset{}
	for i, p := range s.at.Partitions {
		next := max(p.Next, s.starts[i])
		offsets[int32(i)], s.began = kgo.NoResetOffset().At(next), s.began+next
	}
	s.ends.Store(&ends)
	s.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{s.topic: offsets})
	return nil
}

// list returns an offset for each partition.
func (s *session) list(ctx context.Context, ask func(context.Context, ...string) (kadm.ListedOffsets, error)) ([]int64, error) {
	listed, err := ask(ctx, s.topic)
	if err = cmp.Or(err, listed.Error()); err != nil {
		return nil, err
	}
	offsets := make([]int64, len(listed[s.topic]))
	for i := range offsets {
		offsets[i] = listed[s.topic][int32(i)].Offset
	}
	return offsets, nil
}

// Read gives a first reading at once, for its position. Each later one is of one partition.
func (s *session) Read(ctx context.Context) (reading sdk.Reading, taken int64, err error) {
	if s.starts != nil {
		reading = s.decoder.Take(s.topic, s.at.Watermark)
		reading.Rejected, s.starts = s.skipTo(s.starts), nil
	} else {
		if err := s.fetch(ctx); err != nil {
			return reading, 0, s.explain(err)
		}
		reading = s.decode(&s.fetched[0])
	}
	reading.Watermark = s.at.advance(*s.ends.Load())
	reading.Position = position.Encode(&s.at)
	for _, p := range s.at.Partitions {
		taken += p.Next
	}
	return reading, taken - s.began, nil
}

// skipTo reports the messages before the starts of the partitions as missing.
func (s *session) skipTo(starts []int64) (missing []record.DeadLetter) {
	for i, start := range starts {
		if p := &s.at.Partitions[i]; p.Next < start {
			missing = append(missing, record.DeadLetter{File: s.origin(int32(i)), Line: int(p.Next), Cause: fmt.Sprintf(
				"missing: %d offsets, %d to %d, left the partition before they were read; let the topic keep more", start-p.Next, p.Next, start-1)})
			p.Next = start
		}
	}
	return missing
}

func (s *session) origin(partition int32) string { return fmt.Sprint(s.topic, "/", partition) }

// fetch returns once the first of the fetched partitions has messages.
func (s *session) fetch(ctx context.Context) error {
	for {
		for len(s.fetched) > 0 && len(s.fetched[0].Records) == 0 {
			s.fetched[0], s.fetched = kgo.FetchPartition{}, s.fetched[1:]
		}
		if len(s.fetched) > 0 {
			return nil
		}
		fetches := s.client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for _, fetch := range fetches {
			for _, topic := range fetch.Topics {
				if topic.TopicID != [16]byte{} && topic.TopicID != s.id { // old brokers give none
					return errChanged
				}
				s.fetched = append(s.fetched, topic.Partitions...)
			}
		}
		for _, f := range s.fetched {
			s.at.Partitions[f.Partition].end = f.LastStableOffset
		}
	}
}

func (s *session) decode(from *kgo.FetchPartition) sdk.Reading {
	p, due := &s.at.Partitions[from.Partition], from.Records[0].Timestamp
	for ; len(from.Records) > 0 && !s.decoder.Full(); from.Records = from.Records[1:] {
		r := from.Records[0]
		if p.Next = r.Offset + 1; !r.Attrs.IsControl() {
			s.decoder.Add(r.Value, r.Offset)
		}
	}
	reading := s.decoder.Take(s.origin(from.Partition), max(p.Watermark, s.at.Watermark))
	p.Watermark, reading.Due = reading.Watermark, due
	return reading
}

func (s *session) Offered(ctx context.Context) (offered int64, err error) {
	topic, err := s.describe(ctx, s.client)
	if err != nil {
		return 0, s.explain(err)
	}
	ends, err := s.list(ctx, kadm.NewClient(s.client).ListCommittedOffsets)
	if err != nil {
		return 0, s.explain(err)
	}
	if topic.ID != s.id || len(ends) != len(*s.ends.Load()) {
		return 0, errChanged
	}
	s.ends.Store(&ends)
	for _, end := range ends {
		offered += end
	}
	return offered - s.began, nil
}

func (s *session) Close() { s.client.Close() }
