package flink

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// A task that is busy, or else blocked, for these shares of the time may have records waiting.
const (
	saturatedFrom = 0.9
	heldBackFrom  = 0.1
)

// demand is what a vertex would have to take if nothing held records back.
type demand struct {
	meter *meter
	work
	rate, backlog float64
	// hidden marks a vertex behind a source that is held back and does not say how much waits.
	hidden bool
	// uncounted marks one before which more may wait than backlog says.
	uncounted bool
}

// yield returns the records that it gives for each that it takes: lately or, if it took none, over its run.
func (d *demand) yield() float64 {
	if d.in > 0 {
		return d.out / d.in
	}
	total := d.meter.counts()
	return float64(total.Out) / float64(max(1, total.In))
}

// measure gives the nodes, which are in the order of the meters, their observables. It returns the longest window.
func measure(p *observe.Pipeline, meters []*meter, now time.Time) (window time.Duration) {
	demands, readers := map[string]*demand{}, map[string]int{}
	for _, m := range meters {
		for _, in := range m.inputs {
			readers[in.From]++
		}
	}
	for i, m := range meters {
		n := &p.Nodes[i]
		w, unknown := m.work(now)
		if n.Trouble = unknown; unknown != "" {
			continue
		}
		window = max(window, time.Duration(w.seconds*float64(time.Second)))
		measureWork(n, w)
		d := &demand{meter: m, work: w}
		if m.isSource() {
			d.offer(n)
		} else if !d.carry(demands, readers) {
			continue
		}
		demands[m.ID] = d
		if n.Values[observe.InputRate] = d.rate; d.hidden {
			p.FlatOut, n.Values[observe.InputRate] = true, w.in
		} else if !d.uncounted || d.backlog > 0 {
			n.Values[observe.Backlog] = d.backlog
		}
	}
	return window
}

func measureWork(n *observe.Node, w work) {
	v, tasks := n.Values, float64(n.Parallelism)
	v[observe.OutputRate], v[observe.Blocked] = w.out, w.blocked/tasks
	if n.Last {
		v[observe.OutputRate] = w.in // Flink counts only what goes to another vertex
	}
	if !n.IsSource() {
		v[observe.Volume] = w.bytes
	}
	if !w.timed {
		return
	}
	v[observe.Capacity] = w.busiest
	// The little work of a vertex that mostly waits for room drowns in checkpoints and in the error of the timers.
	if w.in > 0 && (v[observe.Blocked] < 0.5 || w.busy/tasks > 0.25) {
		v[observe.ServiceTime] = w.busy / w.in
	}
	if w.busy > 0 {
		v[observe.Skew] = w.busiest / (w.busy / tasks)
	}
}

// offer finds the demand at a source. One that keeps up has nothing waiting, whether or not it says so.
func (d *demand) offer(n *observe.Node) {
	d.rate, d.backlog = max(0, d.in+d.growth), d.pending
	if d.hidden = !d.says && (n.Values[observe.Blocked] >= heldBackFrom || d.busiest >= saturatedFrom); d.hidden {
		n.Trouble = "it is held back and has no metric pendingRecords, so the offered rate is not known"
	}
}

// carry finds the demand at a vertex from that at its senders, and reports whether all of those are known.
func (d *demand) carry(demands map[string]*demand, readers map[string]int) bool {
	var sent, sentEver float64
	getsAll := true // that its senders give, and each record once
	for _, in := range d.meter.inputs {
		from := demands[in.From]
		if from == nil {
			return false
		}
		d.rate, d.backlog, d.hidden = d.rate+from.yield()*from.rate, d.backlog+from.yield()*from.backlog, d.hidden || from.hidden
		sent, sentEver = sent+from.out, sentEver+float64(from.meter.counts().Out)
		getsAll = getsAll && readers[in.From] == 1 && in.Strategy != "BROADCAST"
	}
	takenEver := float64(d.meter.counts().In)
	if getsAll {
		d.backlog += d.inBuffers(sentEver - takenEver)
		return true
	}
	// Flink does not count by edge. While records pile up before the vertex, its part seems smaller than it is.
	part := takenEver / max(1, sentEver)
	if sent > 0 {
		part = d.in / sent
	}
	if d.uncounted = !d.meter.idles(); d.uncounted {
		part = max(part, d.meter.part)
	} else if d.busiest < saturatedFrom {
		d.meter.part = part
	}
	if d.rate, d.backlog = part*d.rate, part*d.backlog; sent == 0 {
		d.rate = max(d.rate, d.in)
	}
	return true
}

// inBuffers returns the records between a vertex and its senders, given by how many those are ahead.
// Records restored from a checkpoint were never sent, and the counts are not of one instant, so
// the difference is taken from when the vertex last had time to spare.
func (d *demand) inBuffers(ahead float64) float64 {
	m := d.meter
	if m.idles() || ahead < m.unexplained {
		m.unexplained = ahead
	}
	return ahead - m.unexplained
}
