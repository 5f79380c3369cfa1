package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
)

// Two steps that use no processor, with a filter between them.
const predictModel = `
adaptation: {shipped: false}
families: {tally: {members: {slow: {inline: %t}}}}
pipelines:
  p:
    nodes:
      src: {source: sequence, with: {rate: %d, count: %d, keys: 50}}
      wide: {from: src, family: tally, with: {delay: %dms}, parallelism: 4}
      some: {from: wide, filter: id %% 4 == 0}
      narrow: {from: some, family: tally, with: {delay: %dms}, parallelism: 1}
      out: {from: narrow, sink: discard}
`

// variant is some times slower than steps of 3 and 5 ms, which saturate near 800 records a second.
// On a busy machine each call of a plugin also waits for a core; long steps and inline ones feel that less.
type variant struct {
	name   string
	slower int
	inline bool
}

var variants = []variant{{"brisk", 1, false}, {"slow", 10, false}, {"inline", 10, true}}

const (
	calibrationRate = 300
	predictRun      = 20 // seconds
	// predictWarmUp outlasts the window of the observables.
	predictWarmUp = 4 * time.Second
)

// predict calibrates on a run at one rate, and compares what qmctl then predicts for other rates with runs at those.
func (c contest) predict() error {
	calibrated := filepath.Join(c.dir, "calibrated")
	if err := c.runAt(calibrated, calibrationRate); err != nil {
		return err
	}
	fmt.Printf("%-23s %-27s %s\n%-8s %6s %-7s %9s %8s %8s %9s %8s %8s\n", "predict", "utilisation", "records/s",
		"variant", "rate", "node", "predicted", "live", "error %", "predicted", "live", "error %")
	worst := make([]float64, len(variants))
	for _, rate := range []int{150, 500, 700, 1000} {
		run := filepath.Join(c.dir, fmt.Sprint(rate))
		if err := c.runAt(run, rate); err != nil {
			return err
		}
		for i, v := range variants {
			largest, err := c.comparePrediction(calibrated, run, v.name, rate/v.slower)
			if err != nil {
				return err
			}
			worst[i] = max(worst[i], largest)
		}
	}
	for i, v := range variants {
		fmt.Printf("%s, calibrated at %d/s: the largest error is %.1f%%\n", v.name, calibrationRate/v.slower, worst[i])
	}
	return nil
}

// runAt runs all variants at once, each in its own folder.
func (c contest) runAt(dir string, rate int) error {
	var runs errgroup.Group
	for _, v := range variants {
		runs.Go(func() error {
			project := filepath.Join(dir, v.name)
			text := fmt.Appendf(nil, predictModel, v.inline, rate/v.slower, rate/v.slower*predictRun, 3*v.slower, 5*v.slower)
			if err := errors.Join(os.MkdirAll(project, 0o755), os.WriteFile(filepath.Join(project, "qm.yaml"), text, 0o644)); err != nil {
				return err
			}
			_, err := c.runHost(project)
			return err
		})
	}
	return runs.Wait()
}

func (c contest) comparePrediction(calibrated, run, variant string, rate int) (largestError float64, err error) {
	qmctl := filepath.Join(filepath.Dir(c.qmd), "qmctl")
	output, err := exec.Command(qmctl, "-C", filepath.Join(calibrated, variant), "predict", "--calibrate", "--json", "--rate", fmt.Sprint(rate)).Output()
	if err != nil {
		return 0, fmt.Errorf("qmctl: %w\n%s", err, output)
	}
	var predicted petri.Prediction
	if err := json.Unmarshal(output, &predicted); err != nil {
		return 0, err
	}
	for _, name := range []string{"wide", "narrow"} {
		utilization, throughput, err := measureLive(filepath.Join(run, variant), observe.Subject("p", name))
		if err != nil {
			return 0, err
		}
		n, note := predicted.Nodes[name], ""
		busyError, rateError := 100*(n.Utilization/utilization-1), 100*(n.Throughput/throughput-1)
		if predicted.Overloaded && name != predicted.Bottleneck {
			note = "  not counted: back-pressure slows it, and the net has none"
		} else {
			largestError = max(largestError, math.Abs(busyError), math.Abs(rateError))
		}
		fmt.Printf("%-8s %6d %-7s %9.3f %8.3f %+8.1f %9.1f %8.1f %+8.1f%s\n",
			variant, rate, name, n.Utilization, utilization, busyError, n.Throughput, throughput, rateError, note)
	}
	return largestError, nil
}

// measureLive goes by the tasks' stopwatches and the node's counts, and not by the service time that a calibration takes.
func measureLive(dir, subject string) (utilization, throughput float64, err error) {
	var began time.Time
	var times []time.Time
	var handled []int64
	for entry, err := range recording.Read(filepath.Join(dir, ".qm", recording.Dir)) {
		if err != nil {
			return 0, 0, err
		}
		p, n, err := entry.Snapshot.Node(subject)
		if err != nil || p.State != observe.Started || n.Values[observe.Skew] == 0 {
			continue
		}
		if began.IsZero() {
			began = entry.Snapshot.Time
		}
		if since := entry.Snapshot.Time.Sub(began); since >= predictWarmUp && since < (predictRun-2)*time.Second {
			utilization += n.Values[observe.Capacity] / n.Values[observe.Skew]
			times, handled = append(times, entry.Snapshot.Time), append(handled, n.Counts.In-n.Counts.Pending)
		}
	}
	last := len(times) - 1
	if last < 1 {
		return 0, 0, fmt.Errorf("the run in %s has too few snapshots", dir)
	}
	return utilization / float64(len(times)), float64(handled[last]-handled[0]) / times[last].Sub(times[0]).Seconds(), nil
}
