package line

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/layers/cluster/jet"
)

const (
	// laneCount streams share the lines, as one server leads each.
	laneCount = 4
	// window is how many messages of a line a stream holds. It refuses more, and so holds the writer back.
	window = 64
	// maxPiece keeps a message well below the 1 MiB that a server takes by default.
	maxPiece = 512 << 10
	// forgotten is the age at which a stream drops what a dead process has left.
	forgotten = time.Hour
)

// Lanes are in memory: after the loss of a majority, pipelines go back to their checkpoints in any case.
func (e *Exchange) laneConfig(lane, replicas int) jetstream.StreamConfig {
	subjects := fmt.Sprintf("%s.flow.%d.>", e.prefix, lane)
	return jetstream.StreamConfig{
		Name: fmt.Sprintf("%s_flows_%d", e.prefix, lane), Description: "QualiMaster: flows between workers",
		Subjects: []string{subjects}, Storage: jetstream.MemoryStorage, Replicas: replicas,
		MaxMsgsPerSubject: window, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true, MaxAge: forgotten,
		RePublish: &jetstream.RePublish{Source: subjects, Destination: fmt.Sprintf("%s.arrived.%d.>", e.prefix, lane)},
	}
}

func (e *Exchange) subject(lane int, to, id string) string {
	return fmt.Sprintf("%s.flow.%d.%s.%s", e.prefix, lane, to, id)
}

func (e *Exchange) openLanes(ctx context.Context, replicas int) error {
	var opens errgroup.Group
	for lane := range e.lanes {
		opens.Go(func() (err error) {
			if e.lanes[lane], err = jet.Stream(ctx, e.js, e.laneConfig(lane, replicas)); err != nil {
				return fmt.Errorf("cannot make the stream for flows with %d replicas: %w", replicas, err)
			}
			return nil
		})
	}
	return opens.Wait()
}
