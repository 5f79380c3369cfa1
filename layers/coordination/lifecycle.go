package coordination

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Why a pipeline is stopped.
const (
	reasonEnded    = "its sources have ended"
	reasonCommand  = "stopped by a command"
	reasonBudget   = "stopped while more slots were in use than the budget has"
	reasonShutdown = "the host was shut down"
)

var errClosing = errors.New("the host is shutting down")

// StartAll sets every pipeline on its way, and returns. Where slots are short, the higher
// priority is admitted first. A failure shows in the pipeline's state.
func (c *Coordinator) StartAll() {
	var names []string
	for _, p := range c.Model().Pipelines {
		names = append(names, p.Name)
	}
	c.startAll(names)
	for _, plan := range c.journal.takeUnfinished() {
		c.finish(plan)
	}
}

// startAll sets pipelines on their way, the higher priority first. It returns a function that
// waits until each runs or is at rest.
func (c *Coordinator) startAll(names []string) (wait func()) {
	m := c.Model()
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(m.Pipeline(b).Priority, m.Pipeline(a).Priority) })
	var starts sync.WaitGroup
	var previous <-chan struct{}
	for _, name := range names {
		verdict, _ := c.beginStart(name)
		if verdict == nil {
			continue
		}
		turn, admitted := c.queue(name), make(chan struct{})
		before := previous
		previous = admitted
		starts.Go(func() {
			defer turn.end()
			if turn.wait(func(string) {}); before != nil {
				<-before
			}
			err := c.admit(name, verdict)
			close(admitted)
			if err == nil {
				_ = c.bringUp(name)
			}
		})
	}
	return starts.Wait
}

// startAfresh refuses a pipeline that runs, whose state nobody may have meant to lose.
func (c *Coordinator) startAfresh(name string) error {
	c.mu.Lock()
	p, err := c.deployed.Pipeline(name)
	if err == nil && !p.State.AtRest() {
		err = fmt.Errorf("pipeline %s is %s; stop it first", name, p.State)
	} else if err == nil {
		err = c.target.Forget(name)
	}
	c.mu.Unlock()
	if err != nil {
		return err
	}
	return c.start(name)
}

func (c *Coordinator) start(name string) error {
	verdict, err := c.beginStart(name)
	if err != nil || verdict == nil {
		return err
	}
	if err := c.admit(name, verdict); err != nil {
		return err
	}
	return c.bringUp(name)
}

// beginStart resets a pipeline to the model, or to how it last ran if it resumes, and asks the
// policy to admit it. The verdict is nil if the pipeline runs already.
func (c *Coordinator) beginStart(name string) (verdict func() error, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, err := c.deployed.Pipeline(name)
	switch {
	case err != nil:
		return nil, err
	case c.closing:
		return nil, errClosing
	case !p.State.AtRest():
		return nil, nil
	}
	revision, displaced := p.Revision+1, p.Displaced
	*p = c.model.Pipeline(name).Snapshot(observe.Checking)
	p.Revision, p.Displaced = revision, displaced
	if p.Resumed = c.target.Resumes(name); p.Resumed {
		c.restore(name)
	}
	delete(c.paused, name)
	return c.ask(event.Checking, name), nil
}

// admit gives the pipeline its slots, unless the policy refuses it or it does not fit.
// One that resumes gives up the tasks that it had added, rather than not run.
func (c *Coordinator) admit(name string, verdict func() error) error {
	err := verdict()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.survey(false)
	p := c.pipeline(name)
	free := max(0, c.deployed.FreeSlots()-c.reserved)
	if p.Resumed && p.Slots() > free {
		for i := range p.Nodes {
			p.Nodes[i].Parallelism = min(p.Nodes[i].Parallelism, p.Nodes[i].Bounds.Desired)
		}
	}
	if err == nil && p.Slots() > free {
		err = fmt.Errorf("it needs %s, and %d of %d are free", observe.SpellSlots(p.Slots()), free, c.deployed.Slots)
	}
	if p.Displaced = err != nil && c.deployed.Displaces(p); p.Displaced {
		c.paused[name], err = true, fmt.Errorf("%w; it waits for %s", err, c.awaitedSlots())
	}
	if err == nil {
		err = c.chooseHome(p)
	}
	if err != nil {
		c.enter(p, observe.Rejected, err.Error())
		return fmt.Errorf("pipeline %s is rejected: %w", name, err)
	}
	c.enter(p, observe.Checked, "")
	return nil
}

