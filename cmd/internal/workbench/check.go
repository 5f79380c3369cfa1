package workbench

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/api"
)

// Check implements api.Workbench. It does what the host does with a save, and reads the tests that are edited.
func (w *Workbench) Check(ctx context.Context, draft api.ScriptDraft) (check api.ScriptCheck, err error) {
	err = w.try(ctx, w.checks, draft, func(ctx context.Context, t trial) error {
		scripts, _, err := t.compile(ctx)
		if _, isFaulty := errors.AsType[fault.List](err); err != nil && !isFaulty {
			return err
		}
		check = api.ScriptCheck{Revision: engine.Revision(scripts), Faults: append(t.faultsOf(err, ""), t.faultsOfEditedTests()...)}
		return nil
	})
	return check, err
}

// compile also tries the draft on the latest snapshot. The policy ends with the trial's sandbox.
func (t trial) compile(ctx context.Context) ([]engine.Script, engine.Policy, error) {
	scripts, err := t.draft.Read()
	if err != nil {
		return nil, nil, err
	}
	policy, err := t.sandbox.Compile(scripts)
	if err != nil {
		return scripts, nil, err
	}
	snapshot, err := t.Observe(ctx)
	if err != nil {
		return scripts, nil, err
	}
	state, err := adaptation.LoadState(t.Project.State().Dir)
	if err != nil {
		return scripts, nil, err
	}
	return scripts, policy, engine.New(t.Model, policy, state, 0).DryRun(policy, snapshot)
}

func (t trial) faultsOfEditedTests() (faults fault.List) {
	for _, file := range slices.Sorted(maps.Keys(t.draft.Edits)) {
		if t.draft.Edits[file] != nil && adaptation.IsTest(file) {
			faults = append(faults, t.faultsOf(scenario.Load(file, t.testOptions(t.fence())), file)...)
		}
	}
	return faults
}

// faultsOf takes an error apart. What names no place is laid at a file.
func (t trial) faultsOf(err error, file string) fault.List {
	faults := fault.List{}
	switch err := err.(type) { //nolint:errorlint // it does its own unwrapping
	case nil:
	case fault.List:
		for _, f := range err {
			faults = append(faults, t.faultsOf(f, file)...)
		}
	case fault.Fault:
		err.Place.File, err.Message = t.respell(err.Place.File), t.respell(err.Message)
		faults = append(faults, err)
	case interface{ Unwrap() []error }: // a heading with its place, and then the cause
		parts := err.Unwrap()
		faults = t.faultsOf(parts[0], file)
		if cause := errors.Join(parts[1:]...); cause != nil {
			faults[0].Message += " " + t.respell(cause.Error())
		}
	default:
		faults = t.faultsOf(fault.At(fault.Place{File: file}, "%v", err), file)
	}
	return faults
}

// respell names the files of the scripts folder in a text as the list does.
func (w *Workbench) respell(text string) string {
	return strings.ReplaceAll(text, w.Scripts.Dir+string(filepath.Separator), w.shown()+string(filepath.Separator))
}
