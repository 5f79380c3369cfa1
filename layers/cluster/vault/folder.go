package vault

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/layers/cluster/jet"
)

// errMoving says that a file went away or was rewritten while it was read.
var errMoving = errors.New("a file is changing")

// Folder is a claim on a folder of the vault, and its local copy.
type Folder struct {
	// WasNew says that it had never held a file when it was claimed.
	WasNew bool

	shelf shelf
	local tree

	turn   chan struct{}   // held for a commit
	head   manifest        // the last that is known to be stored
	stored map[string]bool // the chunks that the next manifest may name
	known  map[stamp]file  // which need not be read again
}

// stamp identifies a state of a file, under whichever name.
type stamp struct {
	inode          uint64
	size, modified int64
	mode           fs.FileMode
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

// settled reports whether any further write would change the file's stamp. The clock of a file system is coarse.
func settled(info fs.FileInfo) bool {
	if info.ModTime().Nanosecond() == 0 {
		return time.Since(info.ModTime()) > 2*time.Second
	}
	return time.Since(info.ModTime()) > 20*time.Millisecond
}

// Commit stores the files as they are now, all or nothing. Only what is new travels. Of a file that grows
// meanwhile it stores a beginning. It fails with ErrFenced once the folder has a later owner, even if nothing
// has changed. After an error, the files may or may not have been stored. Calls may overlap, and take turns.
func (f *Folder) Commit(ctx context.Context) error {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return f.shelf.blame(ctx.Err())
	}
	files, err := f.upload(ctx)
	for errors.Is(err, errMoving) {
		if err = ctx.Err(); err == nil {
			files, err = f.upload(ctx)
		}
	}
	if err == nil {
		err = f.publish(ctx, files)
	}
	if jet.IsRefusal(err) {
		// What has been sent would keep a full stream full. The last manifest once more sweeps it away.
		if f.known = nil; errors.Is(f.publish(ctx, f.head.Files), ErrFenced) {
			err = ErrFenced
		}
	}
	return f.shelf.blame(err)
}

func (f *Folder) publish(ctx context.Context, files listing) error {
	for {
		next, err := f.shelf.replace(ctx, f.head.holding(files))
		if err == nil {
			f.head, f.stored = next, files.chunks()
			f.shelf.sweep(ctx, next)
		}
		if !errors.Is(err, errConflict) {
			return err
		}
		head, err := f.shelf.head(ctx)
		switch {
		case err != nil:
			return err
		case head.sequence <= f.head.sequence: // from a server that is behind
		case head.Owner != f.head.Owner:
			return ErrFenced
		default: // a write of this owner's, which was not acknowledged
			f.head = head
		}
	}
}

// upload stores the chunks of the files that are not stored yet.
func (f *Folder) upload(ctx context.Context) (listing, error) {
	paths, err := f.local.paths()
	if err != nil {
		return nil, err
	}
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(inFlight)
	sent := map[string]bool{}
	send := func(sum string, chunk []byte) error {
		if !f.stored[sum] && !sent[sum] {
			sent[sum], chunk = true, slices.Clone(chunk)
			uploads.Go(func() error { return f.shelf.put(ctx, sum, chunk) })
		}
		return ctx.Err()
	}
	files, known := listing{}, map[stamp]file{}
	for _, path := range paths {
		if files[path], err = f.read(path, known, send); err != nil {
			break
		}
	}
	if err := uploads.Wait(); err != nil {
		return nil, err
	}
	maps.Copy(f.stored, sent)
	f.known = known
	return files, err
}

// read sends a file's chunks unless they are stored, and notes it in known if its stamp can be trusted.
func (f *Folder) read(path string, known map[stamp]file, send func(sum string, chunk []byte) error) (file, error) {
	opened, err := os.Open(f.local.path(path))
	if errors.Is(err, fs.ErrNotExist) {
		return file{}, errMoving
	} else if err != nil {
		return file{}, err
	}
	defer opened.Close()
	before, err := opened.Stat()
	if err != nil {
		return file{}, err
	}
	if content, is := f.known[stampOf(before)]; is {
		known[stampOf(before)] = content
		return content, nil
	}
	trusted := settled(before)
	content, err := readChunks(opened, before, send)
	if err != nil {
		return content, err
	}
	if after, err := opened.Stat(); err == nil && trusted && stampOf(after) == stampOf(before) {
		known[stampOf(before)] = content
		return content, nil
	}
	// It may have been cut back and written again, so that what was read is a mixture.
	again, err := readChunks(opened, before, nil)
	if err == nil && !again.equal(content) {
		err = errMoving
	}
	return content, err
}