func (c *Coordinator) awaitedSlots() string {
	if c.cluster != nil {
		return "more workers"
	}
	return "withdrawn slots to come back"
}

// bringUp takes an admitted pipeline to started. Sources connect only once every task runs.
func (c *Coordinator) bringUp(name string) error {
	steps := []struct {
		state observe.State
		do    func(observe.Pipeline) error
	}{
		{observe.Starting, func(observe.Pipeline) error { return c.target.Check(name).Err() }},
		{observe.Created, c.chooseAlgorithms},
		{observe.Initialized, c.connect},
	}
	for _, step := range steps {
		deployed, err := c.advance(name, step.state)
		if err == nil {
			err = step.do(deployed)
		}
		if err != nil {
			c.rest(name, err)
			return err
		}
	}
	return nil
}

func (c *Coordinator) advance(name string, state observe.State) (observe.Pipeline, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing {
		return observe.Pipeline{}, errClosing
	}
	p := c.pipeline(name)
	c.enter(p, state, "")
	return p.Clone(), nil
}

func (c *Coordinator) chooseAlgorithms(deployed observe.Pipeline) error {
	if deployed.Resumed {
		return nil
	}
	c.mu.Lock()
	verdict := c.ask(event.Created, deployed.Name)
	c.mu.Unlock()
	return verdict()
}

func (c *Coordinator) connect(deployed observe.Pipeline) error {
	name := deployed.Name
	deployed, err := c.placeAll(name)
	if err != nil {
		return err
	}
	nodes, err := c.target.Launch(deployed)
	if err != nil {
		return err
	}
	c.mu.Lock()
	copy(c.pipeline(name).Nodes, nodes)
	c.mu.Unlock()
	c.record("", name)
	if err := c.target.Connect(name); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.enter(c.pipeline(name), observe.Started, "")
	if c.closing {
		c.beginStop(c.pipeline(name), reasonShutdown)
	}
	go func() { c.rest(name, c.target.Wait(name)) }()
	return nil
}

func (c *Coordinator) stop(name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, err := c.awaitMove(name)
	if err != nil {
		return err
	}
	reason := reasonCommand
	if p.Displaced = c.deployed.Displaces(p); p.Displaced {
		reason = reasonBudget
	}
	if c.beginStop(p, reason) {
		c.paused[name] = true
	}
	for ; p != nil && p.State == observe.Stopping; p = c.pipeline(name) {
		c.changed.Wait()
	}
	return nil
}

// beginStop reports whether the pipeline was running. The caller holds the lock.
func (c *Coordinator) beginStop(p *observe.Pipeline, reason string) bool {
	if p.State != observe.Started {
		return false
	}
	c.enter(p, observe.Stopping, reason)
	c.target.Stop(p.Name)
	return true
}

// rest ends a pipeline's run, which frees its slots.
func (c *Coordinator) rest(name string, failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pipeline(name)
	switch {
	case c.goesOnElsewhere(p, failure):
		return
	case errors.Is(failure, errNoPlace):
		c.enter(p, observe.Rejected, failure.Error())
	case errors.Is(failure, errClosing):
		c.enter(p, observe.Stopped, reasonShutdown)
	case failure != nil:
		c.enter(p, observe.Failed, failure.Error())
	case p.Reason == reasonMove:
		c.enter(p, observe.Stopped, reasonEnded)
	default:
		c.enter(p, observe.Stopped, cmp.Or(p.Reason, reasonEnded))
	}
	c.notify(event.Event{Kind: event.Stopped, Subject: name, Reason: p.Reason})
}

// enter changes a pipeline's state. The caller holds the lock.
func (c *Coordinator) enter(p *observe.Pipeline, state observe.State, reason string) {
	if p.State, p.Reason = state, reason; state == observe.Started || state.AtRest() {
		delete(c.moving, p.Name)
	}
	c.changed.Broadcast()
}
