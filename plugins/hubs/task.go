package hubs

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/plugins/internal/edges"
	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Scores are rounded to multiples of 1 ÷ precision, so that equal ones tie.
const precision = 1e9

// scorer is what the members differ in. Its result follows from the graph alone, in any order.
type scorer interface{ score(g graph) []hub }

type hub struct {
	symbol       string
	score, error float64
}

// task keeps the graph, and decides when rankings are due.
type task struct {
	sdk.Stateless
	setup   sdk.Setup
	advance int64
	top     int64
	scorer  scorer
	graph   graph
	clock   clock
	ranking *sdk.Batch
}

// clock is where the task stands in event time. It is part of the saved state.
type clock struct {
	Reached int64 // the latest time of a change or watermark
	Due     int64 // of the next ranking; EndOfTime while nothing has changed
}

func newTask(_ context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
	t := &task{
		setup: setup, advance: int64(setup.Params["advance"].Duration()), graph: graph{},
		clock: clock{sdk.NoWatermark, sdk.EndOfTime}, ranking: sdk.NewBatch(setup.Outputs[0].Schema),
	}
	if setup.Member == exact {
		t.scorer = powerIteration{setup.Params["damping"].Float(), setup.Host}
		setup.Host.Report("accuracy", 1)
	}
	return t, t.Set(setup.Params)
}

func (t *task) Set(params sdk.Values) error {
	t.top = params["top"].Int()
	count := int(params["walks"].Int())
	if old, ok := t.scorer.(*walker); t.scorer == nil || ok && old.count != count {
		t.scorer = newWalker(count, params["damping"].Float(), t.setup.Host)
	}
	return nil
}

func (t *task) Process(_ int, in *sdk.Batch, out sdk.Emitter) error {
	for row, at := range in.Columns[2].Ints {
		a, b := string(in.Columns[0].Text(row)), string(in.Columns[1].Text(row))
		present, cause := t.admit(a, b, at, in.Columns[3].Text(row))
		if cause != nil {
			out.Reject(row, cause)
			continue
		}
		if _, err := t.Advance(at, out); err != nil {
			return err
		}
		if t.graph.set(a, b, present) {
			t.clock.Due = eventtime.RoundUp(at, t.advance)
		}
	}
	return nil
}

// admit returns whether a change leaves its edge present, or why it cannot count.
func (t *task) admit(a, b string, at int64, change []byte) (present bool, cause error) {
	if present, cause = edges.Present(change); cause != nil {
		return false, cause
	}
	if err := eventtime.CheckNext(at, t.clock.Reached); err != nil {
		return false, err
	}
	return present, t.graph.admit(a, b, present)
}

func (t *task) Advance(watermark int64, out sdk.Emitter) (int64, error) {
	t.clock.Reached = max(t.clock.Reached, watermark)
	due := t.clock.Due
	if due >= watermark {
		return watermark, nil
	}
	t.clock.Due = sdk.EndOfTime
	return watermark, t.rank(due, out)
}

func (t *task) rank(at int64, out sdk.Emitter) error {
	hubs := t.scorer.score(t.graph)
	if len(hubs) == 0 {
		return nil
	}
	for i := range hubs {
		hubs[i].score = math.Round(hubs[i].score*precision) / precision
	}
	slices.SortFunc(hubs, func(a, b hub) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.symbol, b.symbol))
	})
	t.ranking.Reset()
	var scores, errs float64
	for i, h := range hubs[:min(int64(len(hubs)), t.top)] {
		t.ranking.AppendRow(time.Unix(0, at), int64(i+1), h.symbol, h.score, h.error)
		scores, errs = scores+h.score, errs+h.error
	}
	t.setup.Host.Report("accuracy", max(0, 1-errs/scores))
	return out.Emit(0, t.ranking)
}

// saved is the state of both members, as walks follow from the graph.
type saved struct {
	Clock clock
	// Edges has each once, under its first symbol.
	Edges map[string][]string
}

func (t *task) Save(partitions []sdk.Partition) ([]sdk.State, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	s := saved{t.clock, map[string][]string{}}
	for name, v := range t.graph {
		later, _ := slices.BinarySearch(v.neighbours, name)
		s.Edges[name] = v.neighbours[later:]
	}
	state, err := sdk.NewState(0, s)
	return []sdk.State{state}, err
}

func (t *task) Restore(states []sdk.State) error {
	for _, state := range states {
		var s saved
		if err := state.Decode(&s); err != nil {
			return err
		}
		t.clock, t.graph = s.Clock, graph{}
		for _, a := range slices.Sorted(maps.Keys(s.Edges)) {
			for _, b := range s.Edges[a] {
				if err := t.graph.admit(a, b, true); err != nil {
					return state.Damaged(err)
				}
				t.graph.set(a, b, true)
			}
		}
	}
	return nil
}
