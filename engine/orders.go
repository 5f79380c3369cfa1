package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// obey carries out an order, or makes a plan of it, and returns the ID of its decision.
func (s *step) obey(order command.Order) int64 {
	c := order.Command
	d := s.newDecision(OrderTrigger, c.Subject)
	d.Operator, d.Reason, d.Commands = order.By, order.Reason, []string{c.String()}
	s.conclude(d, Acted)
	id := strconv.FormatInt(d.ID, 10)

	err := cmp.Or(checkLimits(order), s.checkName(c))
	switch {
	case err != nil:
	case c.Op.TakesPipeline():
		d.Subject, d.Detail = order.Pipeline, spellLimits(order)
		err = s.toggle(order)
	case c.Op == command.Settings || c.Op == command.Weights:
		err = s.tune(c)
	case c.Op == command.Release:
		var endings []command.Command
		if endings, err = s.release(c.Subject); len(endings) > 0 {
			d.Commands, s.out.StateChanged = append(d.Commands, spell(endings)...), true
			s.launch(&flight{Plan: command.Plan{ID: id, Commands: endings}, Decisions: []*Decision{d}, Order: &order}, s.work.enact(endings))
			return d.ID
		}
	case startsOrStops(c) || c.Op.ChangesNode() || c.Op.ChangesResources():
		// Whether it can be done is for the target to say, which may be further on than the snapshot.
		f := &flight{Plan: command.Plan{ID: id, Commands: []command.Command{c}}, Decisions: []*Decision{d}, Order: &order}
		s.launch(f, s.work.enact(f.Plan.Commands))
		return d.ID
	default:
		err = fmt.Errorf("%q is not an order for the engine", c.Op)
	}
	d.Outcome = &command.Outcome{Plan: id, Result: command.Applied}
	if err != nil {
		d.Verdict, d.Outcome.Result, d.Outcome.Reason = Refused, command.Rejected, err.Error()
	} else {
		s.out.StateChanged = true
	}
	s.record(d)
	return d.ID
}

func checkLimits(order command.Order) error {
	switch op := order.Command.Op; {
	case order.For < 0:
		return fmt.Errorf("%s is not a time to be disabled for; give one above zero", order.For)
	case order.For > 0 && !op.TakesTime():
		return errors.New("only disable and freeze can be limited to a time")
	case order.Pipeline != "" && !op.TakesPipeline():
		return errors.New("only enable, disable, freeze and thaw can be limited to a pipeline")
	}
	return nil
}

func spellLimits(order command.Order) string {
	var limits []string
	if order.Pipeline != "" {
		limits = append(limits, "in pipeline "+order.Pipeline)
	}
	if order.For > 0 {
		limits = append(limits, "for "+order.For.String())
	}
	return strings.Join(limits, " ")
}

// toggle carries out enable and disable, and freeze and thaw, which are those for the whole policy.
func (s *step) toggle(order command.Order) error {
	c := order.Command
	lifts := !c.Op.TakesTime()
	if lifts {
		if _, everywhere := s.disabled(c.Name, ""); everywhere && order.Pipeline != "" {
			return fmt.Errorf("%s for all pipelines; %s it for all, then limit it to single ones", Disable{Name: c.Name}.Sentence(), c.Op)
		}
		s.run.Failures.forget(c.Name)
		// A disable may outlive its tactic or pipeline, and can still be lifted.
		before := len(s.disables)
		maps.DeleteFunc(s.disables, func(k key, _ Disable) bool {
			return k.name == c.Name && (order.Pipeline == "" || k.subject == order.Pipeline)
		})
		if len(s.disables) < before {
			return nil
		}
	}
	if order.Pipeline != "" {
		if _, err := s.snapshot.Pipeline(order.Pipeline); err != nil {
			return err
		}
	}
	if !lifts {
		d := Disable{Name: c.Name, Pipeline: order.Pipeline, By: order.By, Reason: order.Reason, Since: s.now}
		if order.For > 0 {
			d.Until = s.now.Add(order.For)
		}
		s.disables[key{name: c.Name, subject: order.Pipeline}] = d
	}
	return nil
}

