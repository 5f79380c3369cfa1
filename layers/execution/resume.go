package execution

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

func (w *Worker) wayToStartAfresh() string {
	if w.Machine != "" {
		return "qmctl start PIPELINE afresh starts from the beginning"
	}
	return "qmd run --fresh starts from the beginning"
}

// Forget makes the next run of a pipeline that is at rest start from the beginning.
func (w *Worker) Forget(pipeline string) error { return w.Checkpoints.Forget(pipeline) }

// Prepare settles whether the host's last run is resumed. It is not if fresh is set, or if every
// pipeline of it came to its end; their checkpoints are then forgotten.
func (w *Worker) Prepare(fresh bool) (err error) {
	cutShort := func(p *model.Pipeline) bool { return w.Checkpoints.Has(p.Name) && !w.Checkpoints.Ended(p.Name) }
	if fresh || !slices.ContainsFunc(w.Model.Pipelines, cutShort) {
		for _, p := range w.Model.Pipelines {
			err = errors.Join(err, w.Checkpoints.Forget(p.Name))
		}
	}
	return err
}

func (w *Worker) othersEnded(pipeline string) bool {
	return !slices.ContainsFunc(w.model().Pipelines, func(p *model.Pipeline) bool {
		return p.Name != pipeline && !w.Checkpoints.Ended(p.Name)
	})
}

// Resumes reports whether the pipeline's next run goes on from a checkpoint.
func (w *Worker) Resumes(pipeline string) bool {
	return !w.Finished(pipeline) && w.Checkpoints.Dir != "" && w.Checkpoints.Has(pipeline)
}

// Check finds what would keep the pipeline from starting or resuming, and touches nothing.
func (w *Worker) Check(pipeline string) fault.List {
	return w.check(w.model(), pipeline, w.wayToStartAfresh())
}

func (w *Worker) check(m *model.Model, pipeline, wayOut string) fault.List {
	p := m.Pipeline(pipeline)
	saved, _, err := w.lastCheckpoint(pipeline)
	if lost := lostNodes(p, saved); len(lost) > 0 {
		err = fmt.Errorf("the model no longer has %s", strings.Join(lost, ", "))
	}
	if err != nil {
		return fault.List{fault.At(p.Nodes[0].Place, "%s: %v", pipeline, refusal(err, wayOut))}
	}
	var faults fault.List
	for _, n := range p.Nodes {
		if saved.Nodes == nil {
			err = w.checkConnector(m, pipeline, n, n.With, nil)
		} else {
			err = refusal(w.checkResume(m, pipeline, n, saved.Nodes[n.Name]), wayOut)
		}
		if err != nil {
			faults = append(faults, fault.At(n.Place, "%s: %v", observe.Subject(pipeline, n.Name), err))
		}
	}
	return faults
}

func refusal(cause error, wayOut string) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("cannot resume: %w; %s", cause, wayOut)
}

func (w *Worker) checkResume(m *model.Model, pipeline string, n *model.Node, saved *checkpoint.Node) error {
	if err := misfit(n, saved); err != nil || n.Connector == "" {
		return err
	}
	return w.checkConnector(m, pipeline, n, parametersAt(n, saved), saved.Position)
}

// lastCheckpoint returns one without nodes if the pipeline starts from the beginning.
func (w *Worker) lastCheckpoint(pipeline string) (saved *checkpoint.Checkpoint, skipped, err error) {
	if w.Resumes(pipeline) {
		saved, skipped, err = w.Checkpoints.Read(pipeline)
	}
	switch {
	case saved == nil:
		saved = &checkpoint.Checkpoint{}
	case !hasRead(saved):
		saved.Nodes = nil
	}
	return saved, skipped, err
}

func (w *Worker) checkConnector(m *model.Model, pipeline string, n *model.Node, with spec.Values, from sdk.Position) error {
	var check func(sdk.Opening) error
	switch n.Kind {
	case observe.Source:
		check = w.sourceOf(m, n).Check
	case observe.Sink:
		check = w.sinkOf(m, n).Check
	default:
		return nil
	}
	opening, err := w.opening(pipeline, n, with, from)
	if err != nil || check == nil {
		return err
	}
	return check(opening)
}

// opening hands a source or sink the one account that it names.
func (w *Worker) opening(pipeline string, n *model.Node, with spec.Values, from sdk.Position) (o sdk.Opening, err error) {
	o = sdk.Opening{Pipeline: pipeline, Node: n.Name, Records: slices.Concat(n.Inputs, n.Outputs)[0], With: with, From: from}
	o.Dir = filepath.Join(w.NodesDir, pipeline, n.Name)
	if w.Log != nil {
		o.Log = w.Log.With("node", observe.Subject(pipeline, n.Name))
	}
	if name := with["account"].Text; name != "" {
		o.Account, err = w.Account(name)
	}
	return o, err
}

func (w *Worker) sourceOf(m *model.Model, n *model.Node) sdk.Connector[sdk.Source] {
	if own, is := m.OwnConnector(n); is {
		return w.Plugins.Source(own)
	}
	return connectorOf(n, w.Sources)
}

func (w *Worker) sinkOf(m *model.Model, n *model.Node) sdk.Connector[sdk.Sink] {
	if own, is := m.OwnConnector(n); is {
		return w.Plugins.Sink(own)
	}
	return connectorOf(n, w.Sinks)
}

func connectorOf[T any](n *model.Node, connectors []sdk.Connector[T]) sdk.Connector[T] {
	return connectors[slices.IndexFunc(connectors, func(c sdk.Connector[T]) bool { return c.Spec.Name == n.Connector })]
}
