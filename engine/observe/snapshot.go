// Package observe describes what is deployed and how it is doing.
package observe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// Snapshot is everything that a policy may know at one instant.
type Snapshot struct {
	Time time.Time `json:"time"`
	// Slots is the budget; a slot runs one task of a family.
	Slots     int `json:"slots"`
	Resources `json:"resources,omitzero"`
	Values    Values     `json:"observables,omitempty"`
	Pipelines []Pipeline `json:"pipelines"` // sorted by name
}

// Pipeline is one pipeline in a snapshot.
type Pipeline struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Reason says why it was stopped, was rejected or failed.
	Reason string `json:"reason,omitempty"`
	// Displaced says that it was stopped or rejected because the budget had been cut.
	Displaced bool `json:"displaced,omitempty"`
	// Revision counts the changes to it, so that a plan made for an earlier one can be refused.
	Revision int `json:"revision"`

	Priority           int     `json:"priority"`
	Scaling            Scaling `json:"scaling,omitempty"`
	Objectives         Values  `json:"objectives,omitempty"` // upper bounds
	AllowShedding      bool    `json:"allow_shedding"`
	AllowApproximation bool    `json:"allow_approximation"`
	// FlatOut says that a source reads as fast as it can, so there is no offered rate to keep up with.
	FlatOut bool `json:"flat_out"`
	// Resumed says that it goes on from a checkpoint, with the changes made to it before.
	Resumed bool `json:"resumed,omitempty"`
	// Home is the worker that runs its sources and sinks, in a cluster.
	Home string `json:"home,omitempty"`
	// Checkpoint is when the latest was taken, and Trouble why none can be written now.
	Checkpoint time.Time `json:"checkpoint,omitzero"`
	Trouble    string    `json:"trouble,omitempty"`

	// Job is set if another engine runs it. It is never changed in place.
	Job *Job `json:"job,omitempty"`

	Values Values `json:"observables,omitempty"`
	Nodes  []Node `json:"nodes"` // each after those that feed it
}

// Kind is what a node does.
type Kind string

// The kinds of node.
const (
	Source Kind = "source"
	Filter Kind = "filter"
	Map    Kind = "map"
	Window Kind = "window"
	Family Kind = "family"
	Sink   Kind = "sink"
	Vertex Kind = "vertex" // of a Job
)

// Bounds limit a node's number of tasks. It starts with Desired.
type Bounds struct {
	Min     int `json:"min"`
	Desired int `json:"desired"`
	Max     int `json:"max"`
}

// Node is one node in a snapshot.
type Node struct {
	Name string   `json:"name"`
	Kind Kind     `json:"kind"`
	From []string `json:"from,omitempty"`
	// Last marks a vertex that feeds no other. Room is the most tasks that its cluster has slots for, or 0 for any number.
	Last bool `json:"last,omitempty"`
	Room int  `json:"room,omitempty"`

	Family      string        `json:"family,omitempty"`
	Algorithm   string        `json:"algorithm,omitempty"`
	Algorithms  []spec.Member `json:"algorithms,omitempty"` // in order of preference
	Parallelism int           `json:"parallelism"`
	Bounds      Bounds        `json:"bounds"`
	Parameters  spec.Values   `json:"parameters,omitempty"`
	// StartWith is the algorithm that the model names, if it names one.
	StartWith string   `json:"start_with,omitempty"`
	Shedding  Shedding `json:"shedding,omitzero"`
	Tracing   bool     `json:"tracing,omitempty"`
	// Monitoring is the interval at which it is to be sampled, or 0 if it has no wish.
	Monitoring time.Duration `json:"monitoring_ns,omitempty"`
	// Migrations counts the times that its partitions were moved to new tasks on request.
	Migrations int `json:"migrations,omitempty"`
	// MigrateTo is the machine that the last of those named, if it named one.
	MigrateTo string `json:"migrate_to,omitempty"`
	// Machines names the machine of each task; it is empty on one machine, and never changed in place.
	Machines []string `json:"machines,omitempty"`
	// Replays are those of a store sink, by ticket. The slice is never changed in place.
	Replays []Replay `json:"replays,omitempty"`

	// Trouble is what the node is waiting for: a source that cannot read, a sink that cannot write, a warm-up.
	Trouble string `json:"trouble,omitempty"`
	PIDs    []int  `json:"pids,omitempty"`
	Counts  Counts `json:"counts"`
	Values  Values `json:"observables,omitempty"`
	// KeyRates holds the input rates of the busiest keys, at a source whose volume names a key. It is never changed in place.
	KeyRates Values `json:"key_rates,omitempty"`
}

// Shedding is how a node drops records on purpose. The zero value drops none.
type Shedding struct {
	Shedder string `json:"shedder"`
	// Argument is the shedder's ratio, its n or its expression.
	Argument string `json:"argument"`
}

// Ratio returns the share that it drops, unless that depends on the records.
func (s Shedding) Ratio() (ratio float64, known bool) {
	ratio, err := strconv.ParseFloat(s.Argument, 64)
	if s.Shedder == "nth" {
		ratio = 1 / ratio
	}
	return ratio, err == nil || s.Shedder == ""
}

// Counts account for a node's records since its pipeline started afresh.
type Counts struct {
	In   int64 `json:"records_in"`
	Out  int64 `json:"records_out"`
	Shed int64 `json:"shed"`
	Dead int64 `json:"dead"`
	// Pending records have arrived, and so count as In, but have not been handled.
	Pending int64 `json:"pending"`
}

