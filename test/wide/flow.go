package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// flow is one pipeline, p, and what a run of it must give.
type flow struct {
	// nodes has one on each line. The last, out, is a sink.
	nodes string
	// above is the rest of the model.
	above string
	// out counts what that sink must write, and dead the pipeline's dead letters.
	out, dead int

	in     io.Reader
	output io.Writer
	// meanwhile runs beside the host. If the sources have no end, the host is stopped once it returns.
	meanwhile func() error
	endless   bool
}

// flowJob measures the flow that prepare returns.
func flowJob(group, name, unit string, usual int, prepare func(t trial) (flow, error)) job {
	return job{group: group, name: name, unit: unit, usual: usual, run: func(t trial) (measure.Cost, error) {
		f, err := prepare(t)
		if err != nil {
			return measure.Cost{}, err
		}
		return t.runFlow(f)
	}}
}

func (j job) slowAs(reason string) job {
	j.slow = reason
	return j
}

func (j job) holding(reason string) job {
	j.holds = reason
	return j
}

// whole rounds the size up to a multiple of block, for a job whose outcome is known block by block.
func (t trial) whole(block int) int { return (t.size + block - 1) / block * block }

var lineStart = regexp.MustCompile(`(?m)^\s*`)

func (t trial) runFlow(f flow) (measure.Cost, error) {
	nodes := lineStart.ReplaceAllString(strings.TrimSpace(f.nodes), "      ")
	model := f.above + "\npipelines:\n  p:\n    allow_approximation: true\n    nodes:\n" + nodes
	if err := os.WriteFile(t.path("qm.yaml"), []byte(model), 0o644); err != nil {
		return measure.Cost{}, err
	}
	var report bytes.Buffer
	host := exec.Command(t.program("qmd"), "run", t.dir)
	host.Stdin, host.Stdout, host.Stderr = f.in, cmp.Or[io.Writer](f.output, &report), &report
	host.Env = append(host.Environ(), "QM_ACCOUNT_SENDERS_TOKEN="+sendersToken, "XDG_CACHE_HOME="+t.path("cache"))
	wait, err := measure.Start(host)
	if err != nil {
		return measure.Cost{}, err
	}
	if f.meanwhile != nil {
		if err = f.meanwhile(); err != nil || f.endless {
			_ = host.Process.Signal(syscall.SIGTERM) // the wait tells if it has ended already
		}
	}
	cost, failure := wait()
	const withDeadLetters = 3
	if f.dead > 0 && host.ProcessState.ExitCode() == withDeadLetters {
		failure = nil
	}
	if err = cmp.Or(err, failure, f.check(report.String())); err != nil {
		return cost, fmt.Errorf("%w\n%s", err, &report)
	}
	return cost, nil
}

var closingCounts = regexp.MustCompile(`(?s)\n +out +\d+ +(\d+) .* (\d+) dead, 0 pending`)

func (f flow) check(report string) error {
	counts := closingCounts.FindStringSubmatch(report)
	switch {
	case strings.Contains(report, "without the device"):
		return errors.New("it did not run on the device")
	case counts == nil || counts[1] != strconv.Itoa(f.out) || counts[2] != strconv.Itoa(f.dead):
		return fmt.Errorf("%d records should have been written, and %d be dead letters", f.out, f.dead)
	}
	return nil
}

// marking ends a flow whose source, in, has no end. It writes two bytes for each record.
const marking = `
	mark: {from: in, map: {x: 1}, keep: [x]}
	out: {from: mark, sink: file, with: {path: marks.csv}}`

func (t trial) awaitMarks(records int) error {
	return eventually("the output", func() bool {
		info, err := os.Stat(t.path("marks.csv"))
		return err == nil && info.Size() >= int64(2*(1+records))
	})
}

func eventually(what string, holds func() bool) error {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("waited in vain for %s", what)
		}
	}
	return nil
}

// epoch is the time of the first record of an input, in milliseconds. It is on a full minute.
const epoch = 1_700_000_040_000

// writeRows makes a file of a header and some rows. In their formats, %d spells a number in digits and
// %s in three letters; fmt would take longer over them than the host does.
func (t trial) writeRows(name, header string, rows int, row func(i int, spell func(format string, values ...int))) error {
	text := []byte(header + "\n")
	spell := func(format string, values ...int) {
		for _, value := range values {
			before, after, _ := strings.Cut(format, "%")
			if text, format = append(text, before...), after[1:]; after[0] == 'd' {
				text = strconv.AppendInt(text, int64(value), 10)
				continue
			}
			for range 3 {
				text, value = append(text, byte('a'+value%26)), value/26
			}
		}
		text = append(append(text, format...), '\n')
	}
	for i := range rows {
		row(i, spell)
	}
	return os.WriteFile(t.path(name), text, 0o644)
}

const discarding = "\nout: {from: it, sink: discard}"

func sequenceOf(count, keys int) string {
	return fmt.Sprintf("in: {source: sequence, with: {count: %d, keys: %d}}\n", count, keys)
}

func recordJobs() []job {
	return slices.Concat(decodingJobs(), encodingJobs(), connectorJobs(), brokerJobs(), expressionJobs(), windowJobs(), shapeJobs(), marketJobs(), textJobs())
}
