package data

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/data/format"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// writtenFile is how far one file has been written. A pipe or a device stays at its beginning.
type writtenFile struct {
	mark
	Path       string
	Format     format.Format
	HasRecords bool
}

// movedTo knows a file that has been moved or copied, as with its whole project, by its records.
func (f writtenFile) movedTo(path string) bool {
	found, _ := f.isIn(path)
	return found && f.HasRecords
}

func (f writtenFile) check() error {
	found, err := f.isIn(f.Path)
	if err == nil && !found {
		return fmt.Errorf("%s has been removed, shortened or edited since %d bytes were written to it", f.Path, f.Size)
	}
	return err
}

// sinkPosition lists the files that a sink has written. The last is the one in use.
type sinkPosition []writtenFile

// decodeSinkPosition refuses to go on at path if the file that was in use has lost its records.
func decodeSinkPosition(from sdk.Position, path string) (files sinkPosition, err error) {
	err = position.Decode(from, &files)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	if last := files[len(files)-1]; last.HasRecords && !last.movedTo(path) {
		err = last.check()
	}
	return files, err
}

func (p sinkPosition) index(path string) int {
	return slices.IndexFunc(p, func(f writtenFile) bool { return f.Path == path })
}

// pick returns where to go on in the file at path, and the other files.
func (p sinkPosition) pick(path string, as format.Format) (file writtenFile, others sinkPosition, err error) {
	i := p.index(path)
	if i < 0 {
		i = slices.IndexFunc(p, func(f writtenFile) bool { return f.movedTo(path) })
	}
	file, others = writtenFile{Path: path, Format: as}, p
	if i >= 0 {
		others = slices.Delete(slices.Clone(p), i, i+1)
	}
	if i < 0 || !p[i].HasRecords {
		return file, others, nil
	}
	if isGzip(p[i].Path) != isGzip(path) {
		return file, nil, fmt.Errorf("%s was written as %s, and only one of these names ends in .gz", path, p[i].Path)
	}
	if p[i].Format != as {
		return file, nil, fmt.Errorf("%s was written as %s, and the format is now %s", path, p[i].Format, as)
	}
	file.mark, file.HasRecords = p[i].mark, true
	return file, others, file.check()
}

// output is a file that is open for writing. Only sync may be called during another method.
type output struct {
	writtenFile
	file    *os.File
	regular bool
	// torn says that the remains of a failed write could not be removed yet.
	torn bool
	// listed says that the file's entry in its folder is on the disk.
	listed bool
}

// openOutput drops what follows the mark. A file that is then empty gets the header.
func openOutput(from writtenFile, header []byte) (*output, error) {
	file, err := openToAppend(from.Path)
	if err != nil {
		return nil, err
	}
	o := &output{writtenFile: from, file: file}
	info, err := file.Stat()
	if err == nil {
		o.regular = info.Mode().IsRegular() && from.Path != spec.StandardStream
		o.torn = o.regular
		err = o.mend()
	}
	if err == nil && o.Size == 0 {
		err = o.put(header)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return o, nil
}

func openToAppend(path string) (*os.File, error) {
	if path == spec.StandardStream {
		fd, err := unix.FcntlInt(os.Stdout.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		return os.NewFile(uintptr(fd), "standard output"), err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

// put writes all of text or, to a regular file, none.
func (o *output) put(text []byte) error {
	if err := o.mend(); err != nil || len(text) == 0 {
		return err
	}
	if n, err := o.file.Write(text); err != nil {
		if o.Path == spec.StandardStream {
			return fmt.Errorf("%w: %w", sdk.ErrHopeless, err) // a part may have gone, and no reader comes back
		}
		o.torn = o.regular && n > 0
		return errors.Join(err, o.mend())
	}
	if o.regular {
		o.mark = markAt(o.Size+int64(len(text)), text)
	}
	return nil
}

func (o *output) mend() (err error) {
	if o.torn {
		err = o.file.Truncate(o.Size)
		o.torn = err != nil
	}
	return err
}

func (o *output) sync() error {
	if !o.regular {
		return nil
	}
	err := syncFile(o.file)
	if err == nil && !o.listed {
		err = syncPath(filepath.Dir(o.Path))
		o.listed = err == nil
	}
	return err
}

func (o *output) close() error { return errors.Join(o.mend(), o.file.Close()) }
