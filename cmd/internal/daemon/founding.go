package daemon

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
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
	return o.project.State().SetInStep(files)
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
	} else if err == nil {
		_ = s.project.State().SetInStep(own) // it only serves a warning of qmctl apply
	}
}
