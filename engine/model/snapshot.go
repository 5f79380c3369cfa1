package model

import (
	"cmp"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// Snapshot returns the model as deployed before any decision, with every pipeline in the given state.
func (m *Model) Snapshot(state observe.State) *observe.Snapshot {
	s := &observe.Snapshot{Resources: observe.Resources{Reserve: m.Reserve, Allocation: m.Allocation}}
	s.Provide(m.Slots)
	for _, d := range m.Devices {
		s.Devices = append(s.Devices, observe.Device{Device: d, Available: true})
	}
	for _, p := range m.Pipelines {
		s.Pipelines = append(s.Pipelines, p.Snapshot(state))
	}
	return s
}

// Snapshot returns the pipeline at its desired size, with its default algorithms.
func (p *Pipeline) Snapshot(state observe.State) observe.Pipeline {
	deployed := observe.Pipeline{
		Name: p.Name, State: state, Priority: p.Priority, Scaling: p.Scaling, Objectives: p.Objectives,
		AllowShedding: p.AllowShedding, AllowApproximation: p.AllowApproximation,
	}
	for _, n := range p.Nodes {
		node := observe.Node{
			Name: n.Name, Kind: n.Kind, Parameters: n.With,
			Parallelism: n.Parallelism.Desired, Bounds: n.Parallelism,
		}
		for _, flow := range n.Flows {
			node.From = append(node.From, flow.From.Name)
		}
		if n.Family != nil {
			node.Family, node.Algorithms, node.StartWith = n.Family.Name, n.Family.Members, n.Algorithm
			node.Algorithm = cmp.Or(n.Algorithm, n.Family.Members[0].Name)
		}
		deployed.Nodes = append(deployed.Nodes, node)
	}
	if p.Job != nil {
		describeJob(&deployed)
	}
	return deployed
}
