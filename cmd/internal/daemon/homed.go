package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/cluster"
	"github.com/qualimaster/qualimaster/layers/cluster/worker"
	"github.com/qualimaster/qualimaster/layers/data"
	"github.com/qualimaster/qualimaster/layers/data/feed"
	"github.com/qualimaster/qualimaster/layers/execution"
)

// homed is one run of a pipeline on its home: a worker.Pipeline.
type homed struct {
	name        string
	model       *model.Model
	runner      *execution.Worker
	deadLetters *data.DeadLetters
	results     *feed.Publisher // nil without results_url
}

func (m *machine) Open(ctx context.Context, pipeline, dir string, replicate func(context.Context) error) (worker.Pipeline, error) {
	published, err := m.published(ctx)
	if err != nil {
		return nil, err
	}
	if published.Pipeline(pipeline) == nil {
		return nil, fmt.Errorf("the published model has no pipeline %s", pipeline)
	}
	launcher, s := m.launcher(), m.settings
	w := m.newRunner(published, launcher, dir)
	h := &homed{name: pipeline, model: published, runner: w, deadLetters: data.NewDeadLetters(filepath.Join(dir, "dead"))}
	w.Life, w.Replicate = ctx, replicate
	w.CheckpointInterval, w.SinkPatience, w.StartMember, w.DeadLetters = s.Checkpoints, s.SinkPatience, launcher.Start, h.deadLetters
	w.Notify, w.Log, w.Trace = m.worker.Notify, m.log, m.trace

	if h.results, err = newPublisher(m.project.State(), s, m.log); h.results != nil {
		if err = publishResults(h.results, &w.Taps, &model.Model{}, published.Pipeline(pipeline)); err != nil {
			h.Close()
		}
	}
	return h, err
}

func (h *homed) Declared() observe.Pipeline {
	return h.model.Pipeline(h.name).Snapshot(observe.Started)
}

func (h *homed) Launch(fresh bool, nodes []observe.Node) ([]observe.Node, error) {
	if fresh {
		if err := h.runner.Forget(h.name); err != nil {
			return nil, err
		}
	}
	if err := h.runner.Check(h.name).Err(); err != nil {
		return nil, err
	}
	return h.runner.Launch(observe.Pipeline{Name: h.name, Nodes: nodes})
}

func (h *homed) Connect() error                 { return h.runner.Connect(h.name) }
func (h *homed) Change(next observe.Node) error { return h.runner.Change(h.name, next) }
func (h *homed) CallOff(node string)            { h.runner.CallOff(h.name, node) }
func (h *homed) Stop()                          { h.runner.Stop(h.name) }
func (h *homed) Read() observe.Run              { return h.runner.Runs(h.name)[h.name] }

func (h *homed) Wait() (finished bool, err error) {
	err = h.runner.Wait(h.name)
	return h.runner.Finished(h.name), err
}

func (h *homed) Listen(asked cluster.Listening) (record.Excerpts, error) {
	n := h.model.Node(asked.Subject)
	if n == nil || asked.Output >= max(1, len(n.Outputs)) {
		return nil, fmt.Errorf("there is no such output of %s", asked.Subject)
	}
	return h.runner.Taps.Listen(asked.Subject, asked.Output, slices.Concat(n.Outputs, n.Inputs)[asked.Output].Schema, asked.After)
}

func (h *homed) Resend(ctx context.Context, request record.Resend) (record.Resent, error) {
	return resend(ctx, h.model, h.runner, h.deadLetters, request)
}

func (h *homed) Close() {
	h.runner.Discard(h.name)
	if h.results != nil {
		h.results.Interrupted.Store(!h.runner.Finished(h.name))
		defer h.results.Close()
	}
	h.runner.Taps.Close()
	_ = h.deadLetters.Close() // those that count are in the vault
}
