package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// Apply checks a change to a node against the model and the snapshot, and makes the
// change in the snapshot. It returns the command that undoes it. On error, and when the
// command asks for what already holds, the snapshot is as before and changed is false.
func Apply(m *model.Model, s *observe.Snapshot, c Command) (undo Command, changed bool, err error) {
	p, n, err := s.Node(c.Subject)
	if err != nil {
		return Command{}, false, err
	}
	return Target{Model: m, Snapshot: s, Declared: m.Node(c.Subject), Pipeline: p, Node: n, Slots: s.Slots, FreeSlots: s.FreeSlots()}.Apply(c)
}

// NotNowError is the error of a command that fits the model, but not the present state of things.
type NotNowError struct{ error }

// Target is a node that has been looked up, for a caller that checks many commands.
type Target struct {
	Model            *model.Model
	Snapshot         *observe.Snapshot
	Declared         *model.Node
	Pipeline         *observe.Pipeline
	Node             *observe.Node
	Slots, FreeSlots int
}

// Apply is the package's Apply, in constant time but for a sink's path.
func (t Target) Apply(c Command) (undo Command, changed bool, err error) {
	declared, p, n := t.Declared, t.Pipeline, t.Node
	if cannot := p.Job.Cannot(string(c.Op)); cannot != "" {
		return Command{}, false, NotNowError{fmt.Errorf("%s: %s", c.Subject, cannot)}
	}
	if c.Op == Replay {
		return ApplyReplay(declared, n, c)
	}
	if p.State.AtRest() || p.State == observe.Stopping {
		return Command{}, false, NotNowError{fmt.Errorf("pipeline %s is %s", p.Name, p.State)}
	}
	undo = Present(c, n)
	switch c.Op {
	case Switch:
		changed, err = applySwitch(declared, p, n, c.Name)
	case Scale:
		changed, err = t.applyScale(c.Tasks)
	case Set:
		changed, err = t.applySet(c.Name, c.Value)
	case Shed:
		changed, err = t.applyShed(c)
	case Migrate:
		changed, err = t.applyMigrate(c.Name)
	case Monitor:
		changed, err = applyMonitor(n, c.Name)
	case Trace:
		changed, n.Tracing = n.Tracing != (c.Name == On), c.Name == On
	default:
		err = fmt.Errorf("%s is not a change to a node", c.Op)
	}
	if err != nil {
		return Command{}, false, fmt.Errorf("%s: %w", c.Subject, err)
	}
	return undo, changed, nil
}

// Present returns the command that asks for how a node is now, in the respect that c is about.
func Present(c Command, n *observe.Node) Command {
	switch c.Op {
	case Switch:
		c.Name = n.Algorithm
	case Scale:
		c.Tasks = n.Parallelism
	case Set:
		c.Value = n.Parameters[c.Name].Text
	case Shed:
		c.Name, c.Value = cmp.Or(n.Shedding.Shedder, Off), n.Shedding.Argument
	case Migrate:
		c.Name = n.MigrateTo
	case Monitor:
		if c.Name = Default; n.Monitoring > 0 {
			c.Name = n.Monitoring.String()
		}
	case Trace:
		if c.Name = Off; n.Tracing {
			c.Name = On
		}
	case Replay:
		c.Value = presentReplay(c, n)
	}
	return c
}

func applySwitch(declared *model.Node, p *observe.Pipeline, n *observe.Node, algorithm string) (bool, error) {
	if n.Kind != observe.Family {
		return false, fmt.Errorf("a %s has no algorithms to switch between", n.Kind)
	}
	next, err := declared.Family.Member(algorithm)
	if err != nil || algorithm == n.Algorithm {
		return false, err
	}
	if next.Approximate && !p.AllowApproximation {
		return false, fmt.Errorf("%s is approximate, and the pipeline does not say allow_approximation: true", algorithm)
	}
	if err := next.RunsWith(n.Parameters); err != nil {
		return false, err
	}
	present, _ := declared.Family.Member(n.Algorithm)
	if _, err := next.TakesOver(present); err != nil && (p.State == observe.Started || p.Resumed) {
		return false, err
	}
	n.Algorithm = algorithm
	return true, nil
}

