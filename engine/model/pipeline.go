package model

import (
	"math"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

func (l *loader) loadPipelines() (pipelines []*Pipeline) {
	for _, entry := range l.definitions("pipelines", "pipeline") {
		pipelines = append(pipelines, l.loadPipeline(entry))
	}
	if len(pipelines) == 0 && !l.partial {
		place, cause := l.roots[0].Place, "the model has no pipelines"
		if section := l.roots[0].Get("pipelines"); section != nil {
			place = section.KeyPlace
		} else if l.roots[0].Is(yamldoc.Null) {
			cause = "the model is empty"
		}
		l.Fail(place, "%s; add one, as in pipelines: {NAME: {nodes: {…}}}", cause)
	}
	l.checkRivals(pipelines)
	slices.SortFunc(pipelines, func(a, b *Pipeline) int { return strings.Compare(a.Name, b.Name) })
	return pipelines
}

func (l *loader) loadPipeline(n *yamldoc.Node) *Pipeline {
	checkName(l.Reader, n, "a pipeline")
	r := l.About(n.Key)
	keys, isJob := liveKeys, hasJob(r, n)
	if isJob {
		keys = jobKeys
	}
	sure := r.Keys(n, keys.Names()...)
	approximation := n.Get("allow_approximation")
	p := &Pipeline{
		Name:          n.Key,
		Priority:      r.Int(n.Get("priority"), math.MinInt32, math.MaxInt32, 0),
		Scaling:       readMode(r, n.Get("scaling"), scalings...),
		Objectives:    readObjectives(r, n.Get("objectives")),
		AllowShedding: r.Bool(n.Get("allow_shedding"), false),
		// A misspelt permission counts as given, so that no node is blamed for it.
		AllowApproximation: r.Bool(approximation, approximation != nil || !sure),
	}
	p.Constraints = l.pipelineConstraints(r, n.Get("constraints"), p.Objectives)
	if isJob {
		l.loadJob(r, p, n, sure)
		return p
	}
	before := r.Count()
	if nodes := r.Entries(n.Get("nodes")); len(nodes) > 0 {
		l.loadNodes(p, n.KeyPlace, nodes)
	} else if sure && r.Count() == before {
		r.Fail(n.KeyPlace, "the pipeline has no nodes; put at least a source and a sink under nodes")
	}
	return p
}

func readObjectives(r yamldoc.Reader, n *yamldoc.Node) observe.Values {
	objectives, names := observe.Values{}, observe.Names(observe.OfPipeline)
	for _, entry := range r.Entries(n) {
		at := slices.Index(names, entry.Key)
		if at < 0 {
			r.Fail(entry.KeyPlace, "no objective %q%s", entry.Key, fault.Suggest(entry.Key, names))
			continue
		}
		value, _ := r.Value(entry, objectiveParam(observe.OfPipeline[at]))
		objectives[entry.Key] = value.Float()
	}
	return objectives
}

func objectiveParam(o observe.Observable) spec.Param {
	if o.Seconds {
		return spec.Param{Type: spec.DurationParam, Min: "1ns"}
	}
	return spec.Param{Type: spec.FloatParam, Min: "0"}
}
