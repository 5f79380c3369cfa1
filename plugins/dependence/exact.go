package dependence

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/internal/pairwise"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// exact is one task. Every task keeps all the prices, and works out its own share of the pairs.
type exact struct {
	shared
	host    sdk.Host
	owned   [partitions]bool
	named   map[string]*symbol
	counter counter
	batch   *sdk.Batch
}

type symbol struct {
	Name string
	// Closes has the last price of each step with a tick, back to the one that opens the next window.
	Closes []closing

	number int
	series series
}

type closing struct {
	_     struct{} `cbor:",toarray"`
	At    int64    // the end of the step
	Price float64
}

func newExact(_ context.Context, setup sdk.Setup) (sdk.Algorithm, error) {
	e := &exact{
		shared: shared{Settings: settingsOf(setup.Params), Clock: pairwise.NewClock()},
		host:   setup.Host,
		named:  map[string]*symbol{},
		batch:  sdk.NewBatch(setup.Outputs[0].Schema),
	}
	if err := e.Settings.check(); err != nil {
		return nil, err
	}
	e.host.Report("accuracy", 1)
	return e, e.Set(setup.Params)
}

func (e *exact) Process(_ int, in *sdk.Batch, out sdk.Emitter) error {
	names, times, prices := &in.Columns[0], in.Columns[1].Ints, in.Columns[2].Floats
	for row, at := range times {
		s, cause := e.admit(names.Text(row), at, prices[row])
		if cause != nil {
			out.Reject(row, cause)
			continue
		}
		if err := e.complete(at, out); err != nil {
			return err
		}
		e.Instant = at
		if last := len(s.Closes) - 1; last >= 0 && at <= s.Closes[last].At {
			s.Closes[last].Price = prices[row]
			continue
		}
		s.Closes = append(s.Closes, closing{At: eventtime.RoundUp(at, e.Settings.Step), Price: prices[row]})
		s.forgetBefore(e.Next - e.Settings.Window)
	}
	return sdk.Flush(out, 0, e.batch)
}

// admit returns the symbol of a tick, or why the tick cannot count.
func (e *exact) admit(name []byte, at int64, price float64) (*symbol, error) {
	if err := e.Admit(at); err != nil {
		return nil, err
	}
	if err := pairwise.CheckPrice(price, e.Settings.Returns); err != nil {
		return nil, err
	}
	if s, ok := e.named[string(name)]; ok {
		return s, nil
	}
	if limit := e.Settings.symbolLimit(); len(e.named) >= limit {
		return nil, fmt.Errorf("symbol %q is past the limit of %d symbols for %v; filter or divide the input", name, limit, e.Settings)
	}
	s := &symbol{Name: string(name), number: len(e.Symbols)}
	e.named[s.Name], e.Symbols = s, append(e.Symbols, s)
	return s, nil
}

func (s *symbol) forgetBefore(opening int64) {
	for len(s.Closes) > 1 && s.Closes[1].At <= opening {
		s.Closes = s.Closes[1:]
	}
}

// complete gives the results that are due before a time.
func (e *exact) complete(before int64, out sdk.Emitter) error {
	for ; e.Next < before && !e.SkipEmpty(e.Settings.Windows, before); e.Next += e.Settings.Advance {
		if err := e.emitWindow(out); err != nil {
			return err
		}
	}
	return nil
}

// emitWindow gives the task's pairs for the next window, ordered by a and then b.
func (e *exact) emitWindow(out sdk.Emitter) error {
	opening := e.Next - e.Settings.Window
	var moving []*symbol
	for _, s := range e.Symbols {
		e.host.Progress()
		s.forgetBefore(opening)
		if len(s.Closes) > 1 && s.Closes[0].At <= opening && e.counter.rank(&s.series, s.Closes, opening, e.Settings) {
			moving = append(moving, s)
		}
	}
	slices.SortFunc(moving, func(a, b *symbol) int { return strings.Compare(a.Name, b.Name) })
	columns := e.batch.Columns
	for i, a := range moving {
		e.host.Progress()
		for _, b := range moving[i+1:] {
			if !e.owned[(a.number+b.number)%partitions] {
				continue
			}
			columns[0].AppendString(a.Name)
			columns[1].AppendString(b.Name)
			columns[2].Ints = append(columns[2].Ints, e.Next)
			for k, bits := range e.counter.measure(&a.series, &b.series) {
				columns[3+k].Floats = append(columns[3+k].Floats, bits)
			}
			if len(columns[2].Ints) == sdk.BatchRows {
				if err := sdk.Flush(out, 0, e.batch); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e *exact) Advance(watermark int64, out sdk.Emitter) (int64, error) {
	if before, moved := e.Reach(e.Settings.Windows, watermark); moved {
		if err := e.complete(before, out); err != nil {
			return 0, err
		}
	}
	return e.Earliest(e.Settings.Windows), sdk.Flush(out, 0, e.batch)
}

func (e *exact) Set(params sdk.Values) error {
	if settingsOf(params) != e.Settings {
		return fmt.Errorf("%v are fixed while the pipeline runs; change them in the model and start afresh", e.Settings)
	}
	e.counter = newCounter(int(params["bins"].Int()), e.Settings.steps())
	return nil
}

func (*exact) Close() error { return nil }
