package coordination

import (
	"fmt"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// purse holds the slots that a plan has freed, until it ends. So no other plan can take what
// its later steps, or the undoing of its earlier ones, will need.
type purse struct{ slots int }

// release frees what is left in the purse of a plan that has ended.
func (c *Coordinator) release(freed *purse) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reserved -= freed.slots
}

// changeNode carries out a command that is about one node.
func (c *Coordinator) changeNode(order command.Command, freed *purse) (*step, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.survey(false)
	p, n, err := c.deployed.Node(order.Subject)
	if err != nil {
		return nil, err
	}
	if p.State == observe.Initialized {
		return nil, fmt.Errorf("pipeline %s is starting its tasks", p.Name)
	}

	// Apply is only asked what the node would become: it is not deployed until the target says so.
	before := *n
	_, changes, err := command.Target{
		Model: c.model, Snapshot: c.deployed, Declared: c.model.Node(order.Subject), Pipeline: p, Node: n,
		Slots: c.deployed.Slots, FreeSlots: c.deployed.FreeSlots() - c.reserved + freed.slots,
	}.Apply(order)
	after := *n
	*n = before
	if !changes {
		return nil, err
	}

	if err := c.become(order.Subject, after, freed); err != nil {
		return nil, err
	}
	return &step{pipeline: p.Name, undo: func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.become(order.Subject, before, freed)
	}}, nil
}

// become deploys a node as given. Slots that it adds are reserved before the target is asked,
// and those that it gives up go to the purse after. The caller holds the lock,
// which is let go meanwhile.
func (c *Coordinator) become(subject string, next observe.Node, freed *purse) error {
	p, n, err := c.deployed.Node(subject)
	if err != nil {
		return err
	}
	added := 0
	if n.Kind == observe.Family && p.State.HoldsSlots() {
		added = next.Parallelism - n.Parallelism
	}
	if p.State == observe.Started {
		if err := c.place(p, n, &next); err != nil {
			return err
		}
		pipeline, lacking, before := p.Name, max(0, added-freed.slots), n.Machines
		c.reserved += lacking
		c.changing[pipeline]++
		n.Machines = next.Machines // so that others are not placed there meanwhile
		c.mu.Unlock()
		err = c.target.Change(pipeline, next)
		c.mu.Lock()
		n.Machines = before
		c.changing[pipeline]--
		c.changed.Broadcast()
		c.reserved -= lacking
	}
	if err != nil {
		return err
	}
	*n = next
	spent := min(added, freed.slots)
	freed.slots -= spent
	c.reserved -= spent
	return nil
}
