package simulated

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// reading is a node's window, with the demand that has been carried down to it.
type reading struct {
	tally
	rate, backlog float64
}

// Measure fills in the counts and observables of a snapshot, as monitoring would.
func (t *Target) Measure(s *observe.Snapshot, tick bool) {
	for i, p := range t.pipelines {
		p.measure(&s.Pipelines[i], t.now, tick)
	}
	truth := s
	if t.disturbs() {
		truth = s.Clone()
		t.disturb(s)
		s.Derive()
	}
	if truth.Derive(); tick {
		t.scoreTick(truth)
	}
}

func (p *pipeline) measure(into *observe.Pipeline, now time.Duration, tick bool) {
	if into.State.HasRecords() {
		for i, n := range p.nodes {
			into.Nodes[i].Counts = n.counts()
		}
	}
	if !p.running {
		return
	}
	queued := 0.0
	p.waits = p.waits[:0]
	for _, n := range p.nodes {
		n.reading.tally = n.meter.look(now)
	}
	for i, n := range p.nodes {
		into.Nodes[i].Values = n.measure(now)
		if n.trouble.stall.holds(now) {
			into.Nodes[i].Trouble = "it is stalled"
		}
		if queued += n.queue.records; n.isSink() {
			p.waits = append(p.waits, n.meter.waits...)
		}
		if tick {
			n.meter.tick(now)
		}
	}
	into.Values = observe.Values{observe.Backlog: queued}
	measureLatency(into.Values, p.waits)
	if into.Job != nil {
		p.hideAsFlinkDoes(into, now)
	}
}

func (n *node) counts() observe.Counts {
	total := n.meter.total()
	whole := func(records float64) int64 { return int64(math.Round(records)) }
	counts := observe.Counts{In: whole(total.in), Out: whole(total.out), Shed: whole(total.shed), Dead: whole(total.dead)}
	if !n.isSource() {
		counts.Pending = whole(n.queue.records)
	}
	return counts
}

func (n *node) measure(now time.Duration) observe.Values {
	v, r := make(observe.Values, len(observe.OfNode)), &n.reading
	span := now - r.since
	n.carryDemand(max(span, observe.ShortestSpan).Seconds())
	v[observe.Backlog], v[observe.Restarts] = r.backlog, r.restarts
	if c := n.enacted; c != nil {
		v[observe.EnactmentDelay], v[observe.EnactmentPause] = (c.cut.to - c.begins).Seconds(), c.cut.seconds()
	}
	for name, quality := range n.figures.Reports {
		if amount, given := quality.of(&n.deployed); given {
			v[name] = amount.Formula.Value
		}
	}
	if seconds := span.Seconds(); span >= observe.ShortestSpan {
		v[observe.InputRate], v[observe.OutputRate] = r.rate, r.out/seconds
		v[observe.Volume], v[observe.Errors] = r.in*n.figures.Bytes/seconds, r.dead/seconds
		if r.in > 0 {
			v[observe.ShedRatio] = r.shed / r.in
		}
		n.scratch = append(n.scratch[:0], n.meter.waits...)
		measureLatency(v, n.scratch)
	}
	if worked := min(span, now-n.meter.epoch); worked >= observe.ShortestSpan {
		v[observe.Capacity], v[observe.Blocked] = min(1, r.work.busiest/worked.Seconds()), min(1, r.work.blocked/worked.Seconds())
		if r.work.records > 0 {
			v[observe.ServiceTime] = r.work.busy / r.work.records
			v[observe.Skew] = n.busiestShare * float64(n.deployed.Parallelism)
		}
	}
	return v
}

// carryDemand adds to the node what back-pressure holds at those before it.
func (n *node) carryDemand(seconds float64) {
	r := &n.reading
	r.rate, r.backlog = r.offered/seconds, n.queue.records
	for _, f := range n.inflows {
		from := &f.from.reading
		if f.back {
			r.rate += f.share * from.out / seconds
			continue
		}
		seen := from.tally
		if seen.handled() == 0 {
			seen = f.from.meter.total()
		}
		if seen.handled() > 0 {
			selectivity := f.share * seen.out / seen.handled()
			r.rate += selectivity * from.rate
			r.backlog += selectivity * from.backlog
		}
	}
}

// measureLatency reorders the waits.
func measureLatency(v observe.Values, waits []wait) {
	var records, seconds float64
	for _, w := range waits {
		records, seconds = records+w.records, seconds+w.records*w.mean
	}
	if records == 0 {
		return
	}
	slices.SortFunc(waits, func(a, b wait) int { return cmp.Compare(b.longest, a.longest) })
	slowest := records / 100
	for _, w := range waits {
		if slowest -= w.records; slowest < 0 {
			v[observe.Latency], v[observe.LatencyP99] = seconds/records, observe.Bucketed(w.longest)
			return
		}
	}
}
