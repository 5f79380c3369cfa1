package project

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/qualimaster/qualimaster/cmd/internal/repository"
	"github.com/qualimaster/qualimaster/engine/model"
)

// Published returns this machine's copy of the project that its cluster runs. The copy has p's
// state, and its model takes from p's folder the files that are not published, such as those of file connectors.
func (p Project) Published() Project { return p.copyIn("published") }

// Candidate is like Published, for the project that the leader is about to publish, or last was.
func (p Project) Candidate() Project { return p.copyIn("candidate") }

func (p Project) copyIn(folder string) Project {
	return Project{Dir: p.State().path(folder), home: p.Home().Dir}
}

// Home returns the project in whose state a copy lies, and any other project itself.
func (p Project) Home() Project { return Project{Dir: cmp.Or(p.home, p.Dir)} }

// Portable spells a path of p's model so that Local finds that file on any machine of the cluster.
func (p Project) Portable(path string) string {
	if relative, in := below(p.Home().Dir, path); in {
		return relative
	}
	return path
}

// Local undoes Portable.
func (p Project) Local(portable string) string {
	if filepath.IsAbs(portable) || portable == "" || portable == "-" {
		return portable
	}
	return filepath.Join(p.Home().Dir, portable)
}

// environment loads a copy's model as if it lay in its home.
func (p Project) environment(plugins *repository.Repository) model.Environment {
	env := environment(p.Home().Dir, os.ReadFile, plugins)
	if p.home == "" {
		return env
	}
	env.ReadFile = func(path string) ([]byte, error) { return os.ReadFile(rebase(path, p.home, p.Dir)) }
	env.Glob = func(pattern string) ([]string, error) {
		paths, err := filepath.Glob(rebase(pattern, model.EscapeGlob(p.home), model.EscapeGlob(p.Dir)))
		for i := range paths {
			paths[i] = rebase(paths[i], p.Dir, p.home)
		}
		return paths, err
	}
	env.Locate = func(path string) string {
		if copied := rebase(path, p.home, p.Dir); path != p.home && exists(copied) {
			return copied
		}
		return path
	}
	return env
}

func below(dir, path string) (relative string, in bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// rebase moves a path from one folder to another, if it lies in the first.
func rebase(path, from, to string) string {
	if relative, in := below(from, path); in {
		return filepath.Join(to, relative)
	}
	return path
}
