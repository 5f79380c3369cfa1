package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// occasion is an event with the subjects that strategies are evaluated for.
type occasion struct {
	event    event.Event
	detail   string
	subjects map[Scope][]string
	turns    []turn
	// settled says that the event is accepted or turned down, so no further strategy is asked.
	settled bool
	// draftLost is why the host refused the last draft that it did.
	draftLost string

	// answer gathers the one plan that a checking or created event waits for.
	answer  *flight
	changed map[string]bool
	taken   map[aspect]bool
}

// recurs reports whether the event comes again with every tick for as long as it holds.
func (o *occasion) recurs() bool {
	return o.event.Kind == event.Tick || o.event.Kind == event.Violation
}

// occasions puts the events in the order in which they are decided, with those that the engine raises.
func (s *step) occasions(events []event.Event, landed []*flight) []*occasion {
	var all, requests []*occasion
	for _, f := range landed {
		if len(f.Plan.Commands) > 0 && f.outcome.Result != command.Proposed {
			var touched []string
			for _, c := range f.Plan.Commands {
				touched = append(touched, c.Subject)
			}
			all = append(all, s.newOccasion(event.Event{Kind: event.Outcome, Outcome: f.outcome}, touched...))
		}
	}
	ticked := slices.ContainsFunc(events, func(ev event.Event) bool { return ev.Kind == event.Tick })
	var judged []event.Event
	if ticked {
		s.run.Timers.Ticks++
		s.run.Failures.expire(s.now)
		s.lookAhead()
		judged = append(s.judgeRules(), s.watchVolumes()...)
	}
	for _, ev := range slices.Concat(events, s.settle(ticked), judged) {
		switch ev.Kind {
		case event.Tick, event.Outcome:
		case event.ResourceChanged:
			all = append(all, s.newOccasion(ev, s.started()...))
		case event.VolumeAlarm:
			all = append(all, s.alarmOccasion(ev))
		case event.Request:
			requests = append(requests, s.newOccasion(ev, ev.Subject))
		default:
			all = append(all, s.newOccasion(ev, ev.Subject))
		}
	}
	if ticked {
		all = append(all, s.newOccasion(event.Event{Kind: event.Tick}, s.started()...))
	}
	return append(all, requests...)
}

func (s *step) newOccasion(ev event.Event, about ...string) *occasion {
	o := &occasion{event: ev, detail: describe(ev), subjects: s.subjectsOf(about...)}
	if ev.Kind == event.Checking || ev.Kind == event.Created {
		o.answer = &flight{Plan: command.Plan{ID: "answer-" + ev.ID, Answers: ev.ID}, Answers: ev}
		o.changed, o.taken = map[string]bool{}, map[aspect]bool{}
	}
	return o
}

// started names the pipelines that a tick sees. Those of higher priority come first, and so
// get the free slots first.
func (s *step) started() []string {
	var pipelines []*observe.Pipeline
	for i := range s.snapshot.Pipelines {
		if p := &s.snapshot.Pipelines[i]; p.State == observe.Started {
			pipelines = append(pipelines, p)
		}
	}
	slices.SortStableFunc(pipelines, func(a, b *observe.Pipeline) int { return cmp.Compare(b.Priority, a.Priority) })
	names := make([]string, len(pipelines))
	for i, p := range pipelines {
		names[i] = p.Name
	}
	return names
}

// subjectsOf spreads nodes and pipelines over the scopes: a pipeline brings its nodes, and a
// node its pipeline.
func (s *step) subjectsOf(about ...string) map[Scope][]string {
	subjects := map[Scope][]string{EachCluster: {""}}
	seen := map[string]bool{}
	add := func(scope Scope, subject string) {
		if !seen[subject] {
			seen[subject] = true
			subjects[scope] = append(subjects[scope], subject)
		}
	}
	for _, subject := range about {
		p, err := s.snapshot.Pipeline(observe.PipelineOf(subject))
		switch {
		case err != nil, p.Job != nil && len(p.Nodes) == 0: // it has not been found yet
		case subject == p.Name:
			add(EachPipeline, p.Name)
			for i := range p.Nodes {
				add(EachNode, observe.Subject(p.Name, p.Nodes[i].Name))
			}
		case s.nodes[subject] != nil:
			add(EachPipeline, p.Name)
			add(EachNode, subject)
		}
	}
	return subjects
}

// react asks every strategy's condition in one batch, then decides one by one.
func (s *step) react(occasions []*occasion) {
	s.calls = s.calls[:0]
	turns := 0
	for _, o := range occasions {
		s.enlist(o)
		turns += len(o.turns)
	}
	s.out.Decisions = slices.Grow(s.out.Decisions, turns)
	results := s.evaluate(s.calls...)
	age := s.sceneAge()

	var pins map[string][]Pin
	for _, o := range occasions {
		if o.event.Kind == event.Checking {
			s.unpin(command.Command{Op: command.Stop, Subject: o.event.Subject})
		}
		if o.event.Kind == event.Created {
			s.forgetNotes(o.subjects[EachNode])
		}
		if o.event.Kind == event.Request {
			s.grantIfHolding(o)
		}
		if s.lastQuestion(o.event) && s.jobOf(o.event.Subject) == nil { // a job keeps its sizes itself
			if pins == nil {
				pins = s.pinsByPipeline()
			}
			s.restorePins(o, pins[o.event.Subject])
		}
		for _, turn := range o.turns {
			var when Result
			if turn.skipped == "" {
				when, results = results[0], results[1:]
			}
			if !o.settled {
				t := trial{step: s, turn: turn, occasion: o}
				t.decide(when, age)
			}
		}
		s.close(o)
	}
}

