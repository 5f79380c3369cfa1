package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

const (
	firstRecords = 10_000
	trickleModel = `
pipelines:
  p:
    nodes:
      src: {source: sequence, with: %s}
      work: {from: src, family: tally, algorithm: fast}
      out: {from: work, sink: file, with: {path: "-", format: csv}}
`
)

// start compares the time from starting each program to W1's first record.
// Flink's has only to reach the keyed step; ours must come out of the process.
func (c contest) start() error {
	if err := c.buildBump(); err != nil {
		return err
	}
	ours, flink := make([][]float64, len(keyedSteps)), []float64{}
	for range c.rounds {
		took, err := c.flinksFirstRecord()
		if err != nil {
			return err
		}
		flink = append(flink, 1e3*took.Seconds())
		for i, step := range keyedSteps {
			if took, err = c.firstRecord(step); err != nil {
				return err
			}
			ours[i] = append(ours[i], 1e3*took.Seconds())
		}
	}
	fmt.Printf("%-16s %8s %10s %7s\n", "first record", "qmd ms", "Flink ms", "ratio")
	for i, step := range keyedSteps {
		us, them := measure.Median(ours[i]), measure.Median(flink)
		fmt.Printf("%-16s %8.0f %10.0f %7s\n", step.name, us, them, fmt.Sprintf("1/%.0f", them/us))
	}
	return nil
}

func (c contest) flinksFirstRecord() (time.Duration, error) {
	peer, err := c.startFlink("Bumps", strconv.Itoa(runtime.NumCPU()))
	if err != nil {
		return 0, err
	}
	began := time.Now()
	_, first, err := peer.bump(firstRecords, "")
	return first.Sub(began), errors.Join(err, peer.close())
}

func (c contest) firstRecord(step keyedStep) (time.Duration, error) {
	host, err := c.bumpsHost(step, firstRecords, fmt.Sprintf(written, "-"))
	if err != nil {
		return 0, err
	}
	began := time.Now()
	rows, err := readRows(host, firstRecords)
	if err != nil {
		return 0, err
	}
	return rows[0].came.Sub(began), nil
}

// latency is the time from when a record is due until, having been through a plugin, it is read from the host's output.
func (c contest) latency() error {
	records := c.scaled(30_000)
	host, err := c.hostOf(trickleModel, fmt.Sprintf("{rate: 1000, count: %d}", records))
	if err != nil {
		return err
	}
	rows, err := readRows(host, records)
	if err != nil {
		return err
	}
	var waits []time.Duration
	for _, r := range rows {
		due, err := time.Parse(time.RFC3339Nano, strings.Split(r.text, ",")[2])
		if err != nil {
			return err
		}
		waits = append(waits, r.came.Sub(due).Round(10*time.Microsecond))
	}
	slices.Sort(waits)
	fmt.Printf("latency at 1,000 records/s: median %v, p99 %v, p99.9 %v, longest %v\n",
		waits[records/2], waits[records*99/100], waits[records*999/1000], waits[records-1])
	return nil
}

// idle is what all processes use while the source gives nothing.
func (c contest) idle() error {
	host, err := c.hostOf(trickleModel, `{schedule: "0s=1000, 1s=0, 24h=1"}`)
	if err != nil {
		return err
	}
	wait, err := measure.Start(host)
	if err != nil {
		return err
	}
	time.Sleep(5 * time.Second)
	cost, err := measure.During(host.Process.Pid, func() error {
		time.Sleep(time.Duration(c.scale * float64(time.Minute)))
		return nil
	})
	err = errors.Join(err, host.Process.Signal(syscall.SIGTERM))
	if _, failure := wait(); failure != nil || err != nil {
		return errors.Join(failure, err)
	}
	fmt.Printf("idle: %.2f%% of a core, %d MiB\n", 100*cost.Processor.Seconds()/cost.Wall.Seconds(), cost.Memory>>20)
	return nil
}

type timedRow struct {
	text string
	came time.Time
}

// readRows runs a host that writes so many rows of CSV to its standard output.
func readRows(host *exec.Cmd, count int) ([]timedRow, error) {
	text, output := io.Pipe()
	host.Stdout = output
	go func() {
		_, err := measure.Run(host)
		output.CloseWithError(err)
	}()
	rows, lines := make([]timedRow, 0, count), bufio.NewScanner(text)
	for lines.Scan(); lines.Scan(); { // past the header
		rows = append(rows, timedRow{lines.Text(), time.Now()})
	}
	if lines.Err() == nil && len(rows) != count {
		return nil, fmt.Errorf("%d of %d rows came", len(rows), count)
	}
	return rows, lines.Err()
}
