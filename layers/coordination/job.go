package coordination

import (
	"fmt"
	"slices"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Jobs steers the pipelines that another engine runs. Others can change such a job too, so it
// is Jobs, and not the coordinator, that knows its nodes.
type Jobs interface {
	// Describe gives each job its nodes as they run, with their observables.
	Describe(*observe.Snapshot)
	// Rescale returns once the nodes named run with these tasks, after one restart for all.
	Rescale(pipeline string, tasks map[string]int) error
}

// isJob reports whether a command is about a node of a job.
func (c *Coordinator) isJob(order command.Command) bool {
	name, _ := observe.SplitSubject(order.Subject)
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pipeline(name)
	return p != nil && p.Job != nil && order.Op.ChangesNode()
}

// described returns what is deployed, with the jobs as they run. Only is as for Sample.
func (c *Coordinator) described(only ...string) *observe.Snapshot {
	c.mu.Lock()
	part := *c.deployed
	if len(only) > 0 && !slices.ContainsFunc(only, func(name string) bool { return c.pipeline(name) == nil }) {
		part.Pipelines = nil
		for _, name := range slices.Sorted(slices.Values(only)) {
			part.Pipelines = append(part.Pipelines, *c.pipeline(name))
		}
	}
	deployed := part.Clone()
	c.mu.Unlock()
	if c.Jobs != nil {
		c.Jobs.Describe(deployed)
	}
	return deployed
}

// onlyAdvises returns why a plan is not to be enacted, if it changes a job that takes only advice.
func (c *Coordinator) onlyAdvises(plan command.Plan) (reason string) {
	for _, order := range plan.Commands {
		name, _ := observe.SplitSubject(order.Subject)
		if !c.isJob(order) {
			continue
		}
		if p, err := c.described(name).Pipeline(name); err == nil && p.Job.Advises && p.Job.Cannot(string(order.Op)) == "" {
			return fmt.Sprintf("pipeline %s takes advice only, as it does not say act: true", name)
		}
	}
	return ""
}

// changeJob carries out all of a plan's changes to a job at the first of them.
func (c *Coordinator) changeJob(orders []command.Command, at int) (*step, error) {
	name, _ := observe.SplitSubject(orders[at].Subject)
	deployed := c.described()
	before, after := map[string]int{}, map[string]int{}
	for i, order := range orders {
		pipeline, node := observe.SplitSubject(order.Subject)
		if pipeline != name || !order.Op.ChangesNode() {
			continue
		}
		if i < at {
			return nil, nil
		}
		undo, changed, err := command.Apply(c.Model(), deployed, order)
		if err != nil {
			return nil, err
		}
		if _, again := before[node]; changed && !again {
			before[node] = undo.Tasks
		}
		if changed {
			after[node] = order.Tasks
		}
	}
	if len(after) == 0 {
		return nil, nil
	}
	if err := c.Jobs.Rescale(name, after); err != nil {
		return nil, err
	}
	return &step{pipeline: name, undo: func() error { return c.Jobs.Rescale(name, before) }}, nil
}
