package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

const notTried = "not tried, as an earlier one won"

// turn is a strategy's turn with one subject.
type turn struct {
	strategy *Strategy
	subject  string
	// skipped says why the strategy's condition is not asked, if it is not.
	skipped string
}

// trial is the evaluation of a turn.
type trial struct {
	*step
	turn
	occasion *occasion

	decision Decision
	seen     ReadingSet
	faults   []*fault.Fault
	breaches []breach
	tried    map[string]bool
}

// decide goes on from the result of the strategy's condition, which saw the scene at the given age.
func (t *trial) decide(when Result, age int) {
	t.decision = *t.newDecision(string(t.occasion.event.Kind), t.subject)
	d := &t.decision
	d.Strategy, d.Place, d.Detail = t.strategy.Name, t.strategy.Place, t.occasion.detail
	if d.Reason = t.skipped; d.Reason != "" {
		t.record(d)
		return
	}
	if when.Holds && age != t.sceneAge() {
		// Earlier decisions of this step have changed the memory or the slots that it went by.
		when = t.evaluate(t.call(WhenHook, t.strategy.Name))[0]
	}
	winner, lost := t.pursue(t.strategy, when, nil)
	news := false
	for _, failed := range t.faults {
		if first := t.run.Failures.isNews(failed); first || d.Fault == nil {
			d.Fault, news = failed, news || first
		}
	}
	if winner != nil {
		t.commit(winner)
		return
	}
	if d.Reason = lost; news {
		t.conclude(d, Faulted)
	}
	t.reportBreaches()
	t.occasion.noteDrafts(d.Candidates)
	t.record(d)
}

// reportBreaches shows the drafts that the model forbids, once nothing has taken their place.
func (t *trial) reportBreaches() {
	for _, b := range t.breaches {
		t.run.Failures.Breaches[b.tactic] = failure{Fault: b.fault, Until: t.now.Add(breachShown)}
		if d := &t.decision; d.Verdict == NoAction && t.run.Failures.isNews(&b.fault) {
			d.Place = b.fault.Place
			t.conclude(d, Refused)
		}
	}
}

// timer returns the key of a strategy's sustained condition.
func (t *trial) timer(strategy string) key {
	k := key{name: strategy, subject: t.subject}
	if v := t.occasion.event.Violation; v != nil {
		k.detail = v.Subject + " " + v.Constraint
	}
	return k
}

// pursue returns the draft of a strategy whose condition has been asked, or why it has none.
// Above it are the strategies that led to it.
func (t *trial) pursue(strategy *Strategy, when Result, above []string) (*draft, string) {
	if lost := t.unmet(when); lost != "" {
		delete(t.run.Timers.Held, t.timer(strategy.Name))
		return nil, lost
	}
	if lost := t.run.Timers.wait(strategy, t.sustained(strategy), t.timer(strategy.Name), t.now, t.occasion.recurs()); lost != "" {
		return nil, lost
	}
	if t.occasion.recurs() && t.work.busy[t.subject] {
		return nil, underWay(t.subject)
	}
	if t.tried == nil {
		t.tried = map[string]bool{strategy.Name: true}
	}
	best := t.choose(strategy, append(slices.Clip(above), strategy.Name))
	if best == nil {
		return nil, "none of its tactics applies"
	}
	best.memory = overlay(when.Memory, best.memory)
	if err := t.memory.admit(best.memory); err != nil {
		t.lose(best, err.Error())
		return nil, err.Error()
	}
	return best, ""
}

// choose returns the first valid draft of a strategy's tactics, or the best by its rank.
func (t *trial) choose(strategy *Strategy, path []string) (best *draft) {
	for _, name := range strategy.Tactics {
		at := len(t.decision.Candidates)
		t.decision.Candidates = append(t.decision.Candidates, Candidate{Name: name, Strategy: strategy.Name, Lost: notTried})
		if best != nil && !strategy.Ranked {
			continue
		}
		next, lost := t.propose(name, path, at)
		if t.decision.Candidates[at].Lost = lost; next == nil {
			continue
		}
		next.candidates = append(next.candidates, at)
		if strategy.Ranked && !t.rank(strategy, next, at) {
			continue
		}
		if best == nil {
			best = next
			continue
		}
		if next.score > best.score {
			best, next = next, best
		}
		t.lose(next, fmt.Sprintf("its score of %s does not beat the %s of %s", observe.Number(next.score), observe.Number(best.score), best.tactic))
	}
	return best
}

