package simulated

import (
	"math/rand/v2"
	"slices"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

type pipeline struct {
	declared *model.Pipeline
	nodes    []*node // each after those that feed it
	running  bool
	// lateAfter is the seconds that a record may wait.
	lateAfter float64
	// offered is the records a second of the last step.
	offered float64

	timeliness timeliness
	// blind is when it has no measurements.
	blind step
	// restart is the last rescale of a job.
	restart change
	waits   []wait // scratch
}

func newPipeline(declared *model.Pipeline, w *Workload) *pipeline {
	p := &pipeline{declared: declared, lateAfter: w.lateAfter(declared)}
	nodes := map[*model.Node]*node{}
	for _, d := range declared.Nodes {
		subject := observe.Subject(declared.Name, d.Name)
		nodes[d] = &node{subject: subject, declared: d, figures: w.Nodes[subject]}
		p.nodes = append(p.nodes, nodes[d])
	}
	for _, to := range p.nodes {
		for _, d := range to.declared.Flows {
			from := nodes[d.From]
			share, given := from.figures.Shares[to.declared.Name]
			if !given && !d.Back {
				share = 1
			}
			f := &flow{from: from, to: to, share: share, back: d.Back}
			from.outflows, to.inflows = append(from.outflows, f), append(to.inflows, f)
		}
	}
	return p
}

// advance moves records through one step. Wishes go down the pipeline, room comes back up, and
// then the records go down.
func (p *pipeline) advance(s step, random *rand.Rand) {
	number := int64(s.from / (s.to - s.from))
	p.offered = 0
	for _, n := range p.nodes {
		if n.isSource() {
			n.offered = n.figures.Load.rate(s.from, random)
			due := cohort{step: number, from: s.from.Seconds(), to: s.to.Seconds(), records: n.offered * s.seconds()}
			n.queue.push(due)
			n.meter.latest.offered += due.records
			p.offered += n.offered
		}
	}
	for _, n := range p.nodes {
		n.prepare(s, p.offered)
	}
	for _, n := range slices.Backward(p.nodes) {
		n.pushBack()
	}
	for _, n := range p.nodes {
		n.serve(s, number)
		n.complete(s.to)
	}
}

// longestWait returns the seconds for which the oldest record has been due.
func (p *pipeline) longestWait(now float64) (longest float64) {
	for _, n := range p.nodes {
		if !n.queue.empty() {
			longest = max(longest, now-n.queue.oldest())
		}
	}
	return longest
}
