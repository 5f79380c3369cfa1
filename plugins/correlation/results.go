package correlation

import (
	"math"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// results turns the matrix into records.
type results struct {
	batch *sdk.Batch

	byName   []*symbol
	norms    []float64          // by symbol: the root of its sum of squares
	moving   []*symbol          // those whose norm is not 0, by name
	partners [groups][]*symbol  // those of them in each lane
	names    [groups]sdk.Column // of the partners
}

// add gives the task's pairs for one window, ordered by a and then b.
func (r *results) add(m *matrix, at int64, out sdk.Emitter) error {
	r.findMoving(m)
	var passed [groups]int
	for _, a := range r.moving {
		for g, column := range &a.column {
			if column != absent {
				passed[g]++
			}
		}
		for from, end := passed[a.group()], len(r.partners[a.group()]); from < end; {
			to := min(end, from+sdk.BatchRows-r.batch.Len())
			r.addPairs(a, from, to, at)
			if from = to; r.batch.Len() == sdk.BatchRows {
				if err := sdk.Flush(out, 0, r.batch); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// addPairs pairs a symbol with a range of its lane's partners. It fills a column at a time, and reads
// the other symbols' rows in a loop of their own, so that the waits for memory overlap.
func (r *results) addPairs(a *symbol, from, to int, at int64) {
	g, columns := a.group(), r.batch.Columns
	partners, first := r.partners[g][from:to], len(columns[3].Floats)
	columns[3].Floats = widen(columns[3].Floats, first+len(partners))
	sums := columns[3].Floats[first:]
	for i, b := range partners {
		sums[i] = b.total[a.column[b.group()]]
	}
	for i, b := range partners {
		sums[i] = clamp((a.total[b.column[g]] + sums[i]) / (r.norms[a.number] * r.norms[b.number]))
	}
	for range partners {
		columns[0].AppendString(a.Name)
		columns[2].Ints = append(columns[2].Ints, at)
	}
	columns[1].AppendRange(&r.names[g], from, to)
}

// clamp is quicker than min and max, which look for NaN.
func clamp(correlation float64) float64 {
	if math.Abs(correlation) > 1 {
		return math.Copysign(1, correlation)
	}
	return correlation
}

func (r *results) findMoving(m *matrix) {
	if known := len(r.byName); known < len(m.symbols) {
		r.byName = append(r.byName, m.symbols[known:]...)
		slices.SortFunc(r.byName, func(a, b *symbol) int { return strings.Compare(a.Name, b.Name) })
	}
	r.norms = m.squares.total(r.norms, len(m.symbols))
	r.moving = r.moving[:0]
	for g := range r.partners {
		r.partners[g] = r.partners[g][:0]
		r.names[g] = sdk.Column{Type: sdk.String, Offsets: append(r.names[g].Offsets[:0], 0), Data: r.names[g].Data[:0]}
	}
	for _, s := range r.byName {
		if r.norms[s.number] == 0 {
			continue
		}
		r.norms[s.number] = math.Sqrt(r.norms[s.number])
		s.total = s.products.total(s.total, len(m.lanes[s.group()].partners))
		r.moving = append(r.moving, s)
		for g, column := range &s.column {
			if column != absent {
				r.partners[g] = append(r.partners[g], s)
				r.names[g].AppendString(s.Name)
			}
		}
	}
}