// propose returns the valid draft of a tactic or sub-strategy, or why it has none.
func (t *trial) propose(name string, path []string, candidate int) (*draft, string) {
	if t.tried[name] {
		return nil, "already tried"
	}
	t.tried[name] = true
	if lost := t.barred(name, t.subject); lost != "" {
		return nil, lost
	}
	if strategy := t.strategies[name]; strategy != nil {
		return t.pursue(strategy, t.evaluate(t.call(WhenHook, name))[0], path)
	}
	drafting := t.call(PlanHook, name)
	drafting.IfHolds = true
	results := t.evaluate(t.call(WhenHook, name), drafting)
	when, plan := results[0], results[1]
	if lost := t.unmet(when); lost != "" {
		return nil, lost
	}
	if lost := t.spoilt(plan); lost != "" {
		return nil, lost
	}
	t.decision.Candidates[candidate].Commands = spell(plan.Commands)
	d := &draft{
		tactic: name, strategies: path, commands: plan.Commands, refusal: plan.Refusal,
		reason: plan.Reason, place: plan.Place, memory: overlay(when.Memory, plan.Memory),
	}
	if err := t.check(d); err != nil {
		return nil, err.Error()
	}
	return d, ""
}

// rank scores a draft, and reports whether it is still in the running.
func (t *trial) rank(strategy *Strategy, d *draft, candidate int) bool {
	call := t.call(RankHook, strategy.Name)
	call.Tactic, call.Commands = d.tactic, d.commands
	result := t.evaluate(call)[0]
	lost := t.spoilt(result)
	if lost == "" && math.IsNaN(result.Score) {
		lost = "its score is not a number"
	}
	if lost != "" {
		t.lose(d, lost)
		return false
	}
	d.score = max(-math.MaxFloat64, min(result.Score, math.MaxFloat64)) // JSON has no infinity
	d.memory = overlay(d.memory, result.Memory)
	t.decision.Candidates[candidate].Score = new(d.score)
	return true
}

func (t *trial) lose(d *draft, reason string) {
	for _, at := range d.candidates {
		t.decision.Candidates[at].Lost = reason
	}
}

// commit makes the winning draft the decision. Nothing before it leaves a trace but the record.
func (t *trial) commit(winner *draft) {
	d, o := new(t.decision), t.occasion
	d.Tactic, d.Place = winner.tactic, winner.place
	d.Reason = cmp.Or(winner.refusal, winner.reason, t.tactics[winner.tactic].Doc)
	t.show(winner.memory)
	cooldowns := make([]key, len(winner.strategies))
	for i, name := range winner.strategies {
		cooldowns[i] = t.timer(name)
		t.run.Timers.restart(cooldowns[i], t.now)
	}
	if winner.refusal != "" {
		t.refuse(o, d)
		return
	}
	if len(winner.commands) == 0 {
		t.record(d)
		return
	}
	d.Commands = spell(winner.commands)
	t.conclude(d, Acted)
	changed := t.work.enact(winner.commands)
	action := &settling{Decision: d, Cause: o.event, Action: event.Action{
		Tactic: winner.tactic, Commands: winner.commands, Undo: winner.undo, Before: t.work.observables(t.subject),
	}}
	if o.answer != nil {
		o.add(d, winner.commands, changed)
		o.answer.Actions = append(o.answer.Actions, action)
		t.show(nil)
		return
	}
	t.spendRate(winner.commands)
	t.noteAdvice(winner.commands)
	if o.event.Kind == event.Request {
		t.reply(o, d)
		delete(t.run.Refused, o.event.Subject)
	}
	plan := command.Plan{ID: strconv.FormatInt(d.ID, 10), Commands: winner.commands}
	t.launch(&flight{Plan: plan, Decisions: []*Decision{d}, Actions: []*settling{action}, Cooldowns: cooldowns}, changed)
}

func (t *trial) call(hook Hook, name string) Call {
	return Call{Hook: hook, Name: name, Subject: t.subject, Event: t.occasion.event}
}

// spoilt takes a hook's result into the record, and says why it does not count, if it does not.
func (t *trial) spoilt(r Result) string {
	d := &t.decision
	if d.Read == nil {
		d.Read = slices.Clip(r.Read)
	} else {
		for _, reading := range r.Read {
			d.Read = t.seen.Append(d.Read, reading)
		}
	}
	d.Logged = append(d.Logged, r.Logged...)
	switch {
	case r.Fault != nil:
		t.faults = append(t.faults, r.Fault)
		return "its script failed"
	case r.Unknown != "":
		return r.Unknown + " is unknown"
	}
	return ""
}

// unmet is spoilt for a condition, which must also hold.
func (t *trial) unmet(when Result) string {
	lost := t.spoilt(when)
	if lost == "" && !when.Holds {
		return cmp.Or(when.Reason, "its condition does not hold")
	}
	return lost
}
