package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gonum.org/v1/gonum/interp"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
)

const fidelityModel = `
pipelines:
  p:
    objectives: {latency_p99: %gs}
    nodes:
      src: {source: sequence, with: {schedule: %q, count: %.0f, keys: 1000}}
      work: {from: src, family: tally, algorithm: slow, with: {delay: %gs}, parallelism: {min: 1, desired: 2, max: 12}}
      out: {from: work, sink: discard}
`

// Both runs keep to the algorithm whose work is known.
const (
	fidelityPin      = "switch p/work slow"
	fidelityWorkload = "version: 1\nduration: %gs\nevents: [{do: " + fidelityPin + "}]\n"
)

// In seconds: the objective, the work of a record, and the length of a row of the trace.
const fidelityBound, fidelityDelay, fidelityRow = 1.0, 0.01, 10.0

// fidelityTrace is records a second. Its peak is more than the node can have tasks for.
var fidelityTrace = []float64{150, 600, 600, 200, 200, 200, 900, 1500, 900, 300, 150, 150}

// recordsDue returns those that have fallen due by a second.
func recordsDue(second float64) (records float64) {
	for row, rate := range fidelityTrace {
		records += rate * max(0, min(fidelityRow, second-float64(row)*fidelityRow))
	}
	return records
}

// fidelity runs a policy on one trace both live and simulated.
func (c contest) fidelity() error {
	var schedule []string
	for row, rate := range fidelityTrace {
		schedule = append(schedule, fmt.Sprintf("%gs=%g", float64(row)*fidelityRow, rate))
	}
	length := fidelityRow * float64(len(fidelityTrace))
	model := fmt.Sprintf(fidelityModel, fidelityBound, strings.Join(schedule, ", "), recordsDue(length), fidelityDelay)
	if err := errors.Join(
		os.WriteFile(filepath.Join(c.dir, "qm.yaml"), []byte(model), 0o644),
		os.WriteFile(filepath.Join(c.dir, "workload.yaml"), fmt.Appendf(nil, fidelityWorkload, length), 0o644),
		c.runPinned(c.dir),
	); err != nil {
		return err
	}
	run, err := readCourse(filepath.Join(c.dir, ".qm", recording.Dir))
	if err != nil {
		return err
	}
	live, err := run.score(length)
	if err != nil {
		return err
	}
	fmt.Printf("A record should take %g ms, and live took %.1f ms; much more means that the machine was busy.\n\n", 1000*fidelityDelay, 1000*run.busy/run.handled)
	fmt.Printf("| Run | Late | Cost | Rescales | Error in late | Error in cost |\n%s|\n| live | %s | | |\n", strings.Repeat("|---", 6), live.cells())
	for _, run := range []struct{ name, flags string }{{"simulated from the model", ""}, {"simulated from the recording", "--recording .qm"}} {
		runs, err := c.simulate(append([]string{"-C", c.dir, "--workload", "workload.yaml"}, strings.Fields(run.flags)...)...)
		if err != nil {
			return err
		}
		s := runs[0]
		fmt.Printf("| %s | %s | %+.1f%% | %+.1f%% |\n", run.name, s.cells(), 100*(s.Late/live.Late-1), 100*(s.Cost/live.Cost-1))
	}
	return nil
}

// runPinned runs the host to its end, and pins the algorithm as soon as that can be done.
func (c contest) runPinned(dir string) error {
	ended := make(chan error, 1)
	go func() {
		_, err := c.runHost(dir)
		ended <- err
	}()
	for c.qmctl(append([]string{"-C", dir}, strings.Fields(fidelityPin)...)...).Run() != nil {
		select {
		case err := <-ended:
			return errors.Join(errors.New("the host ended before its algorithm was pinned"), err)
		case <-time.After(200 * time.Millisecond):
		}
	}
	return <-ended
}

// course is a live run, at each of its steps.
type course struct {
	seconds, delivered, tasks []float64
	rescales                  int
	// busy is the seconds that the tasks have taken for the records handled.
	busy, handled float64
}

// score goes by the counts and the trace, not by any observable of latency or load.
func (run course) score(length float64) (simulation, error) {
	var delivered interp.PiecewiseLinear
	if err := delivered.Fit(run.seconds, run.delivered); err != nil {
		return simulation{}, err
	}
	const step = 0.01
	var late, paid float64
	for at, second := 0, step; second < length; second += step {
		for at+1 < len(run.seconds) && run.seconds[at+1] <= second {
			at++
		}
		if paid += run.tasks[at] * step; delivered.Predict(second) < recordsDue(second-fidelityBound) {
			late += step
		}
	}
	return simulation{Late: late / length, Cost: paid / (delivered.Predict(length) * run.busy / run.handled), Rescales: run.rescales}, nil
}

func readCourse(dir string) (run course, err error) {
	var began time.Time
	ordered := 0
	for entry, err := range recording.Read(dir) {
		if err != nil {
			return run, err
		}
		s := entry.Snapshot
		source, work, sink := &s.Pipelines[0].Nodes[0], &s.Pipelines[0].Nodes[1], &s.Pipelines[0].Nodes[2]
		if began.IsZero() && source.Counts.In > 0 {
			due := float64(source.Counts.In) + source.Values[observe.Backlog]
			began = s.Time.Add(-time.Duration(due / fidelityTrace[0] * float64(time.Second)))
			run = course{seconds: []float64{0}, delivered: []float64{0}, tasks: []float64{float64(work.Parallelism)}}
		}
		if service, known := work.Values[observe.ServiceTime]; known && !began.IsZero() {
			handled := float64(work.Counts.In - work.Counts.Pending)
			run.busy, run.handled = run.busy+service*(handled-run.handled), handled
		}
		for _, plan := range entry.Plans {
			for _, c := range plan.Commands {
				if c.Op == command.Scale && !began.IsZero() {
					ordered, run.rescales = c.Tasks, run.rescales+1
				}
			}
		}
		if second := s.Time.Sub(began).Seconds(); !began.IsZero() && second > run.seconds[len(run.seconds)-1] {
			run.seconds, run.delivered = append(run.seconds, second), append(run.delivered, float64(sink.Counts.In-sink.Counts.Pending))
			run.tasks = append(run.tasks, float64(max(ordered, work.Parallelism)))
		}
	}
	if len(run.seconds) < 2 {
		return run, errors.New("the live run has recorded no records")
	}
	return run, nil
}
