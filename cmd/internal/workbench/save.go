package workbench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/api"
)

// Save implements api.Workbench. It writes nothing that the host can be seen to refuse.
func (w *Workbench) Save(ctx context.Context, request api.SaveRequest) (saved api.ScriptsSaved, err error) {
	w.saving.Lock()
	defer w.saving.Unlock()
	err = w.try(ctx, w.runs, request.ScriptDraft, func(ctx context.Context, t trial) error {
		scripts, _, err := t.compile(ctx)
		if saved.Revision = engine.Revision(scripts); err != nil {
			return err
		}
		return t.passTests(ctx)
	})
	if err == nil {
		err = w.checkBases(request.Edits) // last, as the files may change while tests run
	}
	if err != nil {
		return saved, err
	}
	ctx = context.WithoutCancel(ctx) // the log is to name who saved, even if they leave
	if err := w.Write(ctx, request.Edits); err != nil {
		return saved, err
	}
	outcome, err := w.Order(ctx, command.Order{Command: command.Command{Op: command.Reload}, By: w.Holder.Name, Reason: request.Reason})
	if outcome.Result != command.Applied {
		saved.Refusal = outcome.Reason
	}
	return saved, err
}

// passTests refuses tests that are malformed or, under test_gate, fail. The host runs them after a
// save with no fence, and a spec follows the modules that it requires, so all must be inside it now.
func (t trial) passTests(ctx context.Context) error {
	if faults := t.faultsOfEditedTests(); len(faults) > 0 {
		return faults
	}
	if f := t.fence(); !f.open {
		files, _ := scenario.Files(t.draft.Dir, t.draft.Edits) // what cannot be found is not run
		for _, file := range files {
			if err := scenario.Load(file, t.testOptions(f)); f.crossed != nil {
				return t.faultsOf(err, file)
			}
		}
	}
	if !t.Model.TestGate {
		return nil
	}
	results, err := t.runOwnTests(ctx)
	if at := slices.IndexFunc(results, func(r api.ScriptTest) bool { return !r.Passed }); at >= 0 {
		return fault.List{fault.At(results[at].Place, "a test fails, and test_gate is set: %s", results[at].Failure)}
	}
	return err
}

func (w *Workbench) checkBases(edits []api.ScriptEdit) error {
	for _, edit := range edits {
		present := ""
		if text, err := os.ReadFile(filepath.Join(w.Scripts.Dir, edit.Name)); err == nil {
			present = digest(string(text))
		}
		if present != edit.Base {
			return fmt.Errorf("%s %w, so nothing is saved; read it again", filepath.Join(w.shown(), edit.Name), api.ErrChanged)
		}
	}
	return nil
}

// Shadow implements api.Workbench. The shadow follows a folder, so the draft gets one among the host's state.
func (w *Workbench) Shadow(ctx context.Context, draft api.ScriptDraft) (revision string, err error) {
	var files []api.ScriptEdit
	err = w.try(ctx, w.checks, draft, func(ctx context.Context, t trial) error {
		scripts, _, err := t.compile(ctx)
		if revision = engine.Revision(scripts); err != nil {
			return err
		}
		own, err := t.ownScripts()
		for _, script := range own {
			files = append(files, api.ScriptEdit{Name: script.Name, Text: &script.Text})
		}
		return err
	})
	if err != nil {
		return "", err
	}
	w.shadowing.Lock()
	defer w.shadowing.Unlock()
	dir := filepath.Join(w.Project.State().Dir, "shadow", revision)
	if err := Write(dir, files); err != nil {
		return "", err
	}
	outcome, err := w.Order(ctx, command.Order{Command: command.Command{Op: command.Shadow, Name: dir}, By: w.Holder.Name})
	if err != nil {
		return "", err
	} else if outcome.Result != command.Applied {
		return "", refusal("%s", outcome.Reason)
	}
	return revision, removeSiblings(dir)
}

func removeSiblings(dir string) error {
	parent, name := filepath.Split(dir)
	entries, err := os.ReadDir(parent)
	for _, entry := range entries {
		if entry.Name() != name && err == nil {
			err = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
	return err
}
