package flink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

var errStopped = errors.New("the pipeline has been stopped")

// rescale asks for other sizes, by node, and returns once the job runs at them.
func (w *watch) rescale(tasks map[string]int) error {
	before, err := w.refresh()
	if err != nil {
		return err
	}
	sizes, err := w.admit(&before, tasks)
	if err != nil {
		return err
	}
	asked := maps.Clone(before.asked)
	for id, size := range sizes {
		r := asked[id]
		// The lower bound stays, so that the job can still run on if it loses slots.
		r.Parallelism.Lower, r.Parallelism.Upper = max(1, min(r.Parallelism.Lower, size)), size
		asked[id] = r
	}
	w.calledOff.Store(false)
	w.noteAsked(time.Now())
	defer w.noteAsked(time.Time{})
	err = w.client.require(w.alive, before.ID, asked)
	if _, refused := errors.AsType[refusal](err); refused {
		return fmt.Errorf("the requirements are refused: %w", err)
	} else if err != nil {
		return w.withdraw(&before, fmt.Errorf("the requirements were not answered: %w", err))
	}
	return w.await(&before, sizes)
}

func (w *watch) noteAsked(at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cost.asked = at
}

// admit returns the sizes by vertex, unless the job cannot run at them. Flink would accept more
// tasks than it has slots for, and restart the job at whatever size it can.
func (w *watch) admit(s *sight, tasks map[string]int) (map[string]int, error) {
	if !w.declared.Job.Act {
		return nil, errors.New("the pipeline does not say act: true")
	}
	if hindrance := cmp.Or(s.rigid, s.unsaved); hindrance != "" {
		return nil, errors.New(hindrance)
	}
	sizes := map[string]int{}
	for i, n := range s.nodes(w.declared) {
		if size, named := tasks[n.Name]; named {
			sizes[s.Vertices[i].ID] = size
		}
	}
	if len(sizes) < len(tasks) {
		return nil, errors.New("the job has other vertices by now")
	}
	if more := s.slots(sizes) - s.slots(nil); !w.declared.Job.Elastic && more > s.spare() {
		return nil, fmt.Errorf("the cluster is short of slots: that takes %d more, and %d are free", more, s.spare())
	}
	return sizes, nil
}

// await waits for the job to run at some sizes. It gives up on one that runs at others, but leaves
// one that is restarting to it: taking the request back would only restart it again.
func (w *watch) await(before *sight, sizes map[string]int) error {
	job := w.declared.Job
	for deadline := time.Now().Add(job.Patience); w.rest(job.Poll / 2); {
		now, trouble := w.refresh()
		_, absent := errors.AsType[absence](trouble)
		differs := func(v vertex) bool { return cmp.Or(sizes[v.ID], v.Parallelism) != v.Parallelism }
		switch late := time.Now().After(deadline); {
		case absent || trouble == nil && now.ID != before.ID:
			return errors.New("the job has ended")
		case trouble == nil && !slices.ContainsFunc(now.Vertices, differs):
			return nil
		case trouble == nil && w.calledOff.Load():
			return w.withdraw(before, errors.New("it was called off by an operator's command"))
		case trouble == nil && late:
			cause := cmp.Or(now.shortfall(), "Flink may be waiting for a checkpoint, or for its cooldown-after-rescaling")
			return w.withdraw(before, fmt.Errorf("the job does not run at that size after %s (patience): %s", job.Patience, cause))
		case late:
			return fmt.Errorf("after %s (patience), %w; the request stands", job.Patience, trouble)
		}
	}
	return fmt.Errorf("%w; the request stands", errStopped)
}

// withdraw puts the earlier requirements back, so that the job does not rescale when nobody expects it.
func (w *watch) withdraw(before *sight, cause error) error {
	if err := w.client.require(context.WithoutCancel(w.alive), before.ID, before.asked); err != nil {
		return fmt.Errorf("%w; the request may stand, as it cannot be taken back: %w", cause, err)
	}
	return fmt.Errorf("%w; the request is taken back", cause)
}
