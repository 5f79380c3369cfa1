package graph

import (
	"container/list"
	"context"
	"fmt"
	"math"

	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

type task struct {
	sdk.Stateless
	threshold float64
	expiry    int64
	reached   int64 // the latest time of a report or watermark
	symbols   symbols
	owned     [partitions]bool
	edges     map[pair]*list.Element
	byAge     list.List // of *edge, the longest unreported first
	changes   *sdk.Batch
}

// edge is a pair with its last report. It is part of the saved state.
type edge struct {
	Pair        pair
	Reported    int64
	Correlation float64
}

func newTask(_ context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
	t := &task{
		expiry: int64(setup.Params["expiry"].Duration()), reached: sdk.NoWatermark,
		symbols: newSymbols(nil), edges: map[pair]*list.Element{}, changes: sdk.NewBatch(setup.Outputs[0].Schema),
	}
	setup.Host.Report("accuracy", 1)
	return t, t.Set(setup.Params)
}

func (t *task) Set(params sdk.Values) error {
	t.threshold = params["threshold"].Float()
	return nil
}

func (t *task) Process(_ int, in *sdk.Batch, out sdk.Emitter) error {
	a, b, times, correlations := &in.Columns[0], &in.Columns[1], in.Columns[2].Ints, in.Columns[3].Floats
	for row, at := range times {
		p, cause := t.admit(a.Text(row), b.Text(row), at, correlations[row])
		if cause != nil {
			out.Reject(row, cause)
			continue
		}
		if err := t.reach(at, out); err != nil {
			return err
		}
		if t.owned[p.partition()] {
			t.follow(edge{p, at, correlations[row]})
		}
	}
	return sdk.Flush(out, 0, t.changes)
}

// admit returns the pair of a report, or why the report cannot count.
func (t *task) admit(a, b []byte, at int64, correlation float64) (pair, error) {
	if err := eventtime.CheckNext(at, t.reached); err != nil {
		return pair{}, err
	}
	if math.IsNaN(correlation) || math.Abs(correlation) > 1 {
		return pair{}, fmt.Errorf("correlation %v is not between -1 and 1", correlation)
	}
	return t.symbols.pair(a, b)
}

func (t *task) follow(report edge) {
	known, strong := t.edges[report.Pair], math.Abs(report.Correlation) >= t.threshold
	switch {
	case known != nil && strong:
		*known.Value.(*edge) = report
		t.byAge.MoveToBack(known)
	case known != nil:
		t.remove(known)
		t.tell("removed", report, report.Reported)
	case strong:
		t.add(report)
		t.tell("added", report, report.Reported)
	}
}

func (t *task) add(e edge) { t.edges[e.Pair] = t.byAge.PushBack(&e) }

func (t *task) remove(known *list.Element) { delete(t.edges, t.byAge.Remove(known).(*edge).Pair) }

// reach moves on to a time, and expires the edges that are due before it.
func (t *task) reach(now int64, out sdk.Emitter) error {
	if now <= t.reached {
		return nil
	}
	t.reached = now
	for oldest := t.byAge.Front(); oldest != nil; oldest = t.byAge.Front() {
		e := oldest.Value.(*edge)
		if e.Reported+t.expiry >= now {
			break
		}
		t.remove(oldest)
		t.tell("expired", *e, e.Reported+t.expiry)
		if t.changes.Len() >= sdk.BatchRows {
			if err := sdk.Flush(out, 0, t.changes); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *task) Advance(watermark int64, out sdk.Emitter) (int64, error) {
	if err := t.reach(watermark, out); err != nil {
		return 0, err
	}
	return watermark, sdk.Flush(out, 0, t.changes)
}

func (t *task) tell(change string, e edge, at int64) {
	columns := t.changes.Columns
	columns[0].AppendString(t.symbols.names[e.Pair[0]])
	columns[1].AppendString(t.symbols.names[e.Pair[1]])
	columns[2].Ints = append(columns[2].Ints, at)
	columns[3].AppendString(change)
	columns[4].Floats = append(columns[4].Floats, e.Correlation)
}
