package scenario

import (
	"io/fs"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
	"github.com/qualimaster/qualimaster/layers/adaptation"
)

// maxTicks limits the length of one step, with all that it repeats.
const maxTicks = 1_000_000

// step is what happens in a stretch of time, in the order of its fields, and what must come of it.
type step struct {
	place fault.Place
	enactment
	memory  engine.Memory
	observe []observation
	reload  map[string]string
	orders  []located[command.Order]
	events  []located[event.Event]
	// A step that has steps lasts as long as they do.
	duration time.Duration
	steps    []step
	repeat   int
	// ticks counts its work: a step without a tick counts as one.
	ticks int

	expectations
}

type located[T any] struct {
	value T
	place fault.Place
}

// step reads a step. Its plans are enacted as those of the step around it, unless it says otherwise.
func (p parser) step(n *yamldoc.Node, around enactment) step {
	p.Keys(n, stepKeys.Names()...)
	p.leaveToWorkload(n, "observe", "takes", "fail")
	s := step{
		place: n.Place, enactment: p.enactment(n, around), memory: p.memory(n.Get("memory")),
		observe: append(p.comingsAndGoings(n), p.observations(n.Get("observe"))...),
		reload:  p.saves(n.Get("reload")), expectations: p.expectations(n),
		orders: slices.Concat(
			p.tunings(n.Get("settings"), command.Settings), p.tunings(n.Get("weights"), command.Weights),
			p.toggles(n.Get("disable"), command.Disable), p.toggles(n.Get("enable"), command.Enable), p.orders(n.Get("do")),
		),
	}
	for _, item := range p.OneOrMany(n.Get("event")) {
		s.events = append(s.events, located[event.Event]{p.event(item), item.Place})
	}
	if p.span(n, &s); s.ticks > maxTicks {
		p.Fail(n.Place, "a step lasts at most %d ticks, which is %s", maxTicks, maxTicks*p.model.Tick)
		s.ticks = 1
	}
	return s
}

// span reads how long a step lasts, or what it repeats.
func (p parser) span(n *yamldoc.Node, s *step) {
	if n.Get("steps") == nil && n.Get("repeat") == nil {
		s.duration = p.Duration(n.Get("for"), 0, p.model.Tick)
		s.ticks = int(max(1, min(s.duration/p.model.Tick, maxTicks+1)))
		return
	}
	s.repeat = p.Int(n.Get("repeat"), 1, maxTicks, 1)
	for _, item := range p.Items(n.Get("steps")) {
		inner := p.step(item, s.enactment)
		s.steps = append(s.steps, inner)
		s.ticks += s.repeat * inner.ticks
	}
	if len(s.steps) == 0 || n.Get("for") != nil {
		p.Fail(n.Place, "a step that repeats lists what it repeats under steps, and leaves for to them")
	}
}

func (p parser) enactment(n *yamldoc.Node, around enactment) enactment {
	e := enactment{fail: around.fail, takes: p.Duration(n.Get("takes"), 0, around.takes)}
	switch reason, given := p.Text(n.Get("fail")); {
	case reason == "true":
		e.fail = "the test makes it fail"
	case reason == "false":
		e.fail = ""
	case given:
		e.fail = reason
	}
	return e
}

func (s step) expectsAnything() bool {
	return !s.empty() || slices.ContainsFunc(s.steps, step.expectsAnything)
}

func (p parser) saves(n *yamldoc.Node) map[string]string {
	texts := map[string]string{}
	for _, entry := range p.Entries(n) {
		if !fs.ValidPath(entry.Key) || !adaptation.IsScript(entry.Key) {
			p.Fail(entry.KeyPlace, "%q is not the name of a script in this folder, such as overload.lua", entry.Key)
		}
		texts[entry.Key], _ = p.Text(entry)
	}
	return texts
}
