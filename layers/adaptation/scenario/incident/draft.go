package incident

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// draft is a scenario in the making. In a scenario a pipeline starts and stops in an instant, so
// all that is decided on its way up goes to the step at which it arrives, and all on its way down
// to the step at which it sets out.
type draft struct {
	*Incident
	*window
	fidelity
	pipelines []string
	start     time.Time
	times     []time.Duration

	// running names the pipelines that are started as the test begins, and opening is the step that sets the scene.
	running []string
	opening *step
	steps   []*step

	written map[string]observe.Values // by subject
	flatOut map[string]bool           // by pipeline
	rising  map[string]*rise          // by pipeline
	left    map[string]*step          // by pipeline: where it ceased to run
	busy    map[string]time.Duration  // by pipeline: until when its plans are in flight
	// resourceOrders wait for the event that they raise, as a scenario has both in one step.
	resourceOrders []string
}

// step holds its values as YAML.
type step struct {
	at, takes                   time.Duration
	fail                        string
	observe                     []observed
	settings, weights           []string
	disable, do, events, expect []string
	reasons                     []string
	// decides marks the step of the incident's decision.
	decides bool
	// changesBudget says that one of its orders does.
	changesBudget bool
}

// rise is a start of a pipeline that is under way.
type rise struct {
	decisions []engine.Decision
	// ordered is the step at which a script ordered it, if one did.
	ordered *step
	// revision is the pipeline's at that step.
	revision int
}

func newDraft(in *Incident, w *window, f fidelity) *draft {
	d := &draft{
		Incident: in, window: w, fidelity: f, pipelines: in.pipelines(f.everyPipeline),
		written: map[string]observe.Values{}, flatOut: map[string]bool{}, rising: map[string]*rise{}, left: map[string]*step{}, busy: map[string]time.Duration{},
	}
	d.start, d.times = w.clock(in.Model.Tick, f.ownTicks)
	d.open()
	for i, m := range w.moments {
		s := &step{at: d.times[i]}
		d.steps = append(d.steps, s)
		d.follow(s, m)
		d.enact(s, i)
		d.judge(s, m)
		if ticks(m.Step) || !s.idle() {
			d.measure(s, m.Snapshot)
		}
	}
	for _, name := range d.pipelines {
		// The window may end before a start does.
		if r := d.rising[name]; r != nil && r.ordered == nil && len(r.decisions) > 0 {
			d.arrive(name)
		}
	}
	d.steps = slices.DeleteFunc(d.steps, func(s *step) bool { return s.idle() && s.at > 0 })
	return d
}

func (s *step) idle() bool {
	return len(s.observe)+len(s.settings)+len(s.weights)+len(s.disable)+len(s.do)+len(s.events)+len(s.expect)+len(s.reasons) == 0 && !s.decides
}

func (d *draft) includes(subject string) bool {
	return slices.Contains(d.pipelines, observe.PipelineOf(subject))
}

func (d *draft) concerns(decision engine.Decision) bool {
	return decision.Subject == "" && len(decision.Commands) == 0 || slices.ContainsFunc(d.pipelines, decision.Concerns)
}

// follow writes what came from outside: starts, orders, events and ticks.
func (d *draft) follow(s *step, m moment) {
	for _, name := range d.pipelines {
		p, err := m.Snapshot.Pipeline(name)
		switch {
		case err != nil:
		case p.State != observe.Started && p.State != observe.Stopping && !p.State.AtRest():
			d.rising[name] = cmp.Or(d.rising[name], &rise{})
		case d.rising[name] != nil && (p.State == observe.Started || d.rising[name].began(p)):
			if arrival := d.arrive(name); p.State == observe.Rejected {
				arrival.reasons = append(arrival.reasons, scalar("pipeline "+name+" is rejected"))
				d.left[name] = arrival
			}
		}
		if err == nil && d.left[name] == nil && d.rising[name] == nil && p.State != observe.Started {
			s.events, d.left[name] = append(s.events, spellEvent(event.Event{Kind: event.Stopped, Subject: name, Reason: p.Reason})), s
		}
	}
	for _, order := range m.Orders {
		d.order(s, m, order)
	}
	for _, ev := range m.Events {
		if (ev.Kind == event.Fault || ev.Kind == event.Request) && d.includes(ev.Subject) {
			s.events = append(s.events, spellEvent(ev))
		}
		if ev.Kind == event.ResourceChanged && ev.Device == "" && len(d.resourceOrders) > 0 {
			s.do, s.changesBudget, d.resourceOrders = append(s.do, d.resourceOrders...), true, nil
		}
	}
	if ticks(m.Step) && (d.ownTicks > 0 || !m.ticksRegularly()) {
		s.events = append(s.events, string(event.Tick))
	}
}

