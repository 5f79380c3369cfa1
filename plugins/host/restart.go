package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// strikes weigh the ends of processes. A SIGKILL from outside weighs less, as it is seldom the
// fault of the call in progress. It does weigh, as it may be the answer to a lack of memory.
type strikes int

const (
	killed  strikes = 1
	crashed strikes = 4

	// callLimit is where a record or a call is given up, and restartLimit the task.
	callLimit    = 3 * crashed
	restartLimit = 8 * crashed
	// The pause before a restart doubles up to so many times.
	doublings = 5
)

// crash is the error of a call during which the process ended.
type crash struct {
	error
	strikes strikes
}

func (c *crash) Unwrap() error { return c.error }

// insist makes a call until it gets an answer, or has ended too many processes.
func (s *supervisor) insist(call func(*remote) error) error {
	for tries, count := 1, strikes(0); ; tries++ {
		err := s.try(call)
		c, ended := err.(*crash) //nolint:errorlint // one that is wrapped has been given up
		if !ended {
			return err
		}
		if count += c.strikes; count >= callLimit {
			return fmt.Errorf("gave up after %d tries: %w", tries, c)
		}
	}
}

// try makes a call once, in a process that is up to date. It returns a *crash if that has ended.
func (s *supervisor) try(call func(*remote) error) error {
	if s.remote != nil && s.remote.ended() {
		_ = s.bury(s.remote.failure(nil)) // between calls, so no fault of this one
	}
	if err := s.revive(); err != nil {
		return err
	}
	err := call(s.remote)
	switch {
	case err == nil:
		s.recent = 0
	case s.relay.failed != nil:
		s.broken = err
	case s.remote.ended():
		return s.bury(err)
	}
	return err
}

// bury tidies away a process that has ended, or that is of no use.
func (s *supervisor) bury(cause error) error {
	s.remote.free()
	s.remote = nil
	if s.broken == nil && s.ctx.Err() != nil {
		s.broken = cause
	}
	if s.broken != nil {
		return s.broken
	}
	if host, ok := s.setup.Host.(sdk.Supervised); ok {
		host.Restarting(cause)
	}
	s.recent += strikesFor(cause)
	return &crash{cause, strikesFor(cause)}
}

func strikesFor(cause error) strikes {
	switch {
	case errors.Is(cause, errCutOff):
		return 0
	case errors.Is(cause, errKilled):
		return killed
	}
	return crashed
}

func blameless(cause error) bool { return strikesFor(cause) < crashed }

// revive makes sure that there is a process, with the state that the last one had after its last answer.
func (s *supervisor) revive() error {
	for tries, count := 1, strikes(0); s.remote == nil && s.broken == nil; tries++ {
		err := s.restart()
		if err == nil {
			break
		}
		s.recent += strikesFor(err)
		if count += strikesFor(err); s.ctx.Err() != nil {
			s.broken = context.Cause(s.ctx)
		} else if count >= restartLimit {
			s.broken = fmt.Errorf("gave up restarting plugin %s after %d tries: %w", taskName(s.setup), tries, err)
		}
	}
	return s.broken
}

func (s *supervisor) restart() error {
	if s.recent > crashed {
		select {
		case <-time.After(s.pause << min(max(0, s.recent/crashed-2), doublings)):
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
	}
	r, err := s.launch(s.setup)
	if err != nil {
		return err
	}
	s.latest.Store(r.process)
	if r.format != s.format {
		err = fmt.Errorf("the program has been replaced by one whose state format is %q, not %q", r.format, s.format)
	} else if err = s.journal.replay(r); err != nil {
		err = fmt.Errorf("restoring its state: %w", err)
	}
	if err != nil {
		r.free()
		return err
	}
	s.remote = r
	return nil
}
