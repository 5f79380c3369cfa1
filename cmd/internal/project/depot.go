package project

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/qualimaster/qualimaster/layers/api"
)

// Depot holds contents by checksum, from which a leader lays out its copies of the project.
type Depot struct{ dir string }

// Depot returns the host's depot.
func (s State) Depot() Depot { return Depot{s.path("depot")} }

func (d Depot) path(sum string) string { return filepath.Join(d.dir, filepath.Base(sum)) }

// Clear removes every content.
func (d Depot) Clear() error { return os.RemoveAll(d.dir) }

// Receive keeps a content, if it has the checksum.
func (d Depot) Receive(sum string, content io.Reader) error {
	return replaceFile(d.path(sum), 0o600, func(to io.Writer) error {
		limited := &io.LimitedReader{R: content, N: maxPublishedBytes + 1}
		switch found, err := copySummed(to, limited); {
		case err != nil:
			return err
		case limited.N == 0:
			return errTooBig
		case found != sum:
			return errors.New("it has changed since its checksum was taken; apply again")
		}
		return nil
	})
}

// Stock keeps the contents of a copy, so that it can be laid out again, and returns its files.
// It links them, which is sound as a copy's files are replaced and never written to.
func (d Depot) Stock(from Project) (api.Publication, error) {
	files, err := from.Files()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return nil, err
	}
	for path, f := range files {
		if source := filepath.Join(from.Dir, path); !exists(d.path(f.SHA256)) && os.Link(source, d.path(f.SHA256)) != nil {
			if err := d.Take(source, f); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// Take receives the content of a file.
func (d Depot) Take(path string, f api.PublishedFile) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := d.Receive(f.SHA256, content); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Missing checks a publication's paths and size, and returns the checksums of the contents that the depot lacks.
func (d Depot) Missing(files api.Publication) (sums []string, err error) {
	if len(files) > maxPublishedFiles {
		return nil, errTooMany
	}
	var total int64
	for path, f := range files {
		if err := checkPublishedPath(path); err != nil {
			return nil, err
		}
		if info, err := os.Stat(d.path(f.SHA256)); err != nil {
			sums = append(sums, f.SHA256)
		} else if total += info.Size(); total > maxPublishedBytes {
			return nil, errTooBig
		}
	}
	slices.Sort(sums)
	return slices.Compact(sums), nil
}

// Lay makes a copy hold a publication, and touches only the files that differ.
func (d Depot) Lay(files api.Publication, into Project) error {
	present, err := into.Files()
	if err != nil {
		return err
	}
	for path := range present {
		if _, stays := files[path]; stays {
			continue
		}
		// The folders that it empties go too, as a file may come in the place of one.
		for path != "." && os.Remove(filepath.Join(into.Dir, path)) == nil {
			path = filepath.Dir(path)
		}
	}
	for path, f := range files {
		if present[path] == f {
			continue
		}
		mode := fs.FileMode(0o600)
		if f.Executable {
			mode = 0o700
		}
		err := replaceFile(filepath.Join(into.Dir, path), mode, func(to io.Writer) error {
			_, err := copyFile(to, d.path(f.SHA256))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Files lists the publication that a copy holds.
func (p Project) Files() (api.Publication, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(p.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist) || path == stateDir:
			return fs.SkipDir
		case err == nil && entry.Type().IsRegular():
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return describe(p.Dir, paths)
}

func replaceFile(path string, mode fs.FileMode, write func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }() // there is nothing to do after a success
	if err := write(pending); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