// began tells a start that has ended from one that a script has ordered, and that has yet to show.
func (r *rise) began(p *observe.Pipeline) bool { return r.ordered == nil || p.Revision > r.revision }

// arrive ends a start at the latest step. One that no script ordered gets a step before that, so as to take no time.
func (d *draft) arrive(pipeline string) *step {
	s := d.steps[len(d.steps)-1]
	r := d.rising[pipeline]
	delete(d.rising, pipeline)
	delete(d.left, pipeline)
	if r.ordered != nil {
		r.ordered.takes = s.at - r.ordered.at
	} else {
		s = &step{at: s.at, do: []string{scalar("start " + pipeline)}}
		d.steps = slices.Insert(d.steps, len(d.steps)-1, s)
	}
	for _, decision := range r.decisions {
		d.want(s, decision)
	}
	return s
}

// order leaves out starts, which show in the pipeline's state, and what failed and so changed nothing.
func (d *draft) order(s *step, m moment, order command.Order) {
	c := order.Command
	about := order.Pipeline
	if !c.Op.TakesPipeline() {
		about = c.Subject
	}
	// A cluster is written as one machine, whose budget follows the workers.
	namesWorker := m.Snapshot.Cluster != nil && (c.Op.ChangesResources() || c.Op == command.Migrate && c.Name != "")
	if c.Op == command.Start || namesWorker || about != "" && !d.includes(about) {
		return
	}
	for _, decision := range slices.Concat(m.Begun, m.Decisions) {
		if decision.Trigger != engine.OrderTrigger || !decision.Time.Equal(m.Snapshot.Time) || !slices.Equal(decision.Commands, []string{c.String()}) {
			continue
		}
		if outcome, _ := d.outcome(strconv.FormatInt(decision.ID, 10)); cmp.Or(decision.Outcome, outcome).Result != command.Applied {
			return
		}
	}
	if c.Op.ChangesResources() {
		d.resourceOrders = append(d.resourceOrders, scalar(c.String()))
		return
	}
	s.do = append(s.do, spellOrder("command", c.String(), order.Pipeline, order.For))
}

// outcome returns how and when a plan ended. One that outlasts the window is taken to succeed.
func (d *draft) outcome(plan string) (*command.Outcome, time.Duration) {
	for i, m := range d.moments {
		for _, ev := range m.Events {
			if ev.Kind == event.Outcome && ev.Outcome != nil && ev.Outcome.Plan == plan {
				return ev.Outcome, d.times[i]
			}
		}
	}
	return &command.Outcome{Result: command.Applied}, d.times[len(d.moments)]
}

// enact writes how the plans of a moment fared. A step has one time for them all, which they take in turn.
func (d *draft) enact(s *step, moment int) {
	m := d.moments[moment]
	plans, began := map[string]time.Duration{}, map[string]time.Duration{}
	for _, plan := range m.Plans {
		if plan.Answers != "" || len(plan.Commands) == 0 || !d.includes(plan.Commands[0].Subject) {
			continue
		}
		c := plan.Commands[0]
		outcome, ended := d.outcome(plan.ID)
		ordered := slices.ContainsFunc(m.Begun, func(b engine.Decision) bool {
			return b.Trigger == engine.OrderTrigger && strconv.FormatInt(b.ID, 10) == plan.ID
		})
		name := observe.PipelineOf(c.Subject)
		switch p, err := m.Snapshot.Pipeline(name); {
		case err != nil || ordered && (c.Op == command.Start || outcome.Result != command.Applied):
		case c.Op == command.Start:
			d.rising[name] = &rise{ordered: s, revision: p.Revision}
		case c.Op == command.Stop:
			d.left[name] = s
		default:
			if plans[name]++; plans[name] == 1 {
				began[name] = max(s.at, d.busy[name])
			}
			d.busy[name], s.takes = ended, max(0, ended-began[name])/plans[name]
			if outcome.Result != command.Applied {
				s.fail = scalar("it was " + string(outcome.Result) + ": " + outcome.Reason)
			}
		}
	}
}
