package recording

import (
	"errors"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/model"
)

// Replayed is how a policy compares with a recording.
type Replayed struct {
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
	Steps int       `json:"steps"`
	// Agreed counts the acts that were the same.
	Agreed int `json:"agreed"`
	// Differences are those of the step at To. What follows it would have been measured otherwise.
	Differences []engine.Difference `json:"differences"`
	// Faults holds the decisions in which a script failed that had not then.
	Faults []engine.Decision `json:"faults"`
}

// Replay lets a policy decide again, up to the first difference. Through the steps of a
// segment that come before since, it follows as a shadow does, and is not compared.
func Replay(dir string, m *model.Model, policy engine.Policy, since time.Time) (Replayed, error) {
	r := Replayed{Differences: []engine.Difference{}, Faults: []engine.Decision{}}
	var follower *engine.Follower
	var models Models
	for entry, err := range Since(dir, since) {
		if err != nil {
			return r, err
		}
		now := entry.Snapshot.Time
		if head := entry.Head; models.Changes(head) || head != nil && (follower == nil || !head.Continues) {
			e, err := head.Resume(m, policy)
			if err != nil {
				return r, err
			}
			follower = engine.Follow(e)
		}
		own, agreed, differences := follower.Compare(entry.Input, entry.Output())
		if now.Before(since) {
			continue
		}
		if r.Steps++; r.Steps == 1 {
			r.From = now
		}
		r.To, r.Agreed = now, r.Agreed+agreed
		r.Faults = append(r.Faults, newFaults(own.Decisions, entry.Decisions)...)
		if len(differences) > 0 {
			r.Differences = differences
			break
		}
	}
	if r.Steps == 0 {
		return r, errors.New("the recording holds no step in that time")
	}
	return r, nil
}

func newFaults(own, recorded []engine.Decision) (faults []engine.Decision) {
	known := map[string]bool{}
	for _, d := range recorded {
		if d.Fault != nil {
			known[d.Fault.Message] = true
		}
	}
	for _, d := range own {
		if d.Verdict == engine.Faulted && !known[d.Fault.Message] {
			faults = append(faults, d)
		}
	}
	return faults
}
