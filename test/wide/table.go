package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// A row is marked beyond these, unless its job gives a reason.
const (
	mostTimesTheMedian = 5
	mostTimeGrowth     = 20
	mostMemoryGrowth   = 2
)

// noise is the least difference between two runs that says anything.
const noise = 30 * time.Millisecond

const small, usual, large = 0, 1, 2

type row struct {
	job
	sizes [3]int
	costs [3]measure.Cost
}

// beyondSmall is the cost of a run without what any run costs, such as starting.
// It takes the greater of the two times, so that neither waiting nor a second core hides anything.
func (r row) beyondSmall(at int) time.Duration {
	return max(r.costs[at].Wall-r.costs[small].Wall, r.costs[at].Processor-r.costs[small].Processor, 0)
}

// perUnit is in nanoseconds.
func (r row) perUnit() float64 {
	return float64(r.beyondSmall(large)) / float64(r.sizes[large]-r.sizes[small])
}

// timeGrowth is about 10 for linear work, and 100 for quadratic.
func (r row) timeGrowth() float64 {
	least := max(noise, r.costs[small].Wall/4) // a long start varies more
	return float64(max(r.beyondSmall(large), least)) / float64(max(r.beyondSmall(usual), least))
}

func (r row) memoryGrowth() float64 {
	return float64(r.costs[large].Memory) / float64(max(r.costs[usual].Memory, 1))
}

// marks names what is wrong with a row and has no reason.
func (r row) marks(median float64) (marks []string) {
	if r.slow == "" && r.perUnit() > mostTimesTheMedian*median && r.beyondSmall(large) > mostTimesTheMedian*noise {
		marks = append(marks, "SLOW")
	}
	if r.steep == "" && r.timeGrowth() > mostTimeGrowth {
		marks = append(marks, "STEEP")
	}
	if r.holds == "" && r.memoryGrowth() > mostMemoryGrowth || r.memoryGrowth() > mostTimeGrowth {
		marks = append(marks, "SWELLS")
	}
	return marks
}

func medianCost(rows []row) float64 {
	var costs []float64
	for _, r := range rows {
		costs = append(costs, r.perUnit())
	}
	return measure.Median(costs)
}

// printGroup returns an error for each row that it marks.
func printGroup(out io.Writer, rows []row) error {
	if len(rows) == 0 {
		return nil
	}
	median := medianCost(rows)
	var marked []error
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\tusual size\twall ms\tprocessor ms\tMiB\tµs a unit\tgrowth\tof median\t\n", strings.ToUpper(rows[0].group))
	for _, r := range rows {
		marks := r.marks(median)
		if len(marks) > 0 {
			marked = append(marked, fmt.Errorf("%s/%s: %s", r.group, r.name, strings.Join(marks, ", ")))
		}
		fmt.Fprintf(table, "%s\t%d %s\t%s\t%s\t%s\t%.3f\t%.1f×\t%.1f×\t%s\n", r.name, r.sizes[usual], r.unit,
			r.each(func(c measure.Cost) any { return milliseconds(c.Wall) }),
			r.each(func(c measure.Cost) any { return milliseconds(c.Processor) }),
			r.each(func(c measure.Cost) any { return c.Memory >> 20 }),
			r.perUnit()/1000, r.timeGrowth(), r.perUnit()/cmp.Or(median, 1),
			strings.Join(strings.Fields(strings.Join(append(marks, r.descriptors(), r.slow, r.steep, r.holds), " ")), " "))
	}
	fmt.Fprintln(table)
	return errors.Join(append(marked, table.Flush())...)
}

func (r row) each(figure func(measure.Cost) any) string {
	return fmt.Sprintf("%v / %v / %v", figure(r.costs[small]), figure(r.costs[usual]), figure(r.costs[large]))
}

func (r row) descriptors() string {
	if r.costs[large].Descriptors == 0 {
		return ""
	}
	return "(descriptors: " + r.each(func(c measure.Cost) any { return c.Descriptors }) + ")"
}

func milliseconds(d time.Duration) any {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.1f", 1000*d.Seconds())
	}
	return d.Milliseconds()
}
