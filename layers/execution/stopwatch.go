package execution

import (
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// unmeasured stands for the time of a call that was disturbed.
const unmeasured time.Duration = -1

// activity is what a task is doing.
type activity int

const (
	idle    activity = iota // waiting for input, or running the steps fused after it
	busy                    // in its algorithm
	blocked                 // waiting for room downstream
)

// stopwatch divides one task's time among its activities.
type stopwatch struct {
	mu    sync.Mutex
	doing activity
	since time.Time
	spent observe.TaskTime
	// call is the busy time of the call in progress, which spent does not hold yet.
	call time.Duration
}

// time runs work as busy, and returns how much of it was.
func (s *stopwatch) time(work func() error) (time.Duration, error) {
	s.update(func() { s.doing, s.call = busy, 0 })
	err := work()
	var took time.Duration
	s.update(func() {
		took = s.call
		s.spent.Busy += max(0, took)
		s.doing, s.call = idle, 0
	})
	return took, err
}

// discard makes the call in progress unmeasured.
func (s *stopwatch) discard() { s.update(func() { s.call = unmeasured }) }

// excuse takes some time off the call in progress.
func (s *stopwatch) excuse(part time.Duration) {
	s.update(func() {
		if s.call != unmeasured {
			s.call = max(0, s.call-part)
		}
	})
}

// turnTo begins an activity, and returns the one before.
func (s *stopwatch) turnTo(next activity) (before activity) {
	s.update(func() { before, s.doing = s.doing, next })
	return before
}

func (s *stopwatch) read() (spent observe.TaskTime) {
	s.update(func() { spent = observe.TaskTime{Busy: s.spent.Busy + max(0, s.call), Blocked: s.spent.Blocked} })
	return spent
}

// update books the time since the last one, and then makes a change.
func (s *stopwatch) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	switch {
	case s.doing == blocked:
		s.spent.Blocked += now.Sub(s.since)
	case s.doing == busy && s.call != unmeasured:
		s.call += now.Sub(s.since)
	}
	s.since = now
	change()
}
