package engine

import (
	"maps"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
)

// Input is what a step decides on.
type Input struct {
	// Snapshot gives the time, and must show the effect of every outcome passed so far.
	// The engine does not change it.
	Snapshot *observe.Snapshot `json:"snapshot"`
	// Events holds a tick if the regular evaluation is due.
	Events []event.Event   `json:"events,omitempty"`
	Orders []command.Order `json:"orders,omitempty"`
	// Deeds are decisions that the caller has made and carried out, such as a reload. The
	// engine only gives them their numbers and times.
	Deeds []Decision `json:"deeds,omitempty"`
	// Lessons are added to the profiles.
	Lessons profile.Book `json:"lessons,omitempty"`
}

// Output is the work that a step leaves to its caller.
type Output struct {
	// Plans are to be enacted in order. The caller owes each one outcome event.
	Plans []command.Plan
	// Decisions are the records that are complete. One with a plan is complete in the step
	// that takes its outcome.
	Decisions []Decision
	// Begun holds the decisions behind Plans, as yet without their outcomes.
	Begun []Decision
	// Amended holds earlier decisions again, now with their Effect.
	Amended []Decision
	// Orders holds the ID of each order's decision.
	Orders []int64
	// Replies holds the decision on each application's request, by its ID. One that has acted ends with its plan.
	Replies map[string]Decision
	// StateChanged says that State has something new to save.
	StateChanged bool
	// Learned says that the tick has changed a profile.
	Learned bool
}

// Real returns the Decisions that are not non-actions.
func (o Output) Real() (decided []Decision) {
	for i := range o.Decisions {
		if o.Decisions[i].Verdict != NoAction {
			decided = append(decided, o.Decisions[i])
		}
	}
	return decided
}

// Engine holds what one step passes to the next. It is for one goroutine.
type Engine struct {
	model *model.Model
	nodes map[string]*model.Node // by subject
	rules

	memory            memory
	disables          map[key]Disable
	pins              map[aspect]Pin
	settings, weights map[string]float64 // as operators have set them
	profiles          *Profiles
	run               running

	calls []Call // a step's conditions; the next reuses the room
}

// rules is a policy with its declarations by name.
type rules struct {
	policy     Policy
	manifest   *Manifest
	strategies map[string]*Strategy
	tactics    map[string]*Tactic
	listeners  map[event.Kind][]*Strategy
}

func index(p Policy) rules {
	r := rules{policy: p, manifest: p.Manifest(), strategies: map[string]*Strategy{}, tactics: map[string]*Tactic{}, listeners: map[event.Kind][]*Strategy{}}
	for i, strategy := range r.manifest.Strategies {
		r.strategies[strategy.Name] = &r.manifest.Strategies[i]
		for _, kind := range strategy.On {
			r.listeners[kind] = append(r.listeners[kind], &r.manifest.Strategies[i])
		}
	}
	for i, tactic := range r.manifest.Tactics {
		r.tactics[tactic.Name] = &r.manifest.Tactics[i]
	}
	return r
}

// New returns an engine that goes on from a saved state, and numbers its decisions from
// lastID + 1. Pins of what the model no longer has are dropped.
func New(m *model.Model, p Policy, saved State, lastID int64) *Engine {
	e := &Engine{
		rules:  index(p),
		memory: memory{values: Memory{}}, disables: map[key]Disable{}, pins: map[aspect]Pin{},
		settings: map[string]float64{}, weights: map[string]float64{}, run: newRunning(m, lastID),
	}
	e.take(m)
	e.memory.write(saved.Memory)
	maps.Copy(e.settings, saved.Settings)
	maps.Copy(e.weights, saved.Weights)
	for _, d := range saved.Disables {
		e.disables[key{name: d.Name, subject: d.Pipeline}] = d
	}
	for _, pin := range saved.Pins {
		if e.knows(pin.Command.Subject) {
			e.pins[aspectOf(pin.Command)] = pin
		}
	}
	return e
}

// Swap puts another policy in force. Cooldowns and sustained conditions carry over by the
// strategy's name; memory, pins, disables and plans in flight are kept whole.
func (e *Engine) Swap(p Policy) { e.adopt(p, e.manifest.Revision) }

func (e *Engine) adopt(p Policy, earlier string) {
	if p.Manifest().Revision != earlier {
		e.run.Failures = newFailures()
	}
	e.rules = index(p)
	maps.DeleteFunc(e.run.Timers.Held, func(k key, _ hold) bool { return e.strategies[k.name] == nil })
	maps.DeleteFunc(e.run.Timers.Acted, func(k key, _ time.Time) bool { return e.strategies[k.name] == nil })
}

// Step takes outcomes, then orders, then the other events, and requests last.
// The same inputs in the same order give the same outputs.
func (e *Engine) Step(in Input) Output {
	s := &step{Engine: e, now: in.Snapshot.Time, snapshot: in.Snapshot}
	e.discover(in.Snapshot)
	for _, deed := range in.Deeds {
		deed.Time, deed.Revision = s.now, e.manifest.Revision
		s.conclude(&deed, deed.Verdict)
		s.record(&deed)
	}
	s.expireDisables()
	s.unpinEndedReplays()
	landed := s.land(in.Events)
	s.work = e.newWorkingCopy(in.Snapshot)
	for _, f := range e.inFlight() {
		s.work.include(f)
	}
	for _, f := range landed {
		s.finish(f)
	}
	s.learn(in)
	for _, order := range in.Orders {
		s.out.Orders = append(s.out.Orders, s.obey(order))
	}
	s.react(s.occasions(in.Events, landed))
	return s.out
}

// step is one call of Step.
type step struct {
	*Engine
	now      time.Time
	snapshot *observe.Snapshot
	work     *workingCopy
	scene    *Scene // made when first needed
	out      Output
}

func (s *step) newDecision(trigger, subject string) *Decision {
	return &Decision{Time: s.now, Verdict: NoAction, Trigger: trigger, Subject: subject, Revision: s.manifest.Revision}
}

// conclude makes a record a real decision.
func (s *step) conclude(d *Decision, verdict Verdict) {
	s.run.LastID++
	d.ID, d.Verdict = s.run.LastID, verdict
}

func (s *step) record(d *Decision) { s.out.Decisions = append(s.out.Decisions, *d) }
