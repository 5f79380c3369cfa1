package scenario

import (
	"cmp"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// expectations are what must come of a step.
type expectations struct {
	expect, violated *located[[]string]
	quotas           []quota
	reasons          []located[string]
	remembers        []remembered
	placed           []located[placement]
	bounds, until    []bound
}

// quota limits the commands that have a beginning.
type quota struct {
	beginning string
	most      int
	place     fault.Place
}

func (want expectations) empty() bool {
	return want.expect == nil && want.violated == nil && len(want.quotas)+len(want.reasons)+len(want.remembers)+len(want.placed)+len(want.bounds)+len(want.until) == 0
}

func (p parser) expectations(step *yamldoc.Node) (e expectations) {
	if n := step.Get("expect"); n != nil {
		e.expect = &located[[]string]{place: n.KeyPlace}
		for _, c := range p.commands(n) {
			e.expect.value = append(e.expect.value, c.String())
		}
	}
	if n := step.Get("violated"); n != nil {
		e.violated = &located[[]string]{place: n.KeyPlace}
		for _, item := range p.OneOrMany(n) {
			name, _ := p.Text(item)
			e.violated.value = append(e.violated.value, name)
		}
	}
	for _, item := range p.OneOrMany(step.Get("never")) {
		e.quotas = append(e.quotas, quota{p.beginning(item), 0, item.Place})
	}
	for _, entry := range p.Entries(step.Get("at_most")) {
		key := &yamldoc.Node{Kind: yamldoc.Scalar, Key: "at_most", Text: entry.Key, Place: entry.KeyPlace}
		e.quotas = append(e.quotas, quota{p.beginning(key), p.Int(entry, 0, maxTicks, 0), entry.KeyPlace})
	}
	for _, item := range p.OneOrMany(step.Get("reason")) {
		e.reasons = append(e.reasons, located[string]{strings.Join(p.words(item), " "), item.Place})
	}
	for _, entry := range p.Entries(step.Get("remembers")) {
		e.remembers = append(e.remembers, remembered{entry.Key, plain(entry), entry.KeyPlace})
	}
	e.placed = p.placements(step.Get("placed"))
	e.bounds, e.until = p.bounds(step.Get("bounds")), p.bounds(step.Get("until"))
	return e
}

// judge returns the first way in which the step went wrong, or nil.
func (t *transcript) judge(e *engine.Engine) *fault.Fault {
	return cmp.Or(t.trouble, t.judgeCommands(), t.judgeReasons(), t.step.judgeViolations(e), t.step.judgeMemory(e))
}

func (t *transcript) judgeCommands() *fault.Fault {
	if want := t.step.expect; want != nil && !slices.EqualFunc(t.commands, want.value, func(c issued, text string) bool { return c.command == text }) {
		return new(fault.At(want.place, "the commands differ%s%s", column("want", want.value, "no command"), t.got()))
	}
	for _, q := range t.step.quotas {
		count := 0
		for _, c := range t.commands {
			if begins(c.command, q.beginning) {
				count++
			}
		}
		switch {
		case count <= q.most:
		case q.most == 0:
			return new(fault.At(q.place, "no command may begin with %q%s", q.beginning, t.got()))
		default:
			return new(fault.At(q.place, "%d commands begin with %q, and at most %d may%s", count, q.beginning, q.most, t.got()))
		}
	}
	return nil
}

// begins matches whole words and names: "scale a/b 1" does not begin "scale a/b 12".
func begins(text, beginning string) bool {
	rest, found := strings.CutPrefix(text, beginning)
	return found && (rest == "" || strings.ContainsAny(rest[:1], " /=") || strings.HasSuffix(beginning, "="))
}

func (t *transcript) judgeReasons() *fault.Fault {
	for _, reason := range t.step.reasons {
		if !t.found[reason.value] {
			return new(fault.At(reason.place, "no reason holds %q%s", reason.value, t.got()))
		}
	}
	return nil
}

// judgeViolations matches each name with one violation. Those with a subject choose first.
func (want expectations) judgeViolations(e *engine.Engine) *fault.Fault {
	if want.violated == nil {
		return nil
	}
	spell := func(v observe.Violation) string { return v.Subject + " " + v.Constraint }
	var got, bare, names []string
	for _, v := range e.Status().Violations {
		if got = append(got, spell(v)); !slices.Contains(want.violated.value, spell(v)) {
			bare = append(bare, v.Constraint)
		}
	}
	for _, name := range want.violated.value {
		if !slices.Contains(got, name) {
			names = append(names, name)
		}
	}
	slices.Sort(bare)
	if slices.Sort(names); slices.Equal(names, bare) {
		return nil
	}
	return new(fault.At(want.violated.place, "the violations differ%s%s", column("want", want.violated.value, "none"), column("got", got, "none")))
}
