package execution

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// The pause before a failed write is tried again doubles from the first to the longest.
const (
	firstRetryPause   = 10 * time.Millisecond
	longestRetryPause = 500 * time.Millisecond
)

// sink is the one task of a sink node. While it cannot write, it holds the pipeline back and
// tries again; between two tries it can be changed and checkpointed like any other node.
type sink struct {
	node       *node
	gate       *gate
	connection sdk.Sink
	outbox     *outbox // if the connection commits
	clock      stopwatch
	pace       pace
	trouble    atomic.Pointer[string]
	// failingSince belongs to the goroutine that writes.
	failingSince time.Time

	// These change in a turn at the gate.
	with      spec.Values
	unwritten parcel
}

func (s *sink) gateway() *gate { return s.gate }

func (s *sink) open(from *checkpoint.Node) error {
	n := s.node
	s.with = n.deployed.Parameters
	if from.Shape != nil {
		s.with = parametersAt(n.Node, from)
	}
	opening, err := n.run.worker.opening(n.run.pipeline, n.Node, s.with, from.Position)
	if err != nil {
		return err
	}
	connection, err := n.run.worker.sinkOf(n.run.model, n.Node).Open(opening)
	if err != nil {
		return err
	}
	s.connection = connection
	if committer, is := connection.(sdk.Committer); is {
		s.outbox = newOutbox(s, committer, from.Outbox)
	}
	return s.set(n.deployed.Parameters)
}

func (s *sink) work() {
	r := s.node.run
	s.node.meter.beginEpoch(&s.clock)
	if s.outbox != nil {
		s.outbox.work()
		return
	}
	for pause := firstRetryPause; r.writing.Err() == nil; {
		var moved bool
		var err error
		s.gate.pass(func() { moved, err = s.writeNext() })
		switch {
		case err != nil:
			select {
			case <-time.After(pause):
			case <-r.writing.Done():
			}
			pause = min(2*pause, longestRetryPause)
		case moved:
			pause = firstRetryPause
		default:
			s.node.inbox.await(r.writing, nil)
		}
	}
}

func (s *sink) writeNext() (moved bool, err error) {
	n := s.node
	if s.unwritten.batch == nil {
		if s.unwritten, moved = n.inbox.take(s.pace.rows()); s.unwritten.batch == nil {
			return moved, nil
		}
	}
	p := s.unwritten
	took, err := s.clock.time(func() error { return s.connection.Write(p.batch) })
	if s.note(err); err != nil {
		return false, err
	}
	s.pace.learn(p.rows(), took, 0)
	n.taps[0].show(p.batch)
	s.finish(p, 0, took)
	s.unwritten = parcel{}
	return true, nil
}

// finish accounts for a parcel that has been written, but for some refused records.
func (s *sink) finish(p parcel, refused int, took time.Duration) {
	n := s.node
	n.meter.emitted(p.rows() - refused)
	n.finish(call{in: p, emitted: p.rows() - refused, rejected: refused, took: took})
	n.inbox.pool.put(p.input, p.batch)
}

// note tracks a spell of failures, and fails the run once that has lasted too long.
func (s *sink) note(failure error) {
	n := s.node
	switch patience := n.run.worker.SinkPatience; {
	case failure == nil && s.failingSince.IsZero():
		return
	case failure == nil:
		n.run.worker.Log.Info("the sink writes again", "node", n.subject())
		s.failingSince = time.Time{}
		s.trouble.Store(nil)
		return
	case errors.Is(failure, sdk.ErrHopeless):
		n.run.fail(n, failure)
	case s.failingSince.IsZero():
		s.failingSince = time.Now()
		n.warn("the sink cannot write, and keeps trying", failure)
	case errors.Is(failure, sdk.ErrUnreachable):
		s.failingSince = time.Now()
	case time.Since(s.failingSince) >= patience:
		n.run.fail(n, fmt.Errorf("gave up after %s: %w", patience, failure))
	}
	s.trouble.Store(new(failure.Error()))
}

func (s *sink) change(present, next observe.Node) (err error) {
	if !maps.Equal(present.Parameters, next.Parameters) {
		s.gate.cut(func() {
			defer s.node.meter.paused(time.Now())
			err = s.set(next.Parameters)
		})
	}
	return err
}

func (s *sink) set(with spec.Values) error {
	if maps.Equal(s.with, with) {
		return nil
	}
	err := s.connection.Set(with)
	if err == nil {
		s.with = with
	}
	return err
}

func (s *sink) save(into *checkpoint.Node) error {
	if s.outbox != nil {
		s.outbox.save(into)
	} else {
		into.Position = slices.Clone(s.connection.Position())
	}
	into.Changed = maps.Clone(s.with)
	maps.DeleteFunc(into.Changed, func(name string, value spec.Value) bool { return value == s.node.With[name] })
	if s.unwritten.batch != nil {
		into.Queued = append(into.Queued, s.unwritten.saved(0))
	}
	into.Queued = s.node.inbox.save(into.Queued)
	return nil
}

func (s *sink) describe(m *observe.Meter) {
	if trouble := s.trouble.Load(); trouble != nil {
		m.Trouble = *trouble
	}
}

func (s *sink) close() error {
	if s.connection == nil {
		return nil
	}
	return s.connection.Close()
}
