package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"sync/atomic"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/volume"
	"github.com/qualimaster/qualimaster/layers/data/pace"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// maxSpeltKeys is the most keys that are spelt once and then copied.
const maxSpeltKeys = 1 << 20

var sequenceOutput = sdk.Port{
	Name:   "out",
	Schema: sdk.Schema{{Name: "id", Type: sdk.Int}, {Name: "key", Type: sdk.String}, {Name: "time", Type: sdk.Timestamp}},
	Time:   "time",
}

var sequenceSpec = spec.Connector{
	Name:   "sequence",
	Doc:    "Makes numbered records, flat out, at a rate or to a schedule.",
	Output: &sequenceOutput,
	Params: sdk.Params{
		{Name: "count", Type: sdk.IntParam, Min: "0", Fixed: true, Doc: "The number of records. Without it there is no end."},
		{Name: "rate", Type: sdk.FloatParam, Min: "0", Max: "1e12", Doc: "Records a second. Without it, or at 0, flat out."},
		{Name: "keys", Type: sdk.IntParam, Default: "100", Min: "1", Fixed: true, Doc: "The number of different keys."},
		{
			Name: "schedule", Type: sdk.StringParam, Fixed: true,
			Doc: `The rate from each time on, as in "0s=300, 10s=1500". Setting rate while running replaces it.`,
		},
		{
			Name: "subscribe", Type: sdk.StringParam,
			Doc: `The keys to give, as in "k0, k7"; the others' records are made, and left out. Without it, all.`,
		},
	},
	Validate: func(_ sdk.Port, with sdk.Values) error {
		_, hasRate := with["rate"]
		if _, hasSchedule := with["schedule"]; hasRate && hasSchedule {
			return errors.New("rate and schedule exclude each other; remove one")
		}
		_, err := sequencePacer(with, pace.Endless)
		return err
	},
}

// sequencePosition has the next id, and the time of the record before it.
type sequencePosition struct{ Next, Time, Keys int64 }

type sequence struct {
	pacer             *pace.Pacer
	next, count, keys int64
	latest            int64
	// spelt holds the keys of the first records, enough to copy any batch's in one piece.
	spelt    sdk.Column
	batch    *sdk.Batch
	position sdk.Position

	subscribed atomic.Pointer[volume.Subscription] // nil for all
	rows       []int32
	chosen     *sdk.Batch
}

func checkSequence(o sdk.Opening) error {
	_, err := resumeSequence(o.With, o.From)
	return err
}

func resumeSequence(with sdk.Values, from sdk.Position) (*sequence, error) {
	s := &sequence{count: pace.Endless, keys: max(1, with["keys"].Int())}
	if count, ok := with["count"]; ok {
		s.count = count.Int()
	}
	at := sequencePosition{Keys: s.keys}
	switch err := position.DecodeFixed(from, &at); {
	case err != nil:
		return nil, err
	case at.Keys != s.keys:
		return nil, fmt.Errorf("keys was %d at the checkpoint, and is now %d", at.Keys, s.keys)
	case at.Next < 0 || at.Next > s.count:
		return nil, fmt.Errorf("count is %d, but %d records were made before the checkpoint", s.count, at.Next)
	}
	s.next, s.latest = at.Next, at.Time
	return s, nil
}

func openSequence(o sdk.Opening) (sdk.Source, error) {
	s, err := resumeSequence(o.With, o.From)
	if err != nil {
		return nil, err
	}
	if s.pacer, err = sequencePacer(o.With, s.count); err != nil {
		return nil, err
	}
	s.pacer.Resume(s.next, s.latest)
	s.subscribe(o.With)
	s.spelt, s.batch, s.chosen = record.NewColumn(sdk.String), sdk.NewBatch(sequenceOutput.Schema), sdk.NewBatch(sequenceOutput.Schema)
	if s.keys <= maxSpeltKeys {
		s.spellKeys(&s.spelt, 0, s.keys+sdk.BatchRows)
	}
	s.batch.Column("id").Ints = make([]int64, 0, sdk.BatchRows)
	s.batch.Column("time").Ints = make([]int64, 0, sdk.BatchRows)
	return s, nil
}

