package adaptation

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/qualimaster/qualimaster/engine"
)

const (
	stateFile     = "policy.json"
	storedVersion = 1
)

// IsState reports whether a file, by its slash-separated name in the state folder, is one that a loop goes on from.
func IsState(name string) bool {
	revision, _ := path.Match(revisionsDir+"/[^.]*.json", name)
	return revision || slices.Contains([]string{stateFile, profilesFile, forecastsFile, logName, olderLogName}, name)
}

// versioned is part of every stored file.
type versioned struct {
	Version int `json:"version"`
}

func (v versioned) version() int { return v.Version }

type storedState struct {
	versioned
	engine.State
}

// LoadState returns what a host has saved of its policy's state.
func LoadState(dir string) (engine.State, error) {
	stored, err := load[storedState](filepath.Join(dir, stateFile), "delete it to start without its disables, pins, settings and memory")
	return stored.State, err
}

func saveState(dir string, state engine.State) error {
	return save(filepath.Join(dir, stateFile), storedState{versioned{storedVersion}, state})
}

// load returns the zero value if there is no such file.
func load[T interface{ version() int }](file, wayOut string) (stored T, err error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return stored, nil
	} else if err != nil {
		return stored, err
	}
	switch err = json.Unmarshal(data, &stored); {
	case stored.version() > storedVersion:
		return stored, fmt.Errorf("%s has version %d, and this program reads %d; use a newer program, or %s", file, stored.version(), storedVersion, wayOut)
	case err != nil:
		return stored, fmt.Errorf("%s is damaged (%w); restore it, or %s", file, err, wayOut)
	case stored.version() != storedVersion:
		return stored, fmt.Errorf("%s is damaged (it has no version); restore it, or %s", file, wayOut)
	}
	return stored, nil
}

// save replaces a file whole or not at all.
func save(file string, stored any) error {
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	dir := filepath.Dir(file)
	err = renameio.WriteFile(file, append(data, '\n'), 0o600,
		renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600), renameio.IgnoreUmask())
	if err != nil {
		return err
	}
	// The rename outlasts a power cut only once the folder is synced.
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
