// Package incident turns a decision in a host's recording into a scenario that repeats it.
package incident

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
)

// A window that does not repeat its decisions is doubled this many times.
const widenings = 5

// Incident is a decision, with what is needed to look into its past.
type Incident struct {
	Decision engine.Decision
	// Recording is the folder that holds it.
	Recording string
	Model     *model.Model
	// ModelPath is how the scenario is to name the model.
	ModelPath string
	// Load compiles the scripts of a revision that has been in force.
	Load func(revision string) (adaptation.Policy, error)

	policies map[string]adaptation.Policy // by revision
}

// Scenario is a test file that passes against the scripts that made the decision.
type Scenario struct {
	Text []byte
	// Before and After say how far it reaches from the decision.
	Before, After time.Duration
	// Note says why that is not what was asked for, unless only the recording is too short.
	Note string
}

// Find returns a recording's decision with an ID or, for 0, the latest that a script made.
func Find(dir string, id int64) (engine.Decision, error) {
	d, err := recording.Latest(dir, func(d engine.Decision) bool {
		return id == 0 && d.Strategy != "" || id != 0 && d.ID == id
	})
	switch {
	case err != nil:
		return engine.Decision{}, err
	case d != nil:
		return *d, nil
	case id == 0:
		return engine.Decision{}, errors.New("the recording holds no decision that a script made")
	}
	return engine.Decision{}, fmt.Errorf("the recording holds no decision #%d; it may have grown too old, and qmctl decisions lists the latest", id)
}

// fidelity is how closely a scenario follows the recording.
type fidelity struct {
	// tolerance is the fraction by which an observable must change to be written again.
	tolerance float64
	digits    int
	// ownTicks keeps the ticks at their recorded times, to this precision. Otherwise they are regular.
	ownTicks time.Duration
	// everyObservable adds those that no script or rule has read, and everyPipeline those not concerned.
	everyObservable, everyPipeline bool
}

// fidelities are tried in order, the most readable first.
var fidelities = []fidelity{
	{tolerance: 0.25, digits: 3},
	{tolerance: 0.1, digits: 3},
	{tolerance: 0.1, digits: 3, ownTicks: time.Millisecond},
	{tolerance: 0.01, digits: 3},
	{tolerance: 0.1, digits: 3, everyPipeline: true},
	{digits: 5, ownTicks: time.Millisecond},
	{digits: -1, ownTicks: time.Nanosecond, everyObservable: true},
	{digits: -1, ownTicks: time.Nanosecond, everyObservable: true, everyPipeline: true},
}

// Scenario returns the most readable one that passes. If none does in the window asked for, it
// begins earlier; then it ends at the decision.
func (in *Incident) Scenario(ctx context.Context, before, after time.Duration) (Scenario, error) {
	in.policies = map[string]adaptation.Policy{}
	defer func() {
		for _, policy := range in.policies {
			policy.Close()
		}
	}()
	var first error
	for _, until := range slices.Compact([]time.Duration{after, 0}) {
		var tried time.Time
		for widened, reach := 0, before; widened <= widenings; widened, reach = widened+1, 2*max(reach, in.Model.Tick) {
			w, err := in.window(ctx, reach, until, widened > 0)
			if err != nil && first == nil {
				return Scenario{}, err
			}
			if err != nil || w.begins().Equal(tried) {
				continue
			}
			tried = w.begins()
			s := Scenario{Before: in.Decision.Time.Sub(tried), After: w.ends().Sub(in.Decision.Time)}
			if s.Text, err = in.repeat(ctx, w); err == nil {
				if first != nil {
					s.Note = "the time that it covers has been changed, as the decision does not repeat within the time asked for"
				}
				return s, nil
			}
			if first == nil {
				first = err
			}
		}
	}
	return Scenario{}, errors.Join(ctx.Err(), fmt.Errorf("no scenario repeats decision #%d. The model may have changed since, or it rests on "+
		"a cooldown, a sustained condition or a plan from before the window: try another --before. As recorded, it fails at %w", in.Decision.ID, first))
}

// repeat returns the first text that passes, or else why the most faithful does not.
func (in *Incident) repeat(ctx context.Context, w *window) (text []byte, err error) {
	policy, err := in.policy(in.Decision.Revision)
	if err != nil {
		return nil, err
	}
	for _, f := range fidelities {
		text = in.spell(newDraft(in, w, f))
		if err = scenario.Check(ctx, text, in.Model, policy); err == nil {
			break
		}
	}
	return text, err
}

func (in *Incident) policy(revision string) (adaptation.Policy, error) {
	if policy := in.policies[revision]; policy != nil {
		return policy, nil
	}
	policy, err := in.Load(revision)
	if err == nil {
		in.policies[revision] = policy
	}
	return policy, err
}

// pipelines returns those that the decision is about or changes, or else all. A job is never among them.
func (in *Incident) pipelines(every bool) (names []string) {
	for _, p := range in.Model.Pipelines {
		if p.Job == nil && (every || in.Decision.Concerns(p.Name)) {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 && !every {
		return in.pipelines(true)
	}
	return names
}

// mentions reports whether a text holds a name as a whole word.
func mentions(text, name string) bool {
	return slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }), name)
}
