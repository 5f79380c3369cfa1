package vault

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
)

// tree is the local side of a folder.
type tree struct {
	dir    string
	filter func(relative string) bool
}

func (t tree) keeps(relative string) bool  { return t.filter == nil || t.filter(relative) }
func (t tree) path(relative string) string { return filepath.Join(t.dir, filepath.FromSlash(relative)) }

// paths lists the files that the tree keeps.
func (t tree) paths() (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(t.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil && entry.Type().IsRegular() && t.keeps(path) {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

// has reports whether a file is there already.
func (t tree) has(relative string, wanted file) bool {
	opened, err := os.Open(t.path(relative))
	if err != nil {
		return false
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil || (info.Size()+chunkSize-1)/chunkSize != int64(len(wanted.Chunks)) {
		return false
	}
	found, err := readChunks(opened, info, nil)
	return err == nil && found.equal(wanted)
}

// readChunks reads as much of a file as info says it has, or what is left of that. It lends each chunk to seen.
func readChunks(from io.ReaderAt, info fs.FileInfo, seen func(sum string, chunk []byte) error) (file, error) {
	f := file{Executable: info.Mode()&0o100 != 0}
	buffer := make([]byte, min(info.Size(), chunkSize))
	for offset, cutBack := int64(0), false; offset < info.Size() && !cutBack; offset += chunkSize {
		n, err := from.ReadAt(buffer[:min(info.Size()-offset, chunkSize)], offset)
		if cutBack = errors.Is(err, io.EOF); err != nil && !cutBack {
			return f, err
		}
		if n == 0 {
			break
		}
		sum := checksum(buffer[:n])
		if f.Chunks = append(f.Chunks, sum); seen != nil {
			if err := seen(sum, buffer[:n]); err != nil {
				return f, err
			}
		}
	}
	return f, nil
}

// restore makes a tree hold the files. It changes none until it has them all.
func (s shelf) restore(ctx context.Context, files listing, to tree) error {
	if err := os.MkdirAll(to.dir, 0o700); err != nil {
		return err
	}
	present, err := to.paths()
	if err != nil {
		return err
	}
	arrived := map[string]*renameio.PendingFile{}
	for path, f := range files {
		if !to.keeps(path) || to.has(path, f) {
			continue
		}
		mode := fs.FileMode(0o600)
		if f.Executable {
			mode = 0o700
		}
		pending, err := renameio.NewPendingFile(to.path(path), renameio.WithTempDir(to.dir), renameio.WithStaticPermissions(mode))
		if err != nil {
			return err
		}
		defer func() { _ = pending.Cleanup() }()
		if err := s.download(ctx, f, pending); err != nil {
			return err
		}
		arrived[path] = pending
	}
	for _, path := range slices.DeleteFunc(present, func(path string) bool { _, stays := files[path]; return stays }) {
		if err := to.remove(path); err != nil {
			return err
		}
	}
	for path, pending := range arrived {
		if err := errors.Join(os.MkdirAll(filepath.Dir(to.path(path)), 0o700), pending.CloseAtomicallyReplace()); err != nil {
			return err
		}
	}
	return nil
}

// remove takes the folders that it empties along, as a file may come in the place of one.
func (t tree) remove(relative string) error {
	err := os.RemoveAll(t.path(relative))
	for dir := filepath.Dir(relative); dir != "." && os.Remove(t.path(dir)) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}

func (s shelf) download(ctx context.Context, f file, to io.WriterAt) error {
	downloads, ctx := errgroup.WithContext(ctx)
	downloads.SetLimit(inFlight)
	for i, sum := range f.Chunks {
		downloads.Go(func() error {
			chunk, err := s.get(ctx, sum)
			if err == nil {
				_, err = to.WriteAt(chunk, int64(i)*chunkSize)
			}
			return err
		})
	}
	return downloads.Wait()
}
