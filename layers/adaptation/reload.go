package adaptation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
)

// govern takes up saves, and the orders that are about the scripts. It returns the other orders,
// and a function that answers those that it took.
func (l *Loop) govern(ctx context.Context, in inbox) (others []request, answer func()) {
	if in.saved != nil {
		l.takeSave(ctx, *in.saved)
	}
	if in.tested != nil && in.tested.run == l.tester.run {
		l.tester.status = in.tested.status
	}
	if in.shadowSaved != nil && l.shadow != nil && in.shadowSaved.dir == l.shadow.status.Dir {
		l.reloadShadow(in.shadowSaved.reading)
	}
	var answers []func()
	for _, r := range in.orders {
		var detail string
		var err error
		switch c := r.order.Command; c.Op {
		case command.Reload:
			detail, err = l.reload(ctx, r.reading)
		case command.Rollback:
			detail, err = l.rollback(c.Name)
		case command.Shadow:
			detail, err = l.castShadow(ctx, c.Name)
		default:
			others = append(others, r)
			continue
		}
		deed := engine.Decision{Trigger: engine.OrderTrigger, Operator: r.order.By, Reason: r.order.Reason}
		outcome := l.note(deed, r.order.Command, detail, err)
		var unsaved error
		if r.order.Command.Op == command.Rollback {
			unsaved = l.unrevised.err
		}
		answers = append(answers, func() { r.reply <- reply{outcome: outcome, err: unkept(outcome, unsaved)} })
	}
	return others, func() {
		for _, answer := range answers {
			answer()
		}
	}
}

// note queues a deed for the decision log, unless it neither changed anything nor failed.
func (l *Loop) note(deed engine.Decision, c command.Command, detail string, err error) command.Outcome {
	outcome := command.Outcome{Result: command.Applied, Reason: detail}
	deed.Verdict, deed.Commands, deed.Detail, deed.Outcome = engine.Acted, []string{c.String()}, detail, &command.Outcome{Result: command.Applied}
	if err != nil {
		outcome = command.Outcome{Result: command.Rejected, Reason: err.Error()}
		deed.Verdict, deed.Outcome = engine.Refused, new(outcome)
	}
	if detail != "" || err != nil {
		l.deeds = append(l.deeds, deed)
	}
	return outcome
}

func (l *Loop) takeSave(ctx context.Context, r reading) {
	if r.err == nil && engine.Revision(r.scripts) == l.revisions.RolledBackFrom {
		l.onDisk, l.refusal = l.revisions.RolledBackFrom, nil
		return
	}
	detail, err := l.reload(ctx, r)
	l.note(engine.Decision{Trigger: engine.SaveTrigger}, command.Command{Op: command.Reload}, detail, err)
}

// reload puts the folder's scripts in force, all or none. It says what has changed, if anything has.
func (l *Loop) reload(ctx context.Context, r reading) (detail string, err error) {
	earlier := l.scripts
	l.onDisk, l.refusal = engine.Revision(r.scripts), nil
	if r.tests != nil {
		l.tester.status = r.tests
	}
	if err = r.err; err == nil {
		detail, err = l.install(r.scripts, r.tests)
	}
	if err != nil {
		l.refusal = fmt.Errorf("%w; revision %s stays in force", err, l.policy.Manifest().Revision)
		return "", l.refusal
	}
	l.unrevised.note(l.revisions.add(r.scripts, earlier))
	if r.tests == nil {
		l.startTests(ctx)
	}
	return detail, nil
}

func (l *Loop) rollback(prefix string) (detail string, err error) {
	revision, err := l.revisions.find(prefix, l.policy.Manifest().Revision)
	if err != nil {
		return "", err
	}
	scripts, err := l.revisions.scripts(revision)
	if err != nil {
		return "", err
	}
	if detail, err = l.install(scripts, nil); err != nil {
		return "", fmt.Errorf("revision %s fails: %w; name another of those that qmctl revisions lists", revision, err)
	}
	l.refusal = nil
	l.tester.forget()
	l.unrevised.note(l.revisions.rollBack(revision, l.onDisk))
	return detail, nil
}

// install compiles scripts, tries them on the latest snapshot and, unless they have failed
// their tests at the gate, swaps them in.
func (l *Loop) install(scripts []engine.Script, gate *engine.TestStatus) (detail string, err error) {
	present := l.policy.Manifest().Revision
	if engine.Revision(scripts) == present {
		return "", nil
	}
	next, err := l.prepare(l.engine, scripts)
	if err != nil {
		return "", err
	}
	if gate != nil && gate.Failed > 0 {
		return "", errors.Join(fmt.Errorf("%s\n%d of %d tests fail, and test_gate is set", strings.Join(gate.Failures, "\n"), gate.Failed, gate.Failed+gate.Passed), next.Close())
	}
	l.engine.Swap(next)
	l.discard(l.policy)
	detail = fmt.Sprintf("revision %s takes the place of %s: %s", next.Manifest().Revision, present, strings.Join(changedFiles(l.scripts, scripts), ", "))
	l.policy, l.scripts, l.swapped = next, scripts, true
	l.unrecorded.note(l.recorder.Cut())
	return detail, nil
}

func (l *Loop) prepare(e *engine.Engine, scripts []engine.Script) (Policy, error) {
	next, err := l.config.Compile(scripts)
	if err != nil {
		return nil, err
	}
	if err := e.DryRun(next, l.latest); err != nil {
		l.discard(next)
		return nil, err
	}
	return next, nil
}

func (l *Loop) discard(p Policy) {
	if err := p.Close(); err != nil {
		l.config.Log.Warn("a policy did not close", "error", err)
	}
}
