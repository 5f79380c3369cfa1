package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/target/simulated"
)

// Options says what a run begins with, and what is to be kept of it.
type Options struct {
	Decisions bool
	// Record is a folder for a recording.
	Record string
	// Profiles is what the policy knows at first, beside what the model ships.
	Profiles profile.Book
	// State is what operators have set at first.
	State engine.State
	// Sandbox, if set, runs the scripts. Without it they run in this process, which is faster.
	Sandbox *bindings.Sandbox
}

func (o Options) load(scripts []engine.Script) (engine.Policy, error) {
	if o.Sandbox != nil {
		return o.Sandbox.Compile(scripts)
	}
	return bindings.LoadInProcess(scripts)
}

// Outcome is how a trial went.
type Outcome struct {
	Title    string             `json:"-"`
	Policy   string             `json:"policy"`
	Settings map[string]float64 `json:"settings"`
	simulated.Result
	// Actions counts the decisions of the policy that ordered something.
	Actions int `json:"actions"`
	// Faults are those of the scripts.
	Faults    []string          `json:"faults,omitempty"`
	Decisions []engine.Decision `json:"decisions,omitempty"`
}

// RunAll runs trials on all processors.
func RunAll(ctx context.Context, w *simulated.Workload, trials []Trial, options Options) ([]Outcome, error) {
	outcomes := make([]Outcome, len(trials))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, trial := range trials {
		group.Go(func() (err error) {
			if outcomes[i], err = Run(ctx, w, trial, options); err != nil {
				return fmt.Errorf("%s: %w", trial.Policy.Name, err)
			}
			return nil
		})
	}
	return outcomes, group.Wait()
}

// Run runs one trial.
func Run(ctx context.Context, w *simulated.Workload, trial Trial, options Options) (Outcome, error) {
	policy, err := options.load(trial.Policy.scripts)
	if err != nil {
		return Outcome{}, err
	}
	target := simulated.New(w)
	l := &log{keeps: options.Decisions, lessons: options.Profiles, outcome: Outcome{Title: trial.String(), Policy: trial.Policy.Name, Settings: trial.Settings}}
	if options.Record != "" {
		l.recorder = recording.NewWriter(options.Record)
	}
	s := scenario.Simulation{Target: target, Policy: policy, State: options.State, Step: l.step}
	for _, name := range slices.Sorted(maps.Keys(trial.Settings)) {
		value := strconv.FormatFloat(trial.Settings[name], 'g', -1, 64)
		s.Orders = append(s.Orders, command.Order{Command: command.Command{Op: command.Settings, Name: name, Value: value}, By: "--set"})
	}
	_, err = s.Run(ctx)
	if l.recorder != nil {
		err = errors.Join(err, l.err, l.recorder.Cut())
	}
	l.outcome.Result = target.Result()
	return l.outcome, err
}

// log keeps what the engine decides.
type log struct {
	outcome  Outcome
	keeps    bool
	lessons  profile.Book // for the first step
	recorder *recording.Writer
	err      error // of recording
}

func (l *log) step(e *engine.Engine, in engine.Input) (out engine.Output) {
	in.Lessons, l.lessons = l.lessons, nil
	if l.recorder == nil || l.err != nil {
		out = e.Step(in)
	} else {
		out = l.recorder.Step(e, in)
		l.err = l.recorder.Flush()
	}
	for i := range out.Begun {
		if out.Begun[i].Trigger != engine.OrderTrigger {
			l.outcome.Actions++
		}
	}
	for i := range out.Decisions {
		if d := &out.Decisions[i]; d.Fault != nil && d.Verdict != engine.NoAction && !slices.Contains(l.outcome.Faults, d.Fault.Error()) {
			l.outcome.Faults = append(l.outcome.Faults, d.Fault.Error())
		}
	}
	if l.keeps {
		for _, d := range slices.Concat(out.Begun, out.Real(), out.Amended) {
			l.keep(d)
		}
	}
	return out
}

// keep adds a decision, or replaces it with what more is known of it now.
func (l *log) keep(d engine.Decision) {
	decisions := l.outcome.Decisions
	at, found := slices.BinarySearchFunc(decisions, d.ID, func(kept engine.Decision, id int64) int { return int(kept.ID - id) })
	if found {
		decisions[at] = d
	} else {
		l.outcome.Decisions = slices.Insert(decisions, at, d)
	}
}
