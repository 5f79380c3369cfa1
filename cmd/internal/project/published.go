package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/qualimaster/qualimaster/cmd/internal/repository"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/adaptation"
)

// Published returns this machine's copy of the project that its cluster runs. The copy has p's
// state, and its model takes from p's folder the files that are not published, such as those of file connectors.
func (p Project) Published() Project { return p.copyIn("published") }

// Candidate is like Published, for the project that the leader is about to publish, or last was.
func (p Project) Candidate() Project { return p.copyIn("candidate") }

func (p Project) copyIn(folder string) Project {
	return Project{Dir: p.State().path(folder), home: p.Home().Dir}
}

// IsCopy reports whether the project is a copy of a published one.
func (p Project) IsCopy() bool { return p.home != "" }

// Home returns the project in whose state a copy lies, and any other project itself.
func (p Project) Home() Project { return Project{Dir: cmp.Or(p.home, p.Dir)} }

// FollowsLeader reports whether a file of the state is handed from one leader of a cluster to the next.
func (s State) FollowsLeader(relative string) bool {
	path := s.path(relative)
	_, drafted := below(s.Draft().Dir, path)
	return drafted && filepath.Base(path)[0] != '.' || path == s.Journal() || path == s.Cockpits() || adaptation.IsState(relative)
}

// environment loads a copy's model as if it lay in its home.
func (p Project) environment(plugins *repository.Repository) model.Environment {
	env := environment(p.Home().Dir, os.ReadFile, plugins)
	if !p.IsCopy() {
		return env
	}
	env.ReadFile = p.readCopied
	env.Glob = func(pattern string) ([]string, error) {
		paths, err := filepath.Glob(spec.Rebase(pattern, model.EscapeGlob(p.home), model.EscapeGlob(p.Dir)))
		for i := range paths {
			paths[i] = spec.Rebase(paths[i], p.Dir, p.home)
		}
		return paths, err
	}
	env.Locate = func(path string) string {
		if copied := spec.Rebase(path, p.home, p.Dir); path != p.home && exists(copied) {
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

// savedFile lists what has been saved into a copy since it was published. It travels with the copy.
func (p Project) savedFile() string { return filepath.Join(p.Dir, stateDir, "saved.json") }

type savedPaths struct {
	Version int      `json:"version"`
	Paths   []string `json:"paths"`
}

// Saved returns the paths of a copy that have been saved through the API since it was published.
func (p Project) Saved() ([]string, error) {
	var saved savedPaths
	data, err := os.ReadFile(p.savedFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	return saved.Paths, err
}

// SetSaved replaces that list.
func (p Project) SetSaved(paths []string) error {
	if len(paths) == 0 {
		return os.RemoveAll(p.savedFile())
	}
	return replaceFile(p.savedFile(), 0o600, func(to io.Writer) error {
		return json.NewEncoder(to).Encode(savedPaths{Version: 1, Paths: slices.Compact(slices.Sorted(slices.Values(paths)))})
	})
}
