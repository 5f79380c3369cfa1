// Command wide measures every part of QualiMaster at three sizes, to find what is slow or grows too fast.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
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
	shared   *shared
}

// shared is what the jobs of a group leave for one another at one size, such as a running host.
type shared struct {
	dir  string
	held io.Closer
}

func (t trial) program(name string) string { return filepath.Join(t.bin, name) }

func (t trial) path(name string) string { return filepath.Join(t.dir, name) }

// errSkipped is wrapped by a job that this machine lacks something for.
var errSkipped = errors.New("skipped")

func allJobs() []job {
	return slices.Concat(recordJobs(), controlJobs())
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
		rows, err := s.measure(slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return j.group != group }))
		failures = append(failures, err, s.confirm(rows), printGroup(os.Stdout, rows))
	}
	return errors.Join(failures...)
}

// confirm measures the marked rows anew, up to twice, as a shared machine's speed drifts from one run to the next.
func (s survey) confirm(rows []row) (err error) {
	for round := 0; round < 2 && err == nil; round++ {
		var doubtful []job
		for _, r := range rows {
			if len(r.marks(medianCost(rows))) > 0 {
				doubtful = append(doubtful, r.job)
			}
		}
		var again []row
		again, err = s.measure(doubtful)
		for _, r := range again {
			rows[slices.IndexFunc(rows, func(old row) bool { return old.name == r.name })] = r
		}
	}
	return err
}

// measure takes a group through one size after the other. A job that fails or is skipped gets no row.
func (s survey) measure(jobs []job) (rows []row, err error) {
	for _, j := range jobs {
		size := max(2, int(float64(j.usual)*s.scale))
		rows = append(rows, row{job: j, sizes: [3]int{max(1, size/100), size, 10 * size}})
	}
	for _, at := range []int{small, usual, large} {
		var failures error
		rows, failures = s.measureAt(at, rows)
		err = errors.Join(err, failures)
	}
	return rows, err
}

func (s survey) measureAt(at int, rows []row) (measured []row, err error) {
	bin, err := filepath.Abs(s.bin)
	if err != nil {
		return nil, err
	}
	common := &shared{}
	if common.dir, err = os.MkdirTemp(s.keep, "wide-"); err != nil {
		return nil, err
	}
	defer s.discard(common.dir)
	for _, r := range rows {
		var failure error
		switch r.costs[at], failure = s.try(r.job, trial{bin: bin, size: r.sizes[at], shared: common}); {
		case errors.Is(failure, errSkipped):
			fmt.Printf("%s/%s: %v\n", r.group, r.name, failure)
		case failure != nil:
			err = errors.Join(err, fmt.Errorf("%s/%s: at size %d: %w", r.group, r.name, r.sizes[at], failure))
		default:
			measured = append(measured, r)
		}
	}
	if common.held != nil {
		err = errors.Join(err, common.held.Close())
	}
	return measured, err
}

func (s survey) try(j job, t trial) (cost measure.Cost, err error) {
	if t.dir, err = os.MkdirTemp(t.shared.dir, fmt.Sprintf("%d-", t.size)); err != nil {
		return cost, err
	}
	defer s.discard(t.dir)
	return j.run(t)
}

func (s survey) discard(dir string) {
	if s.keep == "" {
		_ = os.RemoveAll(dir) // it is temporary
	}
}
