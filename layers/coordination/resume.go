package coordination

import (
	"maps"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// departure is one respect in which a pipeline runs otherwise than its model says.
type departure struct {
	To command.Command `json:"to"`
	// From is what the model said. Once that has been edited, the model holds again.
	From command.Command `json:"from"`
}

// settingsOf spells the changeable aspects of a node as commands, for the parameters named.
func settingsOf(subject string, n observe.Node, parameters []string) (settings []command.Command) {
	for _, op := range []command.Op{command.Switch, command.Scale, command.Shed, command.Monitor, command.Trace} {
		settings = append(settings, command.Present(command.Command{Op: op, Subject: subject}, &n))
	}
	for _, name := range parameters {
		settings = append(settings, command.Present(command.Command{Op: command.Set, Subject: subject, Name: name}, &n))
	}
	return settings
}

// portable spells a file from the project's folder, which is another on each host of a cluster. The caller holds the lock.
func (c *Coordinator) portable(setting command.Command) command.Command {
	if n := c.model.Node(setting.Subject); n != nil && setting.Op == command.Set {
		if param, _ := n.Params.Find(setting.Name); param.Type == spec.PathParam {
			setting.Value = strings.TrimPrefix(setting.Value, strings.TrimSuffix(c.model.Dir, "/")+"/")
		}
	}
	return setting
}

// record notes in the journal how some pipelines run now, and that a plan, if named, has ended.
func (c *Coordinator) record(plan string, pipelines ...string) {
	c.recording.Lock()
	defer c.recording.Unlock()
	departures := map[string][]departure{}
	c.mu.Lock()
	departures[ofOrders] = c.orders()
	for _, name := range pipelines {
		if c.pipeline(name) == nil {
			continue
		}
		departures[name] = nil
		declared := c.model.Pipeline(name).Snapshot(observe.Stopped)
		for i, n := range c.pipeline(name).Nodes {
			subject, parameters := observe.Subject(name, n.Name), slices.Sorted(maps.Keys(n.Parameters))
			from := settingsOf(subject, declared.Nodes[i], parameters)
			for j, to := range settingsOf(subject, n, parameters) {
				if to != from[j] {
					departures[name] = append(departures[name], departure{To: c.portable(to), From: c.portable(from[j])})
				}
			}
		}
	}
	c.mu.Unlock()
	c.journal.end(plan, departures)
}

// restore makes a pipeline that has been reset to the model as it last ran, as far as the
// model still allows. The caller holds the lock.
func (c *Coordinator) restore(pipeline string) {
	for _, d := range c.journal.departures(pipeline) {
		undo, changed, err := command.Apply(c.model, c.deployed, d.To)
		switch {
		case err != nil:
			c.journal.log.Warn("an earlier change no longer fits the model, and is dropped", "change", d.To.String(), "cause", err)
		case changed && c.portable(undo) != c.portable(d.From):
			_, _, _ = command.Apply(c.model, c.deployed, undo) // to what the model says, which it allows
		}
	}
}

// finish enacts a plan that the last host left half done, once its pipelines have started.
// One that does not resume has lost the plan's first steps, so then the plan is dropped.
func (c *Coordinator) finish(plan command.Plan) {
	c.mu.Lock()
	subjects := c.lanesOf(plan)
	resumed := !slices.ContainsFunc(subjects, func(subject string) bool {
		name, _ := observe.SplitSubject(subject)
		return !c.pipeline(name).Resumed
	})
	c.mu.Unlock()
	if !resumed {
		c.journal.end(plan.ID, nil)
		return
	}
	turn := c.queue(subjects...)
	go func() {
		defer turn.end()
		turn.wait(func(string) {})
		plan.Assumes = nil
		outcome := c.carryOut(plan)
		c.journal.log.Info("took up a plan that was cut short", "plan", plan.ID, "result", outcome.Result, "reason", outcome.Reason)
	}()
}
