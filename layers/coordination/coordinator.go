// Package coordination takes pipelines through their lifecycle, and enacts plans on them.
package coordination

import (
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Target is what runs the pipelines.
type Target interface {
	// Resumes reports whether the pipeline's next run goes on from where an earlier one got to.
	Resumes(pipeline string) bool
	// Forget makes the next run of a pipeline that is at rest start from the beginning.
	Forget(pipeline string) error
	// Check finds what would keep a pipeline from connecting, and changes nothing.
	Check(pipeline string) fault.List
	// Launch starts a pipeline's tasks, and Connect lets its records flow. Each cleans up if it fails.
	// Launch returns the nodes as they run, as resumed state may call for another algorithm.
	Launch(observe.Pipeline) ([]observe.Node, error)
	Connect(pipeline string) error
	// Change returns once the node runs as given, or leaves it as it was.
	Change(pipeline string, next observe.Node) error
	// CallOff makes a Change of the node fail, if it is waiting for a warm-up.
	CallOff(pipeline, node string)
	// Stop asks a connected pipeline to end, and Wait returns once it has, for whatever reason.
	Stop(pipeline string)
	Wait(pipeline string) error
	// Runs reads the counters. If pipelines are named, it may leave out the others.
	Runs(only ...string) map[string]observe.Run

	// Preview says how a pipeline's next run would begin under another model, whether it runs now or not.
	// It is asked about several at once.
	Preview(next *model.Model, pipeline string) model.Prospect
	// Adopt puts another model in force, and is quick. The pipelines that change are at rest, and Runs no
	// longer has them afterwards. Those with misfits, or that have ended, start from the beginning.
	Adopt(next *model.Model, changes []model.Change) error
}

// Coordinator knows what is deployed, and is the only one to change it.
type Coordinator struct {
	// Replays must be set before the first call, if replay commands are to come.
	Replays Replays
	// Jobs must be set likewise, if the model has any.
	Jobs Jobs

	target  Target
	journal *Journal
	notify  func(event.Event)

	recording sync.Mutex // keeps an older picture from reaching the journal after a newer

	mu          sync.Mutex
	changed     *sync.Cond // on a change of any pipeline's state
	model       *model.Model
	deployed    *observe.Snapshot
	reserved    int                      // slots for tasks that are being added, and those in purses
	paused      map[string]bool          // pipelines stopped by a command before their sources ended, or displaced
	lanes       map[string]chan struct{} // by node and by pipeline; closed once its last plan so far has ended
	underWay    map[string]int           // the commands of the plans that are being carried out, by pipeline
	questions   map[string]question      // by event ID
	asked       int
	enacted     recentPlans
	closing     bool
	remodelling bool
	clustered
}

// New returns a coordinator with every pipeline stopped. It reports events through notify,
// which must not block.
func New(m *model.Model, target Target, journal *Journal, notify func(event.Event)) *Coordinator {
	c := &Coordinator{
		model: m, target: target, journal: journal, notify: notify, deployed: m.Snapshot(observe.Stopped),
		paused: map[string]bool{}, underWay: map[string]int{}, lanes: map[string]chan struct{}{}, questions: map[string]question{},
	}
	c.withdrawn, c.draining, c.moving, c.changing = map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]int{}
	c.changed = sync.NewCond(&c.mu)
	c.restoreResources()
	return c
}

// Sample returns what is deployed, with the target's counters. If pipelines are named, and there are such, it has only those.
func (c *Coordinator) Sample(only ...string) observe.Sample {
	c.mu.Lock()
	c.survey(false)
	c.mu.Unlock()
	deployed := c.described(only...)
	if c.Replays != nil {
		c.Replays.Describe(deployed)
	}
	asked := time.Now()
	runs := c.target.Runs(only...)
	if deployed.Time = time.Now(); deployed.Cluster != nil {
		deployed.Time = asked // the workers that answer in time do so at once
		c.notePlaces(deployed, runs)
	}
	return observe.Sample{Deployed: deployed, Runs: runs}
}

// WaitUntilDone returns once every pipeline has run to its end, failed or been rejected, or
// Shutdown has stopped it. One that a command stopped, or that waits for withdrawn slots, is not
// done: it may be started again.
func (c *Coordinator) WaitUntilDone() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.allAtRest() || len(c.paused) > 0 && !c.closing || c.remodelling {
		c.changed.Wait()
	}
}

// Shutdown stops every pipeline, lets none start again, and returns once all are at rest.
func (c *Coordinator) Shutdown() {
	c.mu.Lock()
	c.closing = true
	for i := range c.deployed.Pipelines {
		c.beginStop(&c.deployed.Pipelines[i], reasonShutdown)
	}
	c.changed.Broadcast()
	c.mu.Unlock()
	c.WaitUntilDone()
}

func (c *Coordinator) allAtRest() bool {
	for i := range c.deployed.Pipelines {
		if !c.deployed.Pipelines[i].State.AtRest() {
			return false
		}
	}
	return true
}

// pipeline returns a pipeline, or nil if the model no longer has it. The caller holds the lock.
func (c *Coordinator) pipeline(name string) *observe.Pipeline {
	if c.model.Pipeline(name) == nil {
		return nil // without the search for a name to suggest
	}
	p, _ := c.deployed.Pipeline(name)
	return p
}