// checkName checks the tactic or strategy of an enable or disable.
func (e *Engine) checkName(c command.Command) error {
	kind, name := c.Subject, c.Name
	outlived := c.Op == command.Enable && name != wholePolicy && slices.ContainsFunc(e.sortedDisables(), func(d Disable) bool { return d.Name == name })
	if c.Op != command.Enable && c.Op != command.Disable || outlived {
		return nil
	}
	var known []string
	for _, t := range e.Tactics() {
		switch {
		case t.Name == name && t.Kind == kind:
			return nil
		case t.Name == name:
			return fmt.Errorf("%s is a %s, not a %s", name, t.Kind, kind)
		case t.Kind == kind:
			known = append(known, t.Name)
		}
	}
	return fmt.Errorf("no %s %q%s", kind, name, fault.Suggest(name, known))
}

func (s *step) expireDisables() {
	for k, d := range s.disables {
		if !d.Until.IsZero() && !s.now.Before(d.Until) {
			delete(s.disables, k)
			s.out.StateChanged = true
		}
	}
}

func (s *step) pin(order command.Order) {
	switch c := order.Command; {
	case c.Op == command.Start || c.Op == command.Release || c.Op.ChangesResources():
	case c.Op == command.Monitor && c.Name == command.Default, c.Op == command.Trace && c.Name == command.Off,
		c.Op == command.Replay && c.Value != command.Pause, c.Op == command.Migrate && c.Name == "":
		s.unpin(c)
	default:
		s.pins[aspectOf(c)] = Pin{Command: c, By: order.By, Reason: order.Reason, Since: s.now}
		s.out.StateChanged = true
	}
}

func (s *step) unpin(c command.Command) {
	if _, pinned := s.pins[aspectOf(c)]; pinned {
		delete(s.pins, aspectOf(c))
		s.out.StateChanged = true
	}
}

func (s *step) unpinEndedReplays() {
	for _, pin := range s.pins {
		if c := pin.Command; c.Op == command.Replay && s.snapshot.Time.After(pin.Since) {
			if _, n, err := s.snapshot.Node(c.Subject); err != nil || n.ReplayIndex(c.Name) < 0 {
				s.unpin(c)
			}
		}
	}
}

// release lifts pins. It returns the commands that end the shedding, sampling and tracing that
// they held, which a policy need have no tactic for.
func (s *step) release(subject string) (endings []command.Command, err error) {
	p, err := s.snapshot.Pipeline(observe.PipelineOf(subject))
	if _, node := observe.SplitSubject(subject); err == nil && node != "" {
		_, err = p.Node(node)
	} else if err == nil {
		subject = p.Name
	}
	if err != nil {
		return nil, err
	}
	for _, pin := range s.sortedPins() {
		c := pin.Command
		if c.Subject != subject && observe.PipelineOf(c.Subject) != subject {
			continue
		}
		s.unpin(c)
		if lasts := c.Op == command.Shed || c.Op == command.Monitor || c.Op == command.Trace; lasts && p.State == observe.Started {
			endings = append(endings, command.Present(c, &observe.Node{}))
		}
	}
	return endings, nil
}

// restorePins puts back what operators set in a pipeline that starts again. A pin that no
// longer fits ends.
func (s *step) restorePins(o *occasion, pins []Pin) {
	for _, pin := range pins {
		d := s.newDecision(string(o.event.Kind), pin.Command.Subject)
		d.Operator = pin.By
		e := s.work.edit()
		switch _, changed, err := e.apply(pin.Command); {
		case err != nil:
			s.unpin(pin.Command)
			d.Reason = fmt.Sprintf("the pin %s has ended, as it cannot be put back: %v", pin, err)
			s.conclude(d, Refused)
			s.record(d)
		case changed:
			d.Reason, d.Commands = fmt.Sprintf("the pin %s holds until it is released", pin), []string{pin.Command.String()}
			s.conclude(d, Acted)
			o.add(d, []command.Command{pin.Command}, e.changed())
			s.show(nil)
		}
	}
}
