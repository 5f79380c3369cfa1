package host

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// supervisor is a task that outlasts its processes. It replaces one that has died or hung,
// brings the new one to where the old one was, and makes the call again.
type supervisor struct {
	ctx    context.Context
	launch func(sdk.Setup) (*remote, error)
	pause  time.Duration
	// setup has the parameters from which the journal starts.
	setup      sdk.Setup
	format     string
	replicated bool
	params     sdk.Values
	owned      []sdk.Partition
	assigned   bool
	journal    journal
	relay      relay
	poisoned   int // records in a row

	remote *remote // nil between a process's end and the next call
	latest atomic.Pointer[tether]
	// recent is the strikes since a call last succeeded.
	recent strikes
	// broken is why the task is of no more use.
	broken error
}

func supervise(ctx context.Context, setup sdk.Setup, pause time.Duration, launch func(sdk.Setup) (*remote, error)) (sdk.Algorithm, error) {
	r, err := launch(setup)
	if err != nil {
		return nil, err
	}
	s := &supervisor{
		ctx: ctx, launch: launch, pause: pause, setup: setup, params: setup.Params, format: r.format, replicated: r.replicated,
		journal: newJournal(setup.Inputs), relay: newRelay(setup.Outputs), remote: r,
	}
	s.latest.Store(r.process)
	return s, nil
}

// PID implements sdk.Subprocess.
func (s *supervisor) PID() int { return s.latest.Load().pid }

// Memory implements sdk.Subprocess.
func (s *supervisor) Memory() int64 { return s.latest.Load().memory() }

// Machine implements sdk.Subprocess.
func (s *supervisor) Machine() string { return s.latest.Load().machine }

func (s *supervisor) Assign(owned []sdk.Partition) error {
	owned = slices.Clone(owned)
	err := s.change(8*len(owned), func(r *remote) error { return r.Assign(owned) })
	if err == nil {
		s.owned, s.assigned = owned, true
	}
	return err
}

func (s *supervisor) Set(params sdk.Values) error {
	err := s.change(0, func(r *remote) error { return r.Set(params) })
	if err == nil {
		s.params = params
	}
	return err
}

func (s *supervisor) Restore(states []sdk.State) error {
	states = slices.Clone(states)
	return s.change(sizeOf(states), func(r *remote) error { return r.Restore(states) })
}

func (s *supervisor) change(size int, call func(*remote) error) error {
	err := s.insist(call)
	if err == nil {
		s.journal.add(entry{call: call}, size, 0)
	}
	return err
}

func (s *supervisor) Advance(watermark int64, out sdk.Emitter) (earliest int64, err error) {
	if err := s.shortenJournal(); err != nil {
		return 0, err
	}
	s.relay.begin(out)
	began := time.Now()
	err = s.insist(func(r *remote) (err error) {
		earliest, err = r.Advance(watermark, s.relay.attempt(r, 0))
		return err
	})
	if err != nil {
		return 0, err
	}
	if s.format != "" {
		s.journal.add(entry{watermark: watermark}, 0, time.Since(began))
	}
	return earliest, s.relay.commit()
}

func (s *supervisor) Save(partitions []sdk.Partition) ([]sdk.State, error) {
	if s.assigned && slices.Equal(partitions, s.everything()) {
		return s.saveAll()
	}
	if err := s.shortenJournal(); err != nil {
		return nil, err
	}
	states, _, err := s.save(partitions)
	return states, err
}

func (s *supervisor) save(partitions []sdk.Partition) (states []sdk.State, took time.Duration, err error) {
	err = s.insist(func(r *remote) (err error) {
		began := time.Now()
		states, err = r.Save(partitions)
		took = time.Since(began)
		return err
	})
	return states, took, err
}

func (s *supervisor) everything() []sdk.Partition {
	if s.replicated || slices.ContainsFunc(s.setup.Inputs, isBroadcast) {
		return append([]sdk.Partition{sdk.Shared}, s.owned...)
	}
	return s.owned
}

func isBroadcast(input sdk.Port) bool { return input.Grouping == "broadcast" }

// saveAll starts the journal anew from the task's whole state.
func (s *supervisor) saveAll() (states []sdk.State, err error) {
	var took time.Duration
	if s.format != "" {
		if states, took, err = s.save(s.everything()); err != nil {
			return nil, err
		}
	}
	s.setup.Params = s.params
	s.journal.startFrom(s.owned, states, took)
	return states, nil
}

func (s *supervisor) shortenJournal() error {
	if !s.assigned || !s.journal.long() {
		return nil
	}
	if _, err := s.saveAll(); err != nil {
		return fmt.Errorf("saving state to restart from: %w", err)
	}
	return nil
}

func (s *supervisor) Close() (err error) {
	if s.remote != nil {
		if err = s.remote.Close(); blameless(err) {
			err = nil // it had nothing more to give
		}
	}
	s.remote, s.broken, s.journal = nil, errClosed, journal{}
	return err
}
