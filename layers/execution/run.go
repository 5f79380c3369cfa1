package execution

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
)

var errEnded = errors.New("the pipeline has ended")

// phase is the time in which one kind of station works.
type phase struct {
	context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
}

func newPhase(within context.Context) *phase {
	p := &phase{}
	p.Context, p.end = context.WithCancel(within)
	return p
}

// run is one run of a pipeline.
type run struct {
	worker      *Worker
	pipeline    string
	model       *model.Model
	declared    *model.Pipeline
	nodes       []*node
	checkpoints *checkpointer
	resumed     *checkpoint.Checkpoint // until it is connected
	began       atomic.Pointer[time.Time]
	finished    atomic.Bool // it has run to its end
	closed      atomic.Bool

	ctx          context.Context // ends when the run fails or is over
	cancel       context.CancelCauseFunc
	firstFailure sync.Once
	// A run ends from its sources to its sinks. Checkpoints are taken for as long as stages deal.
	reading, dealing, writing *phase
}

func newRun(w *Worker, deployed observe.Pipeline) *run {
	r := &run{worker: w, pipeline: deployed.Name, model: w.model()}
	r.declared = r.model.Pipeline(deployed.Name)
	r.checkpoints = &checkpointer{run: r, taking: make(chan struct{}, 1)}
	r.ctx, r.cancel = context.WithCancelCause(cmp.Or(w.Life, context.Background()))
	r.reading, r.dealing, r.writing = newPhase(r.ctx), newPhase(r.ctx), newPhase(r.ctx)
	cycles := map[int]*cycle{0: nil}
	for i, declared := range r.declared.Nodes {
		if _, known := cycles[declared.Cycle]; !known {
			cycles[declared.Cycle] = &cycle{entries: map[reader]int64{}}
		}
		r.nodes = append(r.nodes, newNode(r, declared, deployed.Nodes[i], cycles[declared.Cycle]))
	}
	for _, n := range r.nodes {
		n.join()
	}
	return r
}

func (r *run) node(name string) *node {
	return r.nodes[slices.IndexFunc(r.nodes, func(n *node) bool { return n.Name == name })]
}

func (r *run) gates() (gates []*gate) {
	for _, n := range r.nodes {
		if n.station != nil {
			gates = append(gates, n.station.gateway())
		}
	}
	return gates
}

// launch opens every node but the sources and sinks.
func (r *run) launch() error {
	w := r.worker
	if !w.Resumes(r.pipeline) {
		if err := w.Checkpoints.Forget(r.pipeline); err != nil {
			return err
		}
	}
	resumed, skipped, err := w.lastCheckpoint(r.pipeline)
	if err != nil {
		return err
	}
	if r.resumed = resumed; skipped != nil {
		w.Log.Warn("going back to the previous checkpoint", "pipeline", r.pipeline, "cause", skipped)
		if err := w.Checkpoints.DropLatest(r.pipeline); err != nil {
			return err
		}
	}
	return r.open(observe.Filter, observe.Map, observe.Window, observe.Family)
}

func (r *run) open(kinds ...observe.Kind) error {
	var opens errgroup.Group
	for _, n := range r.nodes {
		if slices.Contains(kinds, n.Kind) {
			opens.Go(func() error { return n.blame(n.open(cmp.Or(r.resumed.Nodes[n.Name], &checkpoint.Node{}))) })
		}
	}
	return opens.Wait()
}

// connect leaves the outputs untouched until every source is open.
func (r *run) connect() error {
	w := r.worker
	if err := r.open(observe.Source); err != nil {
		return err
	}
	if err := r.open(observe.Sink); err != nil {
		return err
	}
	if !r.resumed.Taken.IsZero() {
		if err := w.DeadLetters.Rewind(r.pipeline, r.resumed.DeadLetters); err != nil {
			return err
		}
	}
	if r.resumed.Nodes != nil {
		w.Log.Info("resuming; "+w.wayToStartAfresh(), "pipeline", r.pipeline, "checkpoint", r.resumed.Taken)
	}
	if err := r.checkpoints.begin(r.resumed); err != nil {
		return err
	}
	r.resumed = nil
	r.began.Store(new(time.Now()))
	for _, n := range r.nodes {
		switch s := n.station.(type) {
		case *source:
			r.reading.workers.Go(s.work)
		case *stage:
			s.gate.pass(func() { s.engage(s.crew.Load()) })
			r.dealing.workers.Go(s.work)
		case *sink:
			r.writing.workers.Go(s.work)
		}
	}
	return nil
}

// fail ends the run for an error in a node. Errors that merely follow from the end are dropped.
func (r *run) fail(n *node, err error) {
	if r.ctx.Err() != nil {
		return
	}
	r.firstFailure.Do(func() {
		r.cancel(n.blame(err))
		r.worker.Notify(event.Event{Kind: event.Fault, Subject: n.subject(), Reason: err.Error()})
	})
}

// change follows up with a checkpoint where an older one would resume as the node was before.
func (r *run) change(n *node, next observe.Node) error {
	const patience = 2 * time.Second
	present, err := n.change(next)
	movesOn := n.Kind == observe.Sink && !maps.Equal(present.Parameters, next.Parameters) ||
		n.Kind == observe.Family && !keepsFormat(n.Family, present.Algorithm, next.Algorithm)
	if err == nil && movesOn && r.checkpoints.enabled() {
		ctx, cancel := context.WithTimeout(r.dealing, patience)
		defer cancel()
		_ = r.checkpoints.take(ctx, func() {}) // the next regular one does as well, or reports why not
	}
	return err
}

func (r *run) read() (reading observe.Run, connected bool) {
	began := r.began.Load()
	if began == nil {
		return observe.Run{}, false
	}
	reading = observe.Run{Began: *began, Meters: make([]observe.Meter, len(r.nodes))}
	r.checkpoints.describe(&reading)
	// Downstream first, so that no node seems to have taken more than it was given.
	for i, n := range slices.Backward(r.nodes) {
		reading.Meters[i] = n.read()
	}
	return reading, true
}
