package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/qualimaster/qualimaster/cmd/internal/repository"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/plugins/host"
)

// verified keeps a program of the repository from being run, even to be asked, once it has been changed.
func verified[T any](plugins *repository.Repository, describe func(string) (T, error)) func(string) (T, error) {
	return func(path string) (described T, err error) {
		if err := plugins.Verify(path); err != nil {
			return described, err
		}
		return describe(path)
	}
}

// Declarations reads the model's types and families, whose plugins need not exist yet.
func (p Project) Declarations() (model.Declarations, error) {
	if err := p.Exists(); err != nil {
		return model.Declarations{}, err
	}
	return model.LoadDeclarations(ModelFile, model.Environment{Dir: p.Dir, Catalog: catalog(), ReadFile: os.ReadFile, Glob: filepath.Glob})
}

// ModelWith is Model with another state of the plugin repository than the saved one.
func (p Project) ModelWith(plugins *repository.Repository) (*model.Model, error) {
	return model.Load(ModelFile, p.environment(plugins))
}

// ChangePlugins reads the repository, and keeps others from changing it until release. The state folder must exist.
func (p Project) ChangePlugins(ctx context.Context) (plugins *repository.Repository, release func(), err error) {
	lock := flock.New(p.State().path("plugins.lock"))
	if _, err := lock.TryLockContext(ctx, lockWait); err != nil {
		return nil, nil, err
	}
	if plugins, err = repository.Open(p.Dir); err != nil {
		return nil, nil, errors.Join(err, lock.Unlock())
	}
	return plugins, func() { _ = lock.Unlock() }, nil
}

// PartsOf asks a program what it serves.
func PartsOf(program string) (parts []repository.Part, err error) {
	families, err := host.Describe(program)
	if err != nil {
		return nil, err
	}
	connectors, err := host.DescribeConnectors(program)
	if err != nil {
		return nil, err
	}
	for _, family := range families {
		for _, member := range family.Members {
			parts = append(parts, repository.Part{Kind: observe.Family, Family: family.Name, Name: member.Name})
		}
	}
	for _, source := range connectors.Sources {
		parts = append(parts, repository.Part{Kind: observe.Source, Name: source.Name})
	}
	for _, sink := range connectors.Sinks {
		parts = append(parts, repository.Part{Kind: observe.Sink, Name: sink.Name})
	}
	if parts == nil {
		return nil, fmt.Errorf("plugin %s serves no member, source or sink; pass one to sdk.Serve or sdk.ServeConnectors", program)
	}
	return parts, nil
}

// CheckPlugins returns the faults that a change to the repository brings into the model, and any of the
// builds named. Others may stay, as in a model whose plugins are added one by one; then there is no model.
func (p Project) CheckPlugins(before, after *repository.Repository, named ...repository.Build) (*model.Model, error) {
	m, err := p.ModelWith(after)
	faults, are := errors.AsType[fault.List](err)
	if !are {
		return m, err
	}
	_, err = p.ModelWith(before)
	old, _ := errors.AsType[fault.List](err)
	return nil, slices.DeleteFunc(faults, func(f fault.Fault) bool {
		return slices.Contains(old, f) && !slices.ContainsFunc(named, func(b repository.Build) bool { return strings.Contains(f.Message, b.String()) })
	}).Err()
}
