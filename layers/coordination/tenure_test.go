package coordination_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/qualimaster/qualimaster/engine/command"
)

// tenure keeps what the journal's file held at the last commit.
type tenure struct {
	file    string
	refusal error
	over    bool

	mu        sync.Mutex
	committed string
}

func (t *tenure) Over() bool    { return t.over }
func (t *tenure) Permit() error { return errors.Join(t.refusal, t.Commit()) }

func (t *tenure) Commit() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	text, _ := os.ReadFile(t.file) // at first there is none
	t.committed = string(text)
	return nil
}

func TestAPlanIsCommittedBeforeItsFirstStepAndItsOutcome(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.startAll()
		w.onChange = func(string) error {
			if !strings.Contains(w.tenure.committed, "under_way") {
				t.Errorf("a step was taken with only this committed: %s", w.tenure.committed)
			}
			return nil
		}
		w.enact(w.plan("scale a/work 5", "switch a/work fast"), command.Applied, "")
		if text := w.tenure.committed; strings.Contains(text, "under_way") || !strings.Contains(text, "fast") {
			t.Errorf("in the end, this is committed: %s", text)
		}
	})
}

func TestAReplacedCoordinatorLeavesTheTargetAndTheJournalAlone(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.startAll()
		w.enact(w.plan("scale a/work 5"), command.Applied, "")
		before := w.tenure.committed
		w.calls, w.tenure.over, w.tenure.refusal = nil, true, errors.New("replaced")
		w.onChange = nil
		w.enact(w.plan("scale a/work 1", "stop b"), command.Rejected, "replaced")
		w.expectCalls()
		if w.tenure.committed != before {
			t.Errorf("the journal has become %s", w.tenure.committed)
		}
	})
}

func TestAFileThatWasSetIsFoundFromAnotherFolder(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.startAll()
		w.enact(w.plan("scale a/work 3"), command.Applied, "")
		toFile := []string{"sink: discard}\n  b:\n    priority: 1\n    nodes: *nodes", "sink: file, with: {path: first.csv}}"}
		w = w.afterCrash(toFile...)
		w.startAll()
		w.enact(w.plan("set a/out path=second.csv"), command.Applied, "")
		w = w.afterCrash(toFile...)
		w.startAll()
		if got := w.Sample().Deployed.Pipelines[0].Nodes[2].Parameters["path"].Text; got != filepath.Join(filepath.Dir(w.journal), "second.csv") {
			t.Errorf("the sink writes %s", got)
		}
	})
}
