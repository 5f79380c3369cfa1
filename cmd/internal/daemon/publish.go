package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/bus"
	"github.com/qualimaster/qualimaster/layers/data"
)

var errNoProject = errors.New("there is no project to publish")

// publishHome gives a new cluster the project in the host's own folder.
func (o *office) publishHome() error {
	if o.project.Exists() != nil {
		return errNoProject
	}
	files, err := o.project.Publication()
	if err != nil {
		return exit.With(exit.WrongUsage, err)
	}
	depot := o.project.State().Depot()
	for path, f := range files {
		if err := depot.Take(filepath.Join(o.project.Dir, path), f); err != nil {
			return err
		}
	}
	if err := errors.Join(depot.Lay(files, o.project.Published()), depot.Clear()); err != nil {
		return err
	}
	if err := vet(o.ctx, o.project.Published()); err != nil {
		return exit.With(exit.WrongUsage, err)
	}
	if err := o.commit(o.ctx, o.published); err != nil {
		return err
	}
	o.compared = true
	o.print(fmt.Sprintf("published the project in %s", o.project.Dir))
	return nil
}

// compareProjects says once if the host's folder holds another project than the cluster runs.
func (s *standby) compareProjects() {
	if s.compared || s.project.Exists() != nil {
		return
	}
	s.compared = true
	const runs = "the cluster runs the published project, and not the one in %s, %s"
	own, ownErr := s.project.Publication()
	published, err := s.project.Published().Files()
	if changes := project.FileChanges(published, own); ownErr != nil {
		s.print(fmt.Sprintf(runs, s.project.Dir, "which cannot be published:\n"+ownErr.Error()))
	} else if err == nil && len(changes) > 0 {
		s.print(fmt.Sprintf(runs, s.project.Dir, "where "+report.FileChanges(changes)+"; qmctl apply publishes it"))
	}
}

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

// Publish puts the model in force, and then the scripts. So a leader that is lost between the two
// leaves a pair that has been tried.
func (p publisher) Publish(ctx context.Context, request api.PublishRequest, by string) (applied api.Applied, err error) {
	o := p.office
	o.publishing.Lock()
	defer o.publishing.Unlock()
	if err := o.restraint(); err != nil {
		return applied, err
	}
	before, err := p.depot().Stock(p.project)
	if err != nil {
		return applied, err
	}
	changes := project.FileChanges(before, request.Files)
	if err := p.checkSaved(changes); err != nil && !request.Overwrite {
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
	if err := o.settle(errors.Join(p.depot().Lay(request.Files, p.project), p.project.SetSaved(nil), p.depot().Clear())); err != nil {
		return applied, err
	}
	if p.coordinator.Model().Shipped == p.model.Shipped { // else the next term reads the scripts
		order := command.Order{Command: command.Command{Op: command.Reload}, By: by, Reason: request.Reason}
		applied.Troubles = append(applied.Troubles, p.reloadIfChanged(ctx, changes, order)...)
	}
	return applied, nil
}

// checkSaved keeps a folder that is behind from undoing what others have saved.
func (p publisher) checkSaved(changes []api.FileChange) error {
	saved, err := p.project.Saved()
	saved = slices.DeleteFunc(saved, func(path string) bool {
		return !slices.ContainsFunc(changes, func(c api.FileChange) bool { return c.Path == path })
	})
	if len(saved) > 0 {
		return fmt.Errorf("this would undo what has been saved through the console or the API in %s; copy that from %s on the host %s, or give --overwrite",
			strings.Join(saved, ", "), p.project.Dir, p.settings.Name)
	}
	return err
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

// saving runs what edits some files of the host's project. In a cluster it publishes them too.
func (h *host) saving(paths []string, edit func() error) error {
	o := h.office
	if o == nil {
		return edit()
	}
	o.publishing.Lock()
	defer o.publishing.Unlock()
	if err := o.restraint(); err != nil {
		return err
	}
	saved, err := h.project.Saved()
	if err != nil {
		return err
	}
	if err = edit(); err == nil {
		saved = append(saved, paths...)
	}
	return errors.Join(err, o.settle(h.project.SetSaved(saved)))
}
