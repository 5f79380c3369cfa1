package execution

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Checkpoints of large state come less often, so that the stream stands still for at most
// one part in stallShare of the time, and they are being written for one part in writeShare.
const (
	stallShare = 50
	writeShare = 10
)

// checkpointer takes a run's checkpoints. Each cuts the stream at every node at once, and
// saves the queued records with the state, so it never waits for a backlog.
type checkpointer struct {
	run    *run
	taking chan struct{} // a lock
	last   []observe.Counts
	stored atomic.Int64 // counts those that have been written

	mu      sync.Mutex
	taken   time.Time
	trouble string
	// The latest checkpoint stopped the stream for stalled, of the time that it took.
	stalled, took time.Duration
}

func (c *checkpointer) enabled() bool { return c.run.worker.CheckpointInterval > 0 }

// begin takes checkpoints for as long as the stages deal. It is called before any record moves.
// A fresh run gets one of that point, so that its dead letters are not stored twice after an early crash.
func (c *checkpointer) begin(resumed *checkpoint.Checkpoint) error {
	r := c.run
	if !c.enabled() {
		return r.worker.Checkpoints.Forget(r.pipeline)
	}
	c.taken, c.last = resumed.Taken, c.counts()
	if resumed.Taken.IsZero() {
		position, err := r.worker.DeadLetters.Position(r.pipeline)
		if err != nil {
			return err
		}
		c.report(c.store(&checkpoint.Checkpoint{Taken: time.Now(), DeadLetters: position}))
	}
	r.dealing.workers.Go(func() { c.work(r.dealing) })
	return nil
}

func (c *checkpointer) work(ctx context.Context) {
	for {
		stalled, took := c.cost()
		select {
		case <-time.After(max(c.run.worker.CheckpointInterval, stallShare*stalled, writeShare*took)):
		case <-ctx.Done():
			return
		}
		if err := c.take(ctx, nil); ctx.Err() == nil {
			c.report(err)
		}
	}
}

// take writes a checkpoint, unless nothing has happened since the last. If there is something
// to do in the cut, it does that, and writes one in any case.
func (c *checkpointer) take(ctx context.Context, inCut func()) error {
	return c.alone(ctx, func() error { return c.takeAlone(ctx, inCut) })
}

func (c *checkpointer) alone(ctx context.Context, do func() error) error {
	select {
	case c.taking <- struct{}{}:
		defer func() { <-c.taking }()
		return do()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *checkpointer) takeAlone(ctx context.Context, inCut func()) error {
	counts := c.counts()
	if inCut == nil && slices.Equal(counts, c.last) {
		return nil
	}
	release, err := holdAll(ctx, c.run.gates())
	if err != nil {
		return err
	}
	began := time.Now()
	saved, err := c.capture()
	if err == nil && inCut != nil {
		inCut()
	}
	release()
	if err != nil {
		return err
	}
	stalled := time.Since(began)
	if err = c.write(saved); err == nil {
		c.last = counts
		c.run.releaseOutboxes()
		c.run.releaseSources(saved)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stalled, c.took = stalled, time.Since(began)
	return err
}

func (c *checkpointer) counts() []observe.Counts {
	counts := make([]observe.Counts, len(c.run.nodes))
	for i, n := range c.run.nodes {
		counts[i] = n.meter.total()
	}
	return counts
}

// capture copies the run, which must stand still.
func (c *checkpointer) capture() (*checkpoint.Checkpoint, error) {
	r := c.run
	saved := &checkpoint.Checkpoint{Taken: time.Now(), Nodes: map[string]*checkpoint.Node{}}
	var saves errgroup.Group
	for _, n := range r.nodes {
		node := &checkpoint.Node{Shape: shapeOf(n.Node), Counts: n.meter.total()}
		if saved.Nodes[n.Name] = node; n.station != nil {
			saves.Go(func() error { return n.blame(n.station.save(node)) })
		}
	}
	var err error
	saved.DeadLetters, err = r.worker.DeadLetters.Position(r.pipeline)
	// After a failure, tasks have dropped records.
	return saved, errors.Join(err, saves.Wait(), context.Cause(r.ctx))
}

// write stores a checkpoint, once all the output that it counts on is safe.
func (c *checkpointer) write(saved *checkpoint.Checkpoint) error {
	r := c.run
	for _, n := range r.nodes {
		if s, is := n.station.(*sink); is {
			if err := s.connection.Sync(); err != nil {
				// The system may have dropped what it could not write, and a second try would not show that.
				r.fail(n, err)
				return n.blame(err)
			}
		}
	}
	if err := r.worker.DeadLetters.Sync(r.pipeline); err != nil {
		return err
	}
	return c.store(saved)
}

func (c *checkpointer) store(saved *checkpoint.Checkpoint) error {
	w := c.run.worker
	err := w.Checkpoints.Write(c.run.pipeline, saved)
	if err == nil && w.Replicate != nil {
		err = w.Replicate(c.run.ctx)
	}
	if err != nil {
		return err
	}
	c.stored.Add(1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.taken = saved.Taken
	return nil
}

// report shows why checkpoints fail. Records go on, and a resume would repeat more of them.
func (c *checkpointer) report(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.trouble = ""
		return
	}
	if c.trouble == "" {
		c.run.worker.Log.Error("cannot write a checkpoint; the last one stays", "pipeline", c.run.pipeline, "cause", err)
	}
	c.trouble = "cannot write a checkpoint: " + err.Error()
}

func (c *checkpointer) cost() (stalled, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stalled, c.took
}

func (c *checkpointer) describe(reading *observe.Run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	reading.Checkpoint, reading.Trouble = c.taken, c.trouble
}

// storedStates takes a checkpoint, and reads one node's state back from storage.
func (c *checkpointer) storedStates(n *node, inCut func()) ([]sdk.State, error) {
	if !c.enabled() {
		return nil, errors.New("a handover through storage needs checkpoints, and they are off")
	}
	var stored *checkpoint.Checkpoint
	err := c.alone(c.run.dealing, func() error {
		if err := c.takeAlone(c.run.dealing, inCut); err != nil {
			return err
		}
		var skipped, err error
		stored, skipped, err = c.run.worker.Checkpoints.Read(c.run.pipeline)
		if stored == nil && err == nil {
			err = errors.New("it has been removed")
		}
		return errors.Join(skipped, err)
	})
	if err != nil {
		return nil, fmt.Errorf("handing over through a checkpoint: %w", err)
	}
	return stored.Nodes[n.Name].States, nil
}
