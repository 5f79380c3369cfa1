// Package top is a live view of a host in the terminal.
package top

import (
	"context"
	"strings"

	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/layers/api"
)

const shownDecisions = 5

// Picture is one look at a host.
type Picture struct {
	api.Status
	Decisions   []engine.Decision `json:"decisions"`
	Explanation *api.Explanation  `json:"-"`
}

// Look takes a picture, with the explanation of a subject if one is named.
func Look(ctx context.Context, host *api.Client, explain string) (p Picture, err error) {
	if p.Status, err = host.Status(ctx); err != nil {
		return p, err
	}
	if p.Decisions, err = host.Decisions(ctx, engine.DecisionQuery{Limit: shownDecisions}); err != nil || explain == "" {
		return p, err
	}
	explanation, err := host.Explain(ctx, explain)
	p.Explanation = &explanation
	return p, err
}

// String gives the picture whole.
func (p Picture) String() string {
	_, nodes := report.Nodes(p.Status)
	return strings.Join(append(append(p.head(), nodes...), p.foot()...), "\n")
}

func (p Picture) head() []string {
	return append(append(report.Policy(p.Status), report.JobTroubles(p.Status)...), "")
}

func (p Picture) foot() []string {
	lines := []string{""}
	for _, d := range p.Decisions {
		lines = append(lines, report.Brief(d))
	}
	return lines
}
