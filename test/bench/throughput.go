package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// entrant is one way in which qmd does a workload.
type entrant struct {
	name string
	pass func() (measure.Cost, error)
}

// result holds each round's times, and the peak memory of each side in bytes.
type result struct {
	name                    string
	records                 int
	ours, flink             []time.Duration
	ourMemory, flinksMemory uint64
}

// throughput runs the two programs in turns on the same input, and checks that their results agree.
func (c contest) throughput() error {
	fmt.Printf("%-16s %10s %8s %10s %7s %11s %8s %10s %7s\n",
		"workload", "records", "qmd M/s", "Flink M/s", "ratio", "range", "qmd MiB", "Flink MiB", "ratio")
	show := func(results []result, err error) error {
		for _, r := range results {
			r.print()
		}
		return err
	}
	if err := show(c.runBumps(c.scaled(bumpsRecords))); err != nil {
		return fmt.Errorf("W1: %w", err)
	}
	for _, w := range barsWorkloads {
		w.records = c.scaled(w.records)
		if err := show(c.runBars(w)); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

// alternate warms Flink up, and then gives it and each entrant a pass in turn.
// Flink's memory is its peak after one pass, as its heap fills further with each.
func (c contest) alternate(records int, peer *flink, flinksPass func() (time.Duration, error), entrants ...entrant) ([]result, error) {
	results := make([]result, len(entrants))
	var flinksMemory uint64
	for round := -c.warmUps; round < c.rounds; round++ {
		flinkTook, err := flinksPass()
		if err != nil {
			return nil, err
		}
		if flinksMemory == 0 {
			flinksMemory = measure.PeakMemory(peer.process.Process.Pid)
		}
		if round < 0 {
			continue
		}
		for i, e := range entrants {
			cost, err := e.pass()
			if err != nil {
				return nil, err
			}
			r := &results[i]
			r.name, r.records, r.ours, r.flink = e.name, records, append(r.ours, cost.Wall), append(r.flink, flinkTook)
			r.ourMemory, r.flinksMemory = max(r.ourMemory, cost.Memory), flinksMemory
		}
	}
	return results, nil
}

func (r result) print() {
	var ours, flink, ratios []float64
	for i := range r.ours {
		ours = append(ours, float64(r.records)/r.ours[i].Seconds()/1e6)
		flink = append(flink, float64(r.records)/r.flink[i].Seconds()/1e6)
		ratios = append(ratios, ours[i]/flink[i])
	}
	fmt.Printf("%-16s %10d %8.1f %10.1f %7.2f %11s %8d %10d %7.2f\n", r.name, r.records, measure.Median(ours), measure.Median(flink), measure.Median(ratios),
		fmt.Sprintf("%.1f–%.1f", slices.Min(ratios), slices.Max(ratios)), r.ourMemory>>20, r.flinksMemory>>20, float64(r.ourMemory)/float64(r.flinksMemory))
}
