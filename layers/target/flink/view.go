package flink

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// newView returns a pipeline of which nothing is known but what the model says.
func newView(declared *model.Pipeline) *observe.Pipeline {
	view := declared.Snapshot(observe.Started)
	view.Nodes, view.Job.Advises = nil, !declared.Job.Act
	return &view
}

// unmeasured returns the last view without its observables.
func (w *watch) unmeasured(s *sight, trouble string) *observe.Pipeline {
	view, last := newView(w.declared), w.view.Load()
	view.Nodes, view.Trouble = bare(last.Nodes), trouble
	view.Job.ID, view.Job.State, view.Job.Hindrance = cmp.Or(s.listing.ID, last.Job.ID), cmp.Or(s.State, s.listing.State), trouble
	return view
}

func bare(nodes []observe.Node) []observe.Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		nodes[i].Values, nodes[i].Trouble = nil, ""
	}
	return nodes
}

// describe returns the view of a job that runs.
func (w *watch) describe(s *sight) *observe.Pipeline {
	view, job := newView(w.declared), w.declared.Job
	view.Nodes, view.Job.ID, view.Job.State = s.nodes(w.declared), s.ID, s.State
	// What Flink serves was fetched for the look before, which may be two rests ago.
	view.Job.Lookback = (max(measure(view, w.meters, time.UnixMilli(s.Now)), observe.JobWindow) + 2*job.Poll).Round(100 * time.Millisecond)

	groups, spare := s.slotsByGroup(nil), s.spare()
	for i, m := range w.meters {
		n := &view.Nodes[i]
		if n.Counts = w.earlier[m.ID].Plus(m.counts()); n.Last {
			n.Counts.Out = n.Counts.In
		}
		w.cost.report(n.Values)
		if !job.Elastic {
			n.Room = groups[m.Group] + spare
		}
		if n.Room == n.Parallelism && n.Room < n.Bounds.Max && n.Values[observe.Capacity] >= saturatedFrom {
			n.Trouble = "it is saturated, and the cluster is short of slots for more tasks"
		}
	}

	misnamed := w.misnamed(view)
	if view.Job.Hindrance = misnamed; job.Act { // advice is of use to a job that is rescaled by other means
		view.Job.Hindrance = cmp.Or(s.rigid, s.unsaved, misnamed)
	}
	troubles := slices.DeleteFunc([]string{s.rigid, s.unsaved, misnamed, s.shortfall()}, func(text string) bool { return text == "" })
	view.Trouble = strings.Join(troubles, "; ")
	return view
}

// misnamed finds a node of the model that the job lacks. Its bounds may be meant for another.
func (w *watch) misnamed(view *observe.Pipeline) string {
	for _, n := range w.declared.Nodes {
		if _, err := view.Node(n.Name); err != nil {
			return fmt.Sprintf("nothing is rescaled while the model names a node that the job lacks (%v)", err)
		}
	}
	return ""
}
