package simulated

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// change is one command on its way: new tasks are made ready, and then the stream is cut.
type change struct {
	next observe.Node
	// begins is when it is the change's turn, and cut when the node stands still for it.
	begins time.Duration
	cut    step
	// anew says that the node's work is measured anew afterwards.
	anew, made bool
}

// Change begins to give a running node another deployment, once a time has passed. It returns
// the time from now until that is in force.
func (t *Target) Change(subject string, next observe.Node, after time.Duration) (time.Duration, error) {
	if t.now < t.refusingUntil {
		return 0, errors.New("the workload makes changes fail")
	}
	n := t.nodes[subject]
	if n.declared.Kind == observe.Vertex {
		return t.restart(n, next), nil
	}
	present, begins := n.deployed, t.now+after
	if last := len(n.changes) - 1; last >= 0 {
		present, begins = n.changes[last].next, max(begins, n.changes[last].cut.to)
	}
	c := change{next: next, begins: begins}
	var delay, pause time.Duration
	if delay, c.anew = n.delay(&present, &next); c.anew {
		pause = n.figures.Pause
	}
	c.cut = step{from: begins + delay, to: begins + delay + pause}
	n.changes = append(n.changes, c)
	n.complete(t.now)
	t.scoreChange(n, &present, &next)
	return c.cut.to - t.now, nil
}

// delay returns the time before a change can cut the stream, and whether it needs a cut.
func (n *node) delay(present, next *observe.Node) (delay time.Duration, cuts bool) {
	switch {
	case next.Algorithm != present.Algorithm:
		old, _ := n.declared.Family.Member(present.Algorithm)
		member, _ := n.declared.Family.Member(next.Algorithm)
		warmUp, given := n.figures.WarmUp.of(next)
		if way, _ := member.TakesOver(old); !given && way == spec.WarmUp {
			return n.figures.StartUp + member.WarmUp, true
		}
		return n.figures.StartUp + duration(warmUp.Formula.Value), true
	case next.Parallelism > present.Parallelism, next.Migrations != present.Migrations:
		return n.figures.StartUp, true
	case next.Parallelism < present.Parallelism:
		return n.figures.Removal, true
	}
	return 0, !maps.Equal(next.Parameters, present.Parameters)
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// cut makes the changes that fall in a step, and returns for how much of it they stop the node.
func (n *node) cut(s step) (paused time.Duration) {
	for i := range n.changes {
		c := &n.changes[i]
		switch {
		case c.made:
		case c.cut.from < s.to:
			n.make(c)
		case c.begins < s.to:
			n.ordered = max(n.ordered, c.next.Parallelism)
		}
		paused += s.overlap(c.cut)
	}
	return paused
}

func (n *node) make(c *change) {
	n.become(c.next)
	n.ordered, c.made = c.next.Parallelism, true
}

// complete ends the changes whose cuts are over.
func (n *node) complete(now time.Duration) {
	for len(n.changes) > 0 && n.changes[0].cut.to <= now {
		c := n.changes[0]
		if !c.made {
			n.make(&c)
		}
		if c.anew {
			n.meter.beginEpoch(now)
		}
		n.changes, n.enacted = slices.Delete(n.changes, 0, 1), &c
	}
}
