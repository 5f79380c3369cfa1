package correlation

import (
	"context"
	"fmt"

	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/internal/pairwise"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// task sorts ticks into instants or, for the member sampled, into the cells of a grid, and decides
// when results are due. The members keep the same sums, so either goes on from the other's state.
type task struct {
	settings settings
	sampled  bool
	spacing  int64 // of the grid
	host     sdk.Host
	clock    pairwise.Clock
	named    map[string]*symbol
	ticking  []*symbol // in the present instant or cell, which is not counted until it is complete
	ends     ends
	grid     grid
	matrix   matrix
	results  results

	accelerator Accelerator // or nil
}

// ends are those of the cell and the pane of an instant. They are kept, as division is slow.
type ends struct{ cell, pane int64 }

func newTask(_ context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
	t := &task{
		settings: settingsOf(setup.Params),
		sampled:  setup.Member == "sampled",
		host:     setup.Host,
		clock:    pairwise.NewClock(),
		named:    map[string]*symbol{},
		results:  results{batch: sdk.NewBatch(setup.Outputs[0].Schema)},
	}
	if err := t.settings.check(); err != nil {
		return nil, err
	}
	if !t.sampled {
		t.report(0)
	}
	return t, t.Set(setup.Params)
}

func (t *task) Process(_ int, in *sdk.Batch, out sdk.Emitter) error {
	names, times, prices := &in.Columns[0], in.Columns[1].Ints, in.Columns[2].Floats
	for row, at := range times {
		s, cause := t.admit(names.Text(row), at, prices[row])
		if cause != nil {
			out.Reject(row, cause)
			continue
		}
		if at > t.clock.Instant {
			if err := t.complete(at, out); err != nil {
				return err
			}
			t.clock.Instant = at
			t.grid.Instants++
		}
		if s.Ticks == 0 {
			t.ticking = append(t.ticking, s)
		}
		s.Latest = prices[row]
		s.Ticks++
	}
	return sdk.Flush(out, 0, t.results.batch)
}

// admit returns the symbol of a tick, or why the tick cannot count.
func (t *task) admit(name []byte, at int64, price float64) (*symbol, error) {
	if err := t.clock.Admit(at); err != nil {
		return nil, err
	}
	if err := t.settings.checkPrice(price); err != nil {
		return nil, err
	}
	if s, ok := t.named[string(name)]; ok {
		return s, nil
	}
	if limit := t.settings.symbolLimit(); len(t.named) >= limit {
		return nil, fmt.Errorf("symbol %q is past the limit of %d symbols for %v; filter or divide the input", name, limit, t.settings)
	}
	s := t.matrix.addSymbol(quote{Name: string(name)})
	t.named[s.Name] = s
	return s, nil
}

// count adds to the sums the ticks that no tick from a later time on can join.
func (t *task) count(before int64) {
	if at := t.clock.Instant; at > t.ends.cell {
		t.ends.pane = t.settings.paneEnd(at)
		t.ends.cell = min(t.ends.pane, eventtime.RoundUp(at, t.spacing))
	}
	if t.accelerator != nil {
		t.countAccelerated(before)
		return
	}
	if len(t.ticking) > 0 && (!t.sampled || before > t.ends.cell) {
		t.grid.weigh(t.ticking, t.ends.pane)
		if t.sampled {
			t.grid.closeCell(t.ticking, t.settings)
		} else {
			t.grid.multiply(&t.matrix, t.ends.pane) // what sampled has left
			t.matrix.settle(t.ticking, t.ends.pane, t.settings)
		}
		t.ticking = t.ticking[:0]
	}
	if before > t.ends.pane || t.grid.cells() >= maxCells {
		t.grid.multiply(&t.matrix, t.ends.pane)
		t.matrix.catchUp()
	}
}

// complete counts what has come, and gives the results that are due before a later time.
func (t *task) complete(before int64, out sdk.Emitter) error {
	t.count(before)
	for t.clock.Next < before {
		if t.clock.SkipEmpty(t.settings.Windows, before) {
			t.expire(sdk.EndOfTime)
			break
		}
		t.host.Progress()
		t.expire(t.clock.Next - t.settings.Window)
		if err := t.results.add(&t.matrix, t.clock.Next, out); err != nil {
			return err
		}
		t.report(t.grid.errorAmong(len(t.results.moving)))
		t.clock.Next += t.settings.Advance
	}
	return nil
}

func (t *task) expire(upTo int64) {
	t.matrix.expire(upTo)
	t.grid.Blur.expire(upTo, &t.grid.spare)
}

func (t *task) report(distance float64) {
	if t.accelerator != nil {
		distance += t.accelerator.Rounding()
	}
	t.host.Report("error", distance)
	t.host.Report("accuracy", max(0, 1-distance))
}

func (t *task) Advance(watermark int64, out sdk.Emitter) (int64, error) {
	if before, moved := t.clock.Reach(t.settings.Windows, watermark); moved {
		if err := t.complete(before, out); err != nil {
			return 0, err
		}
	}
	return t.clock.Earliest(t.settings.Windows), sdk.Flush(out, 0, t.results.batch)
}

func (t *task) Set(params sdk.Values) error {
	if settingsOf(params) != t.settings {
		return fmt.Errorf("%v are fixed while the pipeline runs; change them in the model and start afresh", t.settings)
	}
	t.spacing, t.ends = max(1, t.settings.Window/params["samples"].Int()), ends{cell: sdk.NoWatermark}
	return nil
}

func (*task) Close() error { return nil }
