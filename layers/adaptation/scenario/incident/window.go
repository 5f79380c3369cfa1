package incident

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
)

// window is a stretch of the recording around the decision.
type window struct {
	// memory, profiles, status and tactics are the engine's as the window opens.
	memory   engine.Memory
	profiles profile.Book
	status   engine.PolicyStatus
	tactics  []engine.TacticStatus

	moments []moment
	// read holds the observables that scripts have read, with no values.
	read map[engine.Reading]bool
}

// moment is one step of the engine.
type moment struct {
	recording.Step
	// faulted holds the scripts' faults, which the recording has only the first time.
	faulted []engine.Decision
}

func (w *window) begins() time.Time { return w.moments[0].Snapshot.Time }
func (w *window) ends() time.Time   { return w.moments[len(w.moments)-1].Snapshot.Time }

// window decides a stretch of the past again, to learn what the recording leaves out. It stays
// within one run of the host, one model and, unless it may begin with earlier scripts, one revision.
func (in *Incident) window(ctx context.Context, before, after time.Duration, earlierScripts bool) (*window, error) {
	from, to := in.Decision.Time.Add(-before), in.Decision.Time.Add(after)
	var w *window
	var e *engine.Engine
	var models recording.Models
	decided := false
	for entry, err := range recording.Since(in.Recording, from) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		head, now := entry.Head, entry.Snapshot.Time
		otherScripts := head != nil && head.Capture.Revision != in.Decision.Revision
		restarts := models.Changes(head) || startsAfresh(entry)
		if decided && (now.After(to) || otherScripts || restarts) {
			break
		}
		skipped := otherScripts && !earlierScripts
		if skipped || restarts {
			w, e = nil, nil
		}
		if head != nil && !skipped {
			if e, err = in.resume(head); err != nil {
				return nil, err
			}
		}
		if e == nil {
			continue
		}
		decided = decided || slices.ContainsFunc(slices.Concat(entry.Begun, entry.Decisions), in.is)
		if w == nil && (decided || in.canOpen(e, entry, from)) {
			w = &window{memory: e.State().Memory, profiles: e.Profiles().Learned(), status: e.Status(), tactics: e.Tactics(), read: map[engine.Reading]bool{}}
		}
		if out := e.Step(entry.Input); w != nil {
			w.add(entry.Step, out)
		}
	}
	if !decided {
		return nil, fmt.Errorf("decision #%d is no longer in the recording", in.Decision.ID)
	}
	return w, nil
}

func (in *Incident) is(d engine.Decision) bool { return d.ID == in.Decision.ID }

func (in *Incident) resume(head *recording.Head) (*engine.Engine, error) {
	policy, err := in.policy(head.Capture.Revision)
	if err != nil {
		return nil, err
	}
	return head.Resume(in.Model, policy)
}

// canOpen reports whether a test can begin at an entry: as the host starts, or on a tick with nothing under way.
func (in *Incident) canOpen(e *engine.Engine, entry recording.Entry, from time.Time) bool {
	if entry.Snapshot.Time.Before(from) {
		return false
	}
	return startsAfresh(entry) || ticks(entry.Step) && !slices.ContainsFunc(in.pipelines(false), func(name string) bool {
		p, err := entry.Snapshot.Pipeline(name)
		return err == nil && p.State != observe.Started && !p.State.AtRest() ||
			slices.ContainsFunc(e.Pending(), func(d engine.Decision) bool { return d.Concerns(name) })
	})
}

func startsAfresh(entry recording.Entry) bool { return entry.Head != nil && !entry.Head.Continues }

func ticks(s recording.Step) bool {
	return slices.ContainsFunc(s.Events, func(ev event.Event) bool { return ev.Kind == event.Tick })
}

func (w *window) add(s recording.Step, out engine.Output) {
	m := moment{Step: s}
	for _, d := range slices.Concat(out.Begun, out.Decisions) {
		for _, r := range d.Read {
			w.read[engine.Reading{Subject: r.Subject, Name: r.Name}] = true
		}
		if d.Fault != nil && d.Outcome == nil {
			m.faulted = append(m.faulted, engine.Decision{Trigger: d.Trigger, Subject: d.Subject, Fault: d.Fault})
		}
	}
	w.moments = append(w.moments, m)
}

// clock returns when a scenario starts, and when in it each moment falls. The times rise strictly,
// and one more gives the end.
func (w *window) clock(tick, ownTicks time.Duration) (start time.Time, times []time.Duration) {
	unit, phase := cmp.Or(ownTicks, min(time.Millisecond, tick/100)), w.begins()
	regular := func(i int) bool { return ownTicks == 0 && w.moments[i].ticksRegularly() }
	for i, m := range w.moments {
		if regular(i) {
			phase = m.Snapshot.Time
		}
	}
	for i, m := range w.moments {
		step := unit
		if regular(i) {
			step = tick
		}
		times = append(times, m.Snapshot.Time.Sub(phase).Round(step))
	}
	// The regular ticks stay in their places, and what comes between them gives way.
	for i := 1; i < len(times); i++ {
		if !regular(i) {
			times[i] = max(times[i], times[i-1]+unit)
		}
	}
	for i := len(times) - 2; i >= 0; i-- {
		if regular(i) {
			times[i] = min(times[i], floor(times[i+1]-unit, tick))
		} else {
			times[i] = min(times[i], times[i+1]-unit)
		}
	}
	grid := cmp.Or(ownTicks, tick)
	origin := floor(times[0], grid)
	times = append(times, floor(times[len(times)-1], grid)+grid)
	for i := range times {
		times[i] -= origin
	}
	return phase.Add(origin).Round(unit), times
}

// ticksRegularly leaves out the tick that follows a reload.
func (m moment) ticksRegularly() bool { return ticks(m.Step) && len(m.Deeds) == 0 }

func floor(d, unit time.Duration) time.Duration { return d - (d%unit+unit)%unit }
