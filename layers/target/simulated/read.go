package simulated

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	schema "github.com/qualimaster/qualimaster/engine/shape"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// Version is that of the workload format.
const Version = 1

const (
	defaultDuration = 10 * time.Minute
	defaultStep     = 100 * time.Millisecond
	// maxSteps bounds the time of a run, and the memory of a backlog that is never worked off.
	maxSteps = 10_000_000
)

var defaultStart = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

var workloadKeys = []string{
	"version", "duration", "step", "start", "seed", "late_after", "noise", "gaps",
	"pipelines", "running", "recording", "load", "defaults", "nodes", "events",
}

// Shape returns the keys of a workload, for editors.
func Shape() schema.Shape {
	return append(schema.Named(schema.Any, workloadKeys...),
		schema.Key("defaults", schema.Named(schema.Any, commonKeys...).Mapping(), "Figures of every node."),
		schema.Key("nodes", schema.ByName(schema.Named(schema.Any, figureKeys...).Mapping()), "Figures by node."),
	).Mapping()
}

// reader carries on after a fault, to find the rest.
type reader struct {
	yamldoc.Reader
	env      Environment
	w        *Workload
	deployed *observe.Snapshot
}

// Read makes a workload of a YAML mapping. The error is a fault.List.
func Read(root *yamldoc.Node, m *model.Model, env Environment) (*Workload, error) {
	w := &Workload{Model: m, Nodes: map[string]*Figures{}}
	r := reader{Reader: yamldoc.NewReader(), env: env, w: w, deployed: m.Snapshot(observe.Started)}
	if version := root.Get("version"); r.Int(version, 1, math.MaxInt32, Version) != Version {
		r.Fail(version.Place, "the workload has version %s, and this program reads %d", version.Text, Version)
	}
	if r.Count() > 0 || !r.Keys(root, workloadKeys...) {
		return nil, r.Faults()
	}
	w.Step = r.Duration(root.Get("step"), time.Millisecond, min(defaultStep, m.Tick))
	w.Seed = uint64(r.Int(root.Get("seed"), 0, math.MaxInt, 1)) //nolint:gosec // it is not negative
	w.LateAfter = r.Duration(root.Get("late_after"), time.Millisecond, 0)
	w.Noise, w.Gaps = r.share(root.Get("noise"), 0), r.share(root.Get("gaps"), 0)
	w.Running = r.Bool(root.Get("running"), false)
	r.readPipelines(root.Get("pipelines"))
	r.readEvents(root.Get("events"))
	r.readNodes(root)
	r.readTimes(root)
	return w, r.Faults().Err()
}

// number returns a float from 0 to high, or otherwise if the value is absent or faulty.
func (r reader) number(n *yamldoc.Node, high string, otherwise float64) float64 {
	if value, ok := r.Value(n, spec.Param{Type: spec.FloatParam, Min: "0", Max: high}); ok {
		return value.Float()
	}
	return otherwise
}

func (r reader) share(n *yamldoc.Node, otherwise float64) float64 { return r.number(n, "1", otherwise) }

// time returns a duration of low up to ten years, or otherwise if the value is absent or faulty.
func (r reader) time(n *yamldoc.Node, low, otherwise time.Duration) time.Duration {
	if value, ok := r.Value(n, spec.Param{Type: spec.DurationParam, Min: low.String(), Max: "87600h"}); ok {
		return value.Duration()
	}
	return otherwise
}

