// Package repository keeps a project's plugin programs, by version and checksum.
package repository

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

const (
	// Dir is the repository's folder in a project.
	Dir = "plugins"
	// IndexFile lists what it holds.
	IndexFile = Dir + "/index.json"
	format    = 1
)

var (
	validLabel    = regexp.MustCompile(`^[A-Za-z0-9_-][A-Za-z0-9_.+-]*$`)
	validChecksum = regexp.MustCompile(`^[0-9a-f]+$`)
)

func isLabel(text string) bool { return len(text) <= 64 && validLabel.MatchString(text) }

// Build is one version of a plugin's program.
type Build struct {
	Name    string    `json:"name"`
	Version string    `json:"version"`
	SHA256  string    `json:"sha256"`
	Added   time.Time `json:"added"`
	Serves  []Part    `json:"serves"`
}

// String is also the name of the program's file.
func (b Build) String() string { return b.Name + "@" + b.Version }

// Part is a member of a family, a source or a sink.
type Part struct {
	Kind   observe.Kind `json:"kind"`
	Family string       `json:"family,omitempty"`
	Name   string       `json:"name"`
}

func (p Part) String() string {
	if p.Kind == observe.Family {
		return "member " + p.Family + "/" + p.Name
	}
	return string(p.Kind) + " " + p.Name
}

// Repository is the index of a project's plugins, as it was read or is about to be saved.
type Repository struct {
	Format int `json:"format"`
	// InUse has the version of each plugin that the model gets.
	InUse  map[string]string `json:"in_use"`
	Builds []Build           `json:"builds"`

	project string
	checked *checked
}

// Open reads a project's index, which need not exist. What is wrong in it is a fault.List.
func Open(project string) (*Repository, error) {
	r := &Repository{Format: format, InUse: map[string]string{}, project: project, checked: &checked{}}
	data, err := os.ReadFile(filepath.Join(project, IndexFile))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err == nil {
		err = r.parse(data)
	}
	if err != nil {
		return nil, fault.List{fault.At(fault.Place{File: IndexFile}, "%v; restore the file, or delete it and add the plugins again", err)}
	}
	return r, nil
}

func (r *Repository) parse(data []byte) error {
	r.Format = 0
	switch err := json.Unmarshal(data, r); {
	case r.Format > format:
		return fmt.Errorf("it has format %d, which a later release wrote, and this one reads %d", r.Format, format)
	case err != nil:
		return fmt.Errorf("it is damaged (%w)", err)
	case r.Format != format || r.InUse == nil:
		return errors.New("it is no index of plugins")
	}
	for _, b := range r.Builds {
		if !isLabel(b.Name) || !isLabel(b.Version) || len(b.SHA256) != 64 || !validChecksum.MatchString(b.SHA256) {
			return fmt.Errorf("the name, version or checksum of %q is damaged", b)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.InUse)) {
		if _, err := r.Find(name, r.InUse[name]); err != nil {
			return fmt.Errorf("it is damaged (%w)", err)
		}
	}
	return nil
}

// Save replaces the index in one step.
func (r *Repository) Save() error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(r.project, IndexFile), append(data, '\n'), 0o666, renameio.WithTempDir(filepath.Join(r.project, Dir)))
}

// Path returns where a build's program is kept.
func (r *Repository) Path(b Build) string { return filepath.Join(r.project, Dir, b.String()) }

// Versions returns a plugin's builds, oldest first, or an error that suggests another.
func (r *Repository) Versions(name string) (builds []Build, err error) {
	var names []string
	for _, b := range r.Builds {
		if names = append(names, b.Name); b.Name == name {
			builds = append(builds, b)
		}
	}
	if builds == nil {
		return nil, fmt.Errorf("there is no plugin %q in the repository%s", name, fault.Suggest(name, names))
	}
	return builds, nil
}

// Find returns a build, or an error that suggests another.
func (r *Repository) Find(name, version string) (Build, error) {
	builds, err := r.Versions(name)
	if err != nil {
		return Build{}, err
	}
	var versions []string
	for _, b := range builds {
		if versions = append(versions, b.Version); b.Version == version {
			return b, nil
		}
	}
	return Build{}, fmt.Errorf("plugin %s has no version %q%s", name, version, fault.Suggest(version, versions))
}

// Uses reports whether the build is the one of its plugin that the model gets.
func (r *Repository) Uses(b Build) bool { return r.InUse[b.Name] == b.Version }

// Using returns a copy in which a build is listed and in use.
func (r *Repository) Using(b Build) *Repository {
	next := r.Listing(b)
	next.InUse[b.Name] = b.Version
	return next
}

// Listing returns a copy in which a build is listed.
func (r *Repository) Listing(b Build) *Repository {
	next := r.Without()
	if _, err := r.Find(b.Name, b.Version); err != nil {
		next.Builds = append(next.Builds, b)
	}
	return next
}

// Without returns a copy that lacks some builds.
func (r *Repository) Without(builds ...Build) *Repository {
	next := *r
	next.InUse, next.Builds = maps.Clone(r.InUse), append([]Build{}, r.Builds...)
	for _, gone := range builds {
		next.Builds = slices.DeleteFunc(next.Builds, func(b Build) bool { return b.String() == gone.String() })
		if r.Uses(gone) {
			delete(next.InUse, gone.Name)
		}
	}
	return &next
}

// CheckRivals returns an error if another plugin in use serves one of the build's parts.
func (r *Repository) CheckRivals(b Build) error {
	for _, other := range r.Builds {
		for _, part := range other.Serves {
			if r.Uses(other) && other.Name != b.Name && slices.Contains(b.Serves, part) {
				return fmt.Errorf("plugin %s serves %s already; to replace it, add this one with --name %[1]s", other.Name, part)
			}
		}
	}
	return nil
}

// Added returns what the builds in use serve. Plugins come in the order in which they were first added.
func (r *Repository) Added() (added []model.Added) {
	seen := map[string]bool{}
	for _, first := range r.Builds {
		b, err := r.Find(first.Name, r.InUse[first.Name])
		if err != nil || seen[b.Name] {
			continue
		}
		seen[b.Name] = true
		for _, part := range b.Serves {
			added = append(added, model.Added{
				Kind: part.Kind, Family: part.Family, Name: part.Name, Plugin: b.String(), Place: fault.Place{File: IndexFile},
			})
		}
	}
	return added
}
