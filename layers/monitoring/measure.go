package monitoring

import (
	"maps"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// measure fills in the observables of a running pipeline and its nodes.
func measure(p *observe.Pipeline, spans []span) {
	var queued int64
	var delivered observe.Histogram
	for i := range p.Nodes {
		n, s := &p.Nodes[i], &spans[i]
		n.Values = make(observe.Values, len(observe.OfNode))
		maps.Copy(n.Values, s.now.Gauges)
		n.Values[observe.Restarts] = float64(s.now.Restarts - s.then.Restarts)
		if s.seconds >= observe.ShortestSpan.Seconds() {
			measureFlow(n.Values, s)
		}
		if s.epochSeconds >= observe.ShortestSpan.Seconds() {
			measureWork(n.Values, s)
		}

		queued += s.now.Queued
		p.FlatOut = p.FlatOut || s.now.FlatOut
		if n.Kind == observe.Sink {
			delivered.AddSince(s.now.Latency, s.then.Latency)
		}
	}
	p.Values = observe.Values{observe.Backlog: float64(queued)}
	measureLatency(p.Values, delivered)
	carryDemand(p, spans)
}

func measureFlow(v observe.Values, s *span) {
	v[observe.OutputRate] = s.rate(func(m *observe.Meter) int64 { return m.Counts.Out })
	v[observe.Volume] = s.rate(func(m *observe.Meter) int64 { return m.Bytes })
	v[observe.Errors] = s.rate(func(m *observe.Meter) int64 { return m.Counts.Dead })
	if arrived := s.now.Counts.In - s.then.Counts.In; arrived > 0 {
		v[observe.ShedRatio] = float64(s.now.Counts.Shed-s.then.Counts.Shed) / float64(arrived)
	}

	var handled observe.Histogram
	handled.AddSince(s.now.Latency, s.then.Latency)
	measureLatency(v, handled)
}

func measureLatency(v observe.Values, latencies observe.Histogram) {
	if count := latencies.Count(); count > 0 {
		v[observe.Latency] = latencies.Seconds / float64(count)
		v[observe.LatencyP99] = latencies.Quantile(0.99)
	}
}

func measureWork(v observe.Values, s *span) {
	if records := s.now.Epoch.Records - s.epochThen.Records; records > 0 {
		v[observe.ServiceTime] = (s.now.Epoch.Busy - s.epochThen.Busy).Seconds() / float64(records)
	}
	var busiest, busy, blocked float64
	tasks := s.taskTimes()
	for _, spent := range tasks {
		spent.Busy = max(0, spent.Busy) // a call under way may have been excused since
		busiest = max(busiest, spent.Busy.Seconds())
		busy += spent.Busy.Seconds() / float64(len(tasks))
		blocked += spent.Blocked.Seconds() / float64(len(tasks))
	}
	v[observe.Capacity] = min(1, busiest/s.epochSeconds)
	v[observe.Blocked] = min(1, blocked/s.epochSeconds)
	if busy > 0 {
		v[observe.Skew] = busiest / busy
	}
}
