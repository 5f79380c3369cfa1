// Command bench measures QualiMaster, most of it beside a warm, hand-tuned Flink on the same work.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// contest is how the two programs are compared.
type contest struct {
	qmd      string
	flinkLib string
	warmUps  int
	rounds   int
	scale    float64
	dir      string // of the part that runs
}

func main() {
	var c contest
	flag.StringVar(&c.qmd, "qmd", "bin/qmd", "the host to measure")
	flag.StringVar(&c.flinkLib, "flink", "", "the folder of Flink's jars")
	flag.IntVar(&c.warmUps, "warm-ups", 5, "passes that Flink gets before the first round")
	flag.IntVar(&c.rounds, "rounds", 5, "passes of each program")
	flag.Float64Var(&c.scale, "scale", 1, "factor on the number of records")
	flag.Parse()
	if err := c.runParts(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// usualParts run if none is named.
var usualParts = []string{"throughput", "start", "latency", "idle", "changes"}

var parts = []struct {
	name string
	run  func(contest) error
}{
	{"throughput", contest.throughput}, {"start", contest.start}, {"latency", contest.latency}, {"idle", contest.idle},
	{"changes", contest.changes}, {"commands", contest.commands}, {"overhead", contest.overhead},
	{"predict", contest.predict}, {"autoscalers", contest.autoscalers}, {"fidelity", contest.fidelity}, {"profiles", contest.profiles},
	{"correlation", contest.correlation}, {"tasks", contest.tasks},
	{"flows", contest.flows}, {"workers", contest.workers}, {"failover", contest.failover},
}

func (c contest) runParts(names []string) (err error) {
	if c.qmd, err = filepath.Abs(c.qmd); err != nil {
		return err
	}
	var all []string
	for _, part := range parts {
		all = append(all, part.name)
	}
	if len(names) == 0 {
		names = usualParts
	}
	for _, name := range names {
		at := slices.Index(all, name)
		if at < 0 {
			return fmt.Errorf("no benchmark %q; choose from %v", name, all)
		}
		if c.dir, err = os.MkdirTemp("", "qm-bench"); err != nil {
			return err
		}
		if err := errors.Join(parts[at].run(c), os.RemoveAll(c.dir)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Println()
	}
	return nil
}

func (c contest) scaled(records int) int { return int(float64(records) * c.scale) }

func (c contest) runHost(project string, flags ...string) (measure.Cost, error) {
	return measure.Run(exec.Command(c.qmd, append([]string{"run", project}, flags...)...))
}

// hostOf returns a host, not yet started, for a model in the part's folder.
func (c contest) hostOf(model string, values ...any) (*exec.Cmd, error) {
	return exec.Command(c.qmd, "run", c.dir), os.WriteFile(filepath.Join(c.dir, "qm.yaml"), fmt.Appendf(nil, model, values...), 0o644)
}
