package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
)

// clusterLines says who leads, and gives a table of the workers. On one machine it is empty.
func clusterLines(s api.Status) []string {
	c := s.Cluster
	if c == nil {
		return nil
	}
	head := fmt.Sprintf("cluster: %s leads in epoch %d; standing by: %s", c.Leader, c.Epoch, cmp.Or(strings.Join(c.Standbys, ", "), "none"))
	if c.MayProvision > 0 {
		head += fmt.Sprintf("; workers that may still be provisioned: %d", c.MayProvision)
	}
	lines := []string{"", head}
	if c.Trouble != "" {
		lines = append(lines, "  trouble: "+oneLine(c.Trouble))
	}
	if len(s.Machines) == 0 {
		return append(lines, "  no worker has joined; start one with qmd worker")
	}
	workers := table{{"WORKER", "STATE", "TASKS", "SLOTS", "CPU", "MEMORY", "DEVICES", "HOME OF"}}
	for _, m := range s.Machines {
		workers.add(m.Name, workerState(m), m.Used, m.Slots, show(m.Values, observe.CPU, percent), show(m.Values, observe.Memory, percent),
			cmp.Or(strings.Join(m.Devices, ","), unknown), cmp.Or(strings.Join(m.Homes, ","), unknown))
	}
	return append(lines, strings.Split(workers.indented("  "), "\n")...)
}

func workerState(m observe.Machine) string {
	state := "available"
	switch {
	case m.Draining:
		state = "draining"
	case !m.Available:
		state = "withdrawn"
	case m.Used > m.Slots:
		state = "overbooked"
	}
	if m.Provisioned {
		state += ", provisioned"
	}
	return state
}

// placement spells the machines of a node's tasks, as in "w1×2 w2".
func placement(machines []string) string {
	tasks := observe.TasksByMachine(machines)
	names := slices.Sorted(maps.Keys(tasks))
	for i, name := range names {
		if tasks[name] > 1 {
			names[i] = fmt.Sprintf("%s×%d", name, tasks[name])
		}
	}
	return strings.Join(names, " ")
}
