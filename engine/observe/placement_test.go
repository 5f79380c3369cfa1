package observe

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/engine/spec"
)

func TestPlace(t *testing.T) {
	s := &Snapshot{}
	s.SetMachines([]Machine{
		{Name: "b", Slots: 4, Used: 2, Available: true}, {Name: "a", Slots: 2, Used: 1, Available: true, Devices: []string{"board"}},
		{Name: "leaving", Slots: 9, Available: true, Draining: true}, {Name: "withdrawn", Slots: 9}, {Name: "none", Available: true},
	})
	on := func(device string) []spec.Member { return []spec.Member{{Device: spec.Device{Name: device}}} }
	for name, c := range map[string]struct {
		node       Node
		kept, want string
	}{
		"by share, ties by name":   {node: Node{Parallelism: 3}, want: "a b b"},
		"overbooking":              {node: Node{Parallelism: 6}, want: "a b b a b b"},
		"its own tasks are gone":   {node: Node{Parallelism: 2, Machines: []string{"b", "b"}}, want: "b b"},
		"unless they are kept":     {node: Node{Parallelism: 3, Machines: []string{"b", "b"}}, kept: "b b", want: "b b a"},
		"the last are dropped":     {node: Node{Parallelism: 1}, kept: "withdrawn b", want: "withdrawn"},
		"a migration":              {node: Node{Parallelism: 2, MigrateTo: "b"}, want: "b b"},
		"growth after a migration": {node: Node{Parallelism: 2, MigrateTo: "b", Machines: []string{"b"}}, kept: "b", want: "b a"},
		"no room for it any more":  {node: Node{Parallelism: 2, MigrateTo: "a"}, want: "a b"},
		"a device":                 {node: Node{Parallelism: 3, Algorithms: on("board")}, want: "a a a"},
		"a device that none has":   {node: Node{Parallelism: 3, Algorithms: on("other")}},
	} {
		if got := strings.Join(s.Place(&c.node, strings.Fields(c.kept)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSpreadingImbalancedNodesComesToAnEnd(t *testing.T) {
	for seed := range uint64(500) {
		random, s := rand.New(rand.NewPCG(seed, 0)), &Snapshot{}
		for i := range 1 + random.IntN(6) {
			s.Machines = append(s.Machines, Machine{Name: fmt.Sprint("w", i), Slots: 1 + random.IntN(9), Available: i == 0 || random.IntN(5) > 0})
		}
		nodes := make([]Node, 1+random.IntN(5))
		for i := range nodes {
			machines := make([]string, 1+random.IntN(8))
			for task := range machines {
				machines[task] = s.Machines[random.IntN(len(s.Machines))].Name
			}
			nodes[i].Parallelism = len(machines)
			s.Assign(&nodes[i], machines)
		}
		for moves, i := 0, 0; i < len(nodes); i++ {
			if n := &nodes[i]; s.Imbalance(n) > 0 {
				s.Assign(n, s.Place(n, nil))
				if moves, i = moves+1, -1; moves > 10*len(nodes) || s.Imbalance(n) > 0 {
					t.Fatalf("seed %d: after %d moves, %v still has an imbalance in %+v", seed, moves, n.Machines, s.Machines)
				}
			}
		}
		for _, from := range s.Machines {
			for _, to := range s.Machines {
				if from.Used > 0 && to.Available && (!from.Available || (from.Used-1)*to.Slots > to.Used*from.Slots) {
					t.Fatalf("seed %d: a task of %+v would be better off on %+v", seed, from, to)
				}
			}
		}
	}
}

func TestImbalance(t *testing.T) {
	for used, want := range map[[2]int]float64{{5, 1}: 0.75, {2, 0}: 1, {1, 0}: 0, {5, 4}: 0, {9, 7}: math.Inf(1), {9, 8}: 0} {
		s := &Snapshot{}
		s.SetMachines([]Machine{{Name: "a", Slots: 8, Used: used[0], Available: true}, {Name: "b", Slots: 8, Used: used[1], Available: true}})
		if got := s.Imbalance(&Node{Machines: []string{"a"}}); got != want {
			t.Errorf("with %v of 8 slots used: got %v, want %v", used, got, want)
		}
	}
}
