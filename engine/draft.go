package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// draft is what a tactic proposes.
type draft struct {
	tactic         string
	strategies     []string // those that led to it, outermost first
	candidates     []int    // its entries in the record, and those of its sub-strategies
	commands, undo []command.Command
	refusal        string
	reason         string
	place          fault.Place
	memory         Memory
	score          float64
}

// breach is a draft that the model would forbid at any time, which is a mistake in its tactic.
type breach struct {
	tactic string
	fault  fault.Fault
}

// check validates a draft whole, and drops the commands that ask for what already holds.
// The working copy is left as it was.
func (t *trial) check(d *draft) error {
	if d.refusal != "" {
		if o := t.occasion; o.answer == nil && o.event.Kind != event.Request {
			return fmt.Errorf("a %s event cannot be rejected (%s)", o.event.Kind, d.refusal)
		}
		d.commands = nil
		return t.memory.admit(d.memory)
	}
	if len(d.commands) == 0 && len(d.memory) > 0 {
		// A script may keep count, though it has nothing to order.
		return t.memory.admit(d.memory)
	}
	if slices.ContainsFunc(d.commands, startsOrStops) {
		return cmp.Or(t.checkLifecycle(d), t.memory.admit(d.memory))
	}
	if slices.ContainsFunc(d.commands, func(c command.Command) bool { return c.Op.ChangesWorkers() }) {
		return cmp.Or(t.checkWorkers(d), t.memory.admit(d.memory))
	}
	e := t.work.edit()
	defer e.undo()
	var effective []command.Command
	for _, c := range d.commands {
		target, changed, err := e.apply(c)
		if err != nil {
			if _, notNow := errors.AsType[command.NotNowError](err); !notNow {
				t.breaches = append(t.breaches, breach{d.tactic, fault.At(d.place, "tactic %s: its plan is refused: %v", d.tactic, err)})
			}
			return err
		}
		if !changed {
			continue
		}
		if err := cmp.Or(t.guard(d, c), guardNode(c, target)); err != nil {
			return err
		}
		effective = append(effective, c)
	}
	if len(e.changed()) == 0 {
		return errors.New(strings.TrimSuffix("it changes nothing: "+d.reason, ": "))
	}
	slices.Reverse(e.undoing)
	d.commands, d.undo = effective, e.undoing
	return cmp.Or(t.guardRules(e), t.guardAdvice(effective), t.memory.admit(d.memory))
}

func startsOrStops(c command.Command) bool { return c.Op == command.Start || c.Op == command.Stop }

func (t *trial) checkLifecycle(d *draft) error {
	c := d.commands[0]
	if len(d.commands) > 1 || t.occasion.answer != nil {
		return errors.New("start and stop cannot be undone, so each needs a plan of its own, on an event other than checking or created")
	}
	p, err := t.work.pipeline(c.Subject)
	if err != nil {
		return err
	}
	if c.Op == command.Start && !p.State.AtRest() || c.Op == command.Stop && p.State != observe.Started {
		return fmt.Errorf("it changes nothing: pipeline %s is %s", p.Name, p.State)
	}
	return t.guard(d, c)
}

func (t *trial) checkWorkers(d *draft) error {
	c := d.commands[0]
	if len(d.commands) > 1 || t.occasion.answer != nil {
		return errors.New("drain and provision cannot be undone, so each needs a plan of its own, on an event other than checking or created")
	}
	if err := t.guard(d, c); err != nil {
		return err
	}
	for _, pin := range t.sortedPins() {
		if pin.Command.Op == command.Migrate && pin.Command.Name == c.Name {
			return errPinned(pin)
		}
	}
	e := t.work.edit()
	defer e.undo()
	changed, err := e.changeWorkers(c)
	if err == nil && !changed {
		return fmt.Errorf("it changes nothing: machine %s is being drained", c.Name)
	}
	return err
}
