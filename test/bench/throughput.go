package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
	"github.com/qualimaster/qualimaster/test/internal/ticks"
)

// workload is ticks → filter → one-minute count, volume and VWAP by symbol → CSV.
type workload struct {
	name    string
	input   string
	records int
}

var workloads = []workload{
	{name: "W2", input: "ticks.csv", records: 10_000_000},
	{name: "W3", input: "ticks.jsonl", records: 3_000_000},
}

// result holds each round's times, and the peak memory of each side in bytes.
type result struct {
	ours, flink             []time.Duration
	ourMemory, flinksMemory uint64
}

// throughput runs the two programs in turns on the same input, and checks that their results agree.
func (c contest) throughput() error {
	fmt.Printf("%-8s %10s %14s %14s %7s %11s %12s %12s\n",
		"workload", "records", "qmd M/s", "Flink M/s", "ratio", "range", "qmd MiB", "Flink MiB")
	for _, w := range workloads {
		w.records = int(float64(w.records) * c.scale)
		r, err := c.run(w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		r.print(w)
	}
	return nil
}

func (c contest) run(w workload) (r result, err error) {
	dir, err := os.MkdirTemp("", "qm-bench")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(ticks.Write(filepath.Join(dir, w.input), w.records), writeModel(dir, w.input)); err != nil {
		return r, err
	}
	peer, err := startFlink(c.flinkLib, dir, "Peer", filepath.Join(dir, w.input), strconv.Itoa(runtime.NumCPU()))
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, peer.close()) }()

	for range c.warmUps {
		if _, _, err := peer.pass(); err != nil {
			return r, err
		}
	}
	for range c.rounds {
		flinkTook, flinksBars, err := peer.pass()
		if err != nil {
			return r, err
		}
		took, memory, err := runHost(c.qmd, dir)
		if err != nil {
			return r, err
		}
		if err := compareBars(filepath.Join(dir, ourOutput), flinksBars); err != nil {
			return r, err
		}
		r.ours, r.flink, r.ourMemory = append(r.ours, took), append(r.flink, flinkTook), max(r.ourMemory, memory)
	}
	r.flinksMemory = measure.PeakMemory(peer.process.Process.Pid)
	return r, nil
}

func (r result) print(w workload) {
	var ours, flink, ratios []float64
	for i := range r.ours {
		ours = append(ours, float64(w.records)/r.ours[i].Seconds()/1e6)
		flink = append(flink, float64(w.records)/r.flink[i].Seconds()/1e6)
		ratios = append(ratios, ours[i]/flink[i])
	}
	fmt.Printf("%-8s %10d %14.1f %14.1f %7.2f %11s %12d %12d\n", w.name, w.records, measure.Median(ours), measure.Median(flink), measure.Median(ratios),
		fmt.Sprintf("%.1f–%.1f", slices.Min(ratios), slices.Max(ratios)), r.ourMemory>>20, r.flinksMemory>>20)
}
