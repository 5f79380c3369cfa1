package project

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/cmd/internal/repository"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/api"
)

// The limits of a publication. The depth also ends a loop of symbolic links.
const (
	maxPublishedFiles = 2000
	maxPublishedBytes = 2 << 30
	maxPublishedDepth = 20
)

var (
	errTooMany = fmt.Errorf("a publication may have %d files; join some, or name a folder of data by an absolute path that every worker has", maxPublishedFiles)
	errTooBig  = fmt.Errorf("a publication may hold %d GiB; name large data by an absolute path that every worker has", maxPublishedBytes>>30)
)

// Publication lists what a cluster needs of the project: the model, the scripts folder, the index of the
// plugins, and the files in the project that the model names, but for those of file connectors.
func (p Project) Publication() (api.Publication, error) {
	named := []string{filepath.Join(p.Dir, ScriptsDir), filepath.Join(p.Dir, repository.IndexFile)}
	m, err := p.modelIn(func(env *model.Environment) {
		env.Locate = func(path string) string {
			named = append(named, path)
			return path
		}
	})
	if err != nil {
		return nil, err
	}
	for name := range m.Text {
		named = append(named, m.Path(name))
	}
	found := gathering{project: p, sizes: map[string]int64{}}
	for _, path := range slices.Sorted(slices.Values(named)) {
		if relative, in := below(p.Dir, path); in && relative != "." {
			if err := found.add(relative); err != nil {
				return nil, fmt.Errorf("cannot publish %s: %w", relative, err)
			}
		}
	}
	return describe(p.Dir, slices.Collect(maps.Keys(found.sizes)))
}

// gathering collects files, and follows symbolic links.
type gathering struct {
	project Project
	sizes   map[string]int64
	total   int64
}

func (g *gathering) add(relative string) error {
	path := filepath.Join(g.project.Dir, relative)
	info, err := os.Stat(path)
	if _, has := g.sizes[relative]; has || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := errors.Join(checkPublishedPath(relative), g.checkNotState(path)); err != nil {
		return err
	}
	if info.IsDir() {
		return g.addFolder(relative)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	if g.sizes[relative] = info.Size(); len(g.sizes) > maxPublishedFiles {
		return errTooMany
	}
	if g.total += info.Size(); g.total > maxPublishedBytes {
		return errTooBig
	}
	return nil
}

// addFolder leaves out what is hidden, and what editors leave lying about.
func (g *gathering) addFolder(relative string) error {
	entries, err := os.ReadDir(filepath.Join(g.project.Dir, relative))
	for _, entry := range entries {
		if name := entry.Name(); err == nil && strings.IndexAny(name, ".#~") != 0 && !strings.HasSuffix(name, "~") {
			err = g.add(filepath.Join(relative, name))
		}
	}
	return err
}

func (g *gathering) checkNotState(path string) error {
	state, _ := filepath.EvalSymlinks(g.project.State().Dir) // there may be none
	target, err := filepath.EvalSymlinks(path)
	if _, in := below(state, target); in && state != "" {
		return errors.New("it leads into .qm, which holds accounts and tokens and is never published")
	}
	return err
}

func checkPublishedPath(path string) error {
	switch steps := strings.Split(path, "/"); {
	case !fs.ValidPath(path) || path == ".":
		return fmt.Errorf("%q is no plain path within a project", path)
	case strings.EqualFold(steps[0], stateDir):
		return fmt.Errorf("%s is part of a host's state, which is never published", path)
	case len(steps) > maxPublishedDepth:
		return fmt.Errorf("a path is over %d folders deep; look for a symbolic link that leads in a circle", maxPublishedDepth)
	}
	return nil
}

func describe(dir string, paths []string) (api.Publication, error) {
	files := api.Publication{}
	for _, path := range paths {
		f, err := copyFile(io.Discard, filepath.Join(dir, path))
		if err != nil {
			return nil, err
		}
		files[path] = f
	}
	return files, nil
}

// copyFile describes what it has copied.
func copyFile(to io.Writer, path string) (f api.PublishedFile, err error) {
	file, err := os.Open(path)
	if err != nil {
		return f, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return f, err
	}
	f.Executable = info.Mode()&0o111 != 0
	f.SHA256, err = copySummed(to, file)
	return f, err
}

func copySummed(to io.Writer, from io.Reader) (sum string, err error) {
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(to, hash), from)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// FileChanges lists what differs between two publications, by path.
func FileChanges(before, after api.Publication) (changes []api.FileChange) {
	for path, f := range after {
		if was, had := before[path]; !had {
			changes = append(changes, api.FileChange{Path: path, Change: "added"})
		} else if was != f {
			changes = append(changes, api.FileChange{Path: path, Change: "changed", Was: was.SHA256})
		}
	}
	for path, was := range before {
		if _, has := after[path]; !has {
			changes = append(changes, api.FileChange{Path: path, Change: "removed", Was: was.SHA256})
		}
	}
	slices.SortFunc(changes, func(a, b api.FileChange) int { return strings.Compare(a.Path, b.Path) })
	return changes
}
