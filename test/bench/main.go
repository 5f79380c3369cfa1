// Command bench measures QualiMaster, most of it beside a warm, hand-tuned Flink on the same work.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// contest is how the two programs are compared.
type contest struct {
	qmd      string
	flinkLib string
	warmUps  int
	rounds   int
	scale    float64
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

func (c contest) runParts(names []string) (err error) {
	if c.qmd, err = filepath.Abs(c.qmd); err != nil {
		return err
	}
	all := []string{"throughput", "changes", "commands", "overhead", "predict", "autoscalers", "fidelity", "profiles", "correlation", "tasks", "flows", "workers", "failover"}
	parts := []func() error{c.throughput, c.changes, c.commands, c.overhead, c.predict, c.autoscalers, c.fidelity, c.profiles, c.correlation, c.tasks, c.flows, c.workers, c.failover}
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		at := slices.Index(all, name)
		if at < 0 {
			return fmt.Errorf("no benchmark %q; choose from %v", name, all)
		}
		if err := parts[at](); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Println()
	}
	return nil
}
