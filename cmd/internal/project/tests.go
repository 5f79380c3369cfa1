package project

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/data"
	"github.com/qualimaster/qualimaster/scripts"
)

// shownFailures is how many failed tests a status names.
const shownFailures = 5

// TestOptions returns what script tests run with.
func TestOptions(sandbox *bindings.Sandbox, cover scenario.Cover) scenario.Options {
	options := scenario.Options{LoadModel: LoadModel, Compile: Compiler(sandbox), RunSpec: sandbox.Tests, Shipped: scripts.FS, Cover: cover}
	options.ReadWorkload, options.ReadHistory = WorkloadReader(WorkloadEnvironment), data.ReadHistory
	if cover != scenario.CoverNone {
		options.Compile = compiler(sandbox.CompileCovered)
	}
	return options
}

// WatchedModels returns a LoadModel that adds each file to a watcher before reading it.
func WatchedModels(w *adaptation.Watcher) func(path string) (*model.Model, error) {
	return func(path string) (*model.Model, error) {
		return loadModel(path, func(file string) ([]byte, error) {
			w.Add(file)
			return os.ReadFile(file)
		})
	}
}

// Tester returns what a host runs after each save of a scripts folder.
func Tester(folder adaptation.Folder) func(context.Context) *engine.TestStatus {
	return func(ctx context.Context) *engine.TestStatus {
		sandbox := bindings.NewSandbox()
		defer sandbox.Close()
		report, err := scenario.Run(ctx, []string{folder.Dir}, TestOptions(sandbox, scenario.CoverNone))
		if errors.Is(err, scenario.ErrNoTests) {
			return nil
		} else if err != nil {
			return &engine.TestStatus{Failed: 1, Failures: []string{err.Error()}}
		}
		status := &engine.TestStatus{Passed: report.Passes, Failed: report.Failures}
		for _, result := range report.Results {
			if !result.Passed && len(status.Failures) < shownFailures {
				first, _, _ := strings.Cut(result.Failure, "\n")
				status.Failures = append(status.Failures, strings.ReplaceAll(result.Title()+": "+first, folder.Dir, cmp.Or(folder.Shown, folder.Dir)))
			}
		}
		return status
	}
}
