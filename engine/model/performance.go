package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// Figures returns a copy of what the model says of a pipeline's performance. If that is nothing, it is the bare topology.
func (m *Model) Figures(p *Pipeline) *petri.Pipeline {
	if stated := m.Performance[p.Name]; stated != nil {
		return stated.Clone()
	}
	return m.machines.outline(p)
}

// SourceRate adds up the rates that the sources are set to, unless one has none.
func (p *Pipeline) SourceRate() (total float64) {
	for _, n := range p.Nodes {
		if n.Kind == observe.Source {
			if n.With["rate"].Float() == 0 {
				return 0
			}
			total += n.With["rate"].Float()
		}
	}
	return total
}

// machines are what all pipelines run on.
type machines struct {
	hosts    []petri.Host
	ensemble petri.Ensemble
}

func (on machines) outline(p *Pipeline) *petri.Pipeline {
	figures := petri.Outline(new(p.Snapshot(observe.Stopped)))
	figures.Hosts, figures.Ensemble = slices.Clone(on.hosts), on.ensemble
	for i, n := range p.Nodes {
		for j, flow := range n.Flows {
			f := &figures.Nodes[i].Flows[j]
			f.Share = 1 / float64(max(1, len(flow.From.Outputs)))
			if !figures.Nodes[i].Fused {
				f.Grouping = netGrouping(n, n.Groupings[flow.Input])
			}
		}
	}
	return figures
}

func netGrouping(n *Node, g Grouping) petri.Grouping {
	// The tasks of a replicated family all get each record, but divide the work on it.
	if g == Broadcast && n.Family != nil && n.Family.Replicated {
		return petri.Key
	}
	return netGroupings[g.String()]
}

// netGroupings has the model's spellings, and Storm's.
var netGroupings = map[string]petri.Grouping{
	"shuffle": petri.Shuffle, "global": petri.Global, "key": petri.Key, "direct": petri.Key, "field": petri.Key, "broadcast": petri.All, "all": petri.All,
}

// loadPerformance lets a later file replace single figures of an earlier one, so that measured ones can be laid over stated ones.
func (l *loader) loadPerformance(m *Model) {
	r, sound := l.About("performance"), l.Count() == 0
	for _, root := range l.roots {
		section := root.Get("performance")
		r.Keys(section, performanceKeys.Names()...)
		m.machines.read(r, section)
	}
	for _, root := range l.roots {
		for _, entry := range r.Entries(root.Get("performance").Get("pipelines")) {
			if p := m.Pipeline(entry.Key); p == nil && sound {
				_, err := m.FindPipeline(entry.Key)
				r.Fail(entry.KeyPlace, "%v", err)
			} else if sound && p.Job != nil {
				r.Fail(entry.KeyPlace, "the figures of a job come from its recording, or from a workload; remove these")
			} else if sound {
				if m.Performance == nil {
					m.Performance = map[string]*petri.Pipeline{}
				}
				m.Performance[p.Name] = m.Figures(p)
				readFigures(l.Reader, entry, p, m.Performance[p.Name])
			}
		}
	}
}

func (on *machines) read(r yamldoc.Reader, section *yamldoc.Node) {
	for _, entry := range r.Entries(section.Get("hosts")) {
		checkName(r, entry, "a host")
		at := slices.IndexFunc(on.hosts, func(h petri.Host) bool { return h.Name == entry.Key })
		if at < 0 {
			at, on.hosts = len(on.hosts), append(on.hosts, petri.Host{Name: entry.Key})
		}
		h, before := &on.hosts[at], r.Count()
		r.Keys(entry, hostKeys.Names()...)
		h.Cores = r.Int(entry.Get("cores"), 1, petri.MaxTasks, h.Cores)
		readLifetimes(r, entry, &h.MTTF, &h.MTTR)
		if r.Count() == before && h.Cores == 0 {
			r.Fail(entry.KeyPlace, "host %s needs its cores, as in %[1]s: {cores: 4}", h.Name)
		} else if r.Count() == before && h.MTTR > 0 && h.MTTF == 0 {
			r.Fail(entry.KeyPlace, "host %s has an mttr but never fails; add mttf", h.Name)
		}
	}
	if n := section.Get("ensemble"); n != nil {
		e, before := &on.ensemble, r.Count()
		r.Keys(n, ensembleKeys.Names()...)
		e.Members = r.Int(n.Get("members"), 1, petri.MaxMembers, e.Members)
		if readLifetimes(r, n, &e.MTTF, &e.MTTR); r.Count() == before && (e.Members == 0 || e.MTTF == 0) {
			r.Fail(n.KeyPlace, "the ensemble needs members and mttf, as in ensemble: {members: 3, mttf: 2000h, mttr: 1h}")
		}
	}
}

func readLifetimes(r yamldoc.Reader, n *yamldoc.Node, mttf, mttr *float64) {
	*mttf = cmp.Or(r.Duration(n.Get("mttf"), time.Millisecond, 0).Seconds(), *mttf)
	*mttr = cmp.Or(r.Duration(n.Get("mttr"), time.Millisecond, 0).Seconds(), *mttr)
}

func readFigures(r yamldoc.Reader, n *yamldoc.Node, p *Pipeline, figures *petri.Pipeline) {
	about := r.About("performance of " + p.Name)
	about.Keys(n, figureKeys.Names()...)
	if rate, ok := about.Value(n.Get("rate"), spec.Param{Type: spec.FloatParam}); ok {
		if figures.Rate = rate.Float(); petri.CheckRate(figures.Rate) != nil {
			about.Fail(n.Get("rate").Place, "%v", petri.CheckRate(figures.Rate))
		}
	}
	host := readHost(about, n.Get("host"), figures, "")
	positions := map[string]int{}
	for i := range figures.Nodes {
		figures.Nodes[i].Host, positions[p.Nodes[i].Name] = cmp.Or(host, figures.Nodes[i].Host), i
	}
	for _, entry := range about.Entries(n.Get("nodes")) {
		at, known := positions[entry.Key]
		if !known {
			about.Fail(entry.KeyPlace, "no node %q%s", entry.Key, suggest(r, entry.Key, positions))
			continue
		}
		node := nodeFigures{r.About("performance of " + observe.Subject(p.Name, entry.Key)), p.Nodes[at], &figures.Nodes[at], figures}
		node.read(entry)
	}
}

// noHost takes a node off the pipeline's host.
const noHost = "none"

func readHost(r yamldoc.Reader, n *yamldoc.Node, figures *petri.Pipeline, otherwise string) string {
	name, ok := r.Text(n)
	if !ok {
		return otherwise
	}
	var names []string
	for _, h := range figures.Hosts {
		names = append(names, h.Name)
	}
	switch {
	case slices.Contains(names, name):
		return name
	case name != noHost:
		r.Fail(n.Place, "no host %q%s", name, cmp.Or(fault.Suggest(name, names), "; declare it, as in performance: {hosts: {NAME: {cores: 4}}}"))
	}
	return ""
}
