package test

import (
	"math"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

// The node named exact sees the same ticks as work, and is never switched.
const switchedCorrelation = `
adaptation: {shipped: false}
pipelines:
  switch:
    allow_approximation: true
    nodes:
      src: {source: market, with: {symbols: 4, start: 2025-03-07, spacing: 5ms, rate: 4000}}
      work: {from: src, family: correlation, parallelism: 2, with: {window: 10s, samples: 200}}
      exact: {from: src, family: correlation, with: {window: 10s}}
      out: {from: work, sink: file, with: {path: out.csv}}
      reference: {from: exact, sink: file, with: {path: exact.csv}}
`

func TestCorrelationSwitchesToSampledAndBackWithoutAGap(t *testing.T) {
	p := newProject(t, "qm.yaml", switchedCorrelation)
	h := p.start("")
	const window = 10 * 6 // results
	p.awaitWork("a window is full", func(n api.NodeStatus) bool { return n.Out > window })
	for _, member := range []string{"sampled", "exact"} {
		p.run(0, "qmctl switch switch/work "+member)
		since := work(p.status()).Out
		p.awaitWork("windows have passed", func(n api.NodeStatus) bool { return n.Out > since+2*window })
	}
	h.end(syscall.SIGTERM, 0)

	got, want := map[string]float64{}, p.rows("exact.csv")
	for _, row := range p.rows("out.csv") {
		got[row["time"]+row["a"]+row["b"]] = p.number(row["correlation"])
	}
	var most, last float64
	for _, row := range want {
		value, given := got[row["time"]+row["a"]+row["b"]]
		if !given {
			t.Fatalf("%v is missing", row)
		}
		last = math.Abs(value - p.number(row["correlation"]))
		most = max(most, last)
	}
	if len(p.rows("out.csv")) != len(want) || most < 0.01 || most > 0.45 || last > 1e-9 {
		t.Errorf("%d results for %d; they differ by up to %g, and by %g at the end", len(got), len(want), most, last)
	}
}
