package petri

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// Calibration draws a pipeline's figures from the snapshots of its latest run.
type Calibration struct {
	stated *Pipeline
	// latest is the last run in which work was measured.
	current, latest *run
}

type run struct {
	first, last *observe.Pipeline
	from, to    time.Time
	nodes       []nodeRun
	// offered is the mean input rate, over the time in which it was known.
	offered mean
}

type nodeRun struct {
	serviceTimes map[string]*mean // by algorithm
	skews        map[int]*mean    // by number of tasks
}

type mean struct{ sum, weight float64 }

func (m *mean) add(value, weight float64) { m.sum, m.weight = m.sum+value*weight, m.weight+weight }
func (m *mean) value() float64            { return m.sum / m.weight }

func addTo[K comparable](means map[K]*mean, key K, value, weight float64) {
	if means[key] == nil {
		means[key] = &mean{}
	}
	means[key].add(value, weight)
}

// NewCalibration starts from the stated figures, which stay wherever nothing is measured.
func NewCalibration(stated *Pipeline) *Calibration { return &Calibration{stated: stated} }

// Add takes the next snapshot, and keeps it.
func (c *Calibration) Add(s *observe.Snapshot) {
	p, err := s.Pipeline(c.stated.Name)
	if err != nil || !p.State.HasRecords() || !c.fits(p) {
		c.current = nil
		return
	}
	if c.current == nil || !c.current.goesOnTo(p) {
		c.current = &run{first: p, last: p, from: s.Time, to: s.Time, nodes: make([]nodeRun, len(p.Nodes))}
	}
	if c.current.add(p, s.Time) {
		c.latest = c.current
	}
}

// fits reports whether a recorded pipeline has the nodes and flows of the model.
func (c *Calibration) fits(p *observe.Pipeline) bool {
	return slices.EqualFunc(c.stated.Nodes, Outline(p).Nodes, func(a, b Node) bool {
		return a.Name == b.Name && a.Kind == b.Kind && slices.EqualFunc(a.Flows, b.Flows, func(f, g Flow) bool { return f.From == g.From })
	})
}

func (r *run) goesOnTo(p *observe.Pipeline) bool {
	return !r.last.State.AtRest() && slices.EqualFunc(r.last.Nodes, p.Nodes, func(then, now observe.Node) bool { return then.Counts.In <= now.Counts.In })
}

// add reports whether the snapshot tells of any work.
func (r *run) add(p *observe.Pipeline, at time.Time) (worked bool) {
	for i := range p.Nodes {
		n, then, seen := &p.Nodes[i], &r.last.Nodes[i], &r.nodes[i]
		if seen.serviceTimes == nil || n.Kind == observe.Family && !maps.Equal(n.Parameters, then.Parameters) {
			*seen = nodeRun{serviceTimes: map[string]*mean{}, skews: map[int]*mean{}}
		}
		seconds, known := n.Values[observe.ServiceTime]
		if !known {
			continue
		}
		records := max(1, handled(n.Counts)-handled(then.Counts))
		addTo(seen.serviceTimes, n.Algorithm, seconds, records)
		if skew, known := n.Values[observe.Skew]; known {
			addTo(seen.skews, n.Parallelism, skew, records)
		}
		worked = true
	}
	if rate, known := p.Values[observe.InputRate]; known {
		r.offered.add(rate, max(at.Sub(r.to).Seconds(), 1e-3))
	}
	if !r.last.State.AtRest() {
		r.last, r.to = p, at
	}
	return worked
}

// Calibrated is a pipeline with measured figures, and when they were measured.
type Calibrated struct {
	*Pipeline
	From, To time.Time
	// Last is the pipeline as that run left it.
	Last *observe.Pipeline
}

// Result returns the figures so far.
func (c *Calibration) Result() (Calibrated, error) {
	r := c.latest
	if r == nil {
		return Calibrated{}, fmt.Errorf("the recording has no measurements of pipeline %s as it is now; that takes a run of a few seconds at least", c.stated.Name)
	}
	p, all := c.stated.Clone(), make([]measured, len(r.nodes))
	for i := range all {
		all[i] = r.measured(i)
	}
	if r.last.Job != nil {
		p.countBuffered(all)
	}
	if p.adopt(all); r.offered.sum > 0 {
		p.Rate = r.offered.value()
	}
	return Calibrated{p, r.from, r.to, r.last}, nil
}

// countBuffered gives each vertex that alone reads its senders all that they gave. A job's counts leave
// out what waits in its buffers, so one that falls behind would seem to be sent only a part.
func (p *Pipeline) countBuffered(all []measured) {
	readers := map[int]int{}
	for _, n := range p.Nodes {
		for _, f := range n.Flows {
			readers[f.From]++
		}
	}
	for i, n := range p.Nodes {
		if !slices.ContainsFunc(n.Flows, func(f Flow) bool { return f.From == Outside || readers[f.From] > 1 }) {
			all[i].in, _ = n.sent(all, all[i].tasks)
		}
	}
}

func (r *run) measured(i int) measured {
	first, last := r.first.Nodes[i].Counts, r.last.Nodes[i].Counts
	if r.first == r.last {
		first = observe.Counts{}
	}
	m := measured{
		in: float64(last.In - first.In), handled: handled(last) - handled(first), out: float64(last.Out - first.Out), knowsOut: true,
		serviceTimes: map[string]float64{}, tasks: r.last.Nodes[i].Parallelism,
	}
	for algorithm, seconds := range r.nodes[i].serviceTimes {
		m.serviceTimes[algorithm] = seconds.value()
	}
	// The most tasks tell most about how the keys are spread.
	if skews := r.nodes[i].skews; len(skews) > 0 {
		m.tasks = slices.Max(slices.Collect(maps.Keys(skews)))
		m.skew = skews[m.tasks].value()
	}
	return m
}
