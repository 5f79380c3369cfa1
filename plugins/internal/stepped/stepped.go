// Package stepped runs algorithms of ordered families that gather records by steps of event
// time, and give results as each step ends.
package stepped

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Longest is the limit for a parameter that is a span of event time.
const Longest = "8760h"

// Part is the work of one partition. It is a pointer to a struct, whose exported fields are its state.
// A step is named by its end, which is not in it.
type Part interface {
	// Add takes a record of the step. An error makes that a dead letter, and must leave no trace.
	Add(end int64, in *sdk.Batch, row int) error
	// End adds the step's results. It says whether the next step has any, even without a record.
	End(end int64, results *sdk.Batch) (more bool)
}

// Task is an sdk.Algorithm, but for Set. If there are several partitions, its input is
// grouped direct.
type Task[P Part] struct {
	sdk.Stateless
	input   sdk.Port
	step    int64
	newPart func() P
	parts   []*progress[P] // nil where there is no state
	results *sdk.Batch
}

// progress is a stored format.
type progress[P Part] struct {
	Part P
	// End is that of the earliest step that has not ended. It is Due if it may give results.
	End int64
	Due bool
}

// New returns a task whose steps end at the multiples of step since 1970.
func New[P Part](setup sdk.Setup, step time.Duration, newPart func() P) *Task[P] {
	return &Task[P]{
		input: setup.Inputs[0], step: int64(step), newPart: newPart,
		parts: make([]*progress[P], setup.Partitions), results: sdk.NewBatch(setup.Outputs[0].Schema),
	}
}

// Process implements sdk.Algorithm.
func (t *Task[P]) Process(_ int, in *sdk.Batch, out sdk.Emitter) error {
	for row, at := range in.Column(t.input.Time).Ints {
		if err := eventtime.CheckYears(at); err != nil {
			out.Reject(row, err)
			continue
		}
		p, end := t.partOf(in, row), at-modulo(at, t.step)+t.step
		if end < p.End {
			out.Reject(row, errors.New("the record is late: its window has ended"))
			continue
		}
		if err := t.endSteps(p, at, out); err != nil {
			return err
		}
		if err := p.Part.Add(end, in, row); err != nil {
			out.Reject(row, err)
		} else {
			p.End, p.Due = end, true
		}
	}
	return sdk.Flush(out, 0, t.results)
}

func modulo(a, b int64) int64 { return (a%b + b) % b }

func (t *Task[P]) partOf(in *sdk.Batch, row int) *progress[P] {
	var partition int64
	if len(t.parts) > 1 {
		partition = modulo(in.Column(t.input.Key[0]).Ints[row], int64(len(t.parts)))
	}
	if t.parts[partition] == nil {
		t.parts[partition] = &progress[P]{Part: t.newPart(), End: math.MinInt64}
	}
	return t.parts[partition]
}

// Advance implements sdk.Algorithm.
func (t *Task[P]) Advance(watermark int64, out sdk.Emitter) (int64, error) {
	for _, p := range t.parts {
		if err := t.endSteps(p, watermark, out); err != nil {
			return 0, err
		}
	}
	return watermark, sdk.Flush(out, 0, t.results)
}

func (t *Task[P]) endSteps(p *progress[P], until int64, out sdk.Emitter) error {
	for ; p != nil && p.Due && p.End <= until; p.End += t.step {
		if p.Due = p.Part.End(p.End, t.results); t.results.Len() >= sdk.BatchRows {
			if err := sdk.Flush(out, 0, t.results); err != nil {
				return err
			}
		}
	}
	return nil
}

// Assign implements sdk.Algorithm.
func (t *Task[P]) Assign(owned []sdk.Partition) error {
	kept := make([]*progress[P], len(t.parts))
	for _, partition := range owned {
		if err := t.check(partition); err != nil {
			return err
		}
		kept[partition] = t.parts[partition]
	}
	t.parts = kept
	return nil
}

// Save implements sdk.Algorithm.
func (t *Task[P]) Save(partitions []sdk.Partition) (states []sdk.State, err error) {
	for _, partition := range partitions {
		if err := t.check(partition); err != nil {
			return nil, err
		}
		if p := t.parts[partition]; p != nil {
			state, err := sdk.NewState(partition, p)
			if err != nil {
				return nil, err
			}
			states = append(states, state)
		}
	}
	return states, nil
}

// Restore implements sdk.Algorithm.
func (t *Task[P]) Restore(states []sdk.State) error {
	for _, state := range states {
		p := &progress[P]{Part: t.newPart()}
		if err := errors.Join(t.check(state.Partition), state.Decode(p)); err != nil {
			return err
		}
		t.parts[state.Partition] = p
	}
	return nil
}

func (t *Task[P]) check(partition sdk.Partition) error {
	if partition < 0 || int(partition) >= len(t.parts) {
		return fmt.Errorf("there is no partition %d, only 0 to %d", partition, len(t.parts)-1)
	}
	return nil
}
