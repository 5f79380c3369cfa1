package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// guard holds what a script may not do although an operator may.
func (t *trial) guard(d *draft, c command.Command) error {
	if pin, pinned := t.pins[aspectOf(c)]; pinned {
		return errPinned(pin)
	}
	subject := occupied(c)
	if t.work.busy[subject] || t.occasion.taken[aspectOf(c)] {
		return errors.New(underWay(subject))
	}
	for _, name := range append([]string{wholePolicy, d.tactic}, d.strategies...) {
		if disable, off := t.disabled(name, observe.PipelineOf(c.Subject)); off {
			return errors.New(disable.Sentence())
		}
	}
	if t.occasion.answer != nil {
		return nil
	}
	// Half a minute's actions may come at once.
	burst := time.Duration(max(1, t.model.ActionsPerMinute/2)-1) * t.actionInterval()
	if wait := t.unrested(t.occasion.rateKey(subject)) - burst; wait > t.run.Timers.slack {
		return fmt.Errorf("%s is at its action rate of %d a minute (max_actions_per_minute), for another %s", subject, t.model.ActionsPerMinute, rounded(wait))
	}
	return nil
}

func (e *Engine) actionInterval() time.Duration {
	return time.Minute / time.Duration(e.model.ActionsPerMinute)
}

func (s *step) unrested(subject string) time.Duration {
	return max(0, s.run.Rested[subject].Sub(s.now))
}

// spendRate counts a plan once against each subject that it changes.
func (t *trial) spendRate(commands []command.Command) {
	spent := map[string]bool{}
	for _, c := range commands {
		if key := t.occasion.rateKey(occupied(c)); !spent[key] {
			spent[key] = true
			t.run.Rested[key] = t.now.Add(t.unrested(key) + t.actionInterval())
		}
	}
}

// guardNode keeps scripts from naming files, from scaling what is not to be scaled, and from
// changing results where that is not allowed or gains nothing.
func guardNode(c command.Command, target command.Target) error {
	p, degrades := target.Pipeline, false
	switch c.Op {
	case command.Set:
		if target.Node.Parameters[c.Name].Type == spec.PathParam {
			return fmt.Errorf("%s of %s names a file, which only an operator may change", c.Name, c.Subject)
		}
	case command.Scale:
		if p.Scaling == observe.ScaleNever {
			return fmt.Errorf("pipeline %s says scaling: never", p.Name)
		}
	case command.Shed:
		if degrades = c.Name != command.Off; degrades && !p.AllowShedding {
			return fmt.Errorf("pipeline %s does not say allow_shedding: true", p.Name)
		}
	case command.Switch:
		member, _ := target.Declared.Family.Member(c.Name)
		degrades = member.Approximate
	}
	if degrades && p.FlatOut {
		return fmt.Errorf("%q would change results, and pipeline %s reads flat out, so it has no rate to keep up with", c, p.Name)
	}
	return nil
}

// guardRules refuses an edit that is sure to break a rule of the model: by the algorithm that it
// switches to, or by the tasks and slots that it leads to.
func (t *trial) guardRules(e *edit) error {
	for _, subject := range slices.Sorted(maps.Keys(e.before)) {
		old, n := e.before[subject], t.work.nodes[subject]
		for _, c := range t.nodes[subject].RulesFor(n.Algorithm) {
			fresh := c.Kind == observe.ValidWhen && n.Algorithm != old.Algorithm
			if err := breaks(subject, c, fresh, n.Values, observe.Parallelism, old.Parallelism, n.Parallelism); err != nil {
				return err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.slots)) {
		for _, c := range t.model.Pipeline(name).Constraints {
			if err := breaks(name, c, false, t.work.pipelines[name].Values, observe.Slots, e.slots[name], t.work.slots[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

// breaks is an error if a rule that is new to the subject fails, or if changing a size makes one fail, or fail by more.
func breaks(subject string, c model.Constraint, fresh bool, measured observe.Values, size string, from, to int) error {
	values := observe.Values{}
	maps.Copy(values, measured)
	values[size] = float64(from)
	before, knownBefore := c.Rule.Judge(values)
	values[size] = float64(to)
	after, known := c.Rule.Judge(values)
	if !known || after.Holds || !fresh && knownBefore && !before.Holds && after.Margin >= before.Margin {
		return nil
	}
	v := observe.Violation{Kind: c.Kind, Constraint: c.Name, Rule: c.Rule.Text, Observable: after.Observable, Observed: after.Observed}
	return fmt.Errorf("%s would break the %s", subject, v)
}

func errPinned(pin Pin) error {
	return fmt.Errorf("%s is pinned by the order %s; release it to hand it back", pin.Command.Subject, pin)
}

func underWay(subject string) string { return "another plan for " + subject + " is under way" }
