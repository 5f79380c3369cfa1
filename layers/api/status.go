package api

import (
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Status is what a host is doing now.
type Status struct {
	Version     string              `json:"version" doc:"Of qmd."`
	Time        time.Time           `json:"time"`
	Policy      engine.PolicyStatus `json:"policy"`
	Observables observe.Values      `json:"observables"`
	// Cluster is absent on one machine.
	Cluster   *observe.Cluster          `json:"cluster,omitempty"`
	Machines  []observe.Machine         `json:"machines"`
	Devices   []observe.Device          `json:"devices,omitempty"`
	Pipelines map[string]PipelineStatus `json:"pipelines"`
}

// PipelineStatus is one pipeline of a Status.
type PipelineStatus struct {
	State  observe.State `json:"state"`
	Reason string        `json:"reason,omitempty"`
	// Resumed says that it went on from a checkpoint. Checkpoint is when the latest was taken, and Trouble why none can be now.
	Resumed     bool                  `json:"resumed"`
	Checkpoint  time.Time             `json:"checkpoint,omitzero"`
	Trouble     string                `json:"trouble,omitempty"`
	Job         *observe.Job          `json:"job,omitempty"`
	Objectives  observe.Values        `json:"objectives,omitempty"`
	Observables observe.Values        `json:"observables"`
	Nodes       map[string]NodeStatus `json:"nodes"`
	// Order names the nodes, each after those that feed it.
	Order []string `json:"order"`
}

// NodeStatus is one node of a Status. Its counts are since the pipeline last started afresh.
type NodeStatus struct {
	Kind        observe.Kind      `json:"kind"`
	From        []string          `json:"from,omitempty"`
	Family      string            `json:"family,omitempty"`
	Algorithm   string            `json:"algorithm"`
	Parallelism int               `json:"parallelism"`
	Bounds      observe.Bounds    `json:"bounds"`
	Parameters  map[string]string `json:"parameters"`
	Shedding    observe.Shedding  `json:"shedding,omitzero"`
	Monitoring  float64           `json:"monitoring_seconds,omitempty"`
	Tracing     bool              `json:"tracing,omitempty"`
	Replays     []observe.Replay  `json:"replays,omitempty"`
	Trouble     string            `json:"trouble,omitempty"`
	PIDs        []int             `json:"pids"`
	// Machines names the machine of each task, in a cluster.
	Machines []string `json:"machines,omitempty"`
	observe.Counts
	Observables observe.Values `json:"observables"`
}

// NewStatus joins a snapshot and the state of the policy.
func NewStatus(s *observe.Snapshot, policy engine.PolicyStatus) Status {
	status := Status{Time: s.Time, Policy: policy, Observables: s.Values, Cluster: s.Cluster, Machines: s.Described(), Devices: s.Devices, Pipelines: map[string]PipelineStatus{}}
	for _, p := range s.Pipelines {
		status.Pipelines[p.Name] = newPipelineStatus(&p)
	}
	return status
}

func newPipelineStatus(p *observe.Pipeline) PipelineStatus {
	pipeline := PipelineStatus{
		State: p.State, Reason: p.Reason, Resumed: p.Resumed, Checkpoint: p.Checkpoint, Trouble: p.Trouble,
		Job: p.Job, Objectives: p.Objectives, Observables: p.Values,
		Nodes: map[string]NodeStatus{},
	}
	for _, n := range p.Nodes {
		pipeline.Nodes[n.Name] = newNodeStatus(n)
		pipeline.Order = append(pipeline.Order, n.Name)
	}
	return pipeline
}

func newNodeStatus(n observe.Node) NodeStatus {
	node := NodeStatus{
		Kind: n.Kind, From: n.From, Family: n.Family, Algorithm: n.Algorithm,
		Parallelism: n.Parallelism, Bounds: n.Bounds, Parameters: map[string]string{},
		Shedding: n.Shedding, Monitoring: n.Monitoring.Seconds(), Tracing: n.Tracing, Replays: n.Replays, Trouble: n.Trouble,
		PIDs: append([]int{}, n.PIDs...), Machines: n.Machines, Counts: n.Counts, Observables: n.Values,
	}
	for name, value := range n.Parameters {
		node.Parameters[name] = value.Text
	}
	return node
}
