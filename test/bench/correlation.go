package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/qualimaster/qualimaster/layers/data/market"
	"github.com/qualimaster/qualimaster/plugins/correlation"
	"github.com/qualimaster/qualimaster/plugins/sdk"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

const (
	// windowSeconds is short, which favours the pairwise implementation: its cost grows with the window.
	windowSeconds = 4
	// pairwiseSymbols is the most symbols whose pairs it works out. Its time for the rest is scaled from theirs.
	pairwiseSymbols = 40
)

const correlationModel = `
pipelines:
  p:
    nodes:
      ticks: {source: market, with: {symbols: 1000, start: 2025-03-07, spacing: 20us, count: %d}}
      pairs: {from: ticks, family: correlation, parallelism: %d, with: {window: %ds}}
      out: {from: pairs, sink: discard}
`

// correlation gives thousands of ticks per second of processor time, with a result for every pair
// each second of event time. The pairwise implementation is charged for its pairs alone, not for taking ticks in.
func (c contest) correlation() error {
	limit := multiplyAddLimit()
	fmt.Printf("one core does %.1f billion multiply-adds a second in its registers, and %.1f billion with gonum in its first cache\n", limit/1e9, axpyRate()/1e9)
	fmt.Printf("%8s %14s %10s %14s %10s %10s %12s %12s\n", "symbols", "ticks/symbol/s", "exact k/s", "ns/tick/symbol", "of 2 tasks", "sampled", "pairwise", "limit")
	for _, density := range []int{50, 500} {
		for _, symbols := range []int{10, 100, 1000, 3000} {
			load := tickLoad{symbols, density}
			exact, agreed, err := load.timeMember("exact", 1, c.rounds)
			half, _, halfErr := load.timeMember("exact", 2, c.rounds)
			sampled, _, sampledErr := load.timeMember("sampled", 1, c.rounds)
			pairwise, pairwiseErr := load.timePairwise(agreed, c.rounds)
			if err := errors.Join(err, halfErr, sampledErr, pairwiseErr); err != nil {
				return err
			}
			fmt.Printf("%8d %14d %10.0f %14.2f %10.0f %10.0f %12.1f %12.0f\n",
				symbols, density, exact/1e3, 1e9/exact/float64(symbols), half/1e3, sampled/1e3, pairwise/1e3, limit/float64(symbols)/1e3)
		}
	}
	return nil
}

// tasks times the whole host by the clock, with one task of correlation and with two.
func (c contest) tasks() error {
	ticks := c.scaled(2_000_000)
	var rates [2][]float64
	var ratios []float64
	for round := range c.rounds {
		for side := range rates {
			if err := os.WriteFile(filepath.Join(c.dir, "qm.yaml"), fmt.Appendf(nil, correlationModel, ticks, side+1, windowSeconds), 0o644); err != nil {
				return err
			}
			cost, err := c.runHost(c.dir)
			if err != nil {
				return err
			}
			rates[side] = append(rates[side], float64(ticks)/cost.Wall.Seconds()/1e3)
		}
		ratios = append(ratios, rates[1][round]/rates[0][round])
	}
	fmt.Printf("qmd by the clock, 1000 symbols: %.0f k/s with one task, %.0f with two; ratio %.2f (%.2f–%.2f)\n",
		measure.Median(rates[0]), measure.Median(rates[1]), measure.Median(ratios), slices.Min(ratios), slices.Max(ratios))
	return nil
}

// cpuTime returns the seconds of processor time that some work takes, in all threads.
func cpuTime(work func()) float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for wrong arguments
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	work()
	return (used() - before).Seconds()
}

// tickLoad is a market in which each symbol ticks so many times a second.
type tickLoad struct{ symbols, density int }

