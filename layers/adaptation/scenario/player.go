package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/layers/adaptation"
)

// maxRounds limits how often plans and their outcomes may follow each other in one instant.
const maxRounds = 100

var errRestless = fmt.Errorf("the policy has answered its own outcomes %d times in a row; give that strategy a cooldown", maxRounds)

// never is after any time that a test can reach.
var never = time.Unix(1<<60, 0)

// player runs one test.
type player struct {
	world   *world
	engine  *engine.Engine
	policy  engine.Policy
	folder  adaptation.Folder
	compile adaptation.Compiler
	saved   map[string]string
	// reloaded is the policy in force, if the test has brought its own.
	reloaded adaptation.Policy
	// simulator is nil unless the test has a workload.
	simulator *simulator

	start, nextTick time.Time
	// watched holds the subjects that the test has said something of.
	watched map[string]bool
}

func newPlayer(t test, policy engine.Policy, folder adaptation.Folder, compile adaptation.Compiler) *player {
	p := &player{
		world: newWorld(t), engine: engine.New(t.model, policy, engine.State{Memory: t.memory}, 0), policy: policy,
		folder: folder, compile: compile, saved: map[string]string{},
		start: t.start, nextTick: t.start, watched: map[string]bool{},
	}
	p.engine.Profiles().Teach(t.profiles)
	if !t.ticks {
		p.nextTick = never
	}
	if t.newTarget != nil {
		p.simulator = newSimulator(t.newTarget(), nil)
		p.world, p.start = p.simulator.world, p.simulator.start
	}
	for subject, history := range t.histories {
		p.engine.Train(subject, history, p.start)
	}
	return p
}

func (p *player) play(ctx context.Context, t test) Result {
	defer p.closeReloaded()
	for i, s := range t.steps {
		if failed := p.playStep(ctx, s, nil); failed != nil {
			return Result{Name: t.name, Place: failed.Place, Step: i + 1, Failure: fmt.Sprintf("step %d%s", i+1, failed.Message)}
		}
	}
	return Result{Name: t.name, Place: t.place, Passed: true}
}

// playStep returns a failure whose message goes on from the number of the step.
func (p *player) playStep(ctx context.Context, s step, around *transcript) *fault.Fault {
	began, seen := p.world.now, newTranscript(s, around, p.start, p.watched)
	failed := p.perform(ctx, s, seen)
	for round := 1; round <= s.repeat && failed == nil && seen.trouble == nil; round++ {
		for i, inner := range s.steps {
			if failed := p.playStep(ctx, inner, seen); failed != nil {
				return new(fault.At(failed.Place, ", round %d, step %d%s", round, i+1, failed.Message))
			}
		}
	}
	if failed == nil {
		failed = cmp.Or(seen.judge(p.engine), p.world.judgePlacements(s.placed), p.judgeBounds(s.bounds))
	}
	if failed != nil {
		from := began.Sub(p.start)
		failed.Message = fmt.Sprintf(" (%s to %s): %s%s", from, max(from+s.duration, p.world.now.Sub(p.start)), failed.Message, seen.explain())
	}
	return failed
}

// perform plays a step, but for the steps in it.
func (p *player) perform(ctx context.Context, s step, seen *transcript) *fault.Fault {
	p.world.enactment = s.enactment
	if err := p.remember(s.memory); err != nil {
		return s.failure(err)
	}
	if p.simulator != nil {
		if err := p.listen(seen); err != nil {
			return s.failure(err)
		}
	}
	for _, o := range s.observe {
		p.watched[o.subject] = true
		if err := o.apply(p.world); err != nil {
			return new(fault.At(o.place, "%v", err))
		}
	}
	if len(s.reload) > 0 {
		if err := p.reload(s.reload); err != nil {
			seen.mishap(s.place, "the reload is refused: "+err.Error())
		}
	}
	for _, o := range s.orders {
		order, err := p.complete(o.value)
		if err != nil {
			return new(fault.At(o.place, "%v", err))
		}
		seen.order = o.place
		if failed := p.settle(ctx, seen, order); failed != nil {
			return failed
		}
	}
	for _, ev := range s.events {
		p.watched[ev.value.Subject] = true
		if err := p.world.send(ev.value); err != nil {
			return new(fault.At(ev.place, "%v", err))
		}
		if failed := p.settle(ctx, seen); failed != nil {
			return failed
		}
	}
	if p.simulator != nil {
		return p.simulate(ctx, s)
	}
	return p.pass(ctx, seen, p.world.now.Add(s.duration))
}

