package recording

import (
	"slices"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/model"
)

// Explain adds why the recorded scripts did nothing, where a difference lacks that. A recording
// keeps no non-actions, so they decide that step again; load returns them by revision.
func (r *Replayed) Explain(dir string, m *model.Model, load func(revision string) (engine.Policy, error)) error {
	var unexplained []engine.Decision
	for _, d := range r.Differences {
		if d.Live == nil {
			unexplained = append(unexplained, *d.Candidate)
		}
	}
	if len(unexplained) == 0 {
		return nil
	}
	var e *engine.Engine
	for entry, err := range Since(dir, r.To) {
		if err == nil && entry.Head != nil {
			var policy engine.Policy
			if policy, err = load(entry.Head.Capture.Revision); err == nil {
				e, err = entry.Head.Resume(m, policy)
			}
		}
		if err != nil {
			return err
		}
		if !entry.Snapshot.Time.Equal(r.To) {
			e.Step(entry.Input)
			continue
		}
		// Held against the acts that they did not make, the recorded scripts say why not.
		entry.Begun = slices.Concat(entry.Begun, unexplained)
		_, _, reasons := engine.Follow(e).Compare(entry.Input, entry.Output())
		for i, d := range r.Differences {
			if d.Live == nil && len(reasons) > 0 {
				r.Differences[i].Live, reasons = reasons[0].Candidate, reasons[1:]
			}
		}
		break
	}
	return nil
}
