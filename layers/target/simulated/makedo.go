package simulated

import (
	"slices"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// makeDo leaves out the pipelines of which too little is known, unless that is all of them, and guesses what the others lack.
func (r reader) makeDo() {
	if !slices.ContainsFunc(r.w.Pipelines, r.w.knowsEnough) {
		return
	}
	var kept []string
	for _, name := range r.w.Pipelines {
		if !r.w.knowsEnough(name) {
			r.note("pipeline %s is left out, as its load or its service times are not known", name)
			continue
		}
		kept = append(kept, name)
		p := r.w.Model.Pipeline(name)
		for _, n := range p.Nodes {
			r.guessServiceTimes(p, n)
		}
	}
	r.w.Pipelines = kept
}

// knowsEnough reports whether each source has a load, and each family a service time for some algorithm.
func (w *Workload) knowsEnough(pipeline string) bool {
	nodes := w.Model.Pipeline(pipeline).Nodes
	return len(nodes) > 0 && !slices.ContainsFunc(nodes, func(n *model.Node) bool {
		f := w.Nodes[observe.Subject(pipeline, n.Name)]
		return n.IsSource() && f.Load == nil || len(f.ServiceTime) == 0
	})
}

// guessServiceTimes gives each algorithm that has none that of the first that has one.
func (r reader) guessServiceTimes(p *model.Pipeline, n *model.Node) {
	subject := observe.Subject(p.Name, n.Name)
	times := r.w.Nodes[subject].ServiceTime
	if _, forAll := times[""]; forAll {
		return
	}
	for _, known := range n.Family.Members {
		if _, given := times[known.Name]; !given {
			continue
		}
		for _, member := range n.Family.Members {
			if _, given := times[member.Name]; !given && (p.AllowApproximation || !member.Approximate) {
				r.note("%s: %s has not been measured, and is taken to be as fast as %s", subject, member.Name, known.Name)
			}
		}
		times[""] = times[known.Name]
		return
	}
}
