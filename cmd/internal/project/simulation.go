package project

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/data"
	"github.com/qualimaster/qualimaster/layers/data/pace"
	"github.com/qualimaster/qualimaster/layers/target/simulated"
)

// WorkloadEnvironment returns what a workload in a folder is read with.
func WorkloadEnvironment(dir string) simulated.Environment {
	return simulated.Environment{
		Path: func(named string) string {
			if filepath.IsAbs(named) {
				return named
			}
			return filepath.Join(dir, named)
		},
		ReadTrace: data.ReadTrace, Known: knownFigures,
		ReadRecording: func(path string) iter.Seq2[*observe.Snapshot, error] { return RecordedSnapshots(path, time.Time{}) },
	}
}

// WorkloadReader returns what reads the workloads of tests, each in the environment of its folder.
func WorkloadReader(environment func(dir string) simulated.Environment) func(*yamldoc.Node, *model.Model, string) (func() scenario.Target, error) {
	return func(workload *yamldoc.Node, m *model.Model, dir string) (func() scenario.Target, error) {
		w, err := simulated.Read(workload, m, environment(dir))
		return func() scenario.Target { return simulated.New(w) }, err
	}
}

// fewKeys of a sequence come round before any task has run dry.
const fewKeys = 100

// knownFigures gives a simulation what the parameters of the shipped components say.
func knownFigures(n *model.Node, f *simulated.Figures) {
	if _, stated := f.ServiceTime[""]; !stated && n.Family != nil && n.Family.Name == "tally" && n.Family.Members[0].Plugin == "" {
		known := simulated.Figure{"slow": {Parameter: "delay"}, "fast": simulated.Constant(100e-9)}
		maps.Copy(known, f.ServiceTime)
		f.ServiceTime = known
	}
	if f.Load == nil {
		f.Load = pacedLoad(n)
	}
	if keys := sequenceKeys(n); keys > 0 && f.Partitions > 0 && slices.Equal(n.Groupings, []model.Grouping{model.ByKey}) {
		f.Partitions, f.InTurn = min(f.Partitions, keys), keys <= fewKeys
	}
}

// pacedLoad returns the load of a source that is given records a second, or nil.
func pacedLoad(n *model.Node) *simulated.Load {
	if n.Kind != observe.Source {
		return nil
	}
	steps, _ := pace.ParseSchedule(n.With["schedule"].Text)
	paced, _ := pace.Parse(n.With["pace"].Text)
	if rate := max(paced.Rate, n.With["rate"].Float()); rate > 0 && !paced.EventTime {
		steps = []pace.Step{{Rate: rate}}
	}
	var seconds, rates []float64
	for _, step := range steps {
		seconds, rates = append(seconds, step.From.Seconds()), append(rates, step.Rate)
	}
	if len(steps) == 0 {
		return nil
	}
	return simulated.Stepped(seconds, rates)
}

// sequenceKeys returns how many keys there are at a node that takes just a sequence, by its key; else 0.
func sequenceKeys(n *model.Node) int {
	if len(n.Flows) != 1 || n.Flows[0].From.Connector != "sequence" || !slices.Equal(n.Inputs[0].Key, []string{"key"}) {
		return 0
	}
	return int(n.Flows[0].From.With["keys"].Int())
}