// Plus returns the sum of two counts.
func (c Counts) Plus(d Counts) Counts {
	return Counts{In: c.In + d.In, Out: c.Out + d.Out, Shed: c.Shed + d.Shed, Dead: c.Dead + d.Dead, Pending: c.Pending + d.Pending}
}

// Subject spells a node as users do: pipeline/node.
func Subject(pipeline, node string) string { return pipeline + "/" + node }

// SplitSubject is the inverse of Subject. The node is empty if the subject is a pipeline.
func SplitSubject(subject string) (pipeline, node string) {
	pipeline, node, _ = strings.Cut(subject, "/")
	return pipeline, node
}

// PipelineOf returns the pipeline that a subject names or lies in.
func PipelineOf(subject string) string {
	pipeline, _ := SplitSubject(subject)
	return pipeline
}

// Pipeline returns the named pipeline, or an error that suggests another.
func (s *Snapshot) Pipeline(name string) (*Pipeline, error) {
	at, found := slices.BinarySearchFunc(s.Pipelines, name, func(p Pipeline, name string) int {
		return strings.Compare(p.Name, name)
	})
	if found {
		return &s.Pipelines[at], nil
	}
	names := make([]string, len(s.Pipelines))
	for i := range s.Pipelines {
		names[i] = s.Pipelines[i].Name
	}
	return nil, fmt.Errorf("no pipeline %q%s", name, fault.Suggest(name, names))
}

// Node returns the node spelt pipeline/node with its pipeline, or an error that suggests another.
func (s *Snapshot) Node(subject string) (*Pipeline, *Node, error) {
	pipeline, node := SplitSubject(subject)
	if node == "" {
		return nil, nil, fmt.Errorf("%q is not a node; write it as pipeline/node", subject)
	}
	p, err := s.Pipeline(pipeline)
	if err != nil {
		return nil, nil, err
	}
	n, err := p.Node(node)
	return p, n, err
}

// Node returns the named node, or an error that suggests another.
func (p *Pipeline) Node(name string) (*Node, error) {
	for i := range p.Nodes {
		if p.Nodes[i].Name == name {
			return &p.Nodes[i], nil
		}
	}
	if p.Job != nil && len(p.Nodes) == 0 && p.Trouble != "" {
		return nil, fmt.Errorf("the vertices of %s are not known: %s", p.Name, p.Trouble)
	}
	names := make([]string, len(p.Nodes))
	for i := range p.Nodes {
		names[i] = p.Nodes[i].Name
	}
	return nil, fmt.Errorf("pipeline %s has no node %q%s", p.Name, name, fault.Suggest(name, names))
}

// Slots returns the slots that the pipeline takes when it runs.
func (p *Pipeline) Slots() int {
	slots := 0
	for i := range p.Nodes {
		if p.Nodes[i].Kind == Family {
			slots += p.Nodes[i].Parallelism
		}
	}
	return slots
}

// FreeSlots returns the part of the budget that no pipeline holds.
func (s *Snapshot) FreeSlots() int {
	free := s.Slots
	for i := range s.Pipelines {
		if s.Pipelines[i].State.HoldsSlots() {
			free -= s.Pipelines[i].Slots()
		}
	}
	return free
}

// Interval returns the time until the next tick: the shortest that a running pipeline asks for.
// One whose nodes have no wish asks for the regular tick.
func (s *Snapshot) Interval(regular time.Duration) time.Duration {
	var shortest time.Duration
	shorter := func(a, b time.Duration) time.Duration { return cmp.Or(min(a, b), a, b) }
	for i := range s.Pipelines {
		if p := &s.Pipelines[i]; p.State == Started {
			var wish time.Duration
			for j := range p.Nodes {
				wish = shorter(wish, p.Nodes[j].Monitoring)
			}
			shortest = shorter(shortest, cmp.Or(wish, regular))
		}
	}
	return cmp.Or(shortest, regular)
}

// DeployedAs reports whether two nodes are the same in all that commands change.
func (n *Node) DeployedAs(other *Node) bool {
	return n.Parallelism == other.Parallelism && n.Algorithm == other.Algorithm && maps.Equal(n.Parameters, other.Parameters) &&
		n.Shedding == other.Shedding && n.Tracing == other.Tracing && n.Monitoring == other.Monitoring && n.Migrations == other.Migrations &&
		slices.Equal(n.Replays, other.Replays)
}

// Clone returns a copy whose states, sizes, algorithms and observables can be changed freely.
func (s *Snapshot) Clone() *Snapshot {
	clone := *s
	clone.Values = maps.Clone(s.Values)
	clone.Pipelines = make([]Pipeline, len(s.Pipelines))
	for i := range s.Pipelines {
		clone.Pipelines[i] = s.Pipelines[i].Clone()
	}
	return &clone
}

// Clone returns a copy; see Snapshot.Clone.
func (p *Pipeline) Clone() Pipeline {
	clone := *p
	clone.Values = maps.Clone(p.Values)
	clone.Nodes = slices.Clone(p.Nodes)
	for i := range clone.Nodes {
		clone.Nodes[i].Values = maps.Clone(p.Nodes[i].Values)
	}
	return clone
}
