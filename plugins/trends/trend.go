package trends

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// trend is a term in one window.
type trend struct {
	Start                 int64
	Term                  string
	Count                 int64
	Expected, Rise, Error float64
}

func trendSchema() sdk.Schema {
	return sdk.Schema{
		{Name: "time", Type: sdk.Timestamp},
		{Name: "window_start", Type: sdk.Timestamp},
		{Name: "rank", Type: sdk.Int},
		{Name: "term", Type: sdk.String},
		{Name: "count", Type: sdk.Int},
		{Name: "expected", Type: sdk.Float},
		{Name: "rise", Type: sdk.Float},
		{Name: "error", Type: sdk.Float},
	}
}

func (t trend) row(end int64, rank int) []any {
	return []any{time.Unix(0, end), time.Unix(0, t.Start), int64(rank), t.Term, t.Count, t.Expected, t.Rise, t.Error}
}

func trendAt(in *sdk.Batch, row int) trend {
	c := in.Columns
	return trend{c[1].Ints[row], string(c[3].Text(row)), c[4].Ints[row], c[5].Floats[row], c[6].Floats[row], c[7].Floats[row]}
}

// top returns the first n trends by falling rise, and then by term. It overwrites the others.
func top(trends []trend, n int) []trend {
	order := func(a, b trend) int { return cmp.Or(cmp.Compare(b.Rise, a.Rise), strings.Compare(a.Term, b.Term)) }
	best, sorted := trends[:0], false
	for _, t := range trends {
		if sorted && order(t, best[n-1]) > 0 {
			continue
		}
		if best = append(best, t); len(best) == 2*n {
			slices.SortFunc(best, order)
			best, sorted = best[:n], true
		}
	}
	slices.SortFunc(best, order)
	return best[:min(n, len(best))]
}