// pass lets ticks fall and plans end, up to but not on a time.
func (p *player) pass(ctx context.Context, seen *transcript, end time.Time) *fault.Fault {
	for ctx.Err() == nil {
		next, lands := p.world.nextLanding(p.nextTick)
		if !next.Before(end) {
			p.world.now = end
			return nil
		}
		if p.world.now = next; lands {
			p.world.land()
		} else {
			p.world.raise(event.Event{Kind: event.Tick})
			p.nextTick = next.Add(p.world.deployed.Interval(p.world.model.Tick))
		}
		if failed := p.settle(ctx, seen); failed != nil {
			return failed
		}
	}
	return new(fault.At(seen.step.place, "%v", ctx.Err()))
}

// settle steps the engine until no event is left.
func (p *player) settle(ctx context.Context, seen *transcript, orders ...command.Order) *fault.Fault {
	if p.simulator != nil {
		return seen.step.failure(p.simulator.settle(false, orders))
	}
	for round := 0; round < maxRounds && ctx.Err() == nil; round++ {
		in := engine.Input{Snapshot: p.world.snapshot(), Events: p.world.events, Orders: orders}
		p.world.events, orders = nil, nil
		for _, plan := range p.decide(seen, in).Plans {
			p.world.launch(plan)
		}
		if len(p.world.events) == 0 {
			return nil
		}
	}
	return new(fault.At(seen.step.place, "%v", errRestless))
}

func (p *player) decide(seen *transcript, in engine.Input) engine.Output {
	out := p.engine.Step(in)
	seen.add(out, p.world.failed)
	if policy, is := p.policy.(*measured); is {
		policy.count(out)
	}
	return out
}

// remember writes to qm.memory, which only a new engine takes from outside.
func (p *player) remember(changes engine.Memory) error {
	if len(changes) == 0 {
		return nil
	}
	capture, err := p.engine.Capture()
	if err == nil {
		capture.State.Memory.Apply(changes)
		p.engine, err = engine.Resume(p.world.model, p.policy, capture)
	}
	return err
}

// complete says whether the name that is to be enabled or disabled is a tactic's or a strategy's.
func (p *player) complete(order command.Order) (command.Order, error) {
	c := &order.Command
	if c.Op == command.Reload {
		return order, errors.New("to reload, give the step the new text: reload: {overload.lua: TEXT}")
	}
	if c.Subject != "" || c.Op != command.Enable && c.Op != command.Disable {
		return order, nil
	}
	var known []string
	for _, t := range p.engine.Tactics() {
		if known = append(known, t.Name); t.Name == c.Name {
			c.Subject = t.Kind
			return order, nil
		}
	}
	return order, fmt.Errorf("no tactic or strategy %q%s", c.Name, fault.Suggest(c.Name, known))
}

func (p *player) reload(texts map[string]string) error {
	maps.Copy(p.saved, texts)
	next, err := p.compile.Load(p.folder, p.saved)
	if err != nil {
		return err
	}
	if err := p.engine.DryRun(next, p.world.snapshot()); err != nil {
		next.Close()
		return err
	}
	p.engine.Swap(next)
	p.closeReloaded()
	p.policy, p.reloaded = next, next
	return nil
}

func (p *player) closeReloaded() {
	if p.reloaded != nil {
		p.reloaded.Close()
	}
}
