package coordination

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// drainPasses allows for tasks that come to a worker while it is being drained, in place of lost ones.
const drainPasses = 5

// drain moves all work off a worker that is marked as draining, and lets it leave. Tasks hand their
// state over, and a pipeline resumes from a checkpoint of its last instant, so nothing is done twice.
func (c *Coordinator) drain(worker string) (detail string, err error) {
	var waiting []string
	for pass := 0; err == nil; pass++ {
		users := c.usersOf(worker)
		if len(users) == 0 {
			break
		} else if pass == drainPasses {
			err = fmt.Errorf("%s still has work there", strings.Join(users, ", "))
			break
		}
		var moves errgroup.Group
		for _, name := range users {
			moves.Go(func() error { return c.vacate(name, worker) })
		}
		err = moves.Wait()
		waiting = append(waiting, c.rejectedAmong(users)...)
	}
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.draining, worker)
		return "", fmt.Errorf("worker %s stays: %w", worker, err)
	}
	return strings.Join(append([]string{"worker " + worker + " has left"}, waiting...), "; "), c.cluster.Dismiss(worker)
}

// drainAsAsked drains a worker that has been told to stop. If that fails, the worker leaves all the same.
func (c *Coordinator) drainAsAsked(worker string) {
	if _, err := c.drain(worker); err != nil {
		c.journal.log.Warn("a worker leaves without being drained", "cause", err)
		c.mu.Lock()
		c.draining[worker] = true
		c.mu.Unlock()
		_ = c.cluster.Dismiss(worker) // as above
	}
}

func (c *Coordinator) usersOf(worker string) (pipelines []string) {
	c.Sample()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.deployed.Pipelines {
		if p.State.HoldsSlots() && (p.Home == worker || len(nodesOn(&p, worker)) > 0) {
			pipelines = append(pipelines, p.Name)
		}
	}
	return pipelines
}

func nodesOn(p *observe.Pipeline, worker string) (subjects []string) {
	for _, n := range p.Nodes {
		if slices.Contains(n.Machines, worker) {
			subjects = append(subjects, observe.Subject(p.Name, n.Name))
		}
	}
	return subjects
}

func (c *Coordinator) rejectedAmong(pipelines []string) (reasons []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range pipelines {
		if p := c.pipeline(name); p != nil && p.State == observe.Rejected {
			reasons = append(reasons, fmt.Sprintf("pipeline %s is at rest, as %s", name, p.Reason))
		}
	}
	return reasons
}

// vacate moves a pipeline's home off a worker, or else its tasks.
func (c *Coordinator) vacate(name, worker string) error {
	turn := c.queue(name)
	defer turn.end()
	turn.wait(func(subject string) { c.target.CallOff(observe.SplitSubject(subject)) })

	c.mu.Lock()
	var plan command.Plan
	if p, err := c.awaitMove(name); err == nil && p.Home == worker && c.beginStop(p, reasonMove) {
		for c.pipeline(name).State == observe.Stopping {
			c.changed.Wait()
		}
		_, _ = c.awaitMove(name) // the turn keeps it in the model
	} else if err == nil && p.State == observe.Started {
		for _, subject := range nodesOn(p, worker) {
			plan.Commands = append(plan.Commands, command.Command{Op: command.Migrate, Subject: subject})
		}
	}
	c.mu.Unlock()
	for _, migration := range plan.Commands {
		if outcome := c.carryOut(command.Plan{Commands: []command.Command{migration}}); outcome.Result != command.Applied {
			return fmt.Errorf("%s: %s", migration, outcome.Reason)
		}
	}
	return nil
}
