package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

const overheadModel = `
adaptation: %s
pipelines:
  p:
    allow_shedding: true
    nodes:
      src: {source: sequence, with: {count: %d, keys: %d}}
      work: {from: src, family: tally, algorithm: fast, parallelism: 1}
      out: {from: work, sink: discard}
`

// overhead compares a run that is monitored, steered and checkpointed every second with one that is not.
// Both have idle shedders, which cannot be left out: each is one read of a pointer for each batch.
func (c contest) overhead() error {
	fmt.Printf("%-14s %9s %10s %8s %15s\n", "overhead", "bare M/s", "with M/s", "cost %", "range")
	for _, size := range []struct{ records, keys int }{{50_000_000, 500}, {30_000_000, 1_000_000}} {
		records := c.scaled(size.records)
		var rates [2][]float64
		var costs []float64
		for round := range 2 * c.rounds {
			for _, side := range []int{round % 2, 1 - round%2} {
				text := fmt.Appendf(nil, overheadModel, []string{"{shipped: false, tick: 1h}", "{}"}[side], records, size.keys)
				if err := os.WriteFile(filepath.Join(c.dir, "qm.yaml"), text, 0o644); err != nil {
					return err
				}
				cost, err := c.runHost(c.dir, "--checkpoint-interval", []string{"0s", "1s"}[side])
				if err != nil {
					return err
				}
				rates[side] = append(rates[side], float64(records)/cost.Wall.Seconds()/1e6)
			}
			costs = append(costs, 100*(1-rates[1][round]/rates[0][round]))
		}
		fmt.Printf("%-14s %9.1f %10.1f %8.1f %15s\n", fmt.Sprint(size.keys, " keys"), measure.Median(rates[0]), measure.Median(rates[1]), measure.Median(costs),
			fmt.Sprintf("%.1f to %.1f", slices.Min(costs), slices.Max(costs)))
	}
	return nil
}
