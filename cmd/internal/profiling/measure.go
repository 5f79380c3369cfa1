package profiling

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/data"
	"github.com/qualimaster/qualimaster/layers/execution"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
	"github.com/qualimaster/qualimaster/layers/monitoring"
	"github.com/qualimaster/qualimaster/plugins/host"
)

// Bench is a node with what feeds it, and with no sink.
type Bench struct {
	Setups   []Setup
	each     time.Duration
	model    *model.Model
	pipeline *model.Pipeline
	node     *model.Node
	sources  int
}

// NewBench checks a grid, and takes the model apart for it.
func NewBench(m *model.Model, subject string, grid Grid) (*Bench, error) {
	n, err := m.FamilyNode(subject)
	if err != nil {
		return nil, err
	}
	name, _ := observe.SplitSubject(subject)
	b := &Bench{each: grid.Each, model: m, pipeline: m.Pipeline(name), node: n}
	if b.Setups, err = grid.setups(n); err != nil {
		return nil, err
	}
	needed := map[*model.Node]bool{}
	markFeeders(n, needed)
	m.Pipelines = []*model.Pipeline{b.pipeline}
	b.pipeline.Nodes = slices.DeleteFunc(b.pipeline.Nodes, func(n *model.Node) bool { return !needed[n] })
	for _, source := range b.pipeline.Nodes {
		if source.Kind == observe.Source {
			b.sources++
			err = errors.Join(err, isolate(source, grid.Input))
		}
	}
	if err != nil {
		return nil, err
	}
	return b, project.Project{}.CheckConnectors(m).Err()
}

func markFeeders(n *model.Node, marked map[*model.Node]bool) {
	if !marked[n] {
		marked[n] = true
		for _, flow := range n.Flows {
			markFeeders(flow.From, marked)
		}
	}
}

// isolate leaves a source that can be read again and again, without taking records from anyone.
func isolate(source *model.Node, input string) error {
	switch isFile := source.Connector == "file"; {
	case input != "" && !isFile:
		return project.Reconnect(source, "file", map[string]string{"path": input})
	case input != "":
		source.With = source.With.With("path", spec.Value{Type: spec.PathParam, Text: input})
	case isGenerator(source):
		source.With = maps.Clone(source.With)
		maps.DeleteFunc(source.With, func(name string, _ spec.Value) bool {
			return slices.Contains([]string{"count", "rate", "schedule", "subscribe"}, name)
		})
	case !isFile || source.With["path"].Text == spec.StandardStream:
		return fmt.Errorf("source %s cannot be read again for each measurement; give a file of its records with --input", source.Name)
	}
	return nil
}

// isGenerator tells whether a source makes its records up, at any rate and without end.
func isGenerator(n *model.Node) bool {
	return slices.Contains([]string{"sequence", "market", "posts"}, n.Connector)
}

// Measure runs one setup from the beginning of its input, for the grid's time or until that input ends.
func (b *Bench) Measure(ctx context.Context, s Setup) (*profile.Point, error) {
	dir, err := os.MkdirTemp("", "qm-profile")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	scratch, quiet := project.Project{Dir: dir}, slog.New(slog.DiscardHandler)
	launcher, dead := &host.Launcher{Shipped: project.Families()}, data.NewDeadLetters(scratch.State().DeadLetters())
	defer dead.Close()
	w := scratch.NewWorker(b.model, launcher, nil)
	w.Checkpoints, w.StartMember, w.DeadLetters = checkpoint.Store{Dir: scratch.State().Checkpoints()}, launcher.Start, dead
	w.Notify, w.Log, w.Trace = func(event.Event) {}, quiet, quiet

	seen, err := b.run(ctx, w, b.deploy(s))
	if err != nil {
		return nil, err
	}
	n, _ := seen.Pipelines[0].Node(b.node.Name) // it was deployed
	if _, measured := n.Values[observe.ServiceTime]; !measured {
		return nil, errors.New("it handled no record, or its input ended at once; give a longer --for or --input, or other --rates")
	}
	points := new(profile.Learner).Observe(nil, n, seen.Time, false)
	if len(points) == 0 {
		return nil, errors.New("no input rate was measured; give a longer --for or --input")
	}
	return points[0], nil
}

func (b *Bench) deploy(s Setup) observe.Pipeline {
	deployed := b.pipeline.Snapshot(observe.Started)
	rate := strconv.FormatFloat(s.Rate/float64(b.sources), 'f', -1, 64)
	for i, declared := range b.pipeline.Nodes {
		switch n := &deployed.Nodes[i]; {
		case declared == b.node:
			n.Algorithm, n.Parameters = s.Algorithm, s.Parameters
		case isGenerator(declared):
			n.Parameters = n.Parameters.With("rate", spec.Value{Type: spec.FloatParam, Text: rate})
		case declared.Kind == observe.Source:
			n.Parameters = n.Parameters.With("pace", spec.Value{Type: spec.StringParam, Text: rate + "/s"})
		}
	}
	return deployed
}

// run returns the observables of the whole run, as a host would measure them.
func (b *Bench) run(ctx context.Context, w *execution.Worker, deployed observe.Pipeline) (*observe.Snapshot, error) {
	if _, err := w.Launch(deployed); err != nil {
		return nil, err
	}
	if err := w.Connect(deployed.Name); err != nil {
		return nil, err
	}
	var failure error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		failure = w.Wait(deployed.Name)
	}()
	select {
	case <-time.After(b.each):
	case <-ended:
	case <-ctx.Done():
	}
	monitor := monitoring.Monitor{Sample: func(context.Context, ...string) (observe.Sample, error) {
		return observe.Sample{Runs: w.Runs(), Deployed: &observe.Snapshot{Time: time.Now(), Pipelines: []observe.Pipeline{deployed}}}, nil
	}}
	seen, err := monitor.Observe(ctx)
	w.Stop(deployed.Name)
	<-ended
	return seen, errors.Join(ctx.Err(), failure, err)
}
