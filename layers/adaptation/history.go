package adaptation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine"
)

// maxRemembered is how many real decisions a query can reach.
const maxRemembered = 5000

type evaluation struct{ strategy, subject string }

// history answers queries. Non-actions are kept apart, one for each strategy and subject, so
// that no number of them can push out a real decision.
type history struct {
	real    []engine.Decision
	pending []engine.Decision
	idle    map[evaluation]engine.Decision
}

func newHistory() history { return history{idle: map[evaluation]engine.Decision{}} }

func (h *history) add(out engine.Output) {
	for _, d := range out.Decisions {
		key := evaluation{d.Strategy, d.Subject}
		if d.Verdict != engine.NoAction {
			h.real = append(h.real, d)
			delete(h.idle, key)
			continue
		}
		d.Repeats, d.Since = 1, d.Time
		if last, found := h.idle[key]; found {
			d.Repeats, d.Since = last.Repeats+1, last.Since
		}
		h.idle[key] = d
	}
	h.real = h.real[max(0, len(h.real)-maxRemembered):]
	if len(out.Amended) > 0 {
		h.real = amend(h.real, out.Amended)
	}
}

// amend puts later versions of decisions in the place of earlier ones.
func amend(decisions, later []engine.Decision) []engine.Decision {
	byID := map[int64]int{}
	for i := range later {
		byID[later[i].ID] = i
	}
	for i := range decisions {
		if at, found := byID[decisions[i].ID]; found {
			decisions[i] = later[at]
		}
	}
	return decisions
}

// keepStrategies forgets the non-actions of strategies that a reload has removed.
func (h *history) keepStrategies(strategies []engine.Strategy) {
	kept := map[string]bool{}
	for _, s := range strategies {
		kept[s.Name] = true
	}
	maps.DeleteFunc(h.idle, func(key evaluation, _ engine.Decision) bool { return !kept[key.strategy] })
}

func (h *history) query(q engine.DecisionQuery) []engine.Decision {
	var matches []*engine.Decision
	for _, list := range [][]engine.Decision{h.real, h.pending} {
		for i := range list {
			if list[i].Concerns(q.Subject) {
				matches = append(matches, &list[i])
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b *engine.Decision) int { return cmp.Compare(a.ID, b.ID) })
	if q.Limit > 0 {
		matches = matches[max(0, len(matches)-q.Limit):]
	}
	found := make([]engine.Decision, len(matches))
	for i, d := range matches {
		found[i] = *d
	}
	if !q.NonActions {
		return found
	}
	first := len(found)
	for _, d := range h.idle {
		if d.Concerns(q.Subject) {
			found = append(found, d)
		}
	}
	slices.SortFunc(found[first:], func(a, b engine.Decision) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Strategy, b.Strategy))
	})
	return found
}