func (t Target) applyScale(tasks int) (bool, error) {
	n := t.Node
	added := tasks - n.Parallelism
	switch {
	case added == 0:
		return false, nil
	case !n.Kind.Scalable():
		return false, fmt.Errorf("a %s cannot be scaled; families and windows can", n.Kind)
	case tasks < n.Bounds.Min || tasks > n.Bounds.Max:
		return false, fmt.Errorf("%d tasks is outside its parallelism of %d to %d", tasks, n.Bounds.Min, n.Bounds.Max)
	case t.Pipeline.Job != nil && t.Pipeline.Job.Hindrance != "":
		return false, NotNowError{errors.New(t.Pipeline.Job.Hindrance)}
	case added > 0 && n.Room > 0 && tasks > n.Room:
		return false, NotNowError{fmt.Errorf("its cluster has slots for %d tasks, and not for %d", n.Room, tasks)}
	case added > 0 && n.Kind == observe.Family && t.Pipeline.State.HoldsSlots() && added > t.FreeSlots:
		return false, NotNowError{fmt.Errorf("%d tasks need %d more slots, and %d of %d are free", tasks, added, max(0, t.FreeSlots), t.Slots)}
	}
	n.Parallelism = tasks
	return true, nil
}

func (t Target) applySet(name, text string) (bool, error) {
	p, n := t.Pipeline, t.Node
	param, err := t.Declared.Params.Find(name)
	if err != nil {
		return false, err
	}
	if param.Type == spec.PathParam && text != "" {
		text = t.Model.Path(text)
	}
	value, err := param.Parse(text)
	if err != nil || value == n.Parameters[name] {
		return false, err
	}
	if param.Fixed {
		return false, fmt.Errorf("%s is fixed while pipeline %s runs; change it in the model", name, p.Name)
	}
	if param.Type == spec.PathParam && n.Kind == observe.Sink && value != t.Declared.With[name] {
		if err := t.checkUnused(value); err != nil {
			return false, err
		}
	}
	n.Parameters = n.Parameters.With(name, value)
	return true, nil
}

// checkUnused keeps a sink from being pointed at a file that something else reads or writes.
func (t Target) checkUnused(path spec.Value) error {
	user := t.Model.PathUsers[path.Text]
	if strings.HasPrefix(path.Text+"/", t.Model.Path(".qm")+"/") {
		user = "is part of the host's state"
	}
	for _, p := range t.Snapshot.Pipelines {
		for _, n := range p.Nodes {
			if slices.Contains(slices.Collect(maps.Values(n.Parameters)), path) {
				user = cmp.Or(user, "is used by "+observe.Subject(p.Name, n.Name))
			}
		}
	}
	if user != "" {
		return fmt.Errorf("%s %s; name another file", path.Text, user)
	}
	return nil
}

func (t Target) applyShed(c Command) (bool, error) {
	var asked observe.Shedding
	if c.Name != Off {
		asked = observe.Shedding{Shedder: c.Name, Argument: c.Value}
	}
	if _, err := t.Model.Pipeline(t.Pipeline.Name).Shedder(t.Declared, asked); err != nil || asked == t.Node.Shedding {
		return false, err
	}
	t.Node.Shedding = asked
	return true, nil
}

func (t Target) applyMigrate(machine string) (bool, error) {
	if kind := t.Node.Kind; kind != observe.Family && kind != observe.Window {
		return false, fmt.Errorf("a %s has no partitions to move; families and windows have", kind)
	}
	if machine != "" {
		if err := checkDestination(t.Snapshot, t.Node, machine); err != nil {
			return false, err
		}
	}
	t.Node.Migrations++
	t.Node.MigrateTo = machine
	return true, nil
}

var monitoringInterval = spec.Param{Name: "the interval", Type: spec.DurationParam, Min: "10ms", Max: "1m"}

func applyMonitor(n *observe.Node, text string) (changed bool, err error) {
	var interval spec.Value
	if text != Default {
		if interval, err = monitoringInterval.Parse(text); err != nil {
			return false, err
		}
	}
	changed, n.Monitoring = n.Monitoring != interval.Duration(), interval.Duration()
	return changed, nil
}
