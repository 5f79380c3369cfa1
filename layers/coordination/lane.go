package coordination

import (
	"cmp"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// givingWay is how long a plan waits for one that is about other nodes of its pipeline.
const givingWay = time.Second

// turn is a place in some lanes. A node's plans are enacted in order of arrival. So are a
// pipeline's, except that a long one, such as a warm-up, holds up only those about its own nodes.
type turn struct {
	// after holds the turn before it at each node, and behind that at each pipeline.
	after, behind map[string]chan struct{}
	done          chan struct{}
}

// queue takes a turn at nodes and whole pipelines.
func (c *Coordinator) queue(subjects ...string) turn {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := turn{after: map[string]chan struct{}{}, behind: map[string]chan struct{}{}, done: make(chan struct{})}
	join := func(earlier map[string]chan struct{}, lane string) {
		if last := c.lanes[lane]; last != nil && last != t.done {
			earlier[lane] = last
		}
		c.lanes[lane] = t.done
	}
	for _, subject := range subjects {
		pipeline, node := observe.SplitSubject(subject)
		join(t.behind, pipeline)
		p := cmp.Or(c.pipeline(pipeline), &observe.Pipeline{})
		if p.Job != nil { // it changes as a whole
			join(t.after, observe.Subject(pipeline, ""))
		}
		for _, n := range p.Nodes {
			if node == "" || node == n.Name {
				join(t.after, observe.Subject(pipeline, n.Name))
			}
		}
	}
	return t
}

// wait returns once it is the turn's. For each second that it waits at a node, it tells heldUp.
func (t turn) wait(heldUp func(subject string)) {
	impatient := time.NewTicker(givingWay)
	defer impatient.Stop()
	for _, earlier := range t.behind {
		select {
		case <-earlier:
		case <-impatient.C:
		}
	}
	for subject, earlier := range t.after {
		for waiting := true; waiting; {
			select {
			case <-earlier:
				waiting = false
			case <-impatient.C:
				heldUp(subject)
			}
		}
	}
}

func (t turn) end() { close(t.done) }

// recentPlans remembers the IDs of the last few thousand plans.
type recentPlans struct{ newer, older map[string]bool }

// add reports whether the ID is new.
func (r *recentPlans) add(id string) bool {
	const generation = 4096
	if r.newer[id] || r.older[id] {
		return false
	}
	if r.newer == nil || len(r.newer) == generation {
		r.newer, r.older = map[string]bool{}, r.newer
	}
	r.newer[id] = true
	return true
}
