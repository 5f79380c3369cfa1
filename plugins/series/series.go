// Package series turns texts that have a class into a series for each entity that they name.
package series

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// maxEntities is the most entities in one window.
const maxEntities = 100_000

// Implementation returns the family with its member.
func Implementation() sdk.Implementation {
	at := sdk.Field{Name: "time", Type: sdk.Timestamp}
	return sdk.Implementation{
		Family: sdk.Family{
			Name: "series",
			Doc:  "For each cashtag and window, the number of texts that have it, and the share of them that are of one class.",
			Inputs: []sdk.Port{{
				Name: "in", Schema: sdk.Schema{at, {Name: "text", Type: sdk.String}, {Name: "class", Type: sdk.String}},
				Time: "time", Grouping: "global",
			}},
			Outputs: []sdk.Port{{
				Name:   "out",
				Schema: sdk.Schema{{Name: "entity", Type: sdk.String}, at, {Name: "share", Type: sdk.Float}, {Name: "volume", Type: sdk.Int}},
				Time:   "time",
			}},
			Params: sdk.Params{
				{
					Name: "window", Type: sdk.DurationParam, Default: "1s", Min: "1ns", Max: eventtime.Longest, Fixed: true,
					Doc: "The event time that one value of a series stands for.",
				},
				{
					Name: "class", Type: sdk.StringParam, Default: "positive", OneOf: []string{"positive", "negative", "neutral"}, Fixed: true,
					Doc: "The class whose share is given.",
				},
			},
			Ordered:    true,
			Partitions: 1,
			Members:    []sdk.Member{{Name: "exact", State: "series/1", Reports: []string{"accuracy"}, Doc: "Counts every text."}},
		},
		New: func(_ context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
			setup.Host.Report("accuracy", 1)
			t := &task{result: sdk.NewBatch(setup.Outputs[0].Schema)}
			t.Window, t.Class = int64(setup.Params["window"].Duration()), setup.Params["class"].Text
			return t, t.Assign(nil)
		},
	}
}

type task struct {
	sdk.Stateless
	state
	result *sdk.Batch
	tags   []string
}

type state struct {
	Window int64
	Class  string
	// Reached is the latest time or watermark. Counts are those of its window.
	Reached int64
	Counts  map[string]count
}

type count struct{ OfClass, All int64 }

// endOf returns the end of the window that holds a time.
func (t *task) endOf(at int64) int64 { return at - (at%t.Window+t.Window)%t.Window + t.Window }

func (t *task) Process(_ int, in *sdk.Batch, out sdk.Emitter) error {
	for row, at := range in.Columns[0].Ints {
		if at < t.Reached {
			out.Reject(row, errors.New("its time is before that of an earlier text, or the watermark"))
			continue
		}
		if at >= sdk.EndOfTime-t.Window {
			out.Reject(row, errors.New("its window ends too late for a timestamp"))
			continue
		}
		if err := t.reach(at, out); err != nil {
			return err
		}
		if err := t.add(in.Columns[1].Text(row), string(in.Columns[2].Text(row)) == t.Class); err != nil {
			out.Reject(row, err)
		}
	}
	return sdk.Flush(out, 0, t.result)
}

func (t *task) add(text []byte, ofClass bool) error {
	t.tags = cashtags(t.tags[:0], text)
	entities := len(t.Counts)
	for _, tag := range t.tags {
		if _, known := t.Counts[tag]; !known {
			entities++
		}
	}
	if entities > maxEntities {
		return fmt.Errorf("a window holds at most %d entities; make it shorter", maxEntities)
	}
	for _, tag := range t.tags {
		c := t.Counts[tag]
		if c.All++; ofClass {
			c.OfClass++
		}
		t.Counts[tag] = c
	}
	return nil
}

// reach moves time on, and adds the results of the window that this closes.
func (t *task) reach(at int64, out sdk.Emitter) error {
	end := t.endOf(t.Reached)
	if t.Reached = max(t.Reached, at); len(t.Counts) == 0 || at < end {
		return nil
	}
	columns := t.result.Columns
	for _, entity := range slices.Sorted(maps.Keys(t.Counts)) {
		c := t.Counts[entity]
		columns[0].AppendString(entity)
		columns[1].Ints = append(columns[1].Ints, end)
		columns[2].Floats = append(columns[2].Floats, float64(c.OfClass)/float64(c.All))
		columns[3].Ints = append(columns[3].Ints, c.All)
		if t.result.Len() == sdk.BatchRows {
			if err := sdk.Flush(out, 0, t.result); err != nil {
				return err
			}
		}
	}
	t.Counts = map[string]count{}
	return nil
}

func (t *task) Advance(watermark int64, out sdk.Emitter) (int64, error) {
	if err := t.reach(watermark, out); err != nil {
		return 0, err
	}
	return watermark, sdk.Flush(out, 0, t.result)
}

func (t *task) Assign(owned []sdk.Partition) error {
	if len(owned) == 0 {
		t.Reached, t.Counts = sdk.NoWatermark, map[string]count{}
	}
	return nil
}

func (t *task) Save(partitions []sdk.Partition) ([]sdk.State, error) {
	if !slices.Contains(partitions, 0) {
		return nil, nil
	}
	saved, err := sdk.NewState(0, t.state)
	return []sdk.State{saved}, err
}

func (t *task) Restore(states []sdk.State) error {
	for _, s := range states {
		var saved state
		if err := s.Decode(&saved); err != nil {
			return err
		}
		if saved.Window != t.Window || saved.Class != t.Class {
			return s.Damaged(errors.New("it was saved with another window or class"))
		}
		t.Reached = saved.Reached
		maps.Copy(t.Counts, saved.Counts)
	}
	return nil
}
