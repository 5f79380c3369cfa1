package recording

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
)

// Entry is a step, with the head of its segment if it is the first there.
type Entry struct {
	Head *Head
	Step
}

// Read gives a recording's steps, oldest first. It may be in use by a host. A segment that a
// crash has cut short ends at its last whole step; one that is damaged is an error.
func Read(dir string) iter.Seq2[Entry, error] {
	return readChosen(dir, slices.Clip, json.Unmarshal)
}

// recorded is segments for a reader, to whom none is an error.
func recorded(dir string) ([]segment, error) {
	all, err := segments(dir)
	if len(all) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		err = fmt.Errorf("%s holds no recording; a host makes one as it runs", dir)
	}
	return all, err
}

// decoder reads a line into a *Head or a *Step.
type decoder func(line []byte, into any) error

func readChosen(dir string, choose func([]segment) []segment, decode decoder) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		all, err := recorded(dir)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		for _, s := range choose(all) {
			switch err := readSegment(s.path(dir), decode, func(e Entry) bool { return yield(e, nil) }); {
			case err == nil:
				return
			case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, fs.ErrNotExist):
				yield(Entry{}, fmt.Errorf("%s: %w; move the file away to go on without it", s.path(dir), err))
				return
			}
		}
	}
}

// readSegment returns nil if the caller wants no more, and else why there is no more.
func readSegment(path string, decode decoder, yield func(Entry) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	lines, head := bufio.NewReaderSize(text, 64<<10), &Head{}
	next := func(into any) error {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return err
		}
		return decode(line, into)
	}
	if err := next(head); err != nil {
		return err
	}
	if head.Version != version {
		return fmt.Errorf("it has version %d, and this program reads %d", head.Version, version)
	}
	for ; ; head = nil {
		entry := Entry{Head: head}
		if err := next(&entry.Step); err != nil {
			return err
		}
		if entry.Snapshot == nil {
			return errors.New("a step has no snapshot")
		}
		if !yield(entry) {
			return nil
		}
	}
}
