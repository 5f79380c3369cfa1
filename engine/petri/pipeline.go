// Package petri predicts how a pipeline performs at a given rate: by simulating it as a generalised
// stochastic Petri net, or at once from queueing formulas. The net follows appendix A of Requeno et al.,
// "Quantitative Analysis of Apache Storm Applications: The NewsAsset Case Study".
package petri

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/rule"
)

// The limits of the figures.
const (
	MaxTasks  = 10_000 // of a pipeline; also the cores of a host
	MaxRate   = 1e12
	MaxDemand = 1e6
	MinWeight = 1e-6
	MaxWeight = 1e9
)

// Pipeline is a topology with its performance figures. Times are seconds, and rates are per second.
type Pipeline struct {
	Name string
	// Rate is what all sources are usually offered together, or 0.
	Rate     float64
	Nodes    []Node // each after those that feed it, but for cycles
	Hosts    []Host
	Ensemble Ensemble
}

// Node is a step that some tasks share.
type Node struct {
	Name  string
	Kind  observe.Kind
	Tasks int
	// Fused says that it has as many tasks as the nodes that feed it, whatever Tasks is.
	Fused bool
	// Demand is the mean time that a task needs for one input record, unless Demands has one for the Algorithm.
	Demand     rule.Formula
	Demands    map[string]rule.Formula
	Algorithm  string
	Algorithms []string // those of its family
	// Host is empty if the node never waits for a core.
	Host string
	// WaitsForAll says that an output needs its weight of records from every flow, not from any one.
	WaitsForAll bool
	// Shed is the share of the input that is dropped before any work is done.
	Shed  float64
	Flows []Flow
}

// Outside is where the one flow of a source comes from.
const Outside = -1

// Flow is one input of a node.
type Flow struct {
	From int // a position among the nodes, or Outside
	// Share is the part of the sender's output that comes this way. Those of the sources divide the rate in proportion.
	Share float64
	// Weight is the input records for each output; below 1, an input gives several.
	Weight   rule.Formula
	Grouping Grouping
	// Probabilities divide the records of the grouping Key among the tasks. Without them, all are equally likely.
	Probabilities []float64
}

// Grouping says which tasks get a record.
type Grouping string

// The groupings.
const (
	Shuffle Grouping = "shuffle" // the first that is idle
	Key     Grouping = "key"     // one, by the flow's probabilities
	Global  Grouping = "global"  // always the first
	All     Grouping = "all"     // each gets a copy
)

// Host is a machine whose cores the tasks on it share. MTTF is 0 if it never fails.
type Host struct {
	Name       string
	Cores      int
	MTTF, MTTR float64
}

// Outline returns the topology of a deployed pipeline, with no demands, weights of 1, and records divided by key.
func Outline(deployed *observe.Pipeline) *Pipeline {
	p := &Pipeline{Name: deployed.Name, Nodes: make([]Node, len(deployed.Nodes))}
	positions := make(map[string]int, len(p.Nodes))
	for i := range deployed.Nodes {
		positions[deployed.Nodes[i].Name] = i
	}
	for i := range deployed.Nodes {
		d := &deployed.Nodes[i]
		n := Node{Name: d.Name, Kind: d.Kind, Tasks: d.Parallelism, Algorithm: d.Algorithm, Fused: d.Kind == observe.Filter || d.Kind == observe.Map}
		for _, member := range d.Algorithms {
			n.Algorithms = append(n.Algorithms, member.Name)
		}
		flow := Flow{From: Outside, Share: 1, Weight: rule.Formula{Value: 1}, Grouping: Key}
		if n.Fused {
			flow.Grouping = Shuffle
		}
		if d.IsSource() {
			n.Kind, n.Flows = observe.Source, []Flow{flow}
		} else if d.IsSink() {
			n.Kind = observe.Sink
		}
		for _, name := range d.From {
			flow.From = positions[name]
			n.Flows = append(n.Flows, flow)
		}
		p.Nodes[i] = n
	}
	return p
}

// Clone returns a copy whose figures can be changed freely.
func (p *Pipeline) Clone() *Pipeline {
	clone := *p
	clone.Nodes, clone.Hosts = slices.Clone(p.Nodes), slices.Clone(p.Hosts)
	for i, n := range p.Nodes {
		clone.Nodes[i].Flows, clone.Nodes[i].Demands = slices.Clone(n.Flows), maps.Clone(n.Demands)
	}
	return &clone
}

