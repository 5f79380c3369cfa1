package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/bus"
	"github.com/qualimaster/qualimaster/layers/data"
)

// vet finds what would keep a host from leading with a copy, or from taking up its scripts.
func vet(ctx context.Context, copied project.Project) error {
	m, err := copied.Model()
	if err != nil {
		return err
	}
	scripts, err := copied.Scripts("", m.Shipped)
	if err != nil {
		return err
	}
	sandbox := bindings.NewSandbox()
	defer sandbox.Close()
	if _, err := adaptation.Validate(m, scripts, project.Compiler(sandbox)); err != nil {
		return err
	}
	if _, err := adaptation.HistoryReader(data.ReadHistory).All(m); err != nil || !m.TestGate {
		return err
	}
	if tests := project.Tester(scripts)(ctx); tests != nil && tests.Failed > 0 {
		return fmt.Errorf("%s\n%d of %d tests fail, and test_gate is set", strings.Join(tests.Failures, "\n"), tests.Failed, tests.Failed+tests.Passed)
	}
	return ctx.Err()
}

// publisher is the api.Publisher of a leader.
type publisher struct{ *host }

func (p publisher) depot() project.Depot { return p.project.State().Depot() }

func (p publisher) Missing(files api.Publication) ([]string, error) {
	p.office.publishing.Lock()
	defer p.office.publishing.Unlock()
	if _, err := p.depot().Stock(p.project); err != nil {
		return nil, err
	}
	return p.depot().Missing(files)
}

func (p publisher) Receive(sha256 string, content io.Reader) error {
	return p.depot().Receive(sha256, content)
}

func (p publisher) Publish(ctx context.Context, request api.PublishRequest, by string) (applied api.Applied, err error) {
	err = p.office.changingProject(func() (err error) {
		applied, err = p.publish(ctx, request, by, nil)
		return err
	})
	return applied, err
}

// publish puts the model in force, and then the scripts. So a leader that is lost between the two
// leaves a pair that has been tried. Saved is the paths that count as saved through the API afterwards.
func (p publisher) publish(ctx context.Context, request api.PublishRequest, by string, saved []string) (applied api.Applied, err error) {
	o := p.office
	before, err := p.depot().Stock(p.project)
	if err != nil {
		return applied, err
	}
	changes := project.FileChanges(before, request.Files)
	if err := p.checkSaved(changes, request.Files); err != nil && !request.Overwrite {
		return applied, err
	}
	if err := p.propose(ctx, request.Files); err != nil {
		return applied, err
	}
	applied, err = p.applyModel(ctx, withScriptsOf(before, request.Files), request.ApplyRequest, by)
	applied.Files = changes
	if err != nil || request.DryRun {
		return applied, errors.Join(err, o.settle(p.depot().Lay(before, p.project)))
	}
	if err := o.settle(errors.Join(p.depot().Lay(request.Files, p.project), p.project.SetSaved(saved), p.depot().Clear())); err != nil {
		return applied, err
	}
	if err := p.trimDraft(changes, request.Files); err != nil {
		applied.Troubles = append(applied.Troubles, "the console may still show an earlier draft: "+err.Error())
	}
	if p.coordinator.Model().Shipped == p.model.Shipped { // else the next term reads the scripts
		order := command.Order{Command: command.Command{Op: command.Reload}, By: by, Reason: request.Reason}
		applied.Troubles = append(applied.Troubles, p.reloadIfChanged(ctx, changes, order)...)
	}
	return applied, nil
}

// propose checks a publication, and shows it to the workers as the candidate.
func (p publisher) propose(ctx context.Context, files api.Publication) (err error) {
	if missing, err := p.depot().Missing(files); err != nil {
		return err
	} else if len(missing) > 0 {
		return fmt.Errorf("the leader lacks %d of the files, as when another has been elected meanwhile; apply again", len(missing))
	}
	if _, has := files[project.ModelFile]; !has {
		return fmt.Errorf("the publication has no %s", project.ModelFile)
	}
	o, candidate := p.office, p.project.Candidate()
	if o.candidate == nil {
		if o.candidate, err = o.links.vault.Claim(ctx, candidateFolder, o.term.Epoch, candidate.Dir, nil); err != nil {
			return err
		}
	}
	if err := p.depot().Lay(files, candidate); err != nil {
		return err
	}
	if err := vet(ctx, candidate); err != nil {
		return err
	}
	return o.commit(ctx, o.candidate)
}

func (p publisher) applyModel(ctx context.Context, files api.Publication, request api.ApplyRequest, by string) (api.Applied, error) {
	if err := p.depot().Lay(files, p.project); err != nil {
		return api.Applied{}, err
	}
	return p.applyFolder(ctx, request, by)
}

// reloadIfChanged leaves a rollback in force unless the scripts have changed.
func (p publisher) reloadIfChanged(ctx context.Context, changes []api.FileChange, order command.Order) (troubles []string) {
	if !slices.ContainsFunc(changes, func(c api.FileChange) bool { return isScript(c.Path) }) {
		return nil
	}
	outcome, err := bus.Orders.Asker(p.bus)(ctx, order)
	if err == nil && outcome.Result != command.Applied {
		err = errors.New(outcome.Reason)
	}
	if err != nil {
		return []string{"the scripts are published, but not in force: " + err.Error()}
	}
	return nil
}

func isScript(path string) bool {
	name, in := strings.CutPrefix(path, project.ScriptsDir+"/")
	return in && adaptation.IsScript(name)
}

// withScriptsOf returns a publication that has the scripts of another.
func withScriptsOf(other, files api.Publication) api.Publication {
	mixed := maps.Clone(files)
	maps.DeleteFunc(mixed, func(path string, _ api.PublishedFile) bool { return isScript(path) })
	for path, f := range other {
		if isScript(path) {
			mixed[path] = f
		}
	}
	return mixed
}

// changingProject has changes take turns.
func (o *office) changingProject(change func() error) error {
	o.publishing.Lock()
	defer o.publishing.Unlock()
	if err := o.restraint(); err != nil {
		return err
	}
	return change()
}

// settle commits the copy that has just been laid out. If either has failed, the copy may differ from
// what is stored, and so the term ends: the next begins with the latter.
func (o *office) settle(laying error) error {
	err := laying
	if err == nil {
		err = o.commit(o.ctx, o.published)
	}
	if err != nil {
		err = fmt.Errorf("the project could not be stored: %w", err)
		o.end(err)
	}
	return err
}
