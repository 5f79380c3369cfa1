package recording

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/qualimaster/qualimaster/engine"
)

// The oldest segments go once the recording passes either limit.
const (
	maxBytes     = 64 << 20
	maxSegments  = 256
	segmentBytes = 2 << 20
)

// Writer adds to a recording. It is for one goroutine.
type Writer struct {
	dir                    string
	maxBytes, segmentBytes int64

	file       *os.File
	headBytes  int64
	compressor *gzip.Writer
	// unbroken says that no step has been lost since the last segment began.
	unbroken bool
	step     Step
	err      error // of beginning a segment for it
}

// NewWriter returns a writer that begins a segment at the first step.
func NewWriter(dir string) *Writer {
	return &Writer{dir: dir, maxBytes: maxBytes, segmentBytes: segmentBytes}
}

// Step calls the engine. The caller owes a Flush, once it has passed the plans on.
func (w *Writer) Step(e *engine.Engine, in engine.Input) engine.Output {
	if w.err = nil; w.file == nil {
		w.err = w.begin(e)
	}
	out := e.Step(in)
	w.step = Step{Input: in, Plans: out.Plans, Begun: out.Begun, Decisions: out.Real()}
	return out
}

// Flush records the last step.
func (w *Writer) Flush() error {
	err := w.err
	if err == nil {
		err = w.write(w.step)
	}
	var size int64
	if err == nil {
		size, err = w.file.Seek(0, io.SeekCurrent)
	}
	if err != nil || size > w.fullAt() {
		err = errors.Join(err, w.Cut())
	}
	w.unbroken = err == nil
	return err
}

// fullAt is the size at which a segment ends. It grows with the head, which is slow to write and takes the room of steps.
func (w *Writer) fullAt() int64 {
	return max(w.segmentBytes, 2*w.headBytes, min(8*w.headBytes, w.maxBytes/4))
}

// Cut ends the segment, so that a replay can begin at the next step.
func (w *Writer) Cut() error {
	if w.file == nil {
		return nil
	}
	err := errors.Join(w.compressor.Close(), w.file.Close())
	w.file = nil
	return err
}

func (w *Writer) begin(e *engine.Engine) error {
	capture, err := e.Capture()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return err
	}
	earlier, err := segments(w.dir)
	if err != nil {
		return err
	}
	var next segment
	if len(earlier) > 0 {
		next.number = earlier[len(earlier)-1].number + 1
	}
	if w.file, err = os.OpenFile(next.path(w.dir), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	if w.compressor == nil {
		w.compressor, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
	}
	w.compressor.Reset(w.file)
	if err := w.write(Head{Version: version, Continues: w.unbroken, Capture: capture, Model: e.Model().Text}); err != nil {
		return err
	}
	if w.headBytes, err = w.file.Seek(0, io.SeekCurrent); err != nil {
		return err
	}
	return w.makeRoom(earlier)
}

// makeRoom removes the oldest segments, so that the present one can fill up.
func (w *Writer) makeRoom(earlier []segment) error {
	total := w.fullAt()
	for i, s := range slices.Backward(earlier) {
		if total += s.bytes; total > w.maxBytes || len(earlier)-i >= maxSegments {
			if err := os.Remove(s.path(w.dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// write leaves the line readable even if the host is killed next.
func (w *Writer) write(line any) error {
	if err := json.NewEncoder(w.compressor).Encode(line); err != nil {
		return err
	}
	return w.compressor.Flush()
}
