package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// slack is the growth that is put down to chance. For an entry of .qm it is diskSlack.
var slack = sample{
	heap: 1.5 * miB, hostMemory: 6 * miB, pluginMemory: 4 * miB,
	luaMemory:  12 * miB, // its heap grows to five times what is alive before it is collected
	goroutines: 3, threads: 6, descriptors: 2, children: 0, files: 2, temporary: 0,
}

const diskSlack = 64 * kiB

// bounds are for what is meant to fill up. Where the manual bounds a number of things, it is taken times their size here.
var bounds = sample{
	history:         32 * miB, // or an hour
	decisions:       decisionsKept * decisionBytes,
	revisions:       50 + 2, // with their folder and index
	".qm/revisions": 50 * 64 * kiB,
	".qm/recording": 64 * miB,
	".qm/decisions": 2 * 4 * miB,
	".qm/trace":     2 * 64 * miB,
	".qm/profiles":  5 * 256 * kiB,            // points of five families
	".qm/forecasts": (33+16)*32*kiB + 545*kiB, // series of keys and of nodes, and habits
	".qm/nodes":     (8 + 1) * miB,            // a segment of the http source, and what no checkpoint has passed
	".qm/store":     (1 + 4.5) * miB,          // max_size, and a block that is partly removed
}

// earlyAndLate leaves out the warm-up, and returns the medians of the first and the last third of the rest.
func earlyAndLate(series []float64) (early, late float64) {
	series = series[warmUpCycles:]
	third := len(series) / 3
	median := func(part []float64) float64 { return slices.Sorted(slices.Values(part))[len(part)/2] }
	return median(series[:third]), median(series[len(series)-third:])
}

// judge prints a table, and fails for all that has grown or has passed its bound. It takes a sample for each cycle.
func judge(w io.Writer, cycles []sample) (failed error) {
	all := map[string][]float64{}
	for i, s := range cycles {
		for name, value := range s {
			if all[name] == nil {
				all[name] = make([]float64, len(cycles))
			}
			all[name][i] = value
		}
	}
	var flat, filling strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		early, late := earlyAndLate(all[name])
		if bound, fills := bounds[name]; fills {
			most := slices.Max(all[name])
			fmt.Fprintf(&filling, "%s\t%s\t%s\t%s\n", name, show(name, early), show(name, most), show(name, bound))
			if most > bound {
				failed = errors.Join(failed, fmt.Errorf("%s: %s is past its bound", name, show(name, most)))
			}
			continue
		}
		allowed, known := slack[name]
		if !known {
			allowed = diskSlack
		}
		fmt.Fprintf(&flat, "%s\t%s\t%s\t%s\n", name, show(name, early), show(name, late), show(name, allowed))
		if late-early > allowed {
			failed = errors.Join(failed, fmt.Errorf("%s grew from %s to %s", name, show(name, early), show(name, late)))
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\nMust be flat\tEarly\tLate\tMay grow by\n%s\nFills up\tEarly\tMost\tBound\n%s\n", &flat, &filling)
	return errors.Join(failed, table.Flush())
}

func show(name string, value float64) string {
	switch {
	case slices.Contains([]string{goroutines, threads, descriptors, children, files, revisions}, name):
		return fmt.Sprint(value)
	case value < miB:
		return fmt.Sprintf("%.0f KiB", value/kiB)
	}
	return fmt.Sprintf("%.1f MiB", value/miB)
}
