package adaptation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
)

const (
	observeTimeout = 5 * time.Second
	observeRetry   = 250 * time.Millisecond
)

// Run decides until ctx ends. Then it logs the outcomes that have come, and closes the policy.
// It is called once.
func (l *Loop) Run(ctx context.Context) error {
	defer close(l.done)
	defer l.background.Wait()
	l.background.Go(func() {
		watch(ctx, l.config.Scripts, l.first, func(r reading) {
			r = l.gated(ctx, r)
			l.post(func(in *inbox) { in.saved = &r })
		})
	})
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
		case <-l.wake:
		case <-retry:
		}
		if ctx.Err() != nil {
			return l.close()
		}
		if err := l.turn(ctx, l.take()); err != nil && ctx.Err() == nil {
			l.config.Log.Warn("the policy waits for a snapshot", "error", err)
			retry = time.After(observeRetry)
		}
	}
}

// turn handles one inbox. If no snapshot is to be had, its orders fail and its events go back.
func (l *Loop) turn(ctx context.Context, in inbox) error {
	for _, answer := range in.questions {
		answer()
	}
	orders, answer := l.govern(ctx, in)
	defer answer()
	snapshot := in.tick
	switch {
	case len(l.deeds) > 0 || len(in.events) > 0 || len(orders) > 0 || len(in.lessons) > 0:
		var err error
		if snapshot, err = l.observe(ctx); err != nil {
			for _, r := range orders {
				r.reply <- reply{err: err}
			}
			for _, one := range in.lessons {
				one.reply <- reply{err: err}
			}
			l.mu.Lock()
			l.inbox.events = append(in.events, l.inbox.events...)
			l.mu.Unlock()
			l.publish(engine.Output{})
			return err
		}
	case snapshot == nil:
		l.publish(engine.Output{})
		return nil
	case snapshot.Time.Before(l.latest.Time):
		// It was overtaken, and may not show the last outcomes.
		var err error
		if snapshot, err = l.observe(ctx); err != nil {
			return err
		}
	}
	if l.swapped || in.tick != nil {
		in.events = append(in.events, event.Event{Kind: event.Tick})
	}
	l.latest = snapshot
	l.step(in.events, orders, in.lessons)
	return nil
}

func (l *Loop) observe(ctx context.Context, only ...string) (*observe.Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, observeTimeout)
	defer cancel()
	snapshot, err := l.config.Observe(ctx, only...)
	if err != nil {
		return nil, fmt.Errorf("cannot observe the pipelines: %w", err)
	}
	return snapshot, nil
}

func (l *Loop) step(events []event.Event, requests []request, lessons []lesson) {
	in := engine.Input{Snapshot: l.latest, Events: events, Deeds: l.deeds, Lessons: join(lessons)}
	l.deeds, l.swapped = nil, false
	for _, r := range requests {
		in.Orders = append(in.Orders, r.order)
	}
	out := l.recorder.Step(l.engine, in)
	// First, as what a plan does may outlast a host that never hears its outcome.
	l.keepInLog(out.Begun)
	for _, plan := range out.Plans {
		l.config.Enact(plan)
	}
	l.unrecorded.note(l.recorder.Flush())
	if l.shadow != nil {
		l.stepShadow(in, out)
	}
	for i, id := range out.Orders {
		l.waiting[id] = requests[i].reply
	}
	answer := l.expectReplies(out.Replies)
	defer answer()
	l.keepState(out)
	l.keepProfiles(out, lessons)
	l.keep(&l.savedForecasts, true)
	l.settle(out)
}

func (l *Loop) keepState(out engine.Output) {
	if out.StateChanged || l.unsaved.err != nil {
		l.unsaved.note(saveState(l.config.StateDir, l.engine.State()))
	}
}

// settle stores decisions, shows them, and only then answers the operators who wait for them.
func (l *Loop) settle(out engine.Output) {
	decided := out.Real()
	l.keepInLog(slices.Concat(decided, out.Amended))
	l.publish(out)
	for _, d := range decided {
		if l.config.Decided != nil {
			l.config.Decided(d)
		}
		if waiter := l.waiting[d.ID]; waiter != nil && d.Outcome != nil {
			waiter <- reply{outcome: *d.Outcome, err: unkept(*d.Outcome, l.unsaved.err)}
			delete(l.waiting, d.ID)
		}
	}
}

func (l *Loop) keepInLog(decisions []engine.Decision) {
	if len(decisions) > 0 {
		l.unlogged.note(l.log.append(decisions))
	}
}

// unkept is the error of an order that is in force but could not be saved.
func unkept(outcome command.Outcome, unsaved error) error {
	if unsaved == nil || outcome.Result != command.Applied {
		return nil
	}
	return fmt.Errorf("it is in force, but will not outlast a restart: %w", unsaved)
}

// close takes the outcomes that have come. Plans that the scripts make of them are not enacted.
func (l *Loop) close() error {
	outcomes := slices.DeleteFunc(l.take().events, func(e event.Event) bool { return e.Kind != event.Outcome })
	out := l.engine.Step(engine.Input{Snapshot: l.latest, Events: outcomes, Deeds: l.deeds})
	l.keepState(out)
	l.settle(out)
	l.endShadow()
	l.saveNow(&l.savedProfiles)
	l.saveNow(&l.savedForecasts)
	return errors.Join(l.unsaved.err, l.savedProfiles.err, l.savedForecasts.err, l.recorder.Cut(), l.policy.Close())
}
