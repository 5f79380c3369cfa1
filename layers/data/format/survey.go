package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/record"
)

// NewReader reads the start of in, and returns an error if it does not hold records of the
// schema. It goes on from the bookmark. The file's name serves in errors and dead letters.
func NewReader(file string, in io.ReadSeeker, schema record.Schema, options Options, from Bookmark) (*Reader, error) {
	text, _ := asLines(in)
	r := &Reader{file: file, schema: schema, cutter: lineCutter{in: text, size: chunkSize}}
	if _, err := r.survey(options, from); err != nil {
		return nil, err
	}
	text, err := textFrom(in, r.before)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	r.cutter = lineCutter{in: text, size: chunkSize, quoted: options.Format != JSONLines}
	return r, nil
}

// NewLiveReader is NewReader for text that comes as it is written. It waits for the first line,
// judges the layout by what has come with that, and from then on gives each record once it is whole.
func NewLiveReader(file string, in io.Reader, schema record.Schema, options Options, from Bookmark) (*Reader, error) {
	text, _ := asUTF8(in)
	r := &Reader{file: file, schema: schema, cutter: lineCutter{in: text, size: chunkSize, live: true}}
	head, err := r.survey(options, from)
	if err != nil {
		return nil, err
	}
	text = io.MultiReader(bytes.NewReader(head), bytes.NewReader(r.cutter.rest), text)
	if err := skipLines(text, r.before); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	r.cutter = lineCutter{in: text, size: chunkSize, live: true}
	return r, nil
}

// survey finds the layout from the first piece of text, which it returns, and the place to start at.
func (r *Reader) survey(options Options, from Bookmark) (head []byte, err error) {
	r.cutter.impatient = true
	head, err = r.cutter.next(nil)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	body := 0
	switch {
	case lineAfter(head, 0) > MaxRecord:
		err = fault.At(fault.Place{File: r.file, Line: 1}, "the line is longer than %d MiB, which is the most for a record", MaxRecord>>20)
	case options.Format == JSONLines:
		r.decoder, err = surveyJSON(r.file, head, r.schema, options)
	default:
		r.decoder, body, err = surveyCSV(r.file, head, r.schema, options)
	}
	if err != nil {
		return nil, err
	}
	first := Bookmark{Offset: int64(body), Line: int64(1 + bytes.Count(head[:body], newline))}
	start := cmp.Or(from, first)
	r.before, r.firstLine, r.closed = start.Offset, int(start.Line), make(chan struct{})
	return head, r.checkSettings(head[body:], int(first.Line))
}

// checkSettings refuses a file whose first records all fail for want of a parameter.
func (r *Reader) checkSettings(body []byte, firstLine int) error {
	c, first := newChunk(r.schema, r.decoder), block{batch: record.NewBatch(r.schema)}
	for c.data = body; !c.exhausted() && len(first.rejected) < record.BatchRows; {
		if c.decodeRecord(&first); len(first.spans) > 0 {
			return nil
		}
	}
	var curable []rejection
	for _, bad := range first.rejected {
		if errors.As(bad.cause, new(settingError)) {
			curable = append(curable, bad)
		}
	}
	if 2*len(curable) <= len(first.rejected) {
		return nil
	}
	line := firstLine + bytes.Count(body[:curable[0].start], newline)
	return fault.At(fault.Place{File: r.file, Line: line}, "%v", curable[0].cause)
}
