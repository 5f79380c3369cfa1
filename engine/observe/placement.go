package observe

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// ErrMachineLost ends a run that can go on from its last checkpoint, on another machine.
var ErrMachineLost = errors.New("the worker is lost")

// Machine returns the named machine, or an error that suggests another.
func (r *Resources) Machine(name string) (Machine, error) {
	names := make([]string, len(r.Machines))
	for i, m := range r.Machines {
		if m.Name == name {
			return m, nil
		}
		names[i] = m.Name
	}
	return Machine{}, fmt.Errorf("no machine %q%s", name, fault.Suggest(name, names))
}

// Open reports whether the machine takes new tasks, and so whether its slots are part of the budget.
func (m Machine) Open() bool { return m.Available && !m.Draining }

// Member returns the algorithm that a family node runs.
func (n *Node) Member() spec.Member {
	if at := slices.IndexFunc(n.Algorithms, func(m spec.Member) bool { return m.Name == n.Algorithm }); at >= 0 {
		return n.Algorithms[at]
	}
	return spec.Member{}
}

// Suits reports whether the machine offers the device that the node's algorithm needs, if it needs one.
func (m Machine) Suits(n *Node) bool {
	device := n.Member().Device.Name
	return device == "" || slices.Contains(m.Devices, device)
}

// RoomFor returns the machine's slots that other nodes leave. It is below 0 if they overbook it.
func (m Machine) RoomFor(n *Node) int { return m.Slots - max(0, m.Used-count(n.Machines, m.Name)) }

// Place returns the machine of each of the node's n.Parallelism tasks. The first are those kept.
// If none is kept, all go to n.MigrateTo while that can take them. Otherwise each goes to the open, suitable
// machine with the lowest share of its slots used, even if that is full. If there is no such machine, the result is short.
//
// n.Machines must name the tasks that count towards Machine.Used now, which are taken to be gone unless they are kept.
func (s *Snapshot) Place(n *Node, kept []string) []string {
	placed := slices.Clone(kept[:min(len(kept), n.Parallelism)])
	var candidates []Machine
	for _, m := range s.Machines {
		if !m.Open() || !m.Suits(n) || m.Slots == 0 {
			continue
		}
		if len(kept) == 0 && m.Name == n.MigrateTo && m.RoomFor(n) >= n.Parallelism {
			return slices.Repeat([]string{m.Name}, n.Parallelism)
		}
		m.Used = m.Slots - m.RoomFor(n) + count(placed, m.Name)
		candidates = append(candidates, m)
	}
	for len(placed) < n.Parallelism && len(candidates) > 0 {
		least := &candidates[0]
		for i := range candidates {
			if m := &candidates[i]; ByRoom(*m, *least) < 0 {
				least = m
			}
		}
		least.Used++
		placed = append(placed, least.Name)
	}
	return placed
}

// ByRoom orders machines as they should get a task: the open ones first, by the share of their slots that is used.
func ByRoom(a, b Machine) int {
	return cmp.Or(FalseFirst(!a.Open(), !b.Open()), cmp.Compare(a.Used*b.Slots, b.Used*a.Slots), cmp.Compare(a.Name, b.Name))
}

// FalseFirst is cmp.Compare for truth values.
func FalseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// WorkOn returns the number of tasks on a machine, and the pipelines whose home it is.
func (s *Snapshot) WorkOn(machine string) (tasks int, homes []string) {
	for i := range s.Pipelines {
		p := &s.Pipelines[i]
		if !p.State.HoldsSlots() {
			continue
		}
		if p.Home == machine {
			homes = append(homes, p.Name)
		}
		for j := range p.Nodes {
			tasks += count(p.Nodes[j].Machines, machine)
		}
	}
	return tasks, homes
}

// Assign puts the node's tasks on these machines, in place of those that they were on.
func (r *Resources) Assign(n *Node, machines []string) {
	r.Machines = slices.Clone(r.Machines)
	for i := range r.Machines {
		m := &r.Machines[i]
		m.Used = max(0, m.Used-count(n.Machines, m.Name)) + count(machines, m.Name)
	}
	n.Machines = machines
}

// Follow places a node's tasks as a change from before does: a switch or a migration replaces all of them,
// and a rescale adds or drops the last.
func (s *Snapshot) Follow(n, before *Node) {
	switch {
	case len(n.Machines) == 0:
	case n.Algorithm != before.Algorithm || n.Migrations != before.Migrations:
		s.Assign(n, s.Place(n, nil))
	case n.Parallelism != before.Parallelism:
		s.Assign(n, s.Place(n, n.Machines))
	}
}

// Imbalance says how much a node would gain from being placed anew. It takes the fullest of its machines, less one
// task, and is the part of that share of used slots by which the emptiest suitable machine is below it. It is infinite
// if a task is on a withdrawn machine, or on an overbooked one while another has a free slot.
//
// Placing a node anew brings this to 0, and lowers the sum of used × (used − 1) ÷ slots over the machines.
// So placing imbalanced nodes one after the other comes to an end.
func (s *Snapshot) Imbalance(n *Node) float64 {
	fullest, emptiest := 0.0, math.Inf(1)
	for _, m := range s.Machines {
		if m.Open() && m.Suits(n) && m.Slots > 0 {
			emptiest = min(emptiest, float64(m.Used)/float64(m.Slots))
		}
		switch {
		case !slices.Contains(n.Machines, m.Name):
		case m.Draining:
			return 0 // it is being moved already
		case !m.Available || m.Slots == 0:
			fullest = math.Inf(1)
		default:
			fullest = max(fullest, float64(m.Used-1)/float64(m.Slots))
		}
	}
	switch {
	case fullest <= emptiest || n.Member().Inline:
		return 0
	case math.IsInf(fullest, 1) || fullest >= 1 && emptiest < 1:
		return math.Inf(1)
	}
	return 1 - emptiest/fullest
}

// TasksByMachine counts the tasks of a node on each of its machines.
func TasksByMachine(machines []string) map[string]int {
	tasks := map[string]int{}
	for _, name := range machines {
		tasks[name]++
	}
	return tasks
}

func count(machines []string, name string) (tasks int) {
	for _, machine := range machines {
		if machine == name {
			tasks++
		}
	}
	return tasks
}
