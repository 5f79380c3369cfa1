package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// ChangeKind is how a pipeline differs from one model to the next.
type ChangeKind string

// The kinds of change.
const (
	PipelineAdded   ChangeKind = "added"
	PipelineChanged ChangeKind = "changed"
	PipelineRemoved ChangeKind = "removed"
)

// Change is a pipeline that differs between two models, and what a running host does about that.
type Change struct {
	Pipeline string     `json:"pipeline"`
	Kind     ChangeKind `json:"change" enum:"added,changed,removed"`
	// Stops says that it is running, and Starts that it is started under the next model.
	Stops  bool `json:"stops"`
	Starts bool `json:"starts"`
	// Job says that another engine runs it, so that only the watch on it stops and starts.
	Job bool `json:"job,omitempty"`
	Prospect
}

// Prospect is how a pipeline's next run would begin under another model.
type Prospect struct {
	// Ended says that its last run came to the end of its sources.
	Ended   bool `json:"ended,omitempty"`
	Resumes bool `json:"resumes"`
	// Misfits are why it cannot go on from where it is, and so would lose its state.
	Misfits fault.List `json:"misfits,omitempty"`
}

// Changes lists the pipelines that would run otherwise under the next model, by name. Where and
// how things are written does not count. Successor gives the program that runs in a plugin's place.
func (m *Model) Changes(next *Model, successor func(plugin string) string) (changes []Change) {
	for _, p := range m.Pipelines {
		if after := next.Pipeline(p.Name); after == nil {
			changes = append(changes, Change{Pipeline: p.Name, Kind: PipelineRemoved, Job: p.Job != nil})
		} else if (meaning{m, successor}).of(p) != (meaning{next, successor}).of(after) {
			changes = append(changes, Change{Pipeline: p.Name, Kind: PipelineChanged, Job: p.Job != nil && after.Job != nil})
		}
	}
	for _, p := range next.Pipelines {
		if m.Pipeline(p.Name) == nil {
			changes = append(changes, Change{Pipeline: p.Name, Kind: PipelineAdded, Job: p.Job != nil})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Pipeline, b.Pipeline) })
	return changes
}

// meaning spells all that a pipeline's run depends on. It takes every field but those that it
// names, so that one which is added to the model counts.
type meaning struct {
	*Model
	successor func(plugin string) string
}

func (m meaning) of(p *Pipeline) string {
	bare := *p
	bare.Nodes = nil
	parts := []any{bare}
	for _, n := range p.Nodes {
		parts = append(parts, m.ofNode(n))
	}
	text, err := json.Marshal(parts)
	if err != nil {
		return fmt.Sprintf("%p", p) // it equals no other
	}
	return string(text)
}

func (m meaning) ofNode(n *Node) []any {
	bare := *n
	bare.Place, bare.Profile, bare.Flows, bare.Steers, bare.Family, bare.SubPipelines = fault.Place{}, nil, nil, nil, nil, nil
	parts := []any{bare, m.pluginOf(n)}
	for _, flow := range n.Flows {
		parts = append(parts, flow.From.Name, flow.Output, flow.Input, flow.Columns)
	}
	for _, port := range n.Outputs {
		parts = append(parts, fmt.Sprint(port.Defaults))
	}
	if n.Steers != nil {
		parts = append(parts, n.Steers.Source.Name, n.Steers.Param)
	}
	if n.Family == nil {
		return parts
	}
	family := *n.Family
	family.Doc, family.Members = "", nil
	parts = append(parts, family)
	for _, member := range n.Family.Members {
		member.Plugin = m.successor(member.Plugin)
		parts = append(parts, member)
		sub := cmp.Or(n.SubPipelines[member.Name], &SubPipeline{})
		parts = append(parts, sub.Tight)
		for _, stage := range sub.Stages {
			parts = append(parts, m.ofNode(stage.Node), stage.Port, stage.Inherits)
		}
	}
	return parts
}

func (m meaning) pluginOf(n *Node) string {
	own, _ := m.OwnConnector(n)
	return own.Plugin
}

// OwnConnector returns a node's source or sink, if one of the project's plugins serves it.
func (m *Model) OwnConnector(n *Node) (spec.Connector, bool) {
	own := m.Connectors.Sinks
	if n.Kind == observe.Source {
		own = m.Connectors.Sources
	}
	if at := slices.IndexFunc(own, func(c spec.Connector) bool { return c.Name == n.Connector }); at >= 0 {
		return own[at], true
	}
	return spec.Connector{}, false
}
