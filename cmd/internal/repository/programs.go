package repository

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/renameio/v2"
)

const maxProgramBytes = 1 << 30

// checked remembers the files that had their checksum, as reading one takes longer than starting it.
type checked struct {
	mu    sync.Mutex
	files map[string]fs.FileInfo
}

// Verify returns an error if the path is that of a build, and does not hold the program that was added.
// It is safe for concurrent use.
func (r *Repository) Verify(path string) error {
	at := slices.IndexFunc(r.Builds, func(b Build) bool { return r.Path(b) == path })
	if at < 0 {
		return nil
	}
	b, c := r.Builds[at], r.checked
	c.mu.Lock()
	defer c.mu.Unlock()
	now, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing from the repository; put it back with qmctl plugin add", b)
	} else if err != nil {
		return err
	}
	if then := c.files[path]; then != nil && os.SameFile(then, now) && then.Size() == now.Size() && then.ModTime().Equal(now.ModTime()) {
		return nil
	}
	if sum, err := copyProgram(io.Discard, path); err != nil {
		return err
	} else if sum != b.SHA256 {
		return fmt.Errorf("%s has been changed or damaged: its checksum is %.12s, and was %.12s when it was added; put it back with qmctl plugin add", b, sum, b.SHA256)
	}
	if c.files == nil {
		c.files = map[string]fs.FileInfo{}
	}
	c.files[path] = now
	return nil
}

// copyProgram returns the checksum of what it has copied.
func copyProgram(to io.Writer, path string) (sum string, err error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s does not exist; build it, or correct its path", path)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Mode()&0o111 == 0:
		return "", fmt.Errorf("%s is not an executable file; name the built program, and check its permissions", path)
	case info.Size() > maxProgramBytes:
		return "", fmt.Errorf("%s is larger than the 1 GiB that a plugin may have; pass it its data as a path parameter", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(to, hash), file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// Store copies a program into the folder, and leaves the index as it is. The name may be empty for
// that of the file, and the version for the next number. A program that the repository knows keeps
// its version, and mends the copy there.
func (r *Repository) Store(program, name, version string) (b Build, known bool, err error) {
	name = cmp.Or(name, filepath.Base(program))
	dir := filepath.Join(r.project, Dir)
	if b.SHA256, err = copyProgram(io.Discard, program); err != nil {
		return b, false, err
	}
	if b, known, err = r.identify(name, version, b.SHA256); err != nil {
		return b, false, err
	}
	if known && r.Verify(r.Path(b)) == nil {
		return b, true, nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return b, false, err
	}
	file, err := renameio.NewPendingFile(r.Path(b), renameio.WithTempDir(dir), renameio.WithPermissions(0o555))
	if err != nil {
		return b, false, err
	}
	defer func() { _ = file.Cleanup() }() // there is nothing to do after a success
	if sum, err := copyProgram(file, program); err != nil {
		return b, false, err
	} else if sum != b.SHA256 {
		return b, false, fmt.Errorf("%s changed while it was read; add it once it is built", program)
	}
	return b, known, file.CloseAtomicallyReplace()
}

func (r *Repository) identify(name, version, sum string) (b Build, known bool, err error) {
	builds, _ := r.Versions(name) // a new plugin has none
	highest := 0
	for _, b := range builds {
		switch {
		case b.SHA256 == sum && cmp.Or(version, b.Version) == b.Version:
			return b, true, nil
		case b.Version == version:
			return b, false, fmt.Errorf("%s is another program, with the checksum %.12s; a version never changes, so name a new one", b, b.SHA256)
		}
		if number, err := strconv.Atoi(b.Version); err == nil {
			highest = max(highest, number)
		}
	}
	b = Build{Name: name, Version: cmp.Or(version, strconv.Itoa(highest+1)), SHA256: sum, Added: time.Now().UTC().Truncate(time.Second)}
	return b, false, cmp.Or(checkLabel("name", b.Name), checkLabel("version", b.Version))
}

func checkLabel(flag, text string) error {
	if !isLabel(text) {
		return fmt.Errorf("%q cannot be a plugin's %s; give --%[2]s up to 64 of a-z, A-Z, 0-9, _, -, + and, but for the first, dots", text, flag)
	}
	return nil
}

// Delete removes the programs of builds that the saved index no longer lists.
func (r *Repository) Delete(builds ...Build) (err error) {
	for _, b := range builds {
		err = errors.Join(err, os.RemoveAll(r.Path(b)))
	}
	return err
}