// readTimes takes the beginning and the length from the loads, unless the workload gives them.
func (r reader) readTimes(root *yamldoc.Node) {
	w := r.w
	var longest time.Duration
	for _, p := range w.Model.Pipelines {
		for _, n := range p.Nodes {
			if load := w.Nodes[observe.Subject(p.Name, n.Name)].Load; load != nil {
				longest, w.Start = max(longest, load.length), cmp.Or(w.Start, load.start)
			}
		}
	}
	w.Start = cmp.Or(w.Start, defaultStart)
	if text, ok := r.Text(root.Get("start")); ok {
		var err error
		if w.Start, err = time.Parse(time.RFC3339, text); err != nil {
			r.Fail(root.Get("start").Place, "start must be a time such as 2025-03-30T01:59:00Z")
		}
	}
	w.Duration = r.time(root.Get("duration"), time.Millisecond, cmp.Or(longest, defaultDuration))
	if w.Duration/w.Step > maxSteps {
		r.Fail(cmp.Or(root.Get("duration"), root.Get("load"), root).Place,
			"%s in steps of %s is over the limit of %d steps; give a shorter duration or a longer step, or for a trace fewer rows or a shorter row", w.Duration, w.Step, maxSteps)
	}
}

// readPipelines puts those of higher priority first, as they are admitted first.
func (r reader) readPipelines(n *yamldoc.Node) {
	listed := map[string]bool{}
	for _, item := range r.OneOrMany(n) {
		listed[r.pipeline(item)] = true
	}
	for _, p := range slices.SortedStableFunc(slices.Values(r.w.Model.Pipelines), func(a, b *model.Pipeline) int { return cmp.Compare(b.Priority, a.Priority) }) {
		if n == nil || listed[p.Name] {
			r.w.Pipelines = append(r.w.Pipelines, p.Name)
		}
	}
}

func (r reader) pipeline(n *yamldoc.Node) string {
	name, ok := r.Text(n)
	if _, err := r.deployed.Pipeline(name); ok && err != nil {
		r.Fail(n.Place, "%v", err)
	}
	return name
}

func (r reader) isNode(place fault.Place, subject string) bool {
	_, _, err := r.deployed.Node(subject)
	if err != nil {
		r.Fail(place, "%v", err)
	}
	return err == nil
}

// eventKeys gives what each kind of event takes beside its time. All but a crash need theirs.
var eventKeys = map[string][]string{stall: {"for"}, slow: {"for", "factor"}, crash: {"for"}, blind: {"for"}, refuse: {"for"}, do: {}}

func (r reader) readEvents(list *yamldoc.Node) {
	for _, n := range r.Items(list) {
		entries := r.Entries(n)
		at := slices.IndexFunc(entries, func(entry *yamldoc.Node) bool { return eventKeys[entry.Key] != nil })
		if at < 0 {
			r.Fail(n.Place, "the event does nothing; give it one of stall, slow, crash, blind, refuse and do")
			continue
		}
		r.w.Events = append(r.w.Events, r.event(n, entries[at]))
	}
	slices.SortStableFunc(r.w.Events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
}

func (r reader) event(n, kind *yamldoc.Node) Event {
	e := Event{Kind: kind.Key, At: r.time(n.Get("at"), 0, 0), For: r.time(n.Get("for"), time.Millisecond, 0)}
	e.Factor = max(leastServiceTime, r.number(n.Get("factor"), "1e9", 1))
	if r.Keys(n, append([]string{"at", e.Kind}, eventKeys[e.Kind]...)...) && e.Kind != crash {
		for _, key := range eventKeys[e.Kind] {
			if n.Get(key) == nil {
				r.Fail(n.Place, "%s needs %q as well", e.Kind, key)
			}
		}
	}
	text, ok := r.Text(kind)
	switch {
	case !ok:
	case e.Kind == refuse && text != "changes":
		r.Fail(kind.Place, "write it as refuse: changes")
	case e.Kind == blind:
		e.Subject = r.pipeline(kind)
	case e.Kind == do:
		var err error
		if e.Command, err = command.Parse(strings.Fields(text)...); err != nil {
			r.Fail(kind.Place, "%v", err)
		}
	case e.Kind != refuse:
		e.Subject = text
		r.isNode(kind.Place, text)
	}
	return e
}

// takesPart reports whether a pipeline is to run at some time.
func (w *Workload) takesPart(pipeline string) bool {
	return slices.Contains(w.Pipelines, pipeline) ||
		slices.ContainsFunc(w.Events, func(e Event) bool { return e.Command.Op == command.Start && e.Command.Subject == pipeline })
}
