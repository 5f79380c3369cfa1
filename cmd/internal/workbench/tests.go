package workbench

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/scripts"
)

// Test implements api.Workbench. After the project's tests come those of the shipped scripts that it replaces.
func (w *Workbench) Test(ctx context.Context, draft api.ScriptDraft) (results []api.ScriptTest, err error) {
	err = w.try(ctx, w.runs, draft, func(ctx context.Context, t trial) error {
		if results, err = t.runOwnTests(ctx); err != nil {
			return err
		}
		shipped, err := t.runShippedTests(ctx)
		results = append(results, shipped...)
		return err
	})
	return results, err
}

func (t trial) testOptions(f *fence) scenario.Options {
	options := project.TestOptions(t.sandbox, scenario.CoverNone)
	options.Edits = t.draft.Edits
	f.enclose(&options)
	return options
}

func (t trial) runOwnTests(ctx context.Context) ([]api.ScriptTest, error) {
	return runTests(ctx, []string{t.draft.Dir}, t.testOptions(t.fence()), t.respell)
}

// runShippedTests leaves out the strategies that the project adds, as those tests do not expect them.
func (t trial) runShippedTests(ctx context.Context) ([]api.ScriptTest, error) {
	own, err := t.ownScripts()
	if err != nil {
		return nil, err
	}
	tests := t.shippedTestsOf(own)
	if len(tests) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "qm-shipped-tests")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, scripts.Tests); err != nil {
		return nil, err
	}
	options := project.TestOptions(t.sandbox, scenario.CoverNone)
	options.Edits = adaptation.Edits{}
	var spellings []string
	for _, script := range own {
		if file := filepath.Join(dir, script.Name); isModule(script) || t.replaces(script) {
			options.Edits[file], spellings = &script.Text, append(spellings, file, script.File)
		}
	}
	for i := range tests {
		tests[i] = filepath.Join(dir, tests[i])
	}
	return runTests(ctx, tests, options, strings.NewReplacer(append(spellings, dir, adaptation.ShippedDir)...).Replace)
}

// shippedTestsOf returns the tests of the shipped scripts that some replace, unless the project
// replaces those too. Any test may reach a module.
func (t trial) shippedTestsOf(own []engine.Script) []string {
	replaced, _ := scenario.Files(t.draft.Dir, t.draft.Edits) // the project need have none
	return slices.DeleteFunc(shippedTests(), func(test string) bool {
		return slices.Contains(replaced, filepath.Join(t.draft.Dir, test)) || !slices.ContainsFunc(own, func(s engine.Script) bool {
			return t.replaces(s) && (isModule(s) || test == strings.TrimSuffix(s.Name, ".lua")+"_test.yaml")
		})
	})
}

func isModule(s engine.Script) bool { return path.Dir(s.Name) != "." }

func (t trial) replaces(s engine.Script) bool {
	if t.draft.Shipped == nil {
		return false
	}
	_, err := fs.Stat(t.draft.Shipped, s.Name)
	return err == nil
}

func (t trial) ownScripts() ([]engine.Script, error) {
	own := t.draft
	own.Shipped = nil
	return own.Read()
}

func runTests(ctx context.Context, paths []string, options scenario.Options, respell func(string) string) ([]api.ScriptTest, error) {
	report, err := scenario.Run(ctx, paths, options)
	results := []api.ScriptTest{}
	for _, r := range report.Results {
		r.Place.File, r.Failure = respell(r.Place.File), respell(r.Failure)
		results = append(results, api.ScriptTest(r))
	}
	if errors.Is(err, scenario.ErrNoTests) {
		err = nil
	}
	return results, err
}
