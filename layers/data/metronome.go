package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/pace"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// beat has the number of a generator's next record, the time of the one before it, and that of the first.
type beat struct{ Next, Time, First int64 }

// metronomeParams declares what a metronome reads, for a generator of such records.
func metronomeParams(record, spacing string) sdk.Params {
	return sdk.Params{
		{Name: "count", Type: sdk.IntParam, Min: "0", Fixed: true, Doc: "The number of " + record + "s. Without it there is no end."},
		{
			Name: "duration", Type: sdk.DurationParam, Min: "1ns", Fixed: true,
			Doc: "The event time after which it ends, however many records it has made by then.",
		},
		{Name: "rate", Type: sdk.FloatParam, Min: "0", Max: "1e12", Doc: "The " + record + "s in a second. Without it, or at 0, flat out."},
		{
			Name: "schedule", Type: sdk.StringParam, Fixed: true,
			Doc: `The rate from each time on, as in "0s=300, 10s=1500". Setting rate while running replaces it.`,
		},
		{
			Name: "start", Type: sdk.StringParam, Fixed: true,
			Doc: "The event time of the first " + record + ". Without it, each has the time at which it is due.",
		},
		{Name: "spacing", Type: sdk.DurationParam, Default: spacing, Min: "1ns", Fixed: true, Doc: "With start, the event time from one " + record + " to the next."},
	}
}

// validateGenerator checks rate and schedule as for a sequence, and the rest by a start from the beginning.
func validateGenerator(check func(sdk.Opening) error) func(sdk.Port, sdk.Values) error {
	return func(records sdk.Port, with sdk.Values) error {
		if err := sequenceSpec.Validate(records, with); err != nil {
			return err
		}
		return check(sdk.Opening{With: with})
	}
}

// metronome tells a generator when its records are due, and their event times.
type metronome struct {
	count    int64
	duration int64 // 0 for no end
	over     atomic.Bool
	// Record n is at start + n·spacing or, if spacing is 0, when it is due.
	start, spacing int64
	pacer          *pace.Pacer
	times          []int64
}

func newMetronome(with sdk.Values, at beat) (*metronome, error) {
	m := &metronome{count: pace.Endless, duration: int64(with["duration"].Duration()), times: make([]int64, sdk.BatchRows)}
	if count, ok := with["count"]; ok {
		m.count = count.Int()
	}
	if start := with["start"].Text; start != "" {
		period, err := record.ParsePeriod(start, "")
		if err != nil {
			return nil, fmt.Errorf("start: %q is not a time from 1678 to 2261 in ISO 8601, such as 2025-03-07T09:30", start)
		}
		m.start, m.spacing = period.From, int64(with["spacing"].Duration())
		m.count = min(m.count, (math.MaxInt64-max(0, m.start))/m.spacing) // time itself ends there
	}
	switch {
	case at.Next < 0 || at.Next > m.count:
		return nil, fmt.Errorf("count is %d, but %d records were made before the checkpoint", m.count, at.Next)
	case m.spacing > 0 && at.Next > 0 && at.Time != m.start+(at.Next-1)*m.spacing:
		return nil, errors.New("start or spacing has changed since the checkpoint")
	}
	var err error
	if m.pacer, err = sequencePacer(with, m.count); err != nil {
		return nil, err
	}
	m.pacer.Resume(at.Next, at.Time)
	return m, nil
}

// take waits until records are due, and moves the beat past them. Their times are valid until the next call.
func (m *metronome) take(ctx context.Context, at *beat) (times []int64, due time.Time, err error) {
	if at.Next == m.count || m.over.Load() {
		return nil, due, io.EOF
	}
	n, due, err := m.pacer.Take(ctx, m.times[:min(sdk.BatchRows, m.count-at.Next)])
	for i, t := range m.times[:n] {
		if m.spacing > 0 {
			t = m.start + at.Next*m.spacing
		}
		t = max(t, at.Time+1) // no two share an instant, even flat out
		if at.Next == 0 {
			at.First = t
		}
		if m.duration > 0 && t-at.First >= m.duration {
			m.over.Store(true)
			return m.times[:i], due, nil
		}
		at.Next, at.Time, m.times[i] = at.Next+1, t, t
	}
	return m.times[:n], due, err
}

func (m *metronome) backlog() (records int64, paced bool) {
	if records, paced = m.pacer.Backlog(); m.over.Load() {
		return 0, paced
	}
	return records, paced
}

func (m *metronome) set(params sdk.Values) {
	if rate, ok := params["rate"]; ok {
		m.pacer.Set(pace.Pace{Rate: rate.Float()})
	}
}
