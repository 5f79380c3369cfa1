package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
)

// Policy gives the revision in force, then a line for each thing that an operator should know of it, and the cluster if there is one.
func Policy(s api.Status) []string {
	return slices.Concat([]string{"policy revision " + s.Policy.Revision + "; " + budget(s)}, deviceNotes(s.Devices), policyNotes(s.Policy), clusterLines(s))
}

func deviceNotes(devices []observe.Device) (lines []string) {
	for _, d := range devices {
		state := "is away: " + oneLine(d.Trouble)
		if d.Available {
			state = fmt.Sprintf("is available: %d of %d engines free, load %.2f", d.FreeEngines, d.Engines, d.Load)
		}
		lines = append(lines, fmt.Sprintf("  device %s at %s %s", d.Name, d.Address, state))
	}
	return lines
}

func budget(s api.Status) string {
	slots := show(s.Observables, observe.Slots, whole)
	text := show(s.Observables, observe.FreeSlots, whole) + " of " + slots + " slots free"
	if free := s.Observables[observe.FreeSlots]; free < 0 {
		text = fmt.Sprintf("%.0f slots in use above the budget of %s", -free, slots)
	}
	for _, p := range s.Pipelines {
		if p.Job != nil {
			text += " on the host" // and not in Flink
			break
		}
	}
	for _, m := range s.Machines {
		if !m.Available && s.Cluster == nil {
			text += "; machine " + m.Name + " is withdrawn"
		}
	}
	return text
}

func policyNotes(p engine.PolicyStatus) (lines []string) {
	note := func(label, text string) {
		for line := range strings.SplitSeq(text, "\n") {
			lines = append(lines, "  "+label+line)
		}
	}
	if p.Error != nil {
		note("error: ", *p.Error)
	}
	if p.RolledBack != "" {
		note("rolled back: ", "the scripts folder holds revision "+p.RolledBack+"; a save or qmctl reload ends the rollback")
	}
	if t := p.Tests; t != nil {
		note("tests: ", strings.Join(append([]string{fmt.Sprintf("%d passed, %d failed", t.Passed, t.Failed)}, t.Failures...), "\n"))
	}
	if p.Shadow != nil {
		note("shadow: ", shadowLine(p.Shadow))
	}
	for _, disable := range slices.Concat(p.Frozen, p.Disables) {
		note("", disable.Sentence())
	}
	for _, pin := range p.Pins {
		note("pinned: ", pin.String())
	}
	for _, name := range slices.Sorted(maps.Keys(p.Settings)) {
		note("setting: ", fmt.Sprintf("%s=%v", name, p.Settings[name]))
	}
	for _, v := range p.Violations {
		label := "violated: "
		if v.Deviation < 0 {
			label = "kept again, and not yet cleared: "
		}
		note(label, fmt.Sprintf("%s: %s (since %s)", v.Subject, v, v.Since.Format(time.TimeOnly)))
	}
	return lines
}

// Tactics lists strategies and tactics, with why any is disabled or failing.
func Tactics(tactics []engine.TacticStatus) string {
	if len(tactics) == 0 {
		return "the policy has no strategies or tactics"
	}
	rows := table{{"KIND", "NAME", "STATE", "DEFINED AT", "WHAT IT DOES"}}
	var notes []string
	for _, t := range tactics {
		state := "enabled"
		switch {
		case !t.Enabled:
			state = "disabled"
		case len(t.SetAside) > 0:
			state, notes = "set aside", append(notes, t.Problem())
		case t.Fault != nil:
			state, notes = "failing", append(notes, t.Problem())
		case len(t.Disables) > 0:
			state = "partly disabled"
		}
		rows.add(t.Kind, t.Name, state, t.Place, cmp.Or(t.Doc, unknown))
		for _, disable := range t.Disables {
			notes = append(notes, disable.Sentence())
		}
	}
	return strings.Join(append([]string{rows.indented("")}, notes...), "\n")
}

// Settings lists the scripts' settings.
func Settings(settings []engine.SettingStatus) string {
	if len(settings) == 0 {
		return "the policy has no settings"
	}
	bound := func(b *float64) any {
		if b == nil {
			return unknown
		}
		return *b
	}
	rows := table{{"NAME", "VALUE", "DEFAULT", "MIN", "MAX", "DEFINED AT", "WHAT IT IS"}}
	for _, s := range settings {
		rows.add(s.Name, s.Value, s.Default, bound(s.Min), bound(s.Max), s.Place, cmp.Or(s.Doc, unknown))
	}
	return rows.indented("")
}

// Weights lists the weights in force.
func Weights(weights map[string]float64) string {
	if len(weights) == 0 {
		return "no observable has a weight; give one as in: qmctl weights accuracy=2 latency=-1"
	}
	rows := table{{"OBSERVABLE", "WEIGHT"}}
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		rows.add(name, weights[name])
	}
	return rows.indented("")
}

// Revisions lists the revisions that a rollback can reach, and marks the one in force.
func Revisions(revisions []engine.Revised, inForce string) string {
	rows := table{{"REVISION", "SAVED", "CHANGED"}}
	for _, r := range revisions {
		if r.Revision == inForce {
			r.Revision += " (in force)"
		}
		rows.add(r.Revision, r.Time.Format(time.DateTime), cmp.Or(strings.Join(r.Changed, ", "), unknown))
	}
	return rows.indented("")
}
