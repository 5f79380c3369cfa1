package timetravel

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/qualimaster/qualimaster/plugins/internal/edges"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// indexer replies at once, and forgets only when it is told to: the executor knows when the
// history is complete, and which of it queries still need.
type indexer struct {
	sdk.Stateless
	watermark int64
	histories [partitions]*history // nil unless owned
	replies   *sdk.Batch
}

func newIndexer(_ context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
	setup.Host.Report("accuracy", 1)
	return &indexer{watermark: sdk.NoWatermark, replies: sdk.NewBatch(reply())}, nil
}

func (x *indexer) Process(input int, in *sdk.Batch, out sdk.Emitter) error {
	const replyBytes = 1 << 18
	for row := range in.Len() {
		switch input {
		case changesIn:
			if err := x.record(in, row, out); err != nil {
				return err
			}
			continue
		case lookupsIn:
			x.lookUp(in, row, out)
		case noticesIn:
			x.heed(in.Columns[0].Ints[row], in.Columns[1].Ints[row])
		}
		if x.replies.Size() >= replyBytes {
			if err := sdk.Flush(out, 0, x.replies); err != nil {
				return err
			}
		}
	}
	return sdk.Flush(out, 0, x.replies)
}

func (x *indexer) record(in *sdk.Batch, row int, out sdk.Emitter) error {
	a, b := string(in.Columns[0].Text(row)), string(in.Columns[1].Text(row))
	present, unknown := edges.Present(in.Columns[3].Text(row))
	c := change{At: in.Columns[2].Ints[row], Present: present}
	if cause := cmp.Or(unknown, edges.CheckPair(a, b), checkTime(c.At, x.watermark)); cause != nil {
		out.Reject(row, cause)
		return nil
	}
	for _, ends := range [][2]string{{a, b}, {b, a}} {
		if h := x.histories[partitionOf(ends[0])]; h != nil {
			if err := h.add(ends[0], ends[1], c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *indexer) lookUp(in *sdk.Batch, row int, out sdk.Emitter) {
	c := in.Columns
	symbol, window := string(c[2].Text(row)), span{c[3].Ints[row], c[4].Ints[row]}
	h := x.histories[partitionOf(symbol)]
	if h == nil || window.First > window.Last {
		out.Reject(row, errors.New("it is no lookup of time-travel; feed this input from that family's output lookups"))
		return
	}
	for other, t := range h.Edges[symbol] {
		if present := t.during(window); !c[5].Bools[row] || slices.Equal(present, instants{window}) {
			x.list(symbol, other, present)
		}
	}
	x.endReply(c[1].Ints[row], window.First < h.Horizon)
}

func (x *indexer) heed(query, at int64) {
	for _, h := range x.histories {
		switch {
		case h == nil:
		case query == forget:
			h.forget(at, true)
		default:
			x.listAll(h, at)
			x.endReply(query, at < h.Horizon)
		}
	}
}

func (x *indexer) listAll(h *history, at int64) {
	for a, others := range h.Edges {
		for b, t := range others {
			if a < b {
				x.list(a, b, t.during(span{at, at}))
			}
		}
	}
}

func (x *indexer) list(a, b string, present instants) {
	lists := x.replies.Columns[2:]
	for _, s := range present {
		lists[0].Items.AppendString(a)
		lists[1].Items.AppendString(b)
		lists[2].Items.Ints = append(lists[2].Items.Ints, s.First)
		lists[3].Items.Ints = append(lists[3].Items.Ints, s.Last)
	}
}

func (x *indexer) endReply(query int64, forgotten bool) {
	c := x.replies.Columns
	c[0].Ints, c[1].Bools = append(c[0].Ints, query), append(c[1].Bools, forgotten)
	for i := range c[2:] {
		c[2+i].EndList()
	}
}

func (x *indexer) Advance(watermark int64, _ sdk.Emitter) (int64, error) {
	x.watermark = max(x.watermark, watermark)
	return watermark, nil
}

func (x *indexer) Assign(owned []sdk.Partition) error {
	var next [partitions]*history
	for _, partition := range owned {
		next[partition] = cmp.Or(x.histories[partition], newHistory())
	}
	x.histories = next
	return nil
}

func (x *indexer) Save(wanted []sdk.Partition) (states []sdk.State, err error) {
	for _, partition := range wanted {
		state, err := sdk.NewState(partition, x.stateOf(partition))
		if err != nil {
			return nil, err
		}
		states = append(states, state)
	}
	return states, nil
}

func (x *indexer) Restore(states []sdk.State) error {
	for _, state := range states {
		if err := state.Decode(x.stateOf(state.Partition)); err != nil {
			return err
		}
	}
	return nil
}

func (x *indexer) stateOf(partition sdk.Partition) any {
	if partition == sdk.Shared {
		return &x.watermark
	}
	return x.histories[partition]
}
