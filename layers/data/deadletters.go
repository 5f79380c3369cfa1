package data

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/format"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const deadLetterVersion = 1

// Letter is one line of a dead-letter file.
type Letter struct {
	Version  int       `json:"version"`
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Pipeline string    `json:"pipeline"`
	Node     string    `json:"node"`
	Cause    string    `json:"cause"`
	File     string    `json:"file,omitempty"`
	Line     int       `json:"line,omitempty"`
	Text     string    `json:"text,omitempty"`
	// Exact holds text that is not valid UTF-8, which a JSON string cannot.
	Exact  []byte          `json:"text_base64,omitempty"`
	Record json.RawMessage `json:"record,omitempty"`
	Input  string          `json:"input,omitempty"`
}

// DeadLetters appends dead letters to one JSON Lines file per pipeline. It is safe for
// concurrent use.
type DeadLetters struct {
	dir string
	// resending keeps two requests from choosing one letter.
	resending sync.Mutex

	mu sync.Mutex
	// unsynced holds the paths that have been written to since they were last flushed.
	unsynced map[string]bool
}

// NewDeadLetters returns a store in dir. It creates nothing until the first letter comes.
func NewDeadLetters(dir string) *DeadLetters {
	return &DeadLetters{dir: dir, unsynced: map[string]bool{}}
}

// Write hands the letters to the operating system before it returns, and does not keep them.
func (d *DeadLetters) Write(letters []record.DeadLetter) error {
	now := time.Now().UTC()
	lines := map[string]*bytes.Buffer{}
	var records recordEncoder
	for _, letter := range letters {
		if lines[letter.Pipeline] == nil {
			lines[letter.Pipeline] = new(bytes.Buffer)
		}
		encoder := json.NewEncoder(lines[letter.Pipeline])
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(stored(letter, records.encode(letter.Record), now)); err != nil {
			return fmt.Errorf("cannot keep a dead letter: %w", err)
		}
	}
	for pipeline, text := range lines {
		if err := d.append(pipeline, text.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func (d *DeadLetters) append(pipeline string, lines []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := appendLines(d.path(pipeline), lines); err != nil {
		return fmt.Errorf("cannot keep dead letters: %w", err)
	}
	d.unsynced[d.path(pipeline)] = true
	return nil
}

func (d *DeadLetters) path(pipeline string) string {
	return filepath.Join(d.dir, url.PathEscape(pipeline)+".jsonl")
}

// Position is just after the pipeline's last letter, of this run or an earlier one.
func (d *DeadLetters) Position(pipeline string) (sdk.Position, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	end, err := endOf(d.path(pipeline))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return position.AppendFixed(nil, end), nil
}

// Rewind takes back the letters after a position. It leaves alone a file that has been replaced
// or edited since, and takes back nothing for a nil position.
func (d *DeadLetters) Rewind(pipeline string, to sdk.Position) error {
	var end mark
	if err := position.DecodeFixed(to, &end); err != nil || len(to) == 0 {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsynced[d.path(pipeline)] = true
	return end.cutBack(d.path(pipeline))
}

// Sync flushes the pipeline's letters to the disk. It does not hold up Write.
func (d *DeadLetters) Sync(pipeline string) error { return d.sync(d.path(pipeline)) }

func (d *DeadLetters) sync(path string) error {
	if !d.setUnsynced(path, false) {
		return nil
	}
	err := errors.Join(syncPath(path), syncPath(d.dir))
	if err != nil {
		d.setUnsynced(path, true)
	}
	return err
}

func (d *DeadLetters) setUnsynced(path string, is bool) (was bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	was, d.unsynced[path] = d.unsynced[path], is
	return was
}

// Close flushes the files to the disk.
func (d *DeadLetters) Close() (err error) {
	d.mu.Lock()
	paths := slices.Collect(maps.Keys(d.unsynced))
	d.mu.Unlock()
	for _, path := range paths {
		err = errors.Join(err, d.sync(path))
	}
	return err
}

// recordEncoder keeps what it can from one record to the next.
type recordEncoder struct {
	schema  record.Schema
	encoder *format.Encoder
	text    []byte
}

// encode returns JSON that is valid until the next call, or nil if there is no record.
func (e *recordEncoder) encode(b *record.Batch) []byte {
	if b == nil || b.Len() == 0 {
		return nil
	}
	if !slices.Equal(b.Schema, e.schema) {
		e.schema, e.encoder = b.Schema, format.NewEncoder(b.Schema, format.Options{Format: format.JSONLines})
	}
	e.text = e.encoder.AppendRecord(e.text[:0], b, 0)
	return e.text
}

func stored(letter record.DeadLetter, encoded []byte, now time.Time) Letter {
	s := Letter{
		Version: deadLetterVersion, ID: fmt.Sprintf("%016x", rand.Uint64()), Time: now, Pipeline: letter.Pipeline, Node: letter.Node,
		Cause: letter.Cause, File: letter.File, Line: letter.Line, Text: letter.Text, Record: encoded, Input: letter.Input,
	}
	if !utf8.ValidString(letter.Text) {
		s.Exact = []byte(letter.Text)
	}
	return s
}

// appendLines opens the file anew each time, so that it may be moved away during a run.
func appendLines(path string, lines []byte) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > 0 {
		var last [1]byte
		if _, err := file.ReadAt(last[:], info.Size()-1); err != nil {
			return err
		}
		if last[0] != '\n' { // torn by a crash or a full disk
			lines = append([]byte{'\n'}, lines...)
		}
	}
	_, err = file.Write(lines)
	return err
}