// sequencePacer lets a rate win over a schedule, as it does once it has been set while running.
func sequencePacer(with sdk.Values, count int64) (*pace.Pacer, error) {
	rate, hasRate := with["rate"]
	schedule, hasSchedule := with["schedule"]
	if hasRate || !hasSchedule {
		return pace.New(pace.Pace{Rate: rate.Float()}, count), nil
	}
	steps, err := pace.ParseSchedule(schedule.Text)
	if err != nil {
		return nil, fmt.Errorf("schedule: %w", err)
	}
	return pace.NewScheduled(steps, count), nil
}

func (s *sequence) Read(ctx context.Context) (sdk.Reading, error) {
	if s.next == s.count {
		return sdk.Reading{}, io.EOF
	}
	ids, keys, times := &s.batch.Columns[0], &s.batch.Columns[1], &s.batch.Columns[2]
	n, due, err := s.pacer.Take(ctx, times.Ints[:min(sdk.BatchRows, s.count-s.next)])
	if err != nil {
		return sdk.Reading{}, err
	}
	first, numbers := s.next, ids.Ints[:n]
	for i := range numbers {
		numbers[i] = first + int64(i)
	}
	ids.Ints, times.Ints = numbers, times.Ints[:n]
	for i := 0; i < n && times.Ints[i] < s.latest; i++ {
		times.Ints[i] = s.latest // the clock has been put back since the last run
	}
	keys.Truncate(0)
	if s.keys <= maxSpeltKeys {
		from := int(first % s.keys)
		keys.AppendRange(&s.spelt, from, from+n)
	} else {
		s.spellKeys(keys, first, first+int64(n))
	}
	s.next, s.latest = s.next+int64(n), times.Ints[n-1]
	s.position = position.AppendFixed(s.position[:0], sequencePosition{Next: s.next, Time: s.latest, Keys: s.keys})
	return sdk.Reading{Batch: s.choose(), Due: due, Watermark: s.latest, Position: s.position}, nil
}

// subscribe keeps the keys that the sequence has.
func (s *sequence) subscribe(with sdk.Values) {
	if keys := volume.SubscriptionIn(with, "subscribe"); keys != nil {
		maps.DeleteFunc(keys, func(key string, _ bool) bool {
			number, err := strconv.ParseInt(key[1:], 10, 64)
			return err != nil || number < 0 || number >= s.keys || key != fmt.Sprint("k", number)
		})
		s.subscribed.Store(&keys)
	}
}

// choose returns the batch's records that are subscribed.
func (s *sequence) choose() *sdk.Batch {
	keys := s.subscribed.Load()
	if keys == nil {
		return s.batch
	}
	s.rows = s.rows[:0]
	for row := range s.batch.Len() {
		if (*keys)[string(s.batch.Columns[1].Text(row))] {
			s.rows = append(s.rows, int32(row))
		}
	}
	s.chosen.Truncate(0)
	s.chosen.AppendRows(s.batch, s.rows)
	return s.chosen
}

func (s *sequence) spellKeys(c *sdk.Column, from, to int64) {
	key := append(make([]byte, 0, 20), 'k')
	for id := from; id < to; id++ {
		c.AppendText(strconv.AppendInt(key, id%s.keys, 10))
	}
}

func (s *sequence) Backlog() (records int64, paced bool) {
	records, paced = s.pacer.Backlog()
	if keys := s.subscribed.Load(); keys != nil {
		records = int64(float64(records) * float64(len(*keys)) / float64(s.keys))
	}
	return records, paced
}

func (s *sequence) Set(params sdk.Values) error {
	s.subscribe(params)
	if rate, ok := params["rate"]; ok {
		s.pacer.Set(pace.Pace{Rate: rate.Float()})
	}
	return nil
}

func (s *sequence) Close() error { return nil }
