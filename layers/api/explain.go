package api

import (
	"context"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// explainedDecisions is how far back an explanation goes.
const explainedDecisions = 5

// Explanation says why a node or pipeline is as it is: what was done to it, and why nothing more is.
type Explanation struct {
	Subject  string         `json:"subject"`
	Time     time.Time      `json:"time"`
	Pipeline PipelineStatus `json:"pipeline"`
	// Policy holds only the pins, disables and violations that bear on the subject.
	Policy engine.PolicyStatus `json:"policy"`
	// Decisions are the latest that were real, and NonActions why each strategy last did nothing.
	Decisions  []engine.Decision `json:"decisions"`
	NonActions []engine.Decision `json:"non_actions"`
	// Skipped gives, by tactic, why the pipeline's target rules it out.
	Skipped map[string]string `json:"skipped,omitempty"`
}

type explainRequest struct {
	Subject string `query:"subject" required:"true" doc:"A pipeline or pipeline/node."`
}

func (b Backend) explain(ctx context.Context, request *explainRequest) (*body[Explanation], error) {
	subject := request.Subject
	snapshot, err := b.Observe(ctx, observe.PipelineOf(subject))
	if err != nil {
		return reply(Explanation{}, err)
	}
	p, err := pipelineAbout(snapshot, subject)
	if err != nil {
		return nil, huma.Error404NotFound(err.Error())
	}
	policy, err := b.Policy(ctx)
	if err != nil {
		return reply(Explanation{}, err)
	}
	e := Explanation{
		Subject: subject, Time: snapshot.Time, Pipeline: newPipelineStatus(p), Policy: narrowed(policy, subject),
		Decisions: []engine.Decision{}, NonActions: []engine.Decision{},
	}
	if e.Skipped, err = b.skipped(ctx, p.Job); err != nil {
		return reply(Explanation{}, err)
	}
	decisions, err := b.Decisions(ctx, engine.DecisionQuery{Subject: subject, Limit: explainedDecisions, NonActions: true})
	for _, d := range decisions {
		if d.Verdict == engine.NoAction {
			e.NonActions = append(e.NonActions, d)
		} else {
			e.Decisions = append(e.Decisions, d)
		}
	}
	return reply(e, err)
}

func (b Backend) skipped(ctx context.Context, job *observe.Job) (map[string]string, error) {
	if job == nil {
		return nil, nil
	}
	tactics, err := b.Tactics(ctx)
	skipped := map[string]string{}
	for _, tactic := range tactics {
		if cannot := job.Cannot(tactic.Needs...); cannot != "" {
			skipped[tactic.Name] = cannot
		}
	}
	return skipped, err
}

// pipelineAbout returns the pipeline that a subject is or belongs to, if the subject exists.
func pipelineAbout(s *observe.Snapshot, subject string) (*observe.Pipeline, error) {
	if pipeline, node := observe.SplitSubject(subject); node == "" {
		return s.Pipeline(pipeline)
	}
	p, _, err := s.Node(subject)
	return p, err
}

func narrowed(policy engine.PolicyStatus, subject string) engine.PolicyStatus {
	unrelated := func(other string) bool { return other != "" && !(engine.Decision{Subject: other}).Concerns(subject) }
	policy.Pins = slices.DeleteFunc(policy.Pins, func(p engine.Pin) bool { return unrelated(p.Command.Subject) })
	policy.Disables = slices.DeleteFunc(policy.Disables, func(d engine.Disable) bool { return unrelated(d.Pipeline) })
	policy.Frozen = slices.DeleteFunc(policy.Frozen, func(f engine.Disable) bool { return unrelated(f.Pipeline) })
	policy.Violations = slices.DeleteFunc(policy.Violations, func(v observe.Violation) bool { return unrelated(v.Subject) })
	policy.Tests, policy.Shadow = nil, nil
	return policy
}
