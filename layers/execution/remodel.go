package execution

import (
	"context"
	"errors"
	"slices"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
)

const applyAfresh = "qmctl apply --fresh starts it from the beginning"

// Preview says how a pipeline's next run would begin under another model. If it runs, that is
// judged by a checkpoint of this moment.
func (w *Worker) Preview(next *model.Model, pipeline string) (p model.Prospect) {
	judge := func() error {
		if w.Resumes(pipeline) {
			p.Misfits = w.check(next, pipeline, applyAfresh)
			p.Resumes = len(p.Misfits) == 0
		}
		return nil
	}
	switch r := w.run(pipeline); {
	case w.ended(pipeline):
		p.Ended = true
	case r == nil:
		_ = judge()
	case !r.checkpoints.enabled():
		cause := refusal(errors.New("the host takes no checkpoints"), applyAfresh)
		p.Misfits = fault.List{fault.At(next.Pipeline(pipeline).Nodes[0].Place, "%s: %v", pipeline, cause)}
	default:
		if r.dealing.Err() == nil {
			ctx, cancel := context.WithTimeout(r.dealing, stopGrace)
			defer cancel()
			_ = r.checkpoints.take(ctx, nil) // or else the one before is judged
		}
		_ = r.checkpoints.alone(context.Background(), judge)
	}
	return p
}

func (w *Worker) ended(pipeline string) bool {
	return w.Finished(pipeline) || w.Checkpoints.Ended(pipeline)
}

// Adopt puts another model in force. The pipelines that change are at rest. It forgets their last
// runs, and the checkpoints of those that have ended or have misfits.
func (w *Worker) Adopt(next *model.Model, changes []model.Change) error {
	for _, c := range changes {
		if len(c.Misfits) > 0 || w.ended(c.Pipeline) {
			if err := w.Checkpoints.Forget(c.Pipeline); err != nil {
				return err
			}
		}
	}
	w.Taps.fit(next)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Model = next
	for _, c := range changes {
		delete(w.runs, c.Pipeline)
	}
	return nil
}

func (w *Worker) model() *model.Model {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.Model
}

// fit ends the listeners to outputs that a model does not have, or has with other fields.
func (t *Taps) fit(m *model.Model) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.model = m
	for place, at := range t.taps {
		at.mu.Lock()
		at.listeners = slices.DeleteFunc(at.listeners, func(l *Listener) bool {
			if !t.gives(place, l.schema) {
				l.end()
			}
			return l.ended
		})
		at.mu.Unlock()
	}
}
