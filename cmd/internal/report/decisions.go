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

// Decisions gives each decision with its reasons.
func Decisions(decisions []engine.Decision) string {
	if len(decisions) == 0 {
		return "no decisions yet; --all shows why each strategy has left things alone"
	}
	texts := make([]string, len(decisions))
	for i, d := range decisions {
		texts[i] = d.String()
	}
	return strings.Join(texts, "\n")
}

// Brief gives a decision in one line.
func Brief(d engine.Decision) string {
	head, _, _ := strings.Cut(d.String(), "\n")
	return strings.TrimSuffix(head+"; "+oneLine(d.Reason), "; ")
}

// Explanation says how a node or pipeline stands, what was last done to it, and why nothing more is.
func Explanation(e api.Explanation) string {
	p := e.Pipeline
	name, node := observe.SplitSubject(e.Subject)
	if node != "" {
		p.Order = []string{node}
	}
	lines := append(pipeline(name, p), policyNotes(e.Policy)...)
	lines = append(lines, "", "What was done last:")
	for _, d := range e.Decisions {
		lines = append(lines, indent(d.String()))
	}
	if len(e.Decisions) == 0 {
		lines = append(lines, "  nothing")
	}
	lines = append(lines, "", "Why nothing more is:")
	for _, d := range e.NonActions {
		lines = append(lines, indent(abstention(d, e.Subject)))
	}
	if p.State != observe.Started {
		lines = append(lines, "  the pipeline is "+string(p.State)+", and ticks see only those that are started")
	} else if len(e.NonActions) == 0 {
		lines = append(lines, "  no strategy has left it alone since it was last changed")
	}
	if len(e.Skipped) > 0 {
		lines = append(lines, "", "What is never tried:")
	}
	for _, tactic := range slices.Sorted(maps.Keys(e.Skipped)) {
		lines = append(lines, fmt.Sprintf("  %s: skipped, as %s", tactic, e.Skipped[tactic]))
	}
	return strings.Join(lines, "\n")
}

// abstention is a non-action's Account, headed by its strategy and reason.
func abstention(d engine.Decision, about string) string {
	head := cmp.Or(d.Strategy, "the host")
	if d.Subject != about {
		head += " for " + cmp.Or(d.Subject, "the cluster")
	}
	head += fmt.Sprintf(" (%s at %s): %s", d.Trigger, d.Time.Format(time.TimeOnly), d.Reason)
	d.Reason = ""
	return strings.Join(append([]string{head}, d.Account()[1:]...), "\n    ")
}

// Shadow says how a shadow policy compares with the live one.
func Shadow(status *engine.ShadowStatus, differences []engine.Difference) string {
	if status == nil {
		return "no shadow runs; start one with: qmctl shadow DIR"
	}
	parts := []string{shadowLine(status)}
	for _, d := range differences {
		parts = append(parts, Difference(d, "live", "shadow"))
	}
	return strings.Join(parts, "\n\n")
}

func shadowLine(s *engine.ShadowStatus) string {
	line := fmt.Sprintf("%s, revision %s, has agreed %d times and differed %d times since %s", s.Dir, s.Revision, s.Agreed, s.Differed, s.Since.Format(time.TimeOnly))
	if s.Error != nil {
		line += "\nerror: " + *s.Error
	}
	return line
}

// Difference gives both sides' accounts, under the names that they go by.
func Difference(d engine.Difference, live, candidate string) string {
	either := cmp.Or(d.Live, d.Candidate)
	side := func(name string, own *engine.Decision) string {
		if own == nil {
			return name + ": no action"
		}
		account := own.Account()
		if len(own.Commands) > 0 {
			account[0] = strings.Join(own.Commands, ", ")
		}
		return name + ": " + strings.Join(account, "\n    ")
	}
	head := either.Time.Format(time.DateTime) + " " + cmp.Or(either.Subject, "cluster")
	return strings.Join([]string{head, indent(side(live, d.Live)), indent(side(candidate, d.Candidate))}, "\n")
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
