package coordination

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
)

const reasonMove = "it is moving to another worker"

// chooseHome takes the worker with the fewest pipelines, unless the pipeline is pinned. The caller holds the lock.
func (c *Coordinator) chooseHome(p *observe.Pipeline) error {
	if p.Home = ""; c.cluster == nil || p.Job != nil {
		return nil
	}
	c.survey(false)
	pinned, err := c.cluster.Pin(c.model.Pipeline(p.Name))
	candidates := slices.DeleteFunc(slices.Clone(c.deployed.Machines), func(m observe.Machine) bool {
		return m.Draining || pinned != "" && m.Name != pinned || pinned == "" && !m.Available
	})
	switch {
	case err != nil:
		return err
	case len(candidates) == 0 && pinned != "":
		return fmt.Errorf("it waits for worker %s, which files_on names for its files", pinned)
	case len(candidates) == 0:
		return errors.New("it waits for a worker; start one with qmd worker")
	}
	p.Home = slices.MinFunc(candidates, func(a, b observe.Machine) int {
		// A provisioned worker is there for a while only.
		return cmp.Or(observe.FalseFirst(a.Provisioned, b.Provisioned), cmp.Compare(len(a.Homes), len(b.Homes)), observe.ByRoom(a, b))
	}).Name
	return nil
}

// place gives a node's tasks their machines. Those of the present node stay, unless next replaces them.
// The caller holds the lock.
func (c *Coordinator) place(p *observe.Pipeline, present, next *observe.Node) error {
	if c.cluster == nil || next.Kind != observe.Family {
		return nil
	}
	if next.Member().Inline {
		next.Machines = slices.Repeat([]string{p.Home}, next.Parallelism)
		return nil
	}
	c.survey(false)
	kept := present.Machines
	if next.Algorithm != present.Algorithm || next.Migrations != present.Migrations {
		kept = nil
	}
	next.Machines = present.Machines
	if next.Machines = c.deployed.Place(next, kept); len(next.Machines) == next.Parallelism {
		return nil
	}
	if device := next.Member().Device.Name; device != "" {
		return fmt.Errorf("%s needs the device %s, which no available worker offers", next.Algorithm, device)
	}
	return errors.New("no worker is available")
}

// placeAll returns the pipeline with its tasks placed.
func (c *Coordinator) placeAll(name string) (observe.Pipeline, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pipeline(name)
	for i := range p.Nodes {
		next := p.Nodes[i]
		if err := c.place(p, &p.Nodes[i], &next); err != nil {
			return observe.Pipeline{}, fmt.Errorf("%s: %w: %w", observe.Subject(name, next.Name), errNoPlace, err)
		}
		p.Nodes[i] = next
	}
	return p.Clone(), nil
}

var errNoPlace = errors.New("it waits for a worker")

// notePlaces takes from the runs where tasks are, as a home replaces those of a lost worker by itself.
func (c *Coordinator) notePlaces(sampled *observe.Snapshot, runs map[string]observe.Run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, was := range sampled.Pipelines {
		p, run := c.pipeline(was.Name), runs[was.Name]
		if p == nil || p.State != observe.Started || was.State != observe.Started || run.Stale || c.changing[p.Name] > 0 || len(run.Meters) != len(p.Nodes) {
			continue
		}
		for i, meter := range run.Meters {
			if n := &p.Nodes[i]; p.Revision == was.Revision && n.DeployedAs(&was.Nodes[i]) && len(meter.Machines) == n.Parallelism {
				n.Machines = meter.Machines
			}
		}
	}
}

// goesOnElsewhere sets a pipeline on its way to another home, if that is how its run has ended. It keeps
// its slots, like one that has lost a task. The caller holds the lock.
func (c *Coordinator) goesOnElsewhere(p *observe.Pipeline, failure error) bool {
	lost := errors.Is(failure, observe.ErrMachineLost)
	moved := failure == nil && p.Reason == reasonMove && c.target.Resumes(p.Name)
	if !lost && !moved || c.closing {
		return false
	}
	c.moving[p.Name] = true
	if lost {
		c.journal.log.Warn("a pipeline has lost its home, and goes on from its last checkpoint", "pipeline", p.Name, "worker", p.Home)
	}
	c.enter(p, observe.Checked, reasonMove)
	go func() {
		if c.rehouse(p.Name) {
			_ = c.bringUp(p.Name) // a failure shows in its state
		}
	}()
	return true
}

// rehouse reports whether the pipeline has another home.
func (c *Coordinator) rehouse(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.changing[name] > 0 {
		c.changed.Wait()
	}
	p := c.pipeline(name)
	p.Resumed = c.target.Resumes(name)
	p.Revision++
	for i := range p.Nodes {
		p.Nodes[i].Machines = nil
	}
	err := c.chooseHome(p)
	if err != nil {
		c.enter(p, observe.Rejected, err.Error())
		c.notify(event.Event{Kind: event.Stopped, Subject: name, Reason: p.Reason})
	}
	return err == nil
}

// awaitMove returns a pipeline once it is not on its way to another home. The caller holds the lock.
func (c *Coordinator) awaitMove(name string) (*observe.Pipeline, error) {
	for c.moving[name] {
		c.changed.Wait()
	}
	return c.deployed.Pipeline(name)
}
