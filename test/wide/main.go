// Command wide measures every part of QualiMaster at three sizes, to find what is slow or grows too fast.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// job is one row of the table.
type job struct {
	// The jobs of a group do comparable work for each unit of their size.
	group, name string
	unit        string
	usual       int
	// run checks the outcome too, so that no job is fast by being wrong.
	run func(t trial) (measure.Cost, error)
	// slow, steep and holds say why the job needs many times the time of its group,
	// time that grows faster than its size, and memory that grows with its size.
	slow, steep, holds string
}

// trial is one run of a job, in an empty folder.
type trial struct {
	bin, dir string
	size     int
}

func (t trial) program(name string) string { return filepath.Join(t.bin, name) }

func (t trial) path(name string) string { return filepath.Join(t.dir, name) }

// errSkipped is wrapped by a job that this machine lacks something for.
var errSkipped = errors.New("skipped")

func allJobs() []job {
	return slices.Concat[[]job]()
}

func main() {
	bin := flag.String("bin", "bin", "the folder of the programs to measure")
	pattern := flag.String("run", "", "only jobs whose group/name matches this regular expression")
	scale := flag.Float64("scale", 1, "factor on every size")
	keep := flag.String("keep", "", "a folder in which the projects are left, for profiling")
	flag.Parse()
	jobs, err := choose(allJobs(), *pattern, flag.Args())
	if err == nil {
		err = survey{bin: *bin, keep: *keep, scale: *scale}.run(jobs)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func choose(jobs []job, pattern string, groups []string) ([]job, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	known := groupsOf(jobs)
	for _, group := range groups {
		if !slices.Contains(known, group) {
			return nil, fmt.Errorf("no group %q; choose from %v", group, known)
		}
	}
	jobs = slices.DeleteFunc(jobs, func(j job) bool {
		return !wanted.MatchString(j.group+"/"+j.name) || len(groups) > 0 && !slices.Contains(groups, j.group)
	})
	if len(jobs) == 0 {
		return nil, fmt.Errorf("no job matches %q", pattern)
	}
	return jobs, nil
}

func groupsOf(jobs []job) (groups []string) {
	for _, j := range jobs {
		if !slices.Contains(groups, j.group) {
			groups = append(groups, j.group)
		}
	}
	return groups
}

type survey struct {
	bin, keep string
	scale     float64
}

// run prints a table for each group, and fails if a job does or if a row is marked.
func (s survey) run(jobs []job) error {
	var failures []error
	for _, group := range groupsOf(jobs) {
		var rows []row
		for _, j := range jobs {
			if j.group != group {
				continue
			}
			switch r, err := s.measure(j); {
			case errors.Is(err, errSkipped):
				fmt.Printf("%s/%s: %v\n", group, j.name, err)
			case err != nil:
				failures = append(failures, fmt.Errorf("%s/%s: %w", group, j.name, err))
			default:
				rows = append(rows, r)
			}
		}
		failures = append(failures, printGroup(os.Stdout, rows))
	}
	return errors.Join(failures...)
}

func (s survey) measure(j job) (r row, err error) {
	size := max(2, int(float64(j.usual)*s.scale))
	r = row{job: j, sizes: [3]int{max(1, size/100), size, 10 * size}}
	for at, size := range r.sizes {
		if r.costs[at], err = s.try(j, size); err != nil {
			return r, fmt.Errorf("at size %d: %w", size, err)
		}
	}
	return r, nil
}

func (s survey) try(j job, size int) (cost measure.Cost, err error) {
	t := trial{size: size}
	if t.bin, err = filepath.Abs(s.bin); err != nil {
		return cost, err
	}
	if t.dir, err = os.MkdirTemp(s.keep, fmt.Sprintf("wide-%d-", size)); err != nil {
		return cost, err
	}
	if s.keep == "" {
		defer os.RemoveAll(t.dir)
	}
	return j.run(t)
}
