package format

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qualimaster/qualimaster/engine/record"
)

func TestRunsOfObjectsThatLeaveKeysOutGetTheDefaults(t *testing.T) {
	schema := record.Schema{{Name: "a", Type: record.Int}, {Name: "b", Type: record.String}}
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	var want, got []string
	malformed := 0
	for range 200 {
		form := random.IntN(5)
		for i := range 1 + random.IntN(300) {
			line := []string{`{"a":%d,"b":"x%[1]d"}`, `{"a":%d}`, `{"b":"x%d"}`, `{}%.0s`, `{"a":"x%d"}`}[form]
			row := []string{"[%d x%[1]d]", "[%d none]", "[-1 x%d]", "[-1 none]%.0s", ""}[form]
			var value any = i
			if form == 3 {
				value = ""
			}
			if text = fmt.Appendf(text, line+"\n", value); row == "" {
				malformed++
			} else {
				want = append(want, fmt.Sprintf(row, value))
			}
		}
	}
	r := NewTextReader(schema, TimeFormat{}, map[string]any{"a": int64(-1), "b": "none"})
	r.Reset(text)
	reject := func(int, int, error) { malformed-- }
	for b := r.Next(reject); b != nil; b = r.Next(reject) {
		for row := range b.Len() {
			got = append(got, fmt.Sprint(b.Row(row)))
		}
	}
	if !slices.Equal(got, want) || malformed != 0 {
		t.Errorf("the %d records differ from the %d that were written, or %d malformed ones were missed", len(got), len(want), malformed)
	}
}