// Node returns the named node, or an error that suggests another.
func (p *Pipeline) Node(name string) (*Node, error) {
	var names []string
	for i := range p.Nodes {
		if p.Nodes[i].Name == name {
			return &p.Nodes[i], nil
		}
		names = append(names, p.Nodes[i].Name)
	}
	return nil, fmt.Errorf("pipeline %s has no node %q%s", p.Name, name, fault.Suggest(name, names))
}

// Host returns the named host, or an error that suggests another.
func (p *Pipeline) Host(name string) (*Host, error) {
	var names []string
	for i := range p.Hosts {
		if p.Hosts[i].Name == name {
			return &p.Hosts[i], nil
		}
		names = append(names, p.Hosts[i].Name)
	}
	return nil, fmt.Errorf("no host %q%s", name, fault.Suggest(name, names))
}

// HasDemands reports whether any node is known to take time.
func (p *Pipeline) HasDemands() bool {
	return slices.ContainsFunc(p.Nodes, func(n Node) bool { return n.HasDemand() || len(n.Demands) > 0 })
}

// HasDemand reports whether there is a figure for the algorithm in use.
func (n *Node) HasDemand() bool {
	_, own := n.Demands[n.Algorithm]
	return own || n.Demand.Text != "" || n.Demand.Value > 0
}

// Reconcile moves each node to an algorithm that has a figure, unless its own is to stay, and says so.
// It also warns of the windows and families that have none.
func (p *Pipeline) Reconcile(stays func(node string) bool) (warnings []string) {
	var unknown []string
	for i := range p.Nodes {
		n := &p.Nodes[i]
		if known := slices.Sorted(maps.Keys(n.Demands)); !n.HasDemand() && len(known) > 0 && !stays(n.Name) {
			warnings = append(warnings, fmt.Sprintf("%s has no demand for algorithm %s, so it is taken to run %s", n.Name, n.Algorithm, known[0]))
			n.Algorithm = known[0]
		}
		if !n.HasDemand() && (n.Kind == observe.Family || n.Kind == observe.Window) {
			unknown = append(unknown, n.Name)
		}
	}
	if unknown != nil {
		warnings = append(warnings, "for want of a demand, these count as taking no time: "+strings.Join(unknown, ", "))
	}
	return warnings
}

// Borrow gives each node without a demand the figures of its namesake in another version of the
// pipeline, if that does the same kind of work. It returns those that took any.
func (p *Pipeline) Borrow(other *Pipeline) (names []string) {
	namesakes := map[string]Node{}
	for _, n := range other.Nodes {
		namesakes[n.Name] = n
	}
	for i := range p.Nodes {
		n := &p.Nodes[i]
		like := namesakes[n.Name]
		if n.HasDemand() || len(n.Demands) > 0 || like.Kind != n.Kind || !slices.Equal(like.Algorithms, n.Algorithms) {
			continue
		}
		n.Demand, n.Demands, names = like.Demand, maps.Clone(like.Demands), append(names, n.Name)
		for j := range min(len(n.Flows), len(like.Flows)) {
			f, was := &n.Flows[j], like.Flows[j]
			if f.Weight = was.Weight; f.Grouping == was.Grouping && p.sender(*f) == other.sender(was) {
				f.Share, f.Probabilities = was.Share, was.Probabilities
			}
		}
	}
	return names
}

func (p *Pipeline) sender(f Flow) string {
	if f.From == Outside {
		return ""
	}
	return p.Nodes[f.From].Name
}

// SetDemand sets the figure for the algorithm in use.
func (n *Node) SetDemand(demand rule.Formula) {
	if n.Demands == nil {
		n.Demands = map[string]rule.Formula{}
	}
	n.Demands[n.Algorithm] = demand
}

// Scale gives the node a number of tasks of its own.
func (n *Node) Scale(tasks int) { n.Tasks, n.Fused = tasks, false }

func (n *Node) demand() *rule.Formula {
	if own, has := n.Demands[n.Algorithm]; has {
		return &own
	}
	return &n.Demand
}
