package simulated

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// An inbox is full at about a second of work, or at this size.
const inboxBytes = 1 << 20

// node is a queue with tasks that serve it.
type node struct {
	subject           string
	declared          *model.Node
	figures           *Figures
	inflows, outflows []*flow

	deployed observe.Node
	// These follow from what is deployed.
	service, gives Amount
	shedRatio      float64
	busiestShare   float64 // of the records, at the task that has most
	paceShare      float64
	approximate    bool
	// ordered is the tasks that are paid for, whether or not they work yet.
	ordered int

	changes []change // under way, in order
	// enacted is the last change, if there has been one.
	enacted *change
	trouble trouble

	queue queue
	meter meter
	usage usage
	// These hold for the measurement under way.
	reading reading
	scratch []wait

	// These hold for the step under way.
	offered, nominal         float64 // records a second at a source, and out of the node if all kept up
	serviceTime, selectivity float64
	working                  float64 // seconds
	able                     float64 // the records that its tasks could handle in those
	coming, allowed          float64 // the records that its senders wish to give it, and that it may handle
	admitted                 float64 // the share of those coming for which it has room
	heldBack                 bool
}

// flow carries a share of one node's output to another.
type flow struct {
	from, to *node
	share    float64
	back     bool // it closes a cycle
}

func (n *node) isSource() bool { return n.declared.IsSource() }

func (n *node) isSink() bool { return len(n.outflows) == 0 }

// isPaidFor reports whether its tasks count as a cost.
func (n *node) isPaidFor() bool {
	return n.declared.Kind == observe.Family || n.declared.Kind == observe.Vertex
}

// reset readies the node for a run of its pipeline. What waits at it goes on waiting.
func (n *node) reset(now time.Duration) {
	n.changes, n.enacted = nil, nil
	n.meter.reset(now)
}

func (n *node) become(next observe.Node) {
	n.deployed = next
	n.service, _ = n.figures.ServiceTime.of(&next)
	n.gives, _ = n.figures.Selectivity.of(&next)
	n.busiestShare, n.paceShare = n.figures.shares(next.Parallelism, n.service.at(0))
	n.approximate = false
	for _, member := range next.Algorithms {
		n.approximate = n.approximate || member.Approximate && member.Name == next.Algorithm
	}
	n.shedRatio = 0
	if next.Shedding.Shedder != "" {
		var known bool
		if n.shedRatio, known = next.Shedding.Ratio(); !known {
			n.shedRatio = n.figures.SemanticShed
		}
	}
}

// prepare works out what the node would handle in a step if there were room behind it.
// As all tasks share one inbox, the busiest sets the pace.
func (n *node) prepare(s step, rate float64) {
	paused := n.cut(s)
	n.refigure(rate)
	n.working = (s.to - s.from - max(paused, s.overlap(n.trouble.stall))).Seconds()
	n.able = n.working / (n.timePerRecord(s) * n.paceShare)
	n.coming = 0
	for _, f := range n.inflows {
		if !f.back {
			n.coming += f.from.allowed * f.from.yield() * f.share * (1 - n.shedRatio)
		}
	}
	n.allowed = min(n.able, n.queue.records+n.coming)
}

func (n *node) timePerRecord(s step) float64 {
	if s.overlap(n.trouble.slow) > 0 {
		return n.serviceTime * n.trouble.slowdown
	}
	return n.serviceTime
}

// yield returns the records that the node gives for each that it takes from its queue.
func (n *node) yield() float64 {
	yield := (1 - n.figures.Errors) * n.selectivity
	if n.isSource() {
		yield *= 1 - n.shedRatio
	}
	return yield
}

// pushBack limits the node to what those behind it have room for, and works out its own room.
func (n *node) pushBack() {
	share := 1.0
	for _, f := range n.outflows {
		if !f.back && f.share > 0 {
			share = min(share, f.to.admitted)
		}
	}
	n.allowed, n.heldBack, n.admitted = n.allowed*share, share < 1, 1
	if room := max(0, n.inbox()-n.queue.records+n.allowed); room < n.coming*(1-precision) {
		n.admitted = room / n.coming
	}
}

// inbox returns how many records may wait at the node. A filter or map runs in its sender's task.
func (n *node) inbox() float64 {
	if kind := n.declared.Kind; kind == observe.Filter || kind == observe.Map {
		return 0
	}
	return max(1, min(float64(n.deployed.Parallelism)/n.serviceTime, inboxBytes/n.figures.Bytes))
}

// arrive queues records, less those that are shed. A source sheds only as it reads.
func (n *node) arrive(c cohort) {
	n.queue.push(n.admit(c))
}

func (n *node) admit(c cohort) cohort {
	n.meter.latest.in += c.records
	n.meter.latest.shed += c.records * n.shedRatio
	return c.times(1 - n.shedRatio)
}

// serve handles what the node is allowed to, oldest first, and passes the results on.
func (n *node) serve(s step, number int64) {
	pace := n.able
	if n.heldBack {
		pace = n.allowed
	}
	service, end := n.timePerRecord(s), s.to.Seconds()
	reached := func(records float64) float64 { return end - n.working*(1-records/pace) }
	var taken, handled float64
	for !n.queue.empty() && taken < pace*(1-precision) {
		c := n.queue.take(pace - taken)
		first, last := reached(taken)-c.from, reached(taken+c.records)-c.to
		c.mean, c.longest = max(c.mean, meanAboveZero(first, last))+service, max(c.longest, first, last)+service
		if taken += c.records; n.isSource() {
			c = n.admit(c)
		}
		handled += c.records
		n.finish(c, s, number)
	}
	busy := handled * service
	work := &n.meter.latest.work
	work.records += handled
	work.busy += busy
	work.busiest += busy * n.busiestShare
	if n.heldBack {
		work.blocked += max(0, n.working-busy*n.busiestShare)
	}
	n.usage.busy += busy
}

// meanAboveZero returns the mean of max(0, x) as x goes evenly from a to b.
func meanAboveZero(a, b float64) float64 {
	low, high := min(a, b), max(a, b)
	switch {
	case high <= 0:
		return 0
	case low >= 0:
		return (low + high) / 2
	}
	return high * high / (high - low) / 2
}

func (n *node) finish(c cohort, s step, number int64) {
	if c.records <= 0 {
		return
	}
	if n.approximate {
		c.degraded = 1
	}
	n.meter.finished(c, s.to)
	n.meter.latest.dead += c.records * n.figures.Errors
	c = c.times(1 - n.figures.Errors)
	out := c.times(n.selectivity)
	n.meter.latest.out += out.records
	if n.isSink() {
		n.usage.deliver(c)
		return
	}
	passed := 0.0
	for _, f := range n.outflows {
		sent := out.times(f.share)
		if f.back {
			sent = cohort{step: number, from: s.to.Seconds(), to: s.to.Seconds(), records: sent.records, degraded: sent.degraded}
		}
		passed += sent.records
		f.to.arrive(sent)
	}
	n.usage.made += max(0, passed-c.records)
	n.usage.absorbed += max(0, c.records-passed)
}
