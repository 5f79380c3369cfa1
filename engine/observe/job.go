package observe

import (
	"fmt"
	"slices"
	"time"
)

// Job describes a pipeline that another engine runs. Its nodes are of the kind Vertex. They are
// found as it runs, take none of the host's slots, and all stand still when one is rescaled.
type Job struct {
	Target string `json:"target"`
	// Can lists the operations on nodes that the target can carry out.
	Can []string `json:"can"`
	// Advises says that plans for it are only proposed.
	Advises bool `json:"advises"`

	// ID and State are the target's own, as last seen.
	ID    string `json:"id,omitempty"`
	State string `json:"state,omitempty"`
	// Hindrance is why it cannot be changed now.
	Hindrance string `json:"hindrance,omitempty"`
	// Lookback is to its observables what the constant of that name is to the host's.
	Lookback time.Duration `json:"lookback_ns,omitempty"`
}

// A task of a job is measured over JobWindow, once it has run for JobWarmUp.
const (
	JobWarmUp = 5 * time.Second
	JobWindow = 6 * time.Second
)

// Cannot returns why the job's target cannot carry out all of some operations. It is "" if it can,
// and for the nil job of a pipeline that the host runs.
func (j *Job) Cannot(operations ...string) string {
	for _, op := range operations {
		if j != nil && !slices.Contains(j.Can, op) {
			return fmt.Sprintf("the target %s cannot %s", j.Target, op)
		}
	}
	return ""
}

// Scalable reports whether a node of this kind can have more than one task.
func (k Kind) Scalable() bool { return k == Family || k == Window || k == Vertex }

// IsSource reports whether records enter the pipeline at the node.
func (n *Node) IsSource() bool { return n.Kind == Source || n.Kind == Vertex && len(n.From) == 0 }

// IsSink reports whether records leave the pipeline at the node.
func (n *Node) IsSink() bool { return n.Kind == Sink || n.Last }

// MarkLast sets Last at the vertices that feed no other.
func (p *Pipeline) MarkLast() {
	feeds := map[string]bool{}
	for i := range slices.Backward(p.Nodes) {
		n := &p.Nodes[i]
		n.Last = !feeds[n.Name]
		for _, from := range n.From {
			feeds[from] = true
		}
	}
}
