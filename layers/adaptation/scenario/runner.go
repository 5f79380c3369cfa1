package scenario

import (
	"context"
	"path/filepath"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/adaptation"
)

// runner is one run. It loads each model once, and each folder's scripts: as a policy keeps
// nothing, tests can share it.
type runner struct {
	Options
	models   map[string]loaded[*model.Model]
	policies map[policyKey]loaded[adaptation.Policy]
	coverer  *coverer
}

type loaded[T any] struct {
	value T
	err   error
}

type policyKey struct {
	dir, only string
	shipped   bool
}

func newRunner(options Options) *runner {
	r := &runner{Options: options, models: map[string]loaded[*model.Model]{}, policies: map[policyKey]loaded[adaptation.Policy]{}, coverer: newCoverer()}
	if r.Cover != CoverNone {
		r.Compile = r.coverer.measuring(r.Compile)
	}
	return r
}

func once[K comparable, T any](cache map[K]loaded[T], key K, load func() (T, error)) (T, error) {
	known, found := cache[key]
	if !found {
		known.value, known.err = load()
		cache[key] = known
	}
	return known.value, known.err
}

func (r *runner) model(path string) (*model.Model, error) {
	return once(r.models, path, func() (*model.Model, error) { return r.LoadModel(path) })
}

// run plays the tests of one file.
func (r *runner) run(ctx context.Context, file string, tests []test) (results []Result) {
	for _, t := range tests {
		folder := adaptation.Folder{Dir: filepath.Dir(file), Only: t.script, Edits: r.Edits}
		if t.model.Shipped {
			folder.Shipped = r.Shipped
		}
		policy, err := once(r.policies, policyKey{folder.Dir, folder.Only, t.model.Shipped}, func() (adaptation.Policy, error) {
			if r.Cover != CoverNone {
				r.coverer.show(folder, r.Cover)
			}
			return r.Compile.Load(folder, nil)
		})
		if err != nil {
			return append(results, Result{Place: placeOf(file), Failure: err.Error()})
		}
		if results = append(results, newPlayer(t, policy, folder, r.Compile).play(ctx, t)); ctx.Err() != nil {
			break
		}
	}
	return results
}

// finish closes the policies, and returns their coverage.
func (r *runner) finish() []Coverage {
	for _, policy := range r.policies {
		if policy.err == nil {
			policy.value.Close()
		}
	}
	return r.coverer.report()
}
