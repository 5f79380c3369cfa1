package timetravel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	maxQueries = 100_000
	// maxRunning bounds the replies on the cycle, where nothing waits for room.
	maxRunning = 8
	// sweeps is how often in one retention the indexers are told to forget.
	sweeps = 8
)

type executor struct {
	sdk.Stateless
	host      sdk.Host
	retention int64
	agenda
	outputs []*sdk.Batch
}

// agenda is the executor's saved state.
type agenda struct {
	Watermark int64
	Horizon   int64    // the latest that the indexers were told
	Waiting   []*query // for the watermark, which shows that the indexers have their history
	Ready     []*query
	Running   map[int64]*query
	Started   int64 // numbers the queries
}

func newExecutor(_ context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
	e := &executor{
		host: setup.Host, retention: int64(setup.Params["retention"].Duration()),
		agenda: agenda{Watermark: sdk.NoWatermark, Horizon: sdk.NoWatermark, Running: map[int64]*query{}},
	}
	for _, port := range setup.Outputs {
		e.outputs = append(e.outputs, sdk.NewBatch(port.Schema))
	}
	e.host.Report("accuracy", 1)
	return e, nil
}

func (e *executor) Process(input int, in *sdk.Batch, out sdk.Emitter) error {
	for row := range in.Len() {
		if input == queriesIn {
			if cause := e.admit(queryAt(in, row)); cause != nil {
				out.Reject(row, cause)
			}
		} else if err := e.hear(in, row, out); err != nil {
			return err
		}
	}
	return e.proceed(out)
}

func (e *executor) admit(q *query) error {
	if err := cmp.Or(q.check(e.retention), checkTime(q.Time, e.Watermark)); err != nil {
		return err
	}
	switch {
	case len(e.Waiting)+len(e.Ready) >= maxQueries:
		return fmt.Errorf("%d queries are waiting already; pace their source", maxQueries)
	case e.hasHistory(q):
		e.Ready = append(e.Ready, q)
	default:
		e.Waiting = append(e.Waiting, q)
	}
	return nil
}

func (e *executor) hasHistory(q *query) bool {
	return q.Window.Last < e.Watermark || e.Watermark == sdk.EndOfTime
}

// proceed starts what there is room for, and emits all that has gathered.
func (e *executor) proceed(out sdk.Emitter) error {
	for ; len(e.Ready) > 0 && len(e.Running) < maxRunning; e.Ready = e.Ready[1:] {
		q, number := e.Ready[0], e.Started
		e.Running[number], e.Ready[0], e.Started = q, nil, number+1
		q.Edges = map[string]map[string]instants{}
		if q.Kind == snapshot {
			q.Awaited = partitions
			e.outputs[noticesOut].AppendRow(number, time.Unix(0, q.Window.First))
		} else {
			q.Frontier = []string{q.A}
			e.lookUp(number, q)
		}
	}
	for output, b := range e.outputs {
		if err := sdk.Flush(out, output, b); err != nil {
			return err
		}
	}
	return nil
}

func (e *executor) lookUp(number int64, q *query) {
	start, end := time.Unix(0, q.Window.First), time.Unix(0, q.Window.Last)
	for _, symbol := range q.Frontier {
		e.outputs[lookupsOut].AppendRow(int64(partitionOf(symbol)), number, symbol, start, end, q.Kind == continuous)
	}
	q.Awaited, q.Frontier, q.Depth = len(q.Frontier), nil, q.Depth+1
}

// hear takes a reply. After the last of a round, the query is answered or looks further.
func (e *executor) hear(in *sdk.Batch, row int, out sdk.Emitter) error {
	number := in.Columns[0].Ints[row]
	q := e.Running[number]
	if q == nil {
		out.Reject(row, errors.New("no query awaits this reply; give each time-travel node indexers of its own"))
		return nil
	}
	e.host.Progress()
	if q.learn(in, row); q.Awaited > 0 {
		return nil
	}
	switch {
	case q.Forgotten:
		e.answer(number, "forgotten", q.Window.First, 0, nil)
	case q.Kind == snapshot:
		return e.answerSnapshot(number, q, out)
	default:
		switch at, path, final := q.solve(); {
		case !final:
			e.lookUp(number, q)
		case path == nil:
			e.answer(number, "none", at, 0, nil)
		default:
			e.answer(number, "found", at, len(path)-1, path)
		}
	}
	return nil
}

func (e *executor) answerSnapshot(number int64, q *query, out sdk.Emitter) error {
	count, edges := 0, e.outputs[edgesOut]
	for _, a := range slices.Sorted(maps.Keys(q.Edges)) {
		for _, b := range slices.Sorted(maps.Keys(q.Edges[a])) {
			count++
			edges.AppendRow(q.ID, time.Unix(0, q.Time), a, b)
			if edges.Len() < sdk.BatchRows {
				continue
			}
			if err := sdk.Flush(out, edgesOut, edges); err != nil {
				return err
			}
		}
	}
	e.answer(number, "found", q.Window.First, count, nil)
	return nil
}

func (e *executor) answer(number int64, result string, at int64, edges int, path []string) {
	q, symbols := e.Running[number], make([]any, len(path))
	for i, symbol := range path {
		symbols[i] = symbol
	}
	e.outputs[answersOut].AppendRow(q.ID, time.Unix(0, q.Time), q.Kind, result, time.Unix(0, at), int64(edges), symbols)
	delete(e.Running, number)
}

func (e *executor) Advance(watermark int64, out sdk.Emitter) (int64, error) {
	e.Watermark = max(e.Watermark, watermark)
	e.Waiting = slices.DeleteFunc(e.Waiting, func(q *query) bool {
		if e.hasHistory(q) {
			e.Ready = append(e.Ready, q)
		}
		return e.hasHistory(q)
	})
	// No query that waits, or is still to come, has a time before the watermark.
	oldest := e.Watermark
	for _, q := range slices.AppendSeq(slices.Clone(e.Ready), maps.Values(e.Running)) {
		oldest = min(oldest, q.Time)
	}
	if needed := horizon(oldest, e.retention); oldest != sdk.EndOfTime && horizon(needed, e.retention/sweeps) > e.Horizon {
		e.Horizon = needed
		e.outputs[noticesOut].AppendRow(forget, time.Unix(0, needed))
	}
	return oldest, e.proceed(out)
}

func (e *executor) Save(wanted []sdk.Partition) ([]sdk.State, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	state, err := sdk.NewState(0, e.agenda)
	return []sdk.State{state}, err
}

func (e *executor) Restore(states []sdk.State) error {
	for _, state := range states {
		if err := state.Decode(&e.agenda); err != nil {
			return err
		}
	}
	return nil
}
