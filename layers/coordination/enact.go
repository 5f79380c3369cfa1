package coordination

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Enact begins to carry out a plan, and returns. Its outcome follows as an event.
func (c *Coordinator) Enact(plan command.Plan) {
	received := time.Now()
	c.mu.Lock()
	if !c.enacted.add(plan.ID) {
		c.mu.Unlock()
		return
	}
	asked, waits := c.questions[plan.Answers]
	delete(c.questions, plan.Answers)
	subjects := c.lanesOf(plan)
	c.mu.Unlock()

	turn := c.queue(subjects...)
	go func() {
		defer turn.end()
		turn.wait(func(subject string) {
			if len(plan.Assumes) == 0 && plan.Answers == "" { // an operator's
				c.target.CallOff(observe.SplitSubject(subject))
			}
		})
		outcome := command.Outcome{Plan: plan.ID, Result: command.Rejected, Reason: "the answer came too late"}
		if plan.Answers == "" || waits {
			c.journal.begin(plan)
			outcome = c.carryOut(plan)
		}
		outcome.Took = time.Since(received)
		c.notify(event.Event{Kind: event.Outcome, Outcome: &outcome})
		if waits {
			asked.answer(plan)
		}
	}()
}

// lanesOf returns the subjects whose earlier plans must end first. An answer does not wait
// for pipelines that are starting, as those may be waiting for it. The caller holds the lock.
func (c *Coordinator) lanesOf(plan command.Plan) []string {
	var subjects []string
	for _, step := range plan.Commands {
		name, _ := observe.SplitSubject(step.Subject)
		if p, err := c.deployed.Pipeline(name); err == nil && (plan.Answers == "" || p.State.HasRecords()) {
			subjects = append(subjects, step.Subject)
		}
	}
	return subjects
}

// step is a command that has been carried out.
type step struct {
	pipeline string
	undo     func() error // nil for a start or stop, which cannot be taken back
	detail   string       // what it changed, where the command does not say
}

func (c *Coordinator) carryOut(plan command.Plan) command.Outcome {
	outcome := command.Outcome{Plan: plan.ID, Result: command.Applied}
	if reason := c.onlyAdvises(plan); reason != "" {
		if outcome.Result, outcome.Reason = command.Proposed, reason; len(plan.Assumes) == 0 { // an operator's
			outcome.Result = command.Rejected
		}
		c.record(plan.ID)
		return outcome
	}
	var done []step
	var freed purse
	defer c.release(&freed)
	err := c.journal.Tenure.Permit()
	if err == nil {
		// What has been done stands even if this fails, and the next commit has it.
		defer func() { _ = c.journal.Tenure.Commit() }()
		err = c.checkAssumptions(plan)
	}
	c.count(plan, +1)
	defer c.count(plan, -1)
	for i := 0; err == nil && i < len(plan.Commands); i++ {
		var taken *step
		if taken, err = c.perform(plan.Commands, i, &freed); err == nil && taken != nil {
			done, outcome.Reason = append(done, *taken), taken.detail
		}
	}
	if err != nil {
		outcome.Result, err = takeBack(done, err)
		outcome.Reason = err.Error()
	}
	if outcome.Result == command.Applied || outcome.Result == command.Partial {
		c.revise(done)
	}
	c.record(plan.ID, changedBy(done)...)
	return outcome
}

func (c *Coordinator) count(plan command.Plan, change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, step := range plan.Commands {
		name, _ := observe.SplitSubject(step.Subject)
		if c.underWay[name] += change; c.underWay[name] == 0 {
			delete(c.underWay, name)
		}
	}
}

// checkAssumptions allows for the plans that this one has overtaken, which the policy counts as done.
func (c *Coordinator) checkAssumptions(plan command.Plan) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, revision := range plan.Assumes {
		p, err := c.deployed.Pipeline(name)
		if err != nil {
			return err
		}
		if revision < p.Revision || revision > p.Revision+c.underWay[name] {
			return fmt.Errorf("pipeline %s has changed since the plan was made", name)
		}
	}
	return nil
}

// perform carries out one of a plan's commands, and returns no step if it asked for what already holds.
func (c *Coordinator) perform(orders []command.Command, at int, freed *purse) (*step, error) {
	order := orders[at]
	if c.isJob(order) {
		return c.changeJob(orders, at)
	}
	switch order.Op {
	case command.Start:
		if order.Name == command.Afresh {
			return &step{}, c.startAfresh(order.Subject)
		}
		return &step{}, c.start(order.Subject)
	case command.Stop:
		return &step{}, c.stop(order.Subject)
	case command.Replay:
		return c.changeReplay(order)
	case command.Slots, command.Withdraw, command.Restore, command.Drain, command.Provision:
		return c.changeResources(order)
	default:
		return c.changeNode(order, freed)
	}
}

func takeBack(done []step, cause error) (command.Result, error) {
	if len(done) == 0 {
		return command.Rejected, cause
	}
	for _, s := range slices.Backward(done) {
		if s.undo == nil {
			return command.Partial, cause
		}
		if err := s.undo(); err != nil {
			return command.Partial, errors.Join(cause, fmt.Errorf("undoing an earlier step: %w", err))
		}
	}
	return command.RolledBack, cause
}

// revise raises the revision of each pipeline whose nodes were changed, once.
func (c *Coordinator) revise(done []step) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range changedBy(done) {
		if p := c.pipeline(name); p != nil {
			p.Revision++
		}
	}
}

func changedBy(done []step) (pipelines []string) {
	for _, s := range done {
		if s.pipeline != "" && !slices.Contains(pipelines, s.pipeline) {
			pipelines = append(pipelines, s.pipeline)
		}
	}
	return pipelines
}
