package engine

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// PolicyStatus says which policy is in force, and what hampers it.
type PolicyStatus struct {
	Revision string `json:"revision"`
	// Error tells of a refused save and of scripts that fail, one a line. It is nil when all is well.
	Error *string `json:"error"`
	// SetAside names the tactics and strategies that are not asked, for some subject, because they keep failing.
	SetAside   []string            `json:"set_aside,omitempty"`
	Violations []observe.Violation `json:"violations,omitempty"`
	Pins       []Pin               `json:"pins,omitempty"`
	Disables   []Disable           `json:"disables,omitempty"`
	Frozen     []Disable           `json:"frozen,omitempty"`
	// Settings holds the values that operators have set, and Weights all that are in force.
	Settings map[string]float64 `json:"settings,omitempty"`
	Weights  map[string]float64 `json:"weights,omitempty"`

	// The rest is for the engine's caller to fill in.

	// RolledBack is the revision in the scripts folder, while a rollback keeps it out of force.
	RolledBack string        `json:"rolled_back_from,omitempty"`
	Tests      *TestStatus   `json:"tests,omitempty"`
	Shadow     *ShadowStatus `json:"shadow,omitempty"`
}

// TestStatus is how the scripts' own tests went after the last save.
type TestStatus struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	// Failures has a line for each of the first that failed.
	Failures []string `json:"failures,omitempty"`
}

// ShadowStatus is how a candidate policy compares with the one in force.
type ShadowStatus struct {
	Dir      string    `json:"dir"`
	Revision string    `json:"revision"`
	Error    *string   `json:"error"`
	Since    time.Time `json:"since"`
	// Agreed and Differed count acts.
	Agreed   int `json:"agreed"`
	Differed int `json:"differed"`
}

// Revised is one entry in the history of the scripts.
type Revised struct {
	Revision string    `json:"revision"`
	Time     time.Time `json:"time"`
	// Changed names the files that differ from the entry before.
	Changed []string `json:"changed,omitempty"`
}

// PolicyDetails is what is too long to be part of every status.
type PolicyDetails struct {
	Settings []SettingStatus `json:"settings"`
	// Revisions and Differences, with the shadow, are the latest, oldest first.
	Revisions   []Revised    `json:"revisions"`
	Differences []Difference `json:"differences"`
}

// SettingStatus is a setting with the value in force.
type SettingStatus struct {
	Setting
	Value float64 `json:"value"`
}

// The kinds in a TacticStatus, as enable and disable spell them.
const (
	TacticKind   = "tactic"
	StrategyKind = "strategy"
)

// TacticStatus describes a tactic or a strategy.
type TacticStatus struct {
	Kind  string      `json:"kind"`
	Name  string      `json:"name"`
	Doc   string      `json:"doc,omitempty"`
	Place fault.Place `json:"place"`
	// On and Tactics are a strategy's.
	On      []event.Kind `json:"on,omitempty"`
	Tactics []string     `json:"tactics,omitempty"`
	// Needs is a tactic's.
	Needs []string `json:"needs,omitempty"`
	// Enabled is false if it is disabled for all pipelines. Disables lists those for one as well.
	Enabled  bool         `json:"enabled"`
	Disables []Disable    `json:"disables,omitempty"`
	Fault    *fault.Fault `json:"fault,omitempty"`
	// SetAside lists the subjects about which it is not asked, because it keeps failing.
	SetAside []string `json:"set_aside,omitempty"`
}

// Status returns the status of the policy in force. The faults of what is disabled are left out.
func (e *Engine) Status() PolicyStatus {
	status := PolicyStatus{
		Revision: e.manifest.Revision, Violations: e.violations(), Pins: e.sortedPins(),
		Settings: e.settingsFor(e.manifest), Weights: e.weightsInForce(),
	}
	for _, d := range e.sortedDisables() {
		if d.Name == wholePolicy {
			status.Frozen = append(status.Frozen, d)
		} else {
			status.Disables = append(status.Disables, d)
		}
	}
	var problems []string
	for _, t := range e.Tactics() {
		if !t.Enabled || t.Fault == nil {
			continue
		}
		if problems = append(problems, t.Problem()); len(t.SetAside) > 0 {
			status.SetAside = append(status.SetAside, t.Name)
		}
	}
	if len(problems) > 0 {
		status.Error = new(strings.Join(problems, "\n"))
	}
	return status
}

// Problem words the fault, which must not be nil, and what has come of it.
func (t TacticStatus) Problem() string {
	switch len(t.SetAside) {
	case 0:
		return t.Fault.Error()
	case 1:
		return fmt.Sprintf("%s; it is set aside for %s", t.Fault, cmp.Or(t.SetAside[0], "the cluster"))
	}
	return fmt.Sprintf("%s; it is set aside for %s and %d more", t.Fault, t.SetAside[0], len(t.SetAside)-1)
}

// Settings lists the scripts' settings in order of declaration.
func (e *Engine) Settings() []SettingStatus {
	all, set := make([]SettingStatus, len(e.manifest.Settings)), e.settingsFor(e.manifest)
	for i, setting := range e.manifest.Settings {
		all[i] = SettingStatus{Setting: setting, Value: setting.Default}
		if value, found := set[setting.Name]; found {
			all[i].Value = value
		}
	}
	return all
}

// Tactics lists the strategies, then the tactics, each in order of declaration.
func (e *Engine) Tactics() []TacticStatus {
	disables := map[string][]Disable{}
	for _, d := range e.sortedDisables() {
		disables[d.Name] = append(disables[d.Name], d)
	}
	all := make([]TacticStatus, 0, len(e.strategies)+len(e.tactics))
	for _, s := range e.manifest.Strategies {
		all = append(all, TacticStatus{Kind: StrategyKind, Name: s.Name, Doc: s.Doc, Place: s.Place, On: s.On, Tactics: s.Tactics})
	}
	for _, t := range e.manifest.Tactics {
		all = append(all, TacticStatus{Kind: TacticKind, Name: t.Name, Doc: t.Doc, Place: t.Place, Needs: t.Needs})
	}
	for i := range all {
		t := &all[i]
		_, off := e.disabled(t.Name, "")
		t.Enabled, t.Disables = !off, disables[t.Name]
		t.Fault, t.SetAside = e.run.Failures.of(t.Name)
	}
	return all
}