// lastQuestion reports whether a pipeline's tasks start next. One that resumes has no created event.
func (s *step) lastQuestion(ev event.Event) bool {
	if ev.Kind != event.Checking {
		return ev.Kind == event.Created
	}
	p, err := s.snapshot.Pipeline(ev.Subject)
	return err == nil && p.Resumed
}

// enlist gives the occasion its turns, and adds a call for each that is not barred.
func (s *step) enlist(o *occasion) {
	listeners, turns := s.listeners[o.event.Kind], 0
	for _, strategy := range listeners {
		turns += len(o.subjects[strategy.Each])
	}
	o.turns, s.calls = make([]turn, 0, turns), slices.Grow(s.calls, turns)
	for _, strategy := range listeners {
		for _, subject := range o.subjects[strategy.Each] {
			skipped := s.barred(strategy.Name, subject)
			if skipped == "" {
				s.calls = append(s.calls, Call{Hook: WhenHook, Name: strategy.Name, Subject: subject, Event: o.event})
			}
			o.turns = append(o.turns, turn{strategy, subject, skipped})
		}
	}
}

// barred says why a tactic or strategy is not asked about a subject, if it is not.
func (s *step) barred(name, subject string) string {
	if kind, foreign := s.foreignKind(s.strategies[name], subject); foreign {
		return "it is not for a " + string(kind)
	}
	if tactic := s.tactics[name]; tactic != nil && len(tactic.Needs) > 0 {
		if cannot := s.jobOf(subject).Cannot(tactic.Needs...); cannot != "" {
			return "skipped, as " + cannot
		}
	}
	if freeze, frozen := s.disabled(wholePolicy, observe.PipelineOf(subject)); frozen {
		return freeze.Sentence()
	}
	if disable, off := s.disabled(name, observe.PipelineOf(subject)); off {
		return disable.String()
	}
	return s.run.Failures.aside(name, subject, s.now)
}

// foreignKind reports whether the subject is a node of a kind that a strategy is not for.
func (e *Engine) foreignKind(strategy *Strategy, subject string) (observe.Kind, bool) {
	if strategy == nil || len(strategy.Kinds) == 0 || e.nodes[subject] == nil {
		return "", false
	}
	kind := e.nodes[subject].Kind
	return kind, !slices.Contains(strategy.Kinds, kind)
}

func (e *Engine) pinsByPipeline() map[string][]Pin {
	pins := map[string][]Pin{}
	for _, pin := range e.sortedPins() {
		if name := observe.PipelineOf(pin.Command.Subject); pin.Command.Op != command.Stop {
			pins[name] = append(pins[name], pin)
		}
	}
	return pins
}

// add puts a decision's commands into the answer.
func (o *occasion) add(d *Decision, commands []command.Command, changed map[string]bool) {
	o.answer.Decisions = append(o.answer.Decisions, d)
	o.answer.Plan.Commands = append(o.answer.Plan.Commands, commands...)
	maps.Copy(o.changed, changed)
	for _, c := range commands {
		o.taken[aspectOf(c)] = true
	}
}

// close does what an event needs once every strategy has had its turn.
func (s *step) close(o *occasion) {
	switch {
	case o.event.Kind == event.Tick:
		s.run.Timers.sweep()
	case o.event.Kind == event.Request && !o.settled:
		d := s.newDecision(string(event.Request), o.event.Subject)
		d.Detail, d.Reason = o.detail, s.whyNotGranted(o)
		s.refuse(o, d)
	case o.answer != nil:
		if plan := &o.answer.Plan; plan.Refusal != "" {
			for _, d := range o.answer.Decisions {
				d.Outcome = &command.Outcome{Plan: plan.ID, Result: command.Rejected, Reason: plan.Refusal}
				s.record(d)
			}
			o.answer.Decisions, o.answer.Actions, plan.Commands, o.changed = nil, nil, nil, nil
		}
		s.launch(o.answer, o.changed)
	}
}

// refuse turns the event down. A request that is refused just as the last was is a non-action,
// so that an insistent algorithm cannot flood the log.
func (s *step) refuse(o *occasion, d *Decision) {
	if o.answer != nil {
		o.answer.Plan.Refusal = d.Reason
		s.conclude(d, Refused)
	} else if request := o.event.By + asked(o.event); s.run.Refused[o.event.Subject] != request {
		s.run.Refused[o.event.Subject] = request
		s.conclude(d, Refused)
	}
	s.reply(o, d)
	s.record(d)
}

func describe(ev event.Event) string {
	switch {
	case ev.Kind == event.Request:
		return describeRequest(ev)
	case ev.Alarm != nil:
		return ev.Alarm.String()
	case ev.Violation != nil:
		return ev.Violation.String()
	case ev.Action != nil && ev.Outcome != nil:
		return "plan " + ev.Outcome.Plan + "; " + Effect{Helped: ev.Action.Helped, Reason: ev.Reason}.String()
	case ev.Outcome != nil:
		return "plan " + ev.Outcome.Plan + " " + string(ev.Outcome.Result)
	}
	return ev.Reason
}
