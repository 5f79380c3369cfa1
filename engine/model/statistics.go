package model

import "github.com/qualimaster/qualimaster/engine/observe"

// PipelineSize counts what a pipeline is made of.
type PipelineSize struct {
	Name  string               `json:"name"`
	Nodes int                  `json:"nodes"`
	Kinds map[observe.Kind]int `json:"kinds"`
	Flows int                  `json:"flows"`
	// Depth is the nodes on the longest way from a source to a sink, not going round a cycle.
	Depth int `json:"depth"`
	// Parameters counts those of its nodes, and Rules its objectives and constraints.
	Parameters int            `json:"parameters"`
	Rules      int            `json:"rules"`
	Slots      observe.Bounds `json:"slots"`
	// Variants is the number of ways to choose its algorithms.
	Variants float64 `json:"variants"`
}

// maxVariants keeps their number finite.
const maxVariants = 1e300

// Size counts what the pipeline is made of.
func (p *Pipeline) Size() PipelineSize {
	s := PipelineSize{Name: p.Name, Nodes: len(p.Nodes), Kinds: map[observe.Kind]int{}, Rules: len(p.Constraints), Variants: 1}
	depths := map[*Node]int{}
	for _, n := range p.Nodes {
		depth := 1
		for _, flow := range n.Flows {
			if !flow.Back {
				depth = max(depth, depths[flow.From]+1)
			}
		}
		depths[n], s.Depth = depth, max(s.Depth, depth)
		s.Kinds[n.Kind]++
		s.Flows, s.Parameters, s.Rules = s.Flows+len(n.Flows), s.Parameters+len(n.Params), s.Rules+len(n.Constraints)
		if n.Family == nil {
			continue
		}
		s.Slots.Min, s.Slots.Desired, s.Slots.Max = s.Slots.Min+n.Parallelism.Min, s.Slots.Desired+n.Parallelism.Desired, s.Slots.Max+n.Parallelism.Max
		allowed := 0
		for _, member := range n.Family.Members {
			if p.AllowApproximation || !member.Approximate {
				allowed++
			}
		}
		s.Variants = min(s.Variants*float64(allowed), maxVariants)
	}
	return s
}
