package scenario

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Target stands in for execution and monitoring, so that what a policy does changes what it sees next.
type Target interface {
	Model() *model.Model
	// Beginning returns the first time, the pipelines that are then to run, and whether they do already.
	Beginning() (at time.Time, pipelines []string, running bool)
	// Advance lets a step pass, and returns the time since the beginning.
	Advance() (elapsed time.Duration, goesOn bool)
	// Happenings returns what has come up since the last call.
	Happenings() ([]event.Event, []command.Order)
	// Follow starts and stops pipelines as a snapshot has them.
	Follow(deployed *observe.Snapshot, inFlight bool)
	// Change begins to redeploy a running node once a time has passed, and returns the time until that is in force.
	Change(subject string, next observe.Node, after time.Duration) (time.Duration, error)
	// Measure fills in the observables.
	Measure(s *observe.Snapshot, tick bool)
	// Figures says how the run has gone so far. The names are always the same.
	Figures() map[string]float64
}

// Simulation is a policy against a target.
type Simulation struct {
	Target Target
	Policy engine.Policy
	// State is what the engine begins with.
	State engine.State
	// Orders are given before anything runs. One that is refused is an error.
	Orders []command.Order
	// Step, if set, is called instead of the engine's Step, and must call that.
	Step func(*engine.Engine, engine.Input) engine.Output
}

// simulator plays a world whose measurements and delays come from a target.
type simulator struct {
	target Target
	world  *world
	decide func(engine.Input) engine.Output

	start, nextTick time.Time
}

func newSimulator(target Target, decide func(engine.Input) engine.Output) *simulator {
	start, _, _ := target.Beginning()
	t := test{model: target.Model(), start: start}
	for _, p := range t.model.Pipelines {
		t.stopped = append(t.stopped, p.Name)
	}
	return &simulator{target: target, world: newWorld(t), decide: decide, start: start, nextTick: start}
}

// Run goes on to the target's end, and returns the engine as it is then.
func (s Simulation) Run(ctx context.Context) (*engine.Engine, error) {
	if s.Step == nil {
		s.Step = (*engine.Engine).Step
	}
	e := engine.New(s.Target.Model(), s.Policy, s.State, 0)
	sim := newSimulator(s.Target, func(in engine.Input) engine.Output { return s.Step(e, in) })
	if len(s.Orders) > 0 {
		for _, d := range sim.step(false, s.Orders).Decisions {
			if d.Verdict == engine.Refused && d.Outcome != nil {
				return nil, RefusedError{errors.New(d.Outcome.Reason)}
			}
		}
	}
	err := sim.begin()
	for goesOn := true; goesOn && err == nil; {
		goesOn, err = sim.advance(ctx)
	}
	return e, err
}

// begin starts the pipelines: one after the other if they may compete for slots, and else all in the same steps.
func (s *simulator) begin() error {
	_, pipelines, running := s.target.Beginning()
	compete := mayRunShort(s.world.deployed)
	for i, name := range pipelines {
		if running {
			s.world.pipeline(name).State = observe.Started
			continue
		}
		s.world.launch(command.Plan{ID: "start-" + name, Commands: []command.Command{{Op: command.Start, Subject: name}}})
		if !compete && i < len(pipelines)-1 {
			continue
		}
		if err := s.settle(false, nil); err != nil {
			return err
		}
	}
	s.target.Follow(s.world.deployed, len(s.world.flights) > 0)
	return nil
}

// mayRunShort reports whether the families could together ask for more than the budget has.
func mayRunShort(deployed *observe.Snapshot) bool {
	left := deployed.Slots - deployed.ReservedSlots()
	for _, p := range deployed.Pipelines {
		for _, n := range p.Nodes {
			if n.Kind == observe.Family {
				left -= n.Bounds.Max
			}
		}
	}
	return left < 0 || deployed.Cluster != nil
}

// advance decides on all that is due now, and lets a step of the target pass.
func (s *simulator) advance(ctx context.Context) (goesOn bool, err error) {
	w := s.world
	for _, lands := w.nextLanding(w.now); lands; _, lands = w.nextLanding(w.now) {
		w.land()
	}
	events, orders := s.target.Happenings()
	w.events = append(w.events, events...)
	tick := !w.now.Before(s.nextTick)
	if err := cmp.Or(ctx.Err(), s.settle(tick, orders)); err != nil {
		return false, err
	}
	if tick {
		s.nextTick = w.now.Add(w.deployed.Interval(w.model.Tick))
	}
	elapsed, goesOn := s.target.Advance()
	w.now = s.start.Add(elapsed)
	return goesOn, nil
}

// RefusedError is that of a simulation whose first orders do not fit the policy.
type RefusedError struct{ error }

// settle steps the engine until no event is left.
func (s *simulator) settle(tick bool, orders []command.Order) error {
	for round := 0; tick || len(orders) > 0 || len(s.world.events) > 0; round++ {
		if round == maxRounds {
			return errRestless
		}
		s.step(tick, orders)
		tick, orders = false, nil
	}
	return nil
}

func (s *simulator) step(tick bool, orders []command.Order) engine.Output {
	w := s.world
	if len(w.events) > 0 {
		s.target.Follow(w.deployed, len(w.flights) > 0)
	}
	in := engine.Input{Snapshot: w.deployed.Clone(), Events: w.events, Orders: orders}
	in.Snapshot.Time, w.events = w.now, nil
	if s.target.Measure(in.Snapshot, tick); tick {
		in.Events = append(in.Events, event.Event{Kind: event.Tick})
	}
	out := s.decide(in)
	for _, plan := range out.Plans {
		s.launch(plan)
	}
	return out
}
