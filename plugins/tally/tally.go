// Package tally counts records per key, slowly or fast. Its results show at a glance whether
// a switch or a rescale lost, repeated or reordered anything.
package tally

import (
	"context"
	"time"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	slow        = "slow"
	fast        = "fast"
	stateFormat = "tally/1"
)

// Implementation returns the family with its members.
func Implementation() sdk.Implementation {
	id := sdk.Field{Name: "id", Type: sdk.Int}
	key := sdk.Field{Name: "key", Type: sdk.String}
	at := sdk.Field{Name: "time", Type: sdk.Timestamp}
	return sdk.Implementation{
		Family: sdk.Family{
			Name:   "tally",
			Doc:    "Passes records on with their key's running count and the name of the member that counted.",
			Inputs: []sdk.Port{{Name: "in", Schema: sdk.Schema{id, key, at}, Key: []string{"key"}, Time: "time"}},
			Outputs: []sdk.Port{{
				Name:   "out",
				Schema: sdk.Schema{id, key, at, {Name: "n", Type: sdk.Int}, {Name: "by", Type: sdk.String}},
				Time:   "time",
			}},
			Params: sdk.Params{{
				Name: "delay", Type: sdk.DurationParam, Default: "2ms", Min: "0s", Max: "1m",
				Doc: "Time that slow takes for each record.",
			}},
			Members: []sdk.Member{
				{Name: slow, State: stateFormat, Doc: "Takes delay for each record, without using the processor."},
				{Name: fast, State: stateFormat, Doc: "Takes no more time than counting needs."},
			},
		},
		New: newTask,
	}
}

type task struct {
	*sdk.Keyed[int64]
	member string
	delay  time.Duration
	waiter waiter
	result *sdk.Batch
}

func newTask(ctx context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
	counts, err := sdk.NewKeyed[int64](setup)
	if err != nil {
		return nil, err
	}
	t := &task{
		Keyed:  counts,
		member: setup.Member,
		waiter: waiter{ctx: ctx, host: setup.Host},
		result: sdk.NewBatch(setup.Outputs[0].Schema),
	}
	return t, t.Set(setup.Params)
}

func (t *task) Set(params sdk.Values) error {
	t.delay = params["delay"].Duration()
	return nil
}

func (t *task) Process(input int, in *sdk.Batch, out sdk.Emitter) error {
	if t.member == slow {
		if err := t.waiter.wait(time.Duration(in.Len()) * t.delay); err != nil {
			return err
		}
	}
	// The first columns are borrowed from in, and are replaced before their next use.
	added := t.result.Columns[copy(t.result.Columns, in.Columns):]
	n, by := &added[0], &added[1]
	keys := t.Numbers(input, in)
	counts, running := t.Values, n.Ints[:0]
	for _, key := range keys {
		counts[key]++
		running = append(running, counts[key])
	}
	n.Ints = running
	by.Truncate(in.Len())
	for by.Len() < in.Len() {
		by.AppendString(t.member)
	}
	return out.Emit(0, t.result)
}
