package coordination_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/coordination"
)

// edited returns the move to the model with some replacements in its text.
func (w *world) edited(pairs ...string) *coordination.Remodelling {
	present := w.Model()
	next, err := present.As(model.Text{"qm.yaml": strings.NewReplacer(pairs...).Replace(present.Text["qm.yaml"])})
	if err != nil {
		w.t.Fatal(err)
	}
	if w.prospect == nil {
		w.prospect = func() model.Prospect { return model.Prospect{Resumes: true} }
	}
	return &coordination.Remodelling{Next: next, Changes: present.Changes(next, strings.Clone)}
}

func atOnce(swap func() error) error { return swap() }

func TestRemodelRestartsOnlyWhatChanged(t *testing.T) {
	inWorld(t, 4, func(w *world) {
		w.startAll()
		stale := w.plan("scale b/work 1")
		stale.Assumes = map[string]int{"b": 1}
		if err := w.Remodel(w.edited("priority: 1", "priority: 2", "slots: 4", "slots: 5"), atOnce); err != nil {
			t.Fatal(err)
		}
		w.expectCalls("adopt", "launch b slow×2")
		w.enact(stale, command.Rejected, "has changed")
		w.enact(w.plan("scale a/work 3"), command.Applied, "")
	})
}

func TestRemodelLeavesAnAdministratorsBudget(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.startAll()
		w.enact(w.plan("slots 4"), command.Applied, "")
		if err := w.Remodel(w.edited("slots: 8", "slots: 9"), atOnce); err != nil {
			t.Fatal(err)
		}
		w.enact(w.plan("scale a/work 3"), command.Rejected, "slot")
	})
}

func TestRemodelThatFailsLateRestartsThePipelinesAsTheyWere(t *testing.T) {
	inWorld(t, 4, func(w *world) {
		w.startAll()
		judged := 0
		w.prospect = func() (p model.Prospect) {
			if judged++; judged > 1 {
				p.Misfits = fault.List{{Message: "its last checkpoint does not fit"}}
			}
			return p
		}
		before := w.Model()
		if _, refused := errors.AsType[fault.List](w.Remodel(w.edited("priority: 1", "priority: 2"), atOnce)); !refused || w.Model() != before {
			t.Error("the misfit did not keep the model in force")
		}
		w.expectCalls("launch b slow×2")
		w.expectDeployed("a slow×2 started", "b slow×2 started")
	})
}

func TestRemodelWaitsForAPlanUnderWayAndRejectsThoseBehindIt(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.startAll()
		gate := make(chan struct{})
		w.onChange = func(string) error { <-gate; return nil }
		earlier, later, move := w.plan("scale b/work 3"), w.plan("scale b/work 4"), w.edited("  b:", "  c:")
		w.Enact(earlier)
		go func() { _ = w.Remodel(move, atOnce) }()
		synctest.Wait()
		w.Enact(later)
		close(gate)
		w.expectOutcome(earlier, command.Applied, "")
		w.expectOutcome(later, command.Rejected, "no pipeline")
		w.expectCalls("b slow×3", "adopt", "launch c slow×2")
	})
}
