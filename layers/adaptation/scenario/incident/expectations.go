package incident

import (
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// judge writes what the scripts made of a moment.
func (d *draft) judge(s *step, m moment) {
	// One that ends a plan has been seen as it began.
	fresh := slices.DeleteFunc(slices.Clone(m.Decisions), func(decision engine.Decision) bool { return !decision.Time.Equal(m.Snapshot.Time) })
	for _, decision := range slices.Concat(m.Begun, fresh, m.faulted) {
		name := observe.PipelineOf(decision.Subject)
		switch kind := event.Kind(decision.Trigger); {
		case !d.concerns(decision) && !d.is(decision):
		case (kind == event.Checking || kind == event.Created) && d.rising[name] != nil:
			d.rising[name].decisions = append(d.rising[name].decisions, decision)
		case kind == event.Stopped && d.left[name] != nil:
			d.want(d.left[name], decision)
		default:
			d.want(s, decision)
		}
	}
}

func (d *draft) want(s *step, decision engine.Decision) {
	s.decides = s.decides || d.is(decision)
	if decision.Trigger == engine.OrderTrigger || decision.Trigger == engine.SaveTrigger {
		return
	}
	reason := func(text string) {
		first, _, _ := strings.Cut(text, "\n")
		if text = scalar(strings.TrimSpace(strings.Split(first, "  ")[0])); !slices.Contains(s.reasons, text) {
			s.reasons = append(s.reasons, text)
		}
	}
	switch {
	case decision.Fault != nil:
		reason(decision.Fault.Message)
	case decision.Verdict == engine.Refused && d.is(decision):
		reason(decision.Reason)
	}
	if decision.Outcome == nil {
		for _, c := range decision.Commands {
			s.expect = append(s.expect, scalar(c))
		}
	}
}