// ticks yields the number and the ticks of each second, in one batch that it fills again.
func (l tickLoad) ticks(yield func(int, *sdk.Batch) bool) {
	source := market.New(market.Plan{Seed: 1, Symbols: int64(l.symbols), Sectors: 3, Within: 0.8}, 0)
	batch, each := sdk.NewBatch(correlation.Implementation().Family.Inputs[0].Schema), int64(l.symbols*l.density)
	for second := 0; ; second++ {
		batch.Reset()
		for i := range each {
			tick, columns := source.Next(), batch.Columns
			columns[0].AppendString(market.Name(tick.Symbol))
			columns[1].Ints = append(columns[1].Ints, int64(second)*1e9+(i+1)*1e9/each)
			columns[2].Floats = append(columns[2].Floats, tick.Price)
		}
		if !yield(second, batch) {
			return
		}
	}
}

// timeMember returns the median ticks a second of one of so many tasks, once its window is full,
// and the correlations of the first symbol in the first full window.
func (l tickLoad) timeMember(member string, tasks, rounds int) (rate float64, first []float64, err error) {
	implementation, out := correlation.Implementation(), &firstResults{}
	family := implementation.Family
	params, err := family.Params.Resolve(map[string]string{"window": fmt.Sprint(windowSeconds, "s"), "samples": fmt.Sprint(20 * windowSeconds)})
	if err != nil {
		return 0, nil, err
	}
	task, err := implementation.New(context.Background(), sdk.Setup{Member: member, Outputs: family.Outputs, Params: params, Host: deaf{}})
	if err != nil {
		return 0, nil, err
	}
	var owned []sdk.Partition
	for partition := range family.Partitions / tasks {
		owned = append(owned, sdk.Partition(partition))
	}
	err = task.Assign(owned)
	var rates []float64
	for second, batch := range l.ticks {
		took := cpuTime(func() {
			err = errors.Join(err, task.Process(0, batch, out))
			_, failure := task.Advance(int64(second+1)*1e9+1, out)
			err = errors.Join(err, failure)
		})
		if second > windowSeconds {
			rates = append(rates, float64(batch.Len())/took)
		}
		if err != nil || len(rates) >= max(rounds, 2_000_000/(l.symbols*batch.Len())) {
			break
		}
	}
	if err != nil {
		return 0, nil, err
	}
	return measure.Median(rates), out.correlations, task.Close()
}

type deaf struct{}

func (deaf) Report(string, float64) {}
func (deaf) Request(sdk.Request)    {}
func (deaf) Progress()              {}

// firstResults keeps the start of the results of the first full window.
type firstResults struct{ correlations []float64 }

func (f *firstResults) Emit(_ int, b *sdk.Batch) error {
	if f.correlations == nil && b.Columns[2].Ints[0] == windowSeconds*1e9 {
		f.correlations = slices.Clone(b.Columns[3].Floats)
	}
	return nil
}

func (*firstResults) Reject(int, error) {}

// timePairwise returns the ticks a second of the plain implementation, whose results must be the given ones.
func (l tickLoad) timePairwise(want []float64, rounds int) (float64, error) {
	n := min(l.symbols, pairwiseSymbols)
	series, numbers := make([]intervals, n), map[string]int{}
	for symbol := range n {
		numbers[market.Name(symbol)] = symbol
	}
	for second, batch := range l.ticks {
		if second == windowSeconds {
			break
		}
		for row, at := range batch.Columns[1].Ints {
			if symbol, kept := numbers[string(batch.Columns[0].Text(row))]; kept {
				series[symbol].add(at, batch.Columns[2].Floats[row])
			}
		}
	}
	var got, times []float64
	for range rounds {
		times = append(times, cpuTime(func() { got = pairwise(series) }))
	}
	if len(want) < n-1 || !slices.EqualFunc(got[:n-1], want[:n-1], func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		return 0, fmt.Errorf("with %d symbols, exact and the pairwise implementation disagree", l.symbols)
	}
	took := measure.Median(times) * float64(l.symbols*(l.symbols-1)/2) / float64(len(got))
	return float64(l.symbols*l.density) / took, nil
}
