package scenario

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// world stands in for monitoring and coordination.
type world struct {
	model    *model.Model
	deployed *observe.Snapshot
	observed map[string]observe.Values // by subject
	keyRates map[string]observe.Values // by source
	now      time.Time
	// enactment is that of the plans that come now.
	enactment enactment
	flights   []flight // in order of landing
	launched  map[string]time.Time
	failed    map[string]bool // the plans that the test has made fail
	events    []event.Event
	starts    map[string]start // by the event that each waits on
	asked     int
	// provisioner is what a provisioned worker is like, and how many there may be.
	provisioner provisioner
}

// start is a plan that is bringing a pipeline up.
type start struct{ plan, pipeline string }

func newWorld(t test) *world {
	w := &world{
		model: t.model, deployed: t.model.Snapshot(observe.Started), observed: map[string]observe.Values{}, now: t.start,
		launched: map[string]time.Time{}, failed: map[string]bool{}, starts: map[string]start{}, keyRates: map[string]observe.Values{},
	}
	for _, name := range t.stopped {
		w.pipeline(name).State = observe.Stopped
	}
	if t.workers != nil {
		w.deployed.Cluster, w.provisioner = &observe.Cluster{Leader: "host", Epoch: 1}, t.workers.provisioner
		w.setMachines(t.workers.machines)
	}
	return w
}

func (w *world) snapshot() *observe.Snapshot {
	w.place()
	s := w.deployed.Clone()
	s.Time, s.Values = w.now, maps.Clone(w.observed[""])
	for i := range s.Pipelines {
		p := &s.Pipelines[i]
		if p.State != observe.Started {
			continue
		}
		p.Values = maps.Clone(w.observed[p.Name])
		for j := range p.Nodes {
			subject := observe.Subject(p.Name, p.Nodes[j].Name)
			p.Nodes[j].Values, p.Nodes[j].KeyRates = maps.Clone(w.observed[subject]), w.keyRates[subject]
		}
	}
	s.Derive()
	return s
}

// pipeline returns one whose name has been checked.
func (w *world) pipeline(name string) *observe.Pipeline {
	p, _ := w.deployed.Pipeline(name)
	return p
}

// redeploy changes a node as if it had been started so, with no state to hand over.
func (w *world) redeploy(c command.Command) error {
	if p := w.pipeline(observe.PipelineOf(c.Subject)); p.State == observe.Started {
		p.State = observe.Created
		defer func() { p.State = observe.Started }()
	}
	_, _, err := command.Apply(w.model, w.deployed, c)
	return err
}

func (w *world) raise(ev event.Event) {
	if ev.Kind == event.Stopped {
		p := w.pipeline(ev.Subject)
		p.State, p.Reason = observe.Stopped, ev.Reason
	}
	w.events = append(w.events, ev)
}

// send raises an event that the test gives.
func (w *world) send(ev event.Event) error {
	switch ev.Kind {
	case event.Outcome:
		return w.interrupt(*ev.Outcome)
	case event.Checking, event.Created:
		ev.ID = w.question(ev.Kind)
	case event.VolumeAlarm:
		ev.Alarm = w.completed(*ev.Alarm)
	case event.Violation, event.Cleared:
		ev.Violation = new(*ev.Violation)
		ev.Violation.Since = w.now
	}
	w.raise(ev)
	return nil
}

func (w *world) enact(plan command.Plan) {
	var first command.Command
	if len(plan.Commands) > 0 {
		first = plan.Commands[0]
	}
	if first.Op.ChangesResources() {
		w.end(plan.ID, w.changeResources(first))
		return
	}
	if first.Op != command.Start && first.Op != command.Stop {
		w.end(plan.ID, w.change(plan))
		w.answer(plan)
		return
	}
	p, err := w.deployed.Pipeline(first.Subject)
	switch {
	case err != nil:
	case first.Op == command.Stop:
		if p.Displaced = w.deployed.Displaces(p); p.State == observe.Started {
			w.raise(event.Event{Kind: event.Stopped, Subject: p.Name, Reason: "stopped by a command"})
		}
	case first.Op == command.Start && p.State.AtRest():
		fresh := w.model.Pipeline(p.Name).Snapshot(observe.Checking)
		fresh.Revision, fresh.FlatOut, fresh.Displaced = p.Revision+1, p.FlatOut, p.Displaced
		*p = fresh
		w.ask(event.Checking, start{plan.ID, p.Name})
		return
	}
	w.end(plan.ID, err)
}

// change applies a plan's commands, all or none.
func (w *world) change(plan command.Plan) error {
	for name, revision := range plan.Assumes {
		if w.pipeline(name).Revision != revision {
			return errors.New("a pipeline has changed since the plan was made")
		}
	}
	if len(plan.Commands) == 0 {
		return nil
	}
	next, revised := w.deployed.Clone(), map[string]bool{}
	for _, c := range plan.Commands {
		p, n, err := next.Node(c.Subject)
		if err != nil {
			return err
		}
		before := *n
		_, changed, err := command.Apply(w.model, next, c)
		if err != nil {
			return err
		}
		if next.Follow(n, &before); changed && !revised[p.Name] {
			revised[p.Name] = true
			p.Revision++
		}
	}
	w.deployed = next
	return nil
}

// answer takes a starting pipeline past the event that the plan answers, if it answers one.
func (w *world) answer(plan command.Plan) {
	s, waits := w.starts[plan.Answers]
	if !waits {
		return
	}
	delete(w.starts, plan.Answers)
	p, refusal := w.pipeline(s.pipeline), plan.Refusal
	if free := max(0, w.deployed.FreeSlots()); refusal == "" && p.State == observe.Checking && p.Slots() > free {
		refusal = fmt.Sprintf("it needs %s, and %d of %d are free", observe.SpellSlots(p.Slots()), free, w.deployed.Slots)
	}
	p.Displaced = refusal != "" && w.deployed.Displaces(p)
	switch {
	case refusal != "":
		p.State, p.Reason = observe.Rejected, refusal
		w.end(s.plan, fmt.Errorf("pipeline %s is rejected: %s", p.Name, refusal))
	case p.State == observe.Checking:
		p.State = observe.Created
		w.ask(event.Created, s)
	default:
		p.State = observe.Started
		w.end(s.plan, nil)
	}
}

func (w *world) ask(kind event.Kind, s start) {
	id := w.question(kind)
	w.starts[id] = s
	w.raise(event.Event{Kind: kind, ID: id, Subject: s.pipeline})
}

func (w *world) question(kind event.Kind) (id string) {
	w.asked++
	return fmt.Sprintf("%s-%d", kind, w.asked)
}

func (w *world) end(plan string, err error) {
	outcome := command.Outcome{Plan: plan, Result: command.Applied}
	if err != nil {
		outcome.Result, outcome.Reason = command.Rejected, err.Error()
	}
	w.report(outcome)
}

func (w *world) report(outcome command.Outcome) {
	outcome.Took = w.now.Sub(w.launched[outcome.Plan])
	delete(w.launched, outcome.Plan)
	w.raise(event.Event{Kind: event.Outcome, Outcome: &outcome})
}
