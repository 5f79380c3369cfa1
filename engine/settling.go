package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// settling is a tactic's plan that has not been judged yet.
type settling struct {
	Decision *Decision    `json:"decision"`
	Action   event.Action `json:"action"`
	// Cause is the event that the tactic was chosen on.
	Cause event.Event `json:"cause"`
	Ended time.Time   `json:"ended,omitzero"`
}

// settle judges the plans that have failed or whose pipeline has ended and, on a tick, those that have had their time.
func (s *step) settle(ticked bool) (events []event.Event) {
	s.run.Settling = slices.DeleteFunc(s.run.Settling, func(p *settling) bool {
		var wait time.Duration
		if tactic := s.tactics[p.Action.Tactic]; tactic != nil {
			wait = tactic.Settle
		}
		applied := p.Decision.Outcome.Result == command.Applied
		pipeline, err := s.snapshot.Pipeline(observe.PipelineOf(p.Decision.Subject))
		ended := p.Decision.Subject != "" && (err != nil || pipeline.State.AtRest())
		if applied && !ended && wait > 0 && (!ticked || s.now.Sub(p.Ended)+s.run.Timers.slack < wait || s.awaitsMeasurement(p)) {
			return false
		}
		events = append(events, s.assess(p, applied))
		return true
	})
	return events
}

// assess amends the decision with its effect. The tactic's after has the last word on that.
func (s *step) assess(p *settling, applied bool) event.Event {
	d, action := *p.Decision, p.Action
	d.Effect = &Effect{Time: s.now, Helped: event.No, Reason: "it was not applied"}
	if applied {
		d.Effect.Helped, d.Effect.Reason = s.causeIsGone(p)
	}
	if !applied || !s.work.holds(action.Commands) {
		action.Undo = nil
	}
	action.Helped = d.Effect.Helped
	ev := event.Event{Kind: event.Settled, Subject: d.Subject, Outcome: d.Outcome, Action: &action}
	if s.tactics[d.Tactic] != nil && s.knows(d.Subject) && s.run.Failures.aside(d.Tactic, d.Subject, s.now) == "" {
		s.after(&d, ev)
	}
	action.Helped, ev.Reason = d.Effect.Helped, d.Effect.Reason
	s.out.Amended = append(s.out.Amended, d)
	return ev
}

// causeIsGone is the judgement where a tactic has none of its own: a plan helped if what set it off has passed.
func (s *step) causeIsGone(p *settling) (event.Helped, string) {
	d := p.Decision
	if pipeline, err := s.snapshot.Pipeline(observe.PipelineOf(d.Subject)); err == nil && pipeline.State != observe.Started {
		return "", "the pipeline is " + string(pipeline.State)
	}
	if v := p.Cause.Violation; v != nil && p.Cause.Kind == event.Violation {
		if w := s.run.Watches[violationKey(v)]; w != nil && w.Held.IsZero() {
			return event.No, "still " + w.String()
		}
		return event.Yes, "the violation has passed"
	}
	if p.Cause.Kind != event.Tick || s.strategies[d.Strategy] == nil || s.barred(d.Strategy, d.Subject) != "" {
		return "", ""
	}
	switch when := s.evaluate(Call{Hook: WhenHook, Name: d.Strategy, Subject: d.Subject, Event: p.Cause})[0]; {
	case when.Fault != nil:
		return "", "its script failed"
	case when.Unknown != "":
		return "", when.Unknown + " is unknown"
	case when.Holds:
		return event.No, "the condition of " + d.Strategy + " still holds"
	default:
		return event.Yes, cmp.Or(when.Reason, "the condition of "+d.Strategy+" no longer holds")
	}
}

func (s *step) after(d *Decision, ev event.Event) {
	result := s.evaluate(Call{Hook: AfterHook, Name: d.Tactic, Subject: d.Subject, Event: ev})[0]
	d.Logged = slices.Concat(d.Logged, result.Logged)
	if err := s.memory.admit(result.Memory); err != nil {
		result.Fault = new(fault.At(result.Place, "tactic %s: %v", d.Tactic, err))
	}
	switch {
	case result.Fault != nil:
		failed := s.newDecision(string(event.Settled), d.Subject)
		failed.Strategy, failed.Tactic, failed.Place, failed.Fault = d.Strategy, d.Tactic, result.Place, result.Fault
		if failed.Reason = "its script failed"; s.run.Failures.isNews(result.Fault) {
			s.conclude(failed, Faulted)
		}
		s.record(failed)
	case result.Unknown != "":
		d.Effect.Helped, d.Effect.Reason = "", result.Unknown+" is unknown"
	default:
		s.show(result.Memory)
		if result.Helped != "" || result.Reason != "" {
			d.Effect.Helped, d.Effect.Reason = result.Helped, result.Reason
		}
	}
}
