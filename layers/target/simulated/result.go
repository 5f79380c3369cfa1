package simulated

import (
	"math"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// Result is how a run went.
type Result struct {
	Summary
	Seconds   float64 `json:"seconds"`
	Rescales  int     `json:"rescales"`
	Switches  int     `json:"switches"`
	PeakSlots int     `json:"peak_slots"`
	// Schedule has each rescale, with the tasks of all families and windows together.
	Schedule  []Order               `json:"schedule"`
	Pipelines map[string]Summary    `json:"pipelines"`
	Nodes     map[string]NodeResult `json:"nodes"`
	Timeline  []Moment              `json:"-"`
}

// Summary describes one pipeline, or all together.
type Summary struct {
	// Late is the share of the time in which a record had waited too long, and OutOfObjective
	// that in which an observable was beyond its objective.
	Late           float64 `json:"late"`
	OutOfObjective float64 `json:"out_of_objective"`
	// Stopped is the share in which a pipeline did not run, and so could be neither.
	Stopped float64 `json:"stopped"`
	// Cost is TaskSeconds ÷ BusySeconds, of the tasks that take slots; 0 if none was ever busy.
	Cost        float64 `json:"cost"`
	TaskSeconds float64 `json:"task_seconds"`
	BusySeconds float64 `json:"busy_seconds"`
	// Latency and LatencyP99 are of the records delivered. LongestWait includes those still pending.
	Latency     float64 `json:"latency"`
	LatencyP99  float64 `json:"latency_p99"`
	LongestWait float64 `json:"longest_wait"`
	Records     Records `json:"records"`
}

// Records accounts for every record: Offered + Made = Delivered + Absorbed + Shed + Dead + Pending.
type Records struct {
	Offered float64 `json:"offered"`
	// Made and Absorbed are what nodes gave beyond, and short of, what they took.
	Made      float64 `json:"made"`
	Absorbed  float64 `json:"absorbed"`
	Delivered float64 `json:"delivered"`
	Shed      float64 `json:"shed"`
	Dead      float64 `json:"dead"`
	Pending   float64 `json:"pending"`
	// Degraded is those of Delivered that an approximate algorithm has handled.
	Degraded float64 `json:"degraded"`
}

// NodeResult is how a node ended.
type NodeResult struct {
	observe.Counts
	Algorithm string  `json:"algorithm,omitempty"`
	Tasks     int     `json:"tasks"`
	PeakTasks int     `json:"peak_tasks"`
	Schedule  []Order `json:"schedule,omitempty"`
}

// Order is a second, and the tasks that were ordered then.
type Order [2]float64

// Moment is a stretch of the run that ends at a second: its mean load and slots, and its worst backlog and wait.
type Moment struct{ Second, Rate, Tasks, Backlog, Wait float64 }

// Result returns how the run has gone so far.
func (t *Target) Result() Result {
	sc := &t.score
	r := Result{
		Summary: t.summarize(sc.timeliness, t.pipelines...), Seconds: t.now.Seconds(),
		Rescales: sc.rescales, Switches: sc.switches, PeakSlots: sc.peakSlots, Schedule: append([]Order{}, sc.schedule...),
		Pipelines: map[string]Summary{}, Nodes: map[string]NodeResult{}, Timeline: sc.timeline,
	}
	for _, p := range t.pipelines {
		r.Pipelines[p.declared.Name] = t.summarize(p.timeliness, p)
		for _, n := range p.nodes {
			r.Nodes[n.subject] = NodeResult{
				Counts: n.counts(), Algorithm: n.deployed.Algorithm,
				Tasks: n.lastOrdered(), PeakTasks: n.usage.peakTasks, Schedule: n.usage.schedule,
			}
		}
	}
	return r
}

// Figures returns the result by names such as "late", "pipeline.cost" and "pipeline/node.tasks".
func (t *Target) Figures() map[string]float64 {
	r := t.Result()
	figures := map[string]float64{
		"rescales": float64(r.Rescales), "shrinks": float64(t.score.shrinks), "switches": float64(r.Switches), "peak_slots": float64(r.PeakSlots),
	}
	r.name("", figures)
	for name, s := range r.Pipelines {
		s.name(name+".", figures)
	}
	for subject, n := range r.Nodes {
		figures[subject+".tasks"], figures[subject+".peak_tasks"] = float64(n.Tasks), float64(n.PeakTasks)
	}
	return figures
}

func (s Summary) name(prefix string, figures map[string]float64) {
	r := s.Records
	for name, value := range map[string]float64{
		"late": s.Late, "out_of_objective": s.OutOfObjective, "stopped": s.Stopped, "cost": s.Cost, "task_seconds": s.TaskSeconds,
		"latency": s.Latency, "latency_p99": s.LatencyP99, "longest_wait": s.LongestWait,
		"offered": r.Offered, "delivered": r.Delivered, "shed": r.Shed, "dead": r.Dead, "pending": r.Pending, "degraded": r.Degraded,
	} {
		figures[prefix+name] = value
	}
}

func (t *Target) summarize(l timeliness, pipelines ...*pipeline) Summary {
	s := Summary{
		Late: ratio(l.late.Seconds(), t.now.Seconds()), OutOfObjective: ratio(l.outOfObjective.Seconds(), t.score.lastTick.Seconds()),
		Stopped: ratio(l.stopped.Seconds(), t.now.Seconds()), LongestWait: l.longestWait,
	}
	var latencies observe.Histogram
	var waited, longest float64
	r := &s.Records
	for _, p := range pipelines {
		for _, n := range p.nodes {
			u, total := &n.usage, n.meter.total()
			if n.isPaidFor() {
				s.TaskSeconds, s.BusySeconds = s.TaskSeconds+u.paid, s.BusySeconds+u.busy
			}
			r.Offered, r.Made, r.Absorbed = r.Offered+total.offered, r.Made+u.made, r.Absorbed+u.absorbed
			r.Delivered, r.Degraded = r.Delivered+u.delivered, r.Degraded+u.degraded
			r.Shed, r.Dead, r.Pending = r.Shed+total.shed, r.Dead+total.dead, r.Pending+n.queue.records
			latencies.AddSince(u.latencies, observe.Histogram{})
			waited, longest = waited+u.waited, max(longest, u.longest)
		}
	}
	s.Cost, s.Latency = ratio(s.TaskSeconds, s.BusySeconds), ratio(waited, r.Delivered)
	s.LatencyP99 = min(latencies.Quantile(0.99), longest) // a bucket may round up
	for _, records := range []*float64{&r.Offered, &r.Made, &r.Absorbed, &r.Delivered, &r.Shed, &r.Dead, &r.Pending, &r.Degraded} {
		*records = math.Round(*records*1000) / 1000
	}
	return s
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
