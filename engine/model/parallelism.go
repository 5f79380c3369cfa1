package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

const defaultMaxTasks = 8

// runAlone gives the node one task, for the given reason.
func (d *draft) runAlone(why string) { d.divide(d.everyInput(Global), 1, why) }

// runPartitioned gives the node up to one task for each partition.
func (d *draft) runPartitioned(grouping Grouping, partitions int) {
	d.runGrouped(d.everyInput(grouping), partitions)
}

// runGrouped is runPartitioned with a grouping for each input.
func (d *draft) runGrouped(groupings []Grouping, partitions int) {
	d.divide(groupings, partitions, fmt.Sprintf("each task needs one of the node's %d partitions", partitions))
}

func (d *draft) everyInput(g Grouping) []Grouping {
	return slices.Repeat([]Grouping{g}, len(d.node.Inputs))
}

// runUnknown checks what it can of the parallelism when a fault hides the grouping.
func (d *draft) runUnknown() { d.runPartitioned(Global, math.MaxInt32) }

func (d *draft) divide(groupings []Grouping, partitions int, why string) {
	d.node.Groupings, d.node.Partitions = groupings, partitions
	d.node.Parallelism = readParallelism(d.Reader, d.yaml.Get("parallelism"), observe.Bounds{Min: 1, Max: defaultMaxTasks}, partitions, why)
}

// readParallelism takes a number or a mapping. It refuses more than most tasks, for the given reason.
func readParallelism(r yamldoc.Reader, n *yamldoc.Node, otherwise observe.Bounds, most int, why string) observe.Bounds {
	before := r.Count()
	tasks := func(n *yamldoc.Node, otherwise int) int {
		count := r.Int(n, 1, math.MaxInt32, otherwise)
		if count > most && r.Count() == before {
			r.Fail(n.Place, "parallelism cannot be above %d: %s", most, why)
		}
		return count
	}
	var b observe.Bounds
	if n.Is(yamldoc.Scalar) {
		count := tasks(n, 1)
		b = observe.Bounds{Min: count, Desired: count, Max: count}
	} else {
		r.Keys(n, parallelismKeys.Names()...)
		b.Min = tasks(n.Get("min"), otherwise.Min)
		b.Desired = tasks(n.Get("desired"), b.Min)
		b.Max = tasks(n.Get("max"), min(max(b.Desired, otherwise.Max), most))
	}
	if (b.Min > b.Desired || b.Desired > b.Max) && r.Count() == before {
		r.Fail(cmp.Or(n.Get("desired"), n).Place, "parallelism needs min ≤ desired ≤ max, but they are %d, %d and %d", b.Min, b.Desired, b.Max)
	}
	return b
}
