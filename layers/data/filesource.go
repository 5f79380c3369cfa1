package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/format"
	"github.com/qualimaster/qualimaster/layers/data/pace"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// filePosition is all that a file source needs to go on.
type filePosition struct {
	Input identity
	// Next is the first record that has not been delivered, unless it is malformed: those
	// before the line Reported have been.
	Next     format.Bookmark
	Reported int64

	// Once it has been paced or has followed a file, a source keeps to a watermark.
	WasPaced          bool
	Watermark, Latest int64
}

type fileSource struct {
	records  sdk.Port
	layout   layout
	follow   bool
	inputs   inputs
	reader   *format.Reader // of the present input, once that is being read
	progress progress
	pacer    *pace.Pacer
	lateness atomic.Int64
	at       filePosition
	position sdk.Position

	// parsed is the reader's last batch. Its rows from next up to end have not been delivered.
	parsed    *sdk.Batch
	times     []int64
	next, end int

	released *sdk.Batch
	onTime   []int32
	dues     [sdk.BatchRows]int64
}

func checkFileSource(o sdk.Opening) error {
	s, err := newFileSource(o)
	if err != nil {
		return err
	}
	return errors.Join(s.inputs.check(s.layout, s.at.Next), s.Close())
}

func openFileSource(o sdk.Opening) (sdk.Source, error) {
	s, err := newFileSource(o)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func newFileSource(o sdk.Opening) (*fileSource, error) {
	options, err := formatOptions(o.With)
	if err != nil {
		return nil, err
	}
	options.Defaults = o.Records.Defaults
	s := &fileSource{
		records: o.Records, follow: o.With["follow"].Bool(), pacer: pace.New(pace.Pace{}, pace.Endless),
		layout: layout{o.Records.Schema, options}, released: sdk.NewBatch(o.Records.Schema),
		at: filePosition{Watermark: sdk.NoWatermark, Latest: sdk.NoWatermark},
	}
	if err := errors.Join(s.Set(o.With), position.DecodeFixed(o.From, &s.at)); err != nil {
		return nil, err
	}
	s.pacer.Resume(0, s.at.Latest)
	s.progress.offset = s.at.Next.Offset
	s.inputs, err = openInputs(o, s.at.Input)
	return s, err
}

// parse returns the next batch of this input, or else of a later one.
func (s *fileSource) parse(ctx context.Context) (batch *sdk.Batch, malformed []record.DeadLetter, err error) {
	defer context.AfterFunc(ctx, s.inputs.interrupt)()
	for {
		if s.reader == nil {
			s.reader, err = s.inputs.read(s.layout, s.at.Next)
		}
		if s.reader != nil {
			batch, malformed, err = s.reader.Next()
		}
		if !errors.Is(err, io.EOF) && !errors.Is(err, errTruncated) {
			return batch, malformed, err
		}
		if err := s.inputs.advance(); err != nil {
			return nil, nil, err
		}
		if s.reader != nil {
			s.reader.Close()
		}
		s.reader, s.at.Next, s.at.Reported = nil, format.Bookmark{}, 0
		s.progress.restart()
	}
}

func (s *fileSource) Read(ctx context.Context) (sdk.Reading, error) {
	if err := ctx.Err(); err != nil {
		return sdk.Reading{}, err
	}
	if s.next < s.end {
		return s.release(ctx)
	}
	batch, malformed, err := s.parse(ctx)
	if err != nil {
		return sdk.Reading{}, err
	}
	after := s.reader.After()
	s.progress.note(batch.Len()+len(malformed), after.Offset)
	malformed = slices.DeleteFunc(malformed, func(l record.DeadLetter) bool { return int64(l.Line) < s.at.Reported })
	s.at.Reported = max(s.at.Reported, after.Line)
	if s.at.Input, err = s.inputs.identify(after.Offset); err != nil {
		return sdk.Reading{}, err
	}
	if s.at.WasPaced = s.at.WasPaced || s.follow || s.pacer.Paced(); !s.at.WasPaced || batch.Len() == 0 {
		return s.reading(batch, time.Now(), malformed), nil
	}
	s.parsed, s.next, s.end = batch, 0, batch.Len()
	if s.records.Time != "" {
		s.times = batch.Column(s.records.Time).Ints
	}
	s.pacer.Expect(s.times, int64(batch.Len())+s.progress.rowsLeft(s.inputs))
	if len(malformed) == 0 {
		return s.release(ctx)
	}
	// These go out at once, as the wait for the next record may be cancelled.
	s.released.Reset()
	return s.reading(s.released, time.Now(), malformed), nil
}

func (s *fileSource) reading(batch *sdk.Batch, due time.Time, rejected []record.DeadLetter) sdk.Reading {
	if s.next < s.end {
		s.at.Next = s.reader.Before(s.next)
	} else {
		s.at.Next = s.reader.After()
	}
	s.position = position.AppendFixed(s.position[:0], &s.at)
	return sdk.Reading{Batch: batch, Due: due, Watermark: s.at.Watermark, Rejected: rejected, Position: s.position}
}

// release waits for the next parsed records to fall due, and sets the late ones aside.
func (s *fileSource) release(ctx context.Context) (sdk.Reading, error) {
	n, due, err := s.pacer.Take(ctx, s.dues[:s.end-s.next])
	if err != nil {
		return sdk.Reading{}, err
	}
	var late []record.DeadLetter
	lateness := s.lateness.Load()
	s.onTime = s.onTime[:0]
	for row := s.next; row < s.next+n; row++ {
		if s.times != nil {
			t := s.times[row]
			if t < s.at.Watermark {
				late = append(late, s.reader.Reject(row, s.whyLate(t, lateness)))
				continue
			}
			s.at.Latest, s.at.Watermark = max(s.at.Latest, t), pace.Trail(s.at.Watermark, t, lateness)
		}
		s.onTime = append(s.onTime, int32(row))
	}
	s.next += n
	s.released.Reset()
	s.released.AppendRows(s.parsed, s.onTime)
	return s.reading(s.released, due, late), nil
}

func (s *fileSource) whyLate(t, lateness int64) string {
	return fmt.Sprintf("%s; sort the file, or raise `lateness` from %v", pace.Late(s.records.Time, t, s.at.Watermark), time.Duration(lateness))
}

func (s *fileSource) Backlog() (records int64, paced bool) {
	if records, paced = s.pacer.Backlog(); !paced && s.follow {
		return s.progress.rowsLeft(s.inputs), true
	}
	return records, paced
}

func (s *fileSource) Set(params sdk.Values) error {
	p, err := filePace(s.records, params)
	if err != nil {
		return err
	}
	s.lateness.Store(int64(params["lateness"].Duration())) // first, for the records that the pace lets go
	s.pacer.Set(p)
	return nil
}

func (s *fileSource) Close() error {
	s.inputs.interrupt()
	if s.reader != nil {
		s.reader.Close()
	}
	return s.inputs.Close()
}
