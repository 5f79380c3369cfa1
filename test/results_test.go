package test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const barsModel = `
types:
  tick: {symbol: string, ts_us: timestamp, price: float}
pipelines:
  bars:
    nodes:
      ticks: {source: file, type: tick, time: ts_us, with: {path: ticks.csv, time_format: unix_us}}
      minute:
        from: ticks
        key: symbol
        window: 1m
        parallelism: %[1]d
        aggregate: {n: count(), open: first(price), close: last(price), low: min(price), high: max(price), mean: mean(price)}
      pairs: {from: ticks, family: correlation, parallelism: %[1]d, with: {window: 30s, advance: 5s}}
      bars: {from: minute, sink: file, with: {path: bars.csv}}
      correlations: {from: pairs, sink: file, with: {path: correlations.jsonl}}
`

type tick struct {
	symbol string
	micros int64
	price  float64
}

func TestResultsEqualBruteForce(t *testing.T) {
	inputs := map[string]func(*testing.T) string{"generated, in random order": shuffledTicks, "nasdaq": nasdaqTicks}
	for name, input := range inputs {
		for _, tasks := range []int{1, 3} {
			t.Run(fmt.Sprintf("%s, %d tasks", name, tasks), func(t *testing.T) {
				p := newProject(t, "qm.yaml", fmt.Sprintf(barsModel, tasks), "ticks.csv", input(t))
				p.run(0, "qmd run", "0 shed, 0 dead, 0 pending")
				ticks := sortedTicks(p)
				expectNear(t, bruteForceBars(ticks), readBars(p))
				expectNear(t, bruteForceCorrelations(ticks), readCorrelations(p))
			})
		}
	}
}

func shuffledTicks(*testing.T) string {
	random, text := rand.New(rand.NewPCG(2, 6)), &strings.Builder{}
	text.WriteString("symbol,ts_us,price\n")
	for range 6000 {
		fmt.Fprintf(text, "S%d,%d,%.2f\n", random.IntN(12), 1_700_000_000_000_000+250_000*random.Int64N(2400), 100+random.Float64())
	}
	return text.String()
}

func nasdaqTicks(t *testing.T) string {
	text, err := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("QM_TEST_DATA"), "../../shared/data"), "ticks/nasdaq_9_symbols.csv"))
	if err != nil {
		t.Skipf("the public data is absent: %v", err)
	}
	return string(text)
}

func sortedTicks(p project) (ticks []tick) {
	for _, row := range p.rows("ticks.csv") {
		ticks = append(ticks, tick{row["symbol"], int64(p.number(row["ts_us"])), p.number(row["price"])})
	}
	slices.SortStableFunc(ticks, func(a, b tick) int { return cmp.Compare(a.micros, b.micros) })
	return ticks
}

func isoTime(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339) }

// results maps the key of each output record to its numbers.
type results map[string][]float64

func (r results) add(p project, key string, values ...float64) {
	if r[key] != nil {
		p.Fatalf("%s comes twice", key)
	}
	r[key] = values
}

func expectNear(t *testing.T, want, got results) {
	t.Helper()
	near := cmpopts.EquateApprox(0, 1e-9)
	for key := range want {
		if !gocmp.Equal(want[key], got[key], near) {
			t.Fatalf("%s: got %v, want %v", key, got[key], want[key])
		}
	}
	if len(got) != len(want) || len(want) < 100 {
		t.Fatalf("got %d results, want %d", len(got), len(want))
	}
}

func bruteForceBars(ticks []tick) results {
	const minute = 60_000_000
	bars := results{}
	for _, t := range ticks {
		key := t.symbol + " " + isoTime(t.micros/minute*minute)
		bars[key] = append(bars[key], t.price)
	}
	for key, prices := range bars {
		sum := 0.0
		for _, price := range prices {
			sum += price
		}
		n := float64(len(prices))
		bars[key] = []float64{n, prices[0], prices[len(prices)-1], slices.Min(prices), slices.Max(prices), sum / n}
	}
	return bars
}

func readBars(p project) results {
	bars := results{}
	for _, row := range p.rows("bars.csv") {
		var values []float64
		for _, column := range []string{"n", "open", "close", "low", "high", "mean"} {
			values = append(values, p.number(row[column]))
		}
		bars.add(p, row["symbol"]+" "+row["window_start"], values...)
	}
	return bars
}

// interval is the time between two consecutive prices of a symbol, with its log return.
type interval struct {
	from, to int64
	gain     float64
}

func intervalsBySymbol(ticks []tick) map[string][]interval {
	series := map[string][]tick{}
	for _, t := range ticks {
		s := series[t.symbol]
		if len(s) > 0 && s[len(s)-1].micros == t.micros {
			s = s[:len(s)-1]
		}
		series[t.symbol] = append(s, t)
	}
	intervals := map[string][]interval{}
	for symbol, s := range series {
		for i := 1; i < len(s); i++ {
			intervals[symbol] = append(intervals[symbol], interval{s[i-1].micros, s[i].micros, math.Log(s[i].price / s[i-1].price)})
		}
	}
	return intervals
}

func overlapSum(as, bs []interval) (sum float64) {
	for _, a := range as {
		for _, b := range bs {
			if a.from < b.to && b.from < a.to {
				sum += a.gain * b.gain
			}
		}
	}
	return sum
}

func bruteForceCorrelations(ticks []tick) results {
	const window, advance = 30_000_000, 5_000_000
	roundUp := func(micros int64) int64 { return (micros + advance - 1) / advance * advance }
	all, correlations := intervalsBySymbol(ticks), results{}
	for end := roundUp(ticks[0].micros); end <= roundUp(ticks[len(ticks)-1].micros); end += advance {
		inWindow := map[string][]interval{}
		for symbol, intervals := range all {
			inWindow[symbol] = slices.DeleteFunc(slices.Clone(intervals), func(i interval) bool { return i.to <= end-window || i.to > end })
		}
		for a, as := range inWindow {
			for b, bs := range inWindow {
				if a >= b {
					continue
				}
				if spread := math.Sqrt(overlapSum(as, as) * overlapSum(bs, bs)); spread > 0 {
					correlations[a+" "+b+" "+isoTime(end)] = []float64{max(-1, min(1, overlapSum(as, bs)/spread))}
				}
			}
		}
	}
	return correlations
}

func readCorrelations(p project) results {
	correlations := results{}
	for line := range strings.Lines(p.read("correlations.jsonl")) {
		var r struct {
			A, B, Time  string
			Correlation float64
		}
		p.must(json.Unmarshal([]byte(line), &r))
		correlations.add(p, r.A+" "+r.B+" "+r.Time, r.Correlation)
	}
	return correlations
}
