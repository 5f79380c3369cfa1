package adaptation

import (
	"context"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/forecast"
	"github.com/qualimaster/qualimaster/engine/model"
)

// Remodelling is a model that the loop has found it can work with.
type Remodelling struct {
	loop      *Loop
	next      *model.Model
	histories map[string]forecast.Trace
}

// Consider tries the policy in force on another model, and reads the histories that it names.
// Faults come back as a fault.List.
func (l *Loop) Consider(ctx context.Context, next *model.Model) (Remodelling, error) {
	histories, err := l.config.ReadHistory.All(next)
	if err == nil {
		err = l.between(ctx, func() error { return DryRun(next, l.policy) })
	}
	return Remodelling{l, next, histories}, err
}

// Enact calls swap between two steps and, if that succeeds, goes on with the next model. It
// returns once the decision log has that, under the order's author and reason.
func (r Remodelling) Enact(order command.Order, detail string, swap func() error) error {
	l, ctx := r.loop, context.Background()
	err := l.between(ctx, func() error {
		if err := swap(); err != nil {
			return err
		}
		l.testGate.Store(r.next.TestGate)
		r.remodel(l.engine)
		if l.shadow != nil {
			r.remodel(l.shadow.follower.Engine)
		}
		l.showProfiles()
		l.forgetNonActions()
		l.unrecorded.note(l.recorder.Cut())
		l.note(engine.Decision{Trigger: engine.OrderTrigger, Operator: order.By, Reason: order.Reason}, order.Command, detail, nil)
		// Until the step that follows, nothing may be tried on a snapshot of the model before.
		l.latest = unmeasured(r.next)
		l.latest.Time = time.Now()
		return nil
	})
	if err == nil {
		_ = l.between(ctx, func() error { return nil }) // a loop that stops logs it too
	}
	return err
}

// remodel trains only the forecasters that are new.
func (r Remodelling) remodel(e *engine.Engine) {
	before := e.Forecasters().Sources
	e.Remodel(r.next)
	after := e.Forecasters().Sources
	for subject, history := range r.histories {
		if after[subject] != before[subject] {
			e.Train(subject, history, time.Now())
		}
	}
}

// forgetNonActions drops those of subjects that may be gone. The next step tells of the others again.
func (l *Loop) forgetNonActions() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.history.idle)
	clear(l.proposals.idle)
}

// between does something between two steps, as only Run may touch the engine.
func (l *Loop) between(ctx context.Context, do func() error) error {
	replies := make(chan reply, 1)
	l.post(func(in *inbox) { in.questions = append(in.questions, func() { replies <- reply{err: do()} }) })
	_, err := l.await(ctx, replies)
	return err
}
