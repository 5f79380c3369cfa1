// Package feed hands records to applications as JSON: those that flow now, and replays of stored ones.
package feed

import (
	"context"

	"github.com/qualimaster/qualimaster/engine/expr"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/format"
)

// chunkBytes is about the most JSON that Next gives at once.
const chunkBytes = 64 << 10

// Feed selects a stream's records and spells them, all in the goroutine of its one reader.
type Feed struct {
	stream  record.Excerpts
	query   selector
	encoder *format.Encoder

	excerpt record.Excerpt
	rows    []int32 // of the excerpt, that are still to go
	text    []byte
	entries []record.Entry
}

// New returns a feed of the records for which a query holds, or with nil of all.
func New(stream record.Excerpts, schema record.Schema, query *expr.Program) *Feed {
	return &Feed{stream: stream, query: newSelector(query), encoder: format.NewEncoder(schema, format.Options{Format: format.JSONLines})}
}

// Next waits for entries, which are valid until the next call. It gives io.EOF at the stream's end.
func (f *Feed) Next(ctx context.Context) (_ []record.Entry, err error) {
	f.entries, f.text = f.entries[:0], f.text[:0]
	for len(f.rows) == 0 && len(f.entries) == 0 {
		if f.excerpt, err = f.stream.Next(ctx); err != nil {
			return nil, err
		}
		if f.excerpt.Missed > 0 {
			f.entries = append(f.entries, record.Entry{Number: f.excerpt.Before, Missed: f.excerpt.Missed})
		}
		f.rows = f.query.rowsOf(f.excerpt.Batch)
	}
	for ; len(f.rows) > 0 && len(f.text) < chunkBytes; f.rows = f.rows[1:] {
		start, row := len(f.text), int(f.rows[0])
		f.text = f.encoder.AppendRecord(f.text, f.excerpt.Batch, row)
		f.entries = append(f.entries, record.Entry{Number: f.excerpt.Before + int64(row) + 1, JSON: f.text[start : len(f.text)-1]})
	}
	return f.entries, nil
}

// Close frees the stream.
func (f *Feed) Close() { f.stream.Close() }

// selector evaluates a query. A record on which that fails is not selected.
type selector struct {
	query *expr.Evaluator // nil selects all
	rows  []int32
}

func newSelector(query *expr.Program) selector {
	if query == nil {
		return selector{}
	}
	return selector{query: expr.NewEvaluator(query)}
}

// rowsOf returns the selected rows, which are valid until the next call.
func (s *selector) rowsOf(b *record.Batch) []int32 {
	var verdicts []record.Column
	var failures []expr.Failure
	if s.query != nil && b.Len() > 0 {
		verdicts, failures = s.query.Eval(b)
	}
	s.rows = s.rows[:0]
	for row := range b.Len() {
		switch {
		case len(failures) > 0 && failures[0].Row == row:
			failures = failures[1:]
		case verdicts == nil || verdicts[0].Bools[row]:
			s.rows = append(s.rows, int32(row))
		}
	}
	return s.rows
}
