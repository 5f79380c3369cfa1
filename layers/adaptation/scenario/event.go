package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/rule"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// eventKeys gives the keys that an event of each kind must have, and those that it may.
var eventKeys = map[event.Kind]struct{ must, may []string }{
	event.Tick:            {},
	event.Checking:        {must: []string{"subject"}},
	event.Created:         {must: []string{"subject"}},
	event.Stopped:         {[]string{"subject"}, []string{"reason"}},
	event.Fault:           {[]string{"subject"}, []string{"reason"}},
	event.Request:         {[]string{"request"}, []string{"subject", "reason", "by"}},
	event.Outcome:         {may: []string{"result", "reason"}},
	event.ResourceChanged: {may: []string{"machine", "device", "reason"}},
	event.Violation:       {must: []string{"subject", "constraint", "observed"}},
	event.Cleared:         {must: []string{"subject", "constraint", "observed"}},
	event.Settled:         {[]string{"tactic"}, []string{"subject", "result", "reason", "helped", "commands", "undo", "before"}},
	event.VolumeAlarm:     {[]string{"subject", "rate"}, []string{"key", "within"}},
}

func (p parser) event(n *yamldoc.Node) (ev event.Event) {
	if n.Is(yamldoc.Scalar) { // a kind alone
		n = &yamldoc.Node{Kind: yamldoc.Mapping, Place: n.Place, Children: []*yamldoc.Node{{Kind: yamldoc.Scalar, Key: "kind", Text: n.Text}}}
	}
	if !p.Expect(n, yamldoc.Mapping) {
		return ev
	}
	if ev.Kind = oneOf(p, n, "kind", "", event.Kinds...); ev.Kind == "" {
		return ev
	}
	before, keys := p.Count(), eventKeys[ev.Kind]
	p.Keys(n, slices.Concat([]string{"kind"}, keys.must, keys.may)...)
	if slices.ContainsFunc(keys.must, func(key string) bool { return n.Get(key) == nil }) {
		p.Fail(n.Place, "an event of kind %s needs %s", ev.Kind, strings.Join(keys.must, ", "))
	}
	ev.Subject, _ = p.Text(n.Get("subject"))
	ev.Reason, _ = p.Text(n.Get("reason"))
	ev.Machine, _ = p.Text(n.Get("machine"))
	ev.Device, _ = p.Text(n.Get("device"))
	ev.By, _ = p.Text(n.Get("by"))
	if c, ok := p.command(n.Get("request")); ok {
		ev.Request, ev.Subject = &c, cmp.Or(ev.Subject, c.Subject)
	}
	if p.Count() > before {
		return ev
	}
	if err := p.checkSubject(ev); err != nil {
		p.Fail(n.Place, "the event's subject: %v", err)
		return ev
	}
	switch ev.Kind {
	case event.Violation, event.Cleared:
		ev.Violation = p.violation(n, ev.Subject)
	case event.VolumeAlarm:
		ev.Alarm = p.alarm(n, ev.Subject)
	case event.Settled:
		ev.Action = p.action(n)
		fallthrough
	case event.Outcome:
		result := oneOf(p, n, "result", command.Applied, command.Applied, command.Rejected, command.RolledBack, command.Partial)
		if ev.Outcome = (&command.Outcome{Result: result}); result != command.Applied {
			ev.Outcome.Reason = ev.Reason
		}
	}
	return ev
}

// oneOf reads the word under a key. It is empty after a fault, which an absent key is if there is no default.
func oneOf[Word ~string](p parser, n *yamldoc.Node, key string, absent Word, words ...Word) Word {
	text, _ := p.Text(n.Get(key))
	word := cmp.Or(Word(text), absent)
	if slices.Contains(words, word) {
		return word
	}
	known := make([]string, len(words))
	for i, w := range words {
		known[i] = string(w)
	}
	p.Fail(n.Place, "no %s %q%s", key, word, fault.Suggest(text, known))
	return ""
}

func (p parser) checkSubject(ev event.Event) (err error) {
	ofPipeline := ev.Kind == event.Checking || ev.Kind == event.Created || ev.Kind == event.Stopped
	switch {
	case ev.Kind == event.Fault || ev.Kind == event.Request || !ofPipeline && strings.Contains(ev.Subject, "/"):
		_, _, err = p.deployed.Node(ev.Subject)
	case ev.Subject != "" || slices.Contains(eventKeys[ev.Kind].must, "subject"):
		_, err = p.deployed.Pipeline(ev.Subject)
	}
	return err
}

// violation judges a rule as if its observable had the value that the test gives. The rule is
// one of the subject's by name, or else is written out.
func (p parser) violation(n *yamldoc.Node, subject string) *observe.Violation {
	name, _ := p.Text(n.Get("constraint"))
	_, observables, _ := p.observablesOf(subject)
	observables = append(observables, observe.Observable{Name: observe.Slots})
	rules := p.rulesOf(subject)
	c, known := rules[name]
	if !known {
		compiled, err := rule.Compile(name, observe.Names(observables))
		if err != nil {
			p.Fail(n.Get("constraint").Place, "%q is no rule such as load < 0.9, nor the name of one of %s%s",
				name, subject, fault.Suggest(name, slices.Sorted(maps.Keys(rules))))
			return nil
		}
		c = model.Constraint{Name: name, Kind: observe.OwnRule, Rule: compiled}
	}
	observed, _ := p.measurement(observe.Observable{Seconds: true}, n.Get("observed"))
	values := observe.Values{}
	for _, o := range observables {
		values[o.Name] = observed
	}
	verdict, _ := c.Rule.Judge(values)
	return &observe.Violation{
		Subject: subject, Kind: c.Kind, Constraint: c.Name, Rule: c.Rule.Text,
		Observable: verdict.Observable, Observed: verdict.Observed, Bound: verdict.Bound, Deviation: -verdict.Margin,
	}
}

func (p parser) rulesOf(subject string) map[string]model.Constraint {
	var all []model.Constraint
	if pipeline := p.model.Pipeline(subject); pipeline != nil {
		all = pipeline.Constraints
	} else if node := p.model.Node(subject); node != nil {
		all = node.AllRules()
	}
	rules := map[string]model.Constraint{}
	for _, c := range all {
		rules[c.Name] = c
	}
	return rules
}

func (p parser) action(n *yamldoc.Node) *event.Action {
	a := &event.Action{Commands: p.commands(n.Get("commands")), Undo: p.commands(n.Get("undo")), Before: observe.Values{}}
	a.Tactic, _ = p.Text(n.Get("tactic"))
	if helped, ok := p.Value(n.Get("helped"), spec.Param{Type: spec.BoolParam}); ok {
		a.Helped = event.HelpedIf(helped.Bool())
	}
	for _, entry := range p.Entries(n.Get("before")) {
		if value, known := p.measurement(observe.Observable{Seconds: true}, entry); known {
			a.Before[entry.Key] = value
		}
	}
	return a
}
