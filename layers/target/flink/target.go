// Package flink steers jobs on Apache Flink through its REST API. It finds their vertices, turns
// their metrics into observables, and rescales them. It never starts or cancels one.
package flink

import (
	"cmp"
	"log/slog"
	"sync"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Target watches jobs, each on its own. Set its fields before the first call.
type Target struct {
	// Declared returns a pipeline of the model. It and Access are asked when a watch begins.
	Declared func(pipeline string) *model.Pipeline
	Access   func(*model.Job) (Access, error)
	Log      *slog.Logger // may be nil

	mu      sync.Mutex
	watches map[string]*watch
	// last holds the nodes with which each watch ended.
	last map[string][]observe.Node
}

// Check finds a missing account or authority. A cluster that is away is no fault: it is waited for.
func (t *Target) Check(pipeline string) fault.List {
	job := t.Declared(pipeline).Job
	if _, err := t.Access(job); err != nil {
		return fault.List{fault.At(job.Place, "%s: %v", pipeline, err)}
	}
	return nil
}

// Watch begins to follow a pipeline's job. The caller owes a Wait.
func (t *Target) Watch(pipeline string) error {
	declared := t.Declared(pipeline)
	access, err := t.Access(declared.Job)
	if err != nil {
		return err
	}
	w := newWatch(declared, access, cmp.Or(t.Log, slog.New(slog.DiscardHandler)).With("pipeline", pipeline))
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watches == nil {
		t.watches, t.last = map[string]*watch{}, map[string][]observe.Node{}
	}
	t.watches[pipeline] = w
	go w.run()
	return nil
}

func (t *Target) watch(pipeline string) *watch {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.watches[pipeline]
}

// Watches reports whether a pipeline is between its Watch and the end of its Wait.
func (t *Target) Watches(pipeline string) bool { return t.watch(pipeline) != nil }

// Stop ends a watch. The job runs on.
func (t *Target) Stop(pipeline string) {
	if w := t.watch(pipeline); w != nil {
		w.stop()
	}
}

// Wait returns once a watch has ended.
func (t *Target) Wait(pipeline string) {
	w := t.watch(pipeline)
	<-w.ended
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last[pipeline] = bare(w.view.Load().Nodes)
	delete(t.watches, pipeline)
}

// Describe gives each job in a snapshot its nodes as they were last seen.
func (t *Target) Describe(s *observe.Snapshot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range s.Pipelines {
		p := &s.Pipelines[i]
		if w := t.watches[p.Name]; w != nil && p.Job != nil {
			view := w.view.Load().Clone()
			p.Job, p.Nodes, p.Trouble, p.FlatOut = view.Job, view.Nodes, view.Trouble, view.FlatOut
		} else if p.Job != nil {
			p.Nodes = bare(t.last[p.Name])
		}
	}
}

// Rescale returns once the nodes named run with these tasks. It is for one caller for each pipeline.
func (t *Target) Rescale(pipeline string, tasks map[string]int) error {
	if w := t.watch(pipeline); w != nil {
		return w.rescale(tasks)
	}
	return errStopped
}

// CallOff makes a Rescale fail, if Flink has not begun it yet.
func (t *Target) CallOff(pipeline string) {
	if w := t.watch(pipeline); w != nil {
		w.calledOff.Store(true)
	}
}
