package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// The pause before a server that is away is asked again doubles from the first to the longest.
const (
	firstRetryPause   = 10 * time.Millisecond
	longestRetryPause = 2 * time.Second
)

// source reads flat out and, like a file, promises no order.
type source struct {
	reader *Reader
	left   atomic.Int64
	warn   func(message string, args ...any)
}

func (s *Storage) openSource(o sdk.Opening) (_ sdk.Source, err error) {
	period, _ := record.ParsePeriod(o.With["from"].Text, o.With["to"].Text) // the model has checked it
	src := &source{warn: o.Log.Warn}
	open := s.Read
	if o.From != nil {
		open = s.newReader
	}
	if src.reader, err = open(context.Background(), o.With["of"].Text, o.Records.Schema, period); err == nil && o.From != nil {
		err = position.DecodeFixed(o.From, &src.reader.at)
	}
	return src, err
}

func (s *source) Read(ctx context.Context) (sdk.Reading, error) {
	batch, missed, err := s.next(ctx)
	if err != nil {
		return sdk.Reading{}, err
	}
	at := s.reader.at
	s.left.Store(at.End - at.Next)
	reading := sdk.Reading{Batch: batch, Due: time.Now(), Watermark: sdk.NoWatermark, Position: position.AppendFixed(nil, at)}
	if missed > 0 {
		cause := fmt.Sprintf("the store %s no longer has %d records that were to be read; raise its max_age or max_size", s.reader.name, missed)
		reading.Rejected = []record.DeadLetter{{Cause: cause}}
	}
	return reading, nil
}

func (s *source) next(ctx context.Context) (*record.Batch, int64, error) {
	for pause := firstRetryPause; ctx.Err() == nil; pause = min(2*pause, longestRetryPause) {
		batch, _, missed, err := s.reader.Next(ctx)
		if !errors.Is(err, sdk.ErrUnreachable) {
			return batch, missed, err
		}
		if pause == firstRetryPause {
			s.warn("the source cannot read, and keeps trying", "cause", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return nil, 0, ctx.Err()
}

func (s *source) Backlog() (records int64, paced bool) { return s.left.Load(), false }
func (*source) Set(sdk.Values) error                   { return nil }
func (*source) Close() error                           { return nil }
