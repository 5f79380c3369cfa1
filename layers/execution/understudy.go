package execution

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	// understudyLookahead lets records go on to the old member while the new one loads its state.
	understudyLookahead = 1024
	// A warm-up is given up after this long, plus four times what the member declares.
	warmUpPatience = time.Minute
)

// understudy is a member that runs beside the one in use, on the same records, with its outputs withheld.
type understudy struct {
	*crew
	needs time.Duration

	ctx    context.Context // ends if it fails
	fail   context.CancelCauseFunc
	loaded chan struct{}
	// stirred is raised after each parcel.
	stirred signal
	// The event times that it has seen; the clock's, where records have none.
	earliest, latest atomic.Int64
}

func newUnderstudy(within context.Context) *understudy {
	u := &understudy{loaded: make(chan struct{}), stirred: newSignal()}
	u.ctx, u.fail = context.WithCancelCause(within)
	u.earliest.Store(record.NoWatermark)
	u.latest.Store(record.NoWatermark)
	return u
}

// attach has the understudy's tasks get every record from this cut on.
func (s *stage) attach(u *understudy, tasks []*task) {
	weights := slices.Clone(s.crew.Load().weights)
	u.crew = newCrew(s.node, tasks, balance(nil, weights, len(tasks)), weights)
	u.employ(understudyLookahead, u.rehearse)
	u.giveAll(s.mark)
	s.understudy = u.crew
}

// warmUp switches to fresh tasks with no state moving in the cut: they have rebuilt it from the
// records, beginning with an earlier state if they can read that. If it fails, nothing has changed.
func (s *stage) warmUp(way spec.Handover, fresh []*task) error {
	u := newUnderstudy(s.node.run.dealing)
	if way == spec.WarmUp {
		u.needs = fresh[0].member.WarmUp
	}
	err := s.prepare(u, way, fresh[0].member.State, func() { s.attach(u, fresh) })
	if err == nil {
		if way == spec.WarmUp {
			s.warming.Store(u)
		}
		err = u.awaitReady()
		s.warming.Store(nil)
	}
	if err == nil {
		err = s.cut(func() error {
			if u.drain(); u.ctx.Err() != nil {
				return context.Cause(u.ctx)
			}
			s.understudy = nil
			u.dismiss()
			s.engage(u.crew)
			return nil
		})
	}
	if u.fail(err); err != nil && u.crew != nil {
		s.gate.interrupt(func() { s.understudy = nil })
		u.dismiss()
	}
	if errors.Is(err, context.Canceled) {
		return errEnded
	}
	return err
}

func (s *stage) callOff() {
	if u := s.warming.Load(); u != nil {
		u.fail(errors.New("its warm-up was called off by a later command"))
	}
}

// prepare attaches the understudy at a point of the stream, and gives it the state to begin with there.
func (s *stage) prepare(u *understudy, way spec.Handover, format string, attach func()) error {
	var states []sdk.State
	var err error
	if way == spec.WarmUp {
		err = s.cut(func() (err error) {
			if c := s.crew.Load(); c.tasks[0].member.State == format {
				states, err = c.save(c.shares(c.owners), s.node.replicated())
			}
			if err == nil {
				attach()
			}
			return err
		})
	} else {
		states, err = s.node.run.checkpoints.storedStates(s.node, attach)
	}
	if err != nil {
		return err
	}
	if err := u.load(states); err != nil {
		return err
	}
	close(u.loaded)
	return nil
}

// rehearse is a task's work on a parcel.
func (u *understudy) rehearse(p parcel) {
	select {
	case <-u.loaded:
	case <-u.ctx.Done():
	}
	var err error
	switch algorithm := u.tasks[p.task].algorithm; {
	case u.ctx.Err() != nil:
	case p.batch != nil:
		err = algorithm.Process(p.input, p.batch, withheld{})
		u.see(p)
	case p.mark.time != record.NoWatermark:
		_, err = algorithm.Advance(p.mark.time, withheld{})
	}
	if err != nil {
		u.fail(err)
	}
	u.stirred.raise()
}

func (u *understudy) see(p parcel) {
	first, last := time.Now().UnixNano(), time.Now().UnixNano()
	if field := u.node.Inputs[p.input].Time; field != "" {
		times := p.batch.Column(field).Ints
		first, last = times[0], times[len(times)-1]
	}
	u.earliest.CompareAndSwap(record.NoWatermark, first)
	u.latest.Store(last)
}

func (u *understudy) seen() time.Duration {
	latest := u.latest.Load()
	if latest == record.NoWatermark {
		return 0
	}
	return time.Duration(max(0, latest-u.earliest.Load()))
}

// awaitReady returns once the understudy has seen enough, and is not behind.
func (u *understudy) awaitReady() error {
	patience := warmUpPatience + 4*u.needs
	for deadline := time.After(patience); ; {
		seen := u.seen()
		behind := slices.ContainsFunc(u.queues, func(queue chan parcel) bool { return len(queue) > lookahead })
		if seen >= u.needs && !behind {
			return nil
		}
		select {
		case <-u.stirred:
		case <-u.ctx.Done():
			return context.Cause(u.ctx)
		case <-deadline:
			if behind {
				return fmt.Errorf("%s has not caught up in %s", u.tasks[0].member.Name, patience)
			}
			return fmt.Errorf("%s needs %s of records to warm up, and got %s in %s", u.tasks[0].member.Name, u.needs, seen, patience)
		}
	}
}

// withheld is the sdk.Emitter of an understudy.
type withheld struct{}

func (withheld) Emit(int, *record.Batch) error          { return nil }
func (withheld) Reject(int, error)                      {}
func (withheld) RejectResult(*record.Batch, int, error) {}
