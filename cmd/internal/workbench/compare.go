package workbench

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/simulation"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/target/simulated"
)

const maxDecisions = 200

// Compare implements api.Workbench. A replay is exact, but ends at the first difference; a
// simulation estimates where the difference leads. Either may be had without the other.
func (w *Workbench) Compare(ctx context.Context, request api.ComparisonRequest) (c api.Comparison, err error) {
	status, err := w.Policy(ctx)
	if err != nil {
		return c, err
	}
	span := time.Duration(request.Minutes) * time.Minute
	err = w.try(ctx, w.runs, request.ScriptDraft, func(ctx context.Context, t trial) error {
		scripts, policy, err := t.compile(ctx)
		if err != nil {
			return err
		}
		c.Notes = []string{}
		if c.Replay, err = t.replay(policy, status.Revision, span); err != nil {
			c.Notes = append(c.Notes, fmt.Sprint("Nothing is replayed: ", err))
		}
		workload, err := t.workload(ctx, request.Load, span)
		if err != nil && request.Load != "" {
			return err
		} else if err != nil {
			c.Notes = append(c.Notes, fmt.Sprint("Nothing is simulated: ", err))
			return nil // the replay still stands
		}
		c.Notes = append(c.Notes, workload.Notes...)
		live, err := adaptation.KeptScripts(t.Project.State().Dir, status.Revision)
		if err != nil {
			return err
		}
		if c.Live, err = t.simulate(ctx, workload, live); err != nil {
			return err
		}
		c.Draft, err = t.simulate(ctx, workload, scripts)
		return err
	})
	return c, err
}

// replay leaves out what other revisions have decided.
func (t trial) replay(policy engine.Policy, live string, span time.Duration) (*api.DraftReplay, error) {
	dir := filepath.Join(t.Project.State().Dir, recording.Dir)
	since, err := recording.InForceSince(dir, live)
	if err != nil {
		return nil, err
	} else if since.IsZero() {
		return nil, fmt.Errorf("revision %s has decided nothing yet", live)
	}
	replayed, err := project.Replay(t.sandbox, dir, t.Model, policy, slices.MaxFunc([]time.Time{since, time.Now().Add(-span)}, time.Time.Compare))
	if err != nil {
		return nil, err
	}
	return new(api.DraftReplay(replayed)), nil
}

// workload takes its figures from the recording and, unless a load is given, that too.
func (t trial) workload(ctx context.Context, load string, span time.Duration) (*simulated.Workload, error) {
	env := project.WorkloadEnvironment(t.Project.Dir)
	env.MakeDo = true
	env.ReadTrace = func(string, string, string, string) ([]time.Time, []float64, error) {
		return nil, nil, errors.New("no trace is read here; give a rate or a shape, or use qmctl simulate")
	}
	env.ReadRecording = func(path string) iter.Seq2[*observe.Snapshot, error] {
		return func(yield func(*observe.Snapshot, error) bool) {
			for snapshot, err := range project.RecordedSnapshots(path, time.Now().Add(-span)) {
				if !yield(snapshot, errors.Join(err, ctx.Err())) {
					return
				}
			}
		}
	}
	var given []simulation.Override
	if load != "" {
		given = append(simulation.LoadOverrides("load", load), simulation.Override{Flag: "minutes", Key: "duration", Value: span.String()})
	}
	recorded := simulation.Override{Flag: "recording", Key: "recording", Value: t.Project.State().Dir}
	workload, err := simulation.ReadWorkloadIn(env, "", t.Model, append(given, recorded))
	if err != nil && load != "" { // if nothing has run, the model's own figures may do
		return simulation.ReadWorkloadIn(env, "", t.Model, given)
	}
	return workload, err
}

// simulate begins with the settings, the weights and the profiles that the host has saved.
func (t trial) simulate(ctx context.Context, workload *simulated.Workload, scripts []engine.Script) (*api.DraftRun, error) {
	state, err := adaptation.LoadState(t.Project.State().Dir)
	if err != nil {
		return nil, err
	}
	options := simulation.Options{Decisions: true, Sandbox: t.sandbox, State: engine.State{Settings: state.Settings, Weights: state.Weights}}
	if options.Profiles, err = adaptation.LoadProfiles(t.Project.State().Dir); err != nil {
		return nil, err
	}
	revision := engine.Revision(scripts)
	outcome, err := simulation.Run(ctx, workload, simulation.Trial{Policy: simulation.NewPolicy(revision, scripts)}, options)
	if err != nil {
		return nil, refusal("revision %s: %v", revision, err)
	}
	return describe(outcome, workload.Start), nil
}

func describe(o simulation.Outcome, start time.Time) *api.DraftRun {
	run := &api.DraftRun{
		Revision: o.Policy, Start: start, Faults: o.Faults, Timeline: []api.DraftMoment{},
		Decisions: append([]engine.Decision{}, o.Decisions[:min(len(o.Decisions), maxDecisions)]...),
		Figures: api.DraftFigures{
			Late: o.Late, OutOfObjective: o.OutOfObjective, Stopped: o.Stopped, Cost: o.Cost, LatencyP99: o.LatencyP99, LongestWait: o.LongestWait,
			Shed: o.Records.Shed, Degraded: o.Records.Degraded, PeakSlots: o.PeakSlots, Actions: o.Actions,
		},
	}
	for _, moment := range o.Timeline {
		run.Timeline = append(run.Timeline, api.DraftMoment(moment))
	}
	return run
}
