package simulated

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// timelinePoints is the most moments in a timeline.
const timelinePoints = 1000

// score is what is kept of the run as a whole.
type score struct {
	timeliness
	lastTick                    time.Duration
	rescales, shrinks, switches int
	schedule                    []Order
	peakSlots                   int
	timeline                    []Moment
	moment                      Moment // sums, until it joins the timeline
	stepsInMoment               int
}

// timeliness is the time for which a pipeline, or any of them, was late, out of its objectives or not running.
type timeliness struct {
	late, outOfObjective, stopped time.Duration
	longestWait                   float64
	isLate                        bool
}

func (l *timeliness) note(s step, wait float64, late bool) {
	if l.longestWait, l.isLate = max(l.longestWait, wait), late; late {
		l.late += s.to - s.from
	}
}

// usage is what is kept of a node for the result.
type usage struct {
	paid, busy          float64 // task-seconds
	made, absorbed      float64
	delivered, degraded float64
	waited              float64 // by all delivered records together
	latencies           observe.Histogram
	longest             float64 // of those
	peakTasks           int
	schedule            []Order
}

func (u *usage) deliver(c cohort) {
	const parts = 1000 // the histogram counts whole numbers
	u.delivered += c.records
	u.degraded += c.records * c.degraded
	u.waited += c.records * c.mean
	u.longest = max(u.longest, c.longest)
	u.latencies.Add(duration(c.longest), int64(parts*c.records))
}

func (t *Target) scoreStep(s step) {
	var now Moment
	var stopped time.Duration
	late, slots := false, 0
	for _, p := range t.pipelines {
		if !p.running {
			p.timeliness.stopped += s.to - s.from
			if t.workload.takesPart(p.declared.Name) {
				stopped = s.to - s.from
			}
			continue
		}
		wait := p.longestWait(s.to.Seconds())
		p.timeliness.note(s, wait, wait > p.lateAfter+time.Microsecond.Seconds())
		late, now.Wait, now.Rate = late || p.timeliness.isLate, max(now.Wait, wait), now.Rate+p.offered
		for _, n := range p.nodes {
			n.usage.paid += float64(n.ordered) * s.seconds()
			n.usage.peakTasks = max(n.usage.peakTasks, n.ordered)
			if now.Backlog += n.queue.records; n.isPaidFor() {
				slots += n.ordered
			}
		}
	}
	sc := &t.score
	sc.note(s, now.Wait, late)
	sc.stopped += stopped
	sc.peakSlots = max(sc.peakSlots, slots)

	m := &sc.moment
	m.Rate, m.Tasks, m.Backlog, m.Wait = m.Rate+now.Rate, m.Tasks+float64(slots), max(m.Backlog, now.Backlog), max(m.Wait, now.Wait)
	if sc.stepsInMoment++; s.to >= t.workload.Duration/timelinePoints*time.Duration(len(sc.timeline)+1) || s.to >= t.workload.Duration {
		m.Second, m.Rate, m.Tasks = s.to.Seconds(), m.Rate/float64(sc.stepsInMoment), m.Tasks/float64(sc.stepsInMoment)
		sc.timeline, sc.moment, sc.stepsInMoment = append(sc.timeline, *m), Moment{}, 0
	}
}

// scoreTick judges the time since the last tick by this one. A pipeline that delivers nothing has
// no latency to judge, and is out of such an objective if it is late.
func (t *Target) scoreTick(truth *observe.Snapshot) {
	passed, anyOut := t.now-t.score.lastTick, false
	for i, p := range t.pipelines {
		out := false
		for name, bound := range p.declared.Objectives {
			value, known := truth.Pipelines[i].Values[name]
			out = out || value > bound || !known && p.timeliness.isLate && (name == observe.Latency || name == observe.LatencyP99)
		}
		if out && p.running {
			p.timeliness.outOfObjective += passed
			anyOut = true
		}
	}
	if t.score.lastTick = t.now; anyOut {
		t.score.outOfObjective += passed
	}
}

func (t *Target) scoreChange(changed *node, present, next *observe.Node) {
	if next.Algorithm != present.Algorithm {
		t.score.switches++
	}
	if next.Parallelism == present.Parallelism {
		return
	}
	tasks := 0
	for _, p := range t.pipelines {
		for _, n := range p.nodes {
			if p.running && n.declared.Kind.Scalable() {
				tasks += n.lastOrdered()
			}
		}
	}
	if t.score.rescales++; next.Parallelism < present.Parallelism {
		t.score.shrinks++
	}
	t.score.schedule = append(t.score.schedule, Order{t.now.Seconds(), float64(tasks)})
	changed.usage.schedule = append(changed.usage.schedule, Order{t.now.Seconds(), float64(next.Parallelism)})
}

func (n *node) lastOrdered() int {
	if len(n.changes) > 0 {
		return n.changes[len(n.changes)-1].next.Parallelism
	}
	return n.deployed.Parallelism
}
