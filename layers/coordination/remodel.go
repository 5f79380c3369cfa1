package coordination

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

const reasonRemodel = "stopped for a change of the model"

// previewsAtOnce overlaps the waits for their checkpoints.
const previewsAtOnce = 16

// Remodelling is the move from the model in force to another.
type Remodelling struct {
	Next    *model.Model
	Changes []model.Change
	// Fresh lets a pipeline whose state does not fit start from the beginning.
	Fresh bool
	// Idle leaves the added pipelines stopped.
	Idle bool
}

// Model returns the model in force.
func (c *Coordinator) Model() *model.Model {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.model
}

// Preview fills in what the changes would come to. Its error is a fault.List of the misfits that
// stand in the way. No call of Remodel may be under way.
func (c *Coordinator) Preview(r *Remodelling) error {
	c.mu.Lock()
	for i := range r.Changes {
		change := &r.Changes[i]
		if change.Kind == model.PipelineAdded {
			change.Starts = !r.Idle
			continue
		}
		p := c.pipeline(change.Pipeline)
		change.Stops = !p.State.AtRest() && p.State != observe.Stopping
		change.Starts = change.Kind == model.PipelineChanged && (change.Stops || p.State == observe.Failed || p.State == observe.Rejected)
	}
	c.mu.Unlock()
	return c.judge(r)
}

func (c *Coordinator) judge(r *Remodelling) error {
	var previews errgroup.Group
	previews.SetLimit(previewsAtOnce)
	for i := range r.Changes {
		if change := &r.Changes[i]; change.Kind != model.PipelineRemoved {
			previews.Go(func() error {
				change.Prospect = c.target.Preview(r.Next, change.Pipeline)
				// One that has ended would write its outputs anew, which is for an operator to ask.
				change.Starts = change.Starts && (!change.Ended || change.Kind == model.PipelineAdded)
				return nil
			})
		}
	}
	_ = previews.Wait() // none fails
	var misfits fault.List
	for _, change := range r.Changes {
		misfits = append(misfits, change.Misfits...)
	}
	if r.Fresh {
		return nil
	}
	return misfits.Err()
}

// Remodel stops the pipelines that change, puts the next model in force, and starts them again. It
// returns once each runs or is at rest. If it fails, they go on under the model in force.
//
// The swap itself is quick, and is left to around, which calls it once or returns an error. So those
// who must not see a snapshot of one model while they hold the other can change theirs with it.
func (c *Coordinator) Remodel(r *Remodelling, around func(swap func() error) error) error {
	held, err := c.hold(r)
	if err != nil {
		return err
	}
	defer c.endRemodelling()
	if err = c.Preview(r); err == nil {
		c.stopFor(r.Changes)
		// They have moved on since they were judged.
		if err = c.judge(r); err == nil {
			err = around(func() error { return c.adopt(r) })
		}
		var again []string
		for _, change := range r.Changes {
			if err == nil && change.Starts || err != nil && change.Stops && !change.Ended {
				again = append(again, change.Pipeline)
			}
		}
		defer c.startAll(again)()
	}
	held.end()
	c.record("")
	return err
}

// hold keeps the host up, and waits for the plans about the pipelines that change. Later ones wait for the turn.
func (c *Coordinator) hold(r *Remodelling) (turn, error) {
	c.mu.Lock()
	closing := c.closing
	c.remodelling = !closing
	c.mu.Unlock()
	if closing {
		return turn{}, errClosing
	}
	var names []string
	for _, change := range r.Changes {
		names = append(names, change.Pipeline)
	}
	held := c.queue(names...)
	held.wait(func(subject string) { c.target.CallOff(observe.SplitSubject(subject)) })
	return held, nil
}

func (c *Coordinator) endRemodelling() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remodelling = false
	c.changed.Broadcast()
}

// stopFor returns once the pipelines that change are at rest.
func (c *Coordinator) stopFor(changes []model.Change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		moving := false
		for _, change := range changes {
			if p := c.pipeline(change.Pipeline); p != nil && !p.State.AtRest() {
				c.beginStop(p, reasonRemodel)
				moving = true
			}
		}
		if !moving {
			return
		}
		c.changed.Wait()
	}
}

func (c *Coordinator) adopt(r *Remodelling) error {
	c.recording.Lock()
	defer c.recording.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing {
		return errClosing
	}
	for _, change := range r.Changes {
		if p := c.pipeline(change.Pipeline); p != nil && !p.State.AtRest() {
			return fmt.Errorf("pipeline %s has been started meanwhile; try again", p.Name)
		}
	}
	if err := c.target.Adopt(r.Next, r.Changes); err != nil {
		return errors.Join(errors.New("the pipelines cannot take the model"), err)
	}
	next := r.Next.Snapshot(observe.Stopped)
	for i := range next.Pipelines {
		p := &next.Pipelines[i]
		switch was := c.pipeline(p.Name); {
		case was == nil:
			p.Reason, c.paused[p.Name] = "added to the model, and not started yet", true
		case slices.ContainsFunc(r.Changes, func(change model.Change) bool { return change.Pipeline == p.Name }):
			p.Revision, p.Reason, p.Displaced = was.Revision+1, was.Reason, was.Displaced
		default:
			*p = *was
		}
	}
	for _, change := range r.Changes {
		if change.Kind == model.PipelineRemoved {
			delete(c.paused, change.Pipeline)
		}
	}
	c.model, c.deployed.Pipelines = r.Next, next.Pipelines
	c.adoptResources(next)
	return nil
}

// adoptResources takes the model's budget, unless an administrator has ordered another. The caller holds both locks.
func (c *Coordinator) adoptResources(next *observe.Snapshot) {
	d := c.deployed
	ordered := slices.ContainsFunc(c.journal.departures(ofBudget), func(d departure) bool { return d.To.Op == command.Slots })
	d.Planned, d.Reserve, d.Allocation, d.Devices = next.Planned, next.Reserve, next.Allocation, next.Devices
	if !ordered {
		if change, _ := command.ApplyResources(d, command.Command{Op: command.Slots, Name: command.Default}); change != "" {
			c.notify(event.Event{Kind: event.ResourceChanged, Machine: observe.LocalMachine, Reason: change})
		}
	}
	c.journal.end("", map[string][]departure{ofBudget: c.resourceDepartures()})
}
