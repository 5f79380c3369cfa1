package rule_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/expr-lang/expr"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/rule"
)

var names = []string{"load", "latency", "backlog"}

func randomRule(random *rand.Rand, depth int) string {
	pick := func(among ...string) string { return among[random.IntN(len(among))] }
	switch {
	case depth == 0:
		return fmt.Sprintf("%s %s %d %s %s", pick(names...), pick("+", "-", "*"), random.IntN(3),
			pick("<", "<=", ">", ">=", "==", "!="), pick("0", "-1", "2", "1.5", "load"))
	case random.IntN(4) == 0:
		return "not (" + randomRule(random, depth-1) + ")"
	}
	return fmt.Sprintf("(%s) %s (%s)", randomRule(random, depth-1), pick("and", "or", "&&", "||"), randomRule(random, depth-1))
}

func TestRulesAgreeWithExprsOwnEvaluator(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 2000 {
		text, values := randomRule(random, random.IntN(4)), observe.Values{}
		for _, name := range names {
			values[name] = float64(random.IntN(7)) / 2
		}
		r, err := rule.Compile(text, names)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		want, _ := expr.Eval(text, map[string]float64(values))
		if v, known := r.Judge(values); !known || v.Holds != want || v.Holds && v.Margin < 0 || !v.Holds && v.Margin > 0 {
			t.Fatalf("%s on %v: got %+v, want %v", text, values, v, want)
		}
	}
}

func TestVerdictTellsOfTheDecidingComparison(t *testing.T) {
	values := observe.Values{"latency": 0.3, "load": 0.5}
	for text, want := range map[string]string{
		"latency < 250ms":                  "false latency 0.3 0.25 -0.2",
		"latency < 250000µs":               "false latency 0.3 0.25 -0.2",
		"1m30s > latency and load < 0.625": "true load 0.5 0.625 0.2",
		"backlog < 5 and latency < 0.2":    "false latency 0.3 0.2 -0.5",
		"backlog < 5 or load < 1":          "true load 0.5 1 0.5",
		"backlog < 5 and load < 1":         "unknown",
		"not (backlog > 5)":                "unknown",
		"1 / (load - 0.5) < 3":             "unknown",
	} {
		r, err := rule.Compile(text, names)
		if err != nil {
			t.Fatal(err)
		}
		got := "unknown"
		if v, known := r.Judge(values); known {
			got = fmt.Sprint(v.Holds, " ", v.Observable, " ", v.Observed, v.Bound, math.Round(v.Margin*1e6)/1e6)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestWrongRulesSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"laod < 1":                   `did you mean "load"?`,
		"load":                       "no comparison",
		"1 < 2":                      "names no observable",
		`load < "high"`:              "not a number",
		"load <":                     "unexpected",
		"load < 1 // or so":          "no comment",
		strings.Repeat("(", 100_000): "at most",
	} {
		if _, err := rule.Compile(text, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add("latency < 250ms or not (load * 2 >= -backlog / 3)")
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := rule.Compile(text, names); err == nil {
			if v, known := r.Judge(observe.Values{"load": 1, "latency": 0}); known && v.Holds && v.Margin < 0 {
				t.Errorf("it holds by a margin of %v", v.Margin)
			}
		}
	})
}
