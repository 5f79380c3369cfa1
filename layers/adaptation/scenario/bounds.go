package scenario

import (
	"context"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// bound is the range in which a figure of a simulation must lie.
type bound struct {
	figure      string
	least, most float64
	place       fault.Place
}

// readWorkload also tells the parser whether the test is a simulation.
func (r *runner) readWorkload(p *parser, file string, n *yamldoc.Node) (func() Target, error) {
	if p.figures = nil; n == nil {
		return nil, nil
	}
	if r.ReadWorkload == nil {
		return nil, errors.New("this program runs no simulations")
	}
	if duration := n.Get("duration"); duration != nil {
		p.Fail(duration.KeyPlace, "a test lasts as long as its steps; remove duration")
	}
	newTarget, err := r.ReadWorkload(n, p.model, filepath.Dir(file))
	if err == nil {
		p.figures = slices.Sorted(maps.Keys(newTarget().Figures()))
	}
	return newTarget, err
}

func (p parser) leaveToWorkload(n *yamldoc.Node, keys ...string) {
	for _, key := range keys {
		if entry := n.Get(key); entry != nil && p.figures != nil {
			p.Fail(entry.KeyPlace, "a simulation takes no %s; its workload says what happens", key)
		}
	}
}

func (p parser) bounds(n *yamldoc.Node) (bounds []bound) {
	if n != nil && p.figures == nil {
		p.Fail(n.KeyPlace, "%s is for a simulation; give the test a workload under simulate", n.Key)
		return nil
	}
	for _, entry := range p.Entries(n) {
		if !slices.Contains(p.figures, entry.Key) {
			p.Fail(entry.KeyPlace, "no figure %q%s", entry.Key, fault.Suggest(entry.Key, p.figures))
		}
		least, most := entry, entry
		if entry.Is(yamldoc.Mapping) {
			if least, most = entry.Get("min"), entry.Get("max"); p.Keys(entry, boundKeys.Names()...) && least == nil && most == nil {
				p.Fail(entry.KeyPlace, "%s has no bound; give it a min or a max", entry.Key)
			}
		}
		bounds = append(bounds, bound{entry.Key, p.limit(least, math.Inf(-1)), p.limit(most, math.Inf(1)), entry.KeyPlace})
	}
	return bounds
}

// limit reads a number, or a duration for its seconds.
func (p parser) limit(n *yamldoc.Node, otherwise float64) float64 {
	text, given := p.Text(n)
	if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(number) {
		return number
	}
	if d, err := time.ParseDuration(text); err == nil {
		return d.Seconds()
	}
	if given {
		p.Fail(n.Place, "%q is neither a number nor a duration", text)
	}
	return otherwise
}

// listen has the simulation's decisions go to a step's transcript. In the first step it begins the simulation.
func (p *player) listen(seen *transcript) error {
	first := p.simulator.decide == nil
	p.simulator.decide = func(in engine.Input) engine.Output { return p.decide(seen, in) }
	if !first {
		return nil
	}
	for _, pipeline := range p.world.model.Pipelines {
		for _, n := range pipeline.Nodes {
			if n.Kind == observe.Family {
				p.watched[observe.Subject(pipeline.Name, n.Name)] = true
			}
		}
	}
	return p.simulator.begin()
}

// simulate lets a step's time pass, or as much of it as it takes to reach what the step waits for.
func (p *player) simulate(ctx context.Context, s step) *fault.Fault {
	for end := p.world.now.Add(s.duration); p.world.now.Before(end); {
		if len(s.until) > 0 && p.judgeBounds(s.until) == nil {
			break
		}
		if _, err := p.simulator.advance(ctx); err != nil {
			return s.failure(err)
		}
	}
	return p.judgeBounds(s.until)
}

func (p *player) judgeBounds(bounds []bound) *fault.Fault {
	if len(bounds) == 0 {
		return nil
	}
	figures := p.simulator.target.Figures()
	for _, b := range bounds {
		switch value := figures[b.figure]; {
		case value < b.least:
			return new(fault.At(b.place, "%s is %s, and must be at least %s", b.figure, observe.Number(value), observe.Number(b.least)))
		case value > b.most:
			return new(fault.At(b.place, "%s is %s, and must be at most %s", b.figure, observe.Number(value), observe.Number(b.most)))
		}
	}
	return nil
}

// failure places an error at the step, unless it is nil.
func (s step) failure(err error) *fault.Fault {
	if err == nil {
		return nil
	}
	return new(fault.At(s.place, "%v", err))
}
