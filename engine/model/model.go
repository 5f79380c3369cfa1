// Package model reads and validates qm.yaml, and holds the result.
package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/expr"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/rule"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/volume"
)

// Model is a valid project with every name resolved and every default filled in.
// It never changes once loaded.
type Model struct {
	// Dir is the project's folder.
	Dir string
	// PathUsers says what reads or writes each file that the model names, as in "is read by bars/ticks".
	PathUsers map[string]string
	// Slots is the budget for the tasks of families.
	Slots int
	// Reserve is the share of it that admission leaves for later adaptation.
	Reserve    float64
	Allocation observe.Allocation
	Devices    []spec.Device
	// Shipped says that the project's scripts are laid over the shipped ones.
	Shipped bool
	// Tick is the time between two regular evaluations of the policy.
	Tick time.Duration
	// ActionsPerMinute limits how often scripts may change any one node or pipeline.
	ActionsPerMinute int
	// TestGate keeps saved scripts out of force unless their tests pass.
	TestGate bool
	// SeenProfilesOnly turns off predictions for rates and parameters that a profile has not seen.
	SeenProfilesOnly bool
	// Weights say how much each observable counts when scripts rank; below 0, lower is better.
	Weights   map[string]float64
	Pipelines []*Pipeline // sorted by name
	// Connectors are the sources and sinks that the project's plugins serve.
	Connectors spec.Catalog
	// Performance has the figures of those pipelines that state any, by name.
	Performance map[string]*petri.Pipeline
	// Text is what it was read from.
	Text Text

	machines machines
	root     string
	env      Environment
}

// Pipeline is a graph of nodes with its objectives.
type Pipeline struct {
	Name               string
	Priority           int
	Scaling            observe.Scaling
	Objectives         observe.Values // upper bounds
	Constraints        []Constraint   // with the objectives
	AllowShedding      bool
	AllowApproximation bool
	Nodes              []*Node // each after those that feed it, but for back flows
	Job                *Job    // nil if the host runs it
}

// Grouping is how a node's records are divided among its tasks.
type Grouping int

// The groupings.
const (
	Global    Grouping = iota // one task takes everything
	ByKey                     // the owner of the key's partition
	Shuffle                   // any task: the node has neither key nor state
	Broadcast                 // every task
	Direct                    // the owner of the partition that the key, an int, gives modulo their number
)

var groupingNames = []string{"global", "key", "shuffle", "broadcast", "direct"}

// String spells the grouping as the model does.
func (g Grouping) String() string { return groupingNames[g] }

// Node is one step of a pipeline.
type Node struct {
	Name  string
	Kind  observe.Kind
	Place fault.Place

	Flows []Flow
	// Inputs and Outputs have their keys and event times resolved. A source has no input
	// and a sink no output; only a family can have several.
	Inputs  []spec.Port
	Outputs []spec.Port

	Parallelism observe.Bounds
	Groupings   []Grouping // of each input
	Partitions  int
	// Cycle is 0, or a number that the node shares with all those that it both feeds and is fed by.
	// Every way round a cycle passes a family, and no node on it waits for watermarks.
	Cycle int

	Params spec.Params
	With   spec.Values
	// Offers are the parameters that applications may ask to change, with the limits that hold for them.
	Offers spec.Params
	// Steers is the subscription that its algorithm may ask to add keys to, or nil.
	Steers *Steered

	Connector string          // source, sink
	Filter    *expr.Program   // filter
	Map       []*expr.Program // map: one for each field of the output
	Window    *Window         // window
	Family    *spec.Family    // family
	// Volume is how a source's volume is forecast, or nil.
	Volume *volume.Spec
	// Algorithm is the member to start with, or empty to leave that to the policy.
	Algorithm string

	Constraints []Constraint
	// ValidWhen holds the rules outside which members of its family must not be used.
	ValidWhen map[string]*rule.Rule
	// Profile is what the members of its family are shipped with, or nil.
	Profile *profile.Profile
	// SubPipelines has the members of the family that are made of nodes, by name.
	SubPipelines map[string]*SubPipeline
}

// Flow carries records from an output of one node to an input of another.
type Flow struct {
	From   *Node
	Output int
	Input  int
	// Columns gives, for each field of the input, the column of the output that fills it.
	Columns []int
	// Back marks a flow that closes a cycle: it comes from this node or a later one.
	Back bool
}

// Window is an event-time window. Its output is the key's fields, window_start,
// then one field for each result of the aggregation.
type Window struct {
	Size time.Duration
	// Advance is the time from the start of one window to that of the next: Size, unless it slides.
	Advance     time.Duration
	Aggregation *expr.Aggregation
}

// String describes the window's extent.
func (w *Window) String() string {
	if w.Advance == w.Size {
		return w.Size.String()
	}
	return w.Size.String() + " every " + w.Advance.String()
}

// Path returns the absolute form of a path that is given in a command.
func (m *Model) Path(path string) string { return resolve(m.Dir, path) }

// Pipeline returns the named pipeline, or nil.
func (m *Model) Pipeline(name string) *Pipeline {
	at, found := slices.BinarySearchFunc(m.Pipelines, name, func(p *Pipeline, name string) int {
		return strings.Compare(p.Name, name)
	})
	if !found {
		return nil
	}
	return m.Pipelines[at]
}

// FindPipeline returns the named pipeline, or an error that suggests another.
func (m *Model) FindPipeline(name string) (p *Pipeline, err error) {
	if p = m.Pipeline(name); p == nil {
		_, err = m.Snapshot(observe.Stopped).Pipeline(name)
	}
	return p, err
}

// FamilyNode returns a node that has algorithms, or an error that suggests another.
func (m *Model) FamilyNode(subject string) (*Node, error) {
	n, err := m.Find(subject)
	if err != nil {
		return nil, err
	}
	if n.Family == nil {
		return nil, fmt.Errorf("%s is a %s, and has no algorithms; name a node that has a family", subject, n.Kind)
	}
	return n, nil
}

// Node returns the node spelt pipeline/node, or nil.
func (m *Model) Node(subject string) *Node {
	pipeline, node := observe.SplitSubject(subject)
	if p := m.Pipeline(pipeline); p != nil {
		return p.node(node)
	}
	return nil
}

// Find returns a node that the host runs, or an error that suggests another.
func (m *Model) Find(subject string) (n *Node, err error) {
	if p := m.Pipeline(observe.PipelineOf(subject)); p != nil && p.Job != nil {
		return nil, fmt.Errorf("pipeline %s is a Flink job, whose records and algorithms the host does not have", p.Name)
	}
	if n = m.Node(subject); n == nil {
		_, _, err = m.Snapshot(observe.Stopped).Node(subject)
	}
	return n, err
}

func (p *Pipeline) node(name string) *Node {
	if at := slices.IndexFunc(p.Nodes, func(n *Node) bool { return n.Name == name }); at >= 0 {
		return p.Nodes[at]
	}
	return nil
}
