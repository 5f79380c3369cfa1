package engine

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/forecast"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// lateMemory is the span over which a pipeline's late time is forgotten.
const lateMemory = 24 * time.Hour

// Outlook is what the engine has made of the ticks of a node or pipeline. It sits beside the
// measurements, and never replaces one.
type Outlook struct {
	// Rates forecasts a node's input rate. There is none while that is unknown.
	Rates forecast.Curve `json:"rates,omitzero"`
	// Values holds those of the observables that the engine learns which are known.
	Values observe.Values `json:"values"`
}

// history is what an Outlook is made from.
type history struct {
	Rates *forecast.Series `json:"rates,omitempty"`
	Tasks int              `json:"tasks,omitempty"`
	// Watched is when a pipeline's latency was last looked at, and Late what it was last known to be.
	Watched time.Time `json:"watched,omitzero"`
	Late    bool      `json:"late,omitempty"`
	// Resized is when a node of the pipeline was last seen at a new size.
	Resized time.Time `json:"resized,omitzero"`
}

// lookAhead learns from a tick.
func (s *step) lookAhead() {
	for i := range s.snapshot.Pipelines {
		p := &s.snapshot.Pipelines[i]
		if len(p.Objectives) > 0 {
			outlook, past := s.run.outlookOf(p.Name)
			past.watchLatency(p, s.now, outlook.Values)
		}
		resized := false
		for j := range p.Nodes {
			if n := &p.Nodes[j]; p.State == observe.Started && (n.Kind == observe.Source || n.Kind.Scalable()) {
				outlook, past := s.run.outlookOf(observe.Subject(p.Name, n.Name))
				resized = resized || past.Tasks > 0 && past.Tasks != n.Parallelism
				past.watchGrowth(n, outlook.Values)
				past.watchRate(p, n, s.now, s.model.Tick, outlook)
			}
		}
		if past := s.run.Histories[p.Name]; resized || past != nil && !past.Resized.IsZero() {
			outlook, past := s.run.outlookOf(p.Name)
			if resized {
				past.Resized = s.now
			}
			outlook.Values[observe.SinceRescale] = s.now.Sub(past.Resized).Seconds()
		}
	}
}

func (r *running) outlookOf(subject string) (*Outlook, *history) {
	if r.Outlooks[subject] == nil {
		r.Outlooks[subject], r.Histories[subject] = &Outlook{Values: observe.Values{}}, &history{}
	}
	return r.Outlooks[subject], r.Histories[subject]
}

func (h *history) watchRate(p *observe.Pipeline, n *observe.Node, now time.Time, tick time.Duration, outlook *Outlook) {
	rate, known := n.Values[observe.InputRate]
	if !known || p.FlatOut {
		outlook.Rates = forecast.Curve{}
		delete(outlook.Values, observe.Trend)
		return
	}
	if h.Rates == nil {
		h.Rates = &forecast.Series{Step: tick}
	}
	h.Rates.Observe(now, rate)
	outlook.Rates, outlook.Values[observe.Trend] = h.Rates.Curve(), h.Rates.Trend()
}

// watchGrowth tells the delay of adding tasks from that of the node's other changes.
func (h *history) watchGrowth(n *observe.Node, learned observe.Values) {
	if delay, known := n.Values[observe.EnactmentDelay]; known && h.Tasks > 0 && n.Parallelism > h.Tasks {
		learned[observe.Startup] = delay
	}
	h.Tasks = n.Parallelism
}

// watchLatency keeps account of the time out of objective. While latency is unknown, a pipeline stays as it was.
func (h *history) watchLatency(p *observe.Pipeline, now time.Time, learned observe.Values) {
	if p.State != observe.Started {
		h.Watched, h.Late = time.Time{}, false
		return
	}
	late, known := false, false
	for _, name := range observe.Latencies {
		bound, bounded := p.Objectives[name]
		if value, measured := p.Values[name]; bounded && measured {
			late, known = late || value > bound, true
		}
	}
	if known {
		h.Late = late
	}
	var passed, missed float64
	if !h.Watched.IsZero() {
		passed = now.Sub(h.Watched).Seconds()
	}
	if h.Watched = now; h.Late {
		missed = passed
	}
	kept := 1 / (1 + passed/lateMemory.Seconds())
	learned[observe.WatchedTime] = kept*learned[observe.WatchedTime] + passed
	learned[observe.LateTime] = kept*learned[observe.LateTime] + missed
}
