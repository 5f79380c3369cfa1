package adaptation

import (
	"errors"
	"slices"

	"github.com/qualimaster/qualimaster/engine"
)

// Status says which revision is in force, and what is wrong, if anything is.
func (l *Loop) Status() engine.PolicyStatus {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status
}

// Details returns the settings, the revisions, and where the shadow differs.
func (l *Loop) Details() engine.PolicyDetails {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.details
}

// Tactics lists the strategies and tactics in force.
func (l *Loop) Tactics() []engine.TacticStatus {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.tactics)
}

// Decisions returns the real decisions that match, oldest first, then the non-actions.
func (l *Loop) Decisions(q engine.DecisionQuery) []engine.Decision {
	l.mu.Lock()
	defer l.mu.Unlock()
	if q.Shadow {
		return l.proposals.query(q)
	}
	return l.history.query(q)
}

// publish shows the readers how things stand.
func (l *Loop) publish(out engine.Output) {
	status, tactics, pending := l.engine.Status(), l.engine.Tactics(), l.engine.Pending()
	status.Error = withErrors(status.Error, l.refusal, l.unsaved.err, l.unlogged.err, l.unrevised.err, l.unrecorded.err,
		l.savedProfiles.err, l.savedForecasts.err)
	status.RolledBack, status.Tests = l.revisions.RolledBackFrom, l.tester.status
	details := engine.PolicyDetails{
		Settings: l.engine.Settings(), Revisions: append([]engine.Revised{}, l.revisions.History...), Differences: []engine.Difference{},
	}
	if l.shadow != nil {
		status.Shadow, details.Differences = l.shadow.describe(), append(details.Differences, l.shadow.differences...)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if status.Revision != l.status.Revision {
		l.history.keepStrategies(l.policy.Manifest().Strategies)
	}
	l.status, l.details, l.tactics, l.history.pending = status, details, tactics, pending
	l.history.add(out)
	if l.shadow != nil {
		l.proposals.pending = l.shadow.follower.Pending()
		l.proposals.add(l.shadow.decided)
		l.shadow.decided = engine.Output{}
	}
}

// withErrors puts errors, one a line, before those of a status.
func withErrors(text *string, errs ...error) *string {
	if text != nil {
		errs = append(errs, errors.New(*text))
	}
	if err := errors.Join(errs...); err != nil {
		return new(err.Error())
	}
	return nil
}
