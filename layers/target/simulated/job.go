package simulated

import (
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// restart rescales a vertex. All of its job stands still for that, and the other changes that are
// ordered at the same time share the pause. It returns the time from now until the job runs again.
func (t *Target) restart(changed *node, next observe.Node) time.Duration {
	p := t.pipelines[slices.IndexFunc(t.pipelines, func(p *pipeline) bool { return slices.Contains(p.nodes, changed) })]
	if len(changed.changes) == 0 || p.restart.begins != t.now {
		from := max(t.now, p.restart.cut.to) + changed.figures.StartUp
		p.restart = change{begins: t.now, cut: step{from: from, to: from + changed.figures.Pause}, anew: true}
		for _, n := range p.nodes {
			c := p.restart
			if c.next = n.deployed; len(n.changes) > 0 {
				c.next = n.changes[len(n.changes)-1].next
			}
			n.changes = append(n.changes, c)
		}
	}
	own := &changed.changes[len(changed.changes)-1]
	present := own.next
	own.next = next
	t.scoreChange(changed, &present, &next)
	return p.restart.cut.to - t.now
}

// hideAsFlinkDoes takes out a job's latencies and, until it has run long enough, all but what its last rescale cost.
func (p *pipeline) hideAsFlinkDoes(into *observe.Pipeline, now time.Duration) {
	cut := p.restart.cut
	unmeasured := p.restart.anew && step{from: cut.from, to: cut.to + observe.JobWarmUp + observe.JobWindow}.holds(now)
	hide := func(v observe.Values) {
		for name := range v {
			isCost := name == observe.EnactmentDelay || name == observe.EnactmentPause
			if unmeasured && !isCost || slices.Contains(observe.Latencies[:], name) {
				delete(v, name)
			}
		}
	}
	hide(into.Values)
	for i := range into.Nodes {
		hide(into.Nodes[i].Values)
	}
}
