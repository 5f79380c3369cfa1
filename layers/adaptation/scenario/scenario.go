// Package scenario runs script tests: *_test.yaml and *_test.lua files that feed the production
// engine and sandbox on a virtual clock, and compare the commands that come out.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
	"github.com/qualimaster/qualimaster/layers/adaptation"
)

// ErrNoTests is the error of a path that is missing, or has no test file below it.
var ErrNoTests = errors.New("no tests")

// Options says which tests to run, and with what.
type Options struct {
	// Run is a regular expression that selects tests by name; empty selects all.
	Run string
	// LoadModel loads the model file that a test file names.
	LoadModel func(path string) (*model.Model, error)
	// ReadHistory reads the histories that models and tests name. If it is nil, those of models are left out.
	ReadHistory adaptation.HistoryReader
	// Compile must give policies that have a Coverage method, if there is to be any.
	Compile adaptation.Compiler
	Cover   Cover
	// RunSpec returns the tests that a Lua spec declares.
	RunSpec func(spec engine.Script, modules []engine.Script) ([]*yamldoc.Node, error)
	// Shipped lies under the scripts of a test's folder, unless its model says shipped: false.
	Shipped fs.FS
	// Edits are read in place of the scripts and tests that are saved.
	Edits adaptation.Edits
	// ReadWorkload reads what a test in a folder has under simulate, and returns what makes a target of that.
	ReadWorkload func(workload *yamldoc.Node, m *model.Model, dir string) (func() Target, error)
}

// Run runs the test files among and below the paths. A file that cannot be run is a failure in
// the report; the error is for a run that has nothing to do.
func Run(ctx context.Context, paths []string, options Options) (Report, error) {
	filter, err := regexp.Compile(options.Run)
	if err != nil {
		return Report{}, fmt.Errorf("the filter is no regular expression: %w", err)
	}
	files, err := find(paths, options.Edits)
	if err != nil {
		return Report{}, err
	}
	var report Report
	var names []string
	r := newRunner(options)
	for _, file := range files {
		if ctx.Err() != nil {
			break
		}
		tests, err := r.load(file)
		if err != nil {
			report.add(Result{Place: placeOf(file), Failure: err.Error()})
			continue
		}
		for _, t := range tests {
			names = append(names, t.name)
		}
		report.add(r.run(ctx, file, slices.DeleteFunc(tests, func(t test) bool { return !filter.MatchString(t.name) }))...)
	}
	if report.Coverage = r.finish(); ctx.Err() != nil {
		return Report{}, ctx.Err()
	}
	if len(report.Results) == 0 {
		return Report{}, fmt.Errorf("no test matches %q; there are %d, such as %q", options.Run, len(names), names[0])
	}
	return report, nil
}

// Files returns the test files that Run finds below a folder.
func Files(dir string, edits adaptation.Edits) ([]string, error) { return find([]string{dir}, edits) }

// Load reads a test file, and all that it names, but runs none of its tests.
func Load(file string, options Options) error {
	_, err := newRunner(options).load(file)
	return err
}

// Check runs the tests of a YAML text against a model and a policy, whichever it names. It returns the first failure.
func Check(ctx context.Context, text []byte, m *model.Model, policy engine.Policy) error {
	r := newRunner(Options{LoadModel: func(string) (*model.Model, error) { return m, nil }})
	tests, err := r.parse("the scenario", text)
	if err != nil {
		return err
	}
	noReload := func([]engine.Script) (adaptation.Policy, error) { return nil, errors.New("the policy is fixed") }
	for _, t := range tests {
		if result := newPlayer(t, policy, adaptation.Folder{}, noReload).play(ctx, t); !result.Passed {
			return errors.New(result.Failure)
		}
	}
	return nil
}

func find(paths []string, edits adaptation.Edits) ([]string, error) {
	if len(paths) == 0 {
		return nil, errors.New("no test file or folder is given")
	}
	var files []string
	for _, path := range paths {
		found, err := findBelow(filepath.Clean(path))
		if found = edited(found, path, edits); err != nil && (len(found) == 0 || !errors.Is(err, ErrNoTests)) {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds %w; their files are named *_test.yaml or *_test.lua", path, ErrNoTests)
		}
		files = append(files, found...)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// edited returns the test files below a folder as they are after the edits.
func edited(files []string, dir string, edits adaptation.Edits) []string {
	for name, text := range edits.Below(dir) {
		file := filepath.Join(dir, name)
		if files = slices.DeleteFunc(files, func(f string) bool { return f == file }); text != nil && adaptation.IsTest(name) {
			files = append(files, file)
		}
	}
	return files
}

// testsBeside returns the test files of a script.
func testsBeside(script string) (files []string) {
	for _, end := range adaptation.TestEndings {
		file := strings.TrimSuffix(script, ".lua") + end
		if _, err := os.Stat(file); err == nil {
			files = append(files, file)
		}
	}
	return files
}

func findBelow(root string) (files []string, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoTests, err)
	}
	if strings.HasSuffix(root, ".lua") && !info.IsDir() && !adaptation.IsTest(root) {
		return testsBeside(root), nil
	}
	if !info.IsDir() {
		return []string{root}, nil
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case name != "." && adaptation.Ignored(entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && adaptation.IsTest(name):
			files = append(files, filepath.Join(root, name))
		}
		return nil
	})
	return files, err
}
