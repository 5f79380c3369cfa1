package execution

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// After a stop, the stages get stopGrace for their queues, and then the sinks as long for theirs.
// What is left stays pending, in the last checkpoint. A call that is still running at
// stopDeadline is abandoned, and the checkpoint before stands.
const (
	stopGrace    = 2 * time.Second
	stopDeadline = 10 * time.Second
)

var errAbandoned = errors.New("the pipeline did not stop in time")

func (r *run) stop() {
	r.reading.end()
	for delay, end := range map[time.Duration]func(){
		stopGrace:     r.dealing.end,
		2 * stopGrace: r.writing.end,
		stopDeadline:  func() { r.cancel(errAbandoned) },
	} {
		timer := time.AfterFunc(delay, end)
		context.AfterFunc(r.ctx, func() { timer.Stop() })
	}
}

func (r *run) wait() error {
	r.reading.workers.Wait()
	finished := r.awaitQuiet(r.dealing, observe.Window, observe.Family, observe.Sink) && r.sourcesEnded()
	r.dealing.end()
	r.dealing.workers.Wait()
	for _, g := range r.gates() {
		g.cut(func() {})
	}
	r.awaitQuiet(r.writing, observe.Sink)
	r.writing.end()
	r.writing.workers.Wait()

	// A pipeline that ends before the others stays ended if their run is resumed. So does one
	// whose worker is lost before the leader has heard of the end.
	keep := r.checkpoints.enabled() && (!finished || r.worker.Replicate != nil || !r.worker.othersEnded(r.pipeline))
	var err error
	if keep && r.ctx.Err() == nil {
		if err = r.checkpoints.take(context.Background(), func() {}); err != nil {
			err = fmt.Errorf("the last checkpoint failed, so a resume goes back to the one before: %w", err)
		}
	}
	failure := context.Cause(r.ctx)
	closing := r.close()
	switch {
	case errors.Is(failure, errAbandoned):
		r.worker.Log.Warn("gave up a call that was still running; a resume repeats it", "pipeline", r.pipeline)
		return nil
	case failure != nil:
		return failure
	case !finished || err != nil || closing != nil:
		return errors.Join(err, closing)
	}
	r.finished.Store(true)
	if keep {
		return r.worker.Checkpoints.MarkEnded(r.pipeline)
	}
	return r.worker.Checkpoints.Forget(r.pipeline)
}

func (r *run) sourcesEnded() bool {
	return !slices.ContainsFunc(r.nodes, func(n *node) bool {
		s, is := n.station.(*source)
		return is && !s.ended
	})
}

// awaitQuiet reports whether the nodes of some kinds ran out of work before the context ended.
// As records may go round in cycles, it asks them all again until none has moved anything.
func (r *run) awaitQuiet(ctx context.Context, kinds ...observe.Kind) bool {
	nodes := slices.DeleteFunc(slices.Clone(r.nodes), func(n *node) bool { return !slices.Contains(kinds, n.Kind) })
	for lastMoves := -1; ; {
		for _, n := range nodes {
			select {
			case <-n.inbox.idle:
				n.station.gateway().cut(func() {})
			case <-ctx.Done():
				return false
			}
		}
		moves, allEmpty := 0, true
		for _, n := range nodes {
			count, empty := n.inbox.activity()
			moves, allEmpty = moves+count, allEmpty && empty
		}
		if allEmpty && moves == lastMoves {
			return r.ctx.Err() == nil
		}
		lastMoves = moves
	}
}

// close frees everything. It waits for the changes under way, which end with the run.
func (r *run) close() error {
	r.closed.Store(true)
	defer r.cancel(errEnded)
	r.reading.end()
	r.dealing.end()
	var closes errgroup.Group
	for _, n := range r.nodes {
		if n.station != nil {
			closes.Go(func() error {
				n.changing.Lock()
				defer n.changing.Unlock()
				return n.blame(n.station.close())
			})
		}
	}
	return closes.Wait()
}
