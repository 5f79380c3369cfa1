package expr_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/qualimaster/qualimaster/engine/expr"
	"github.com/qualimaster/qualimaster/engine/record"
)

// checkMistake takes a source in which § marks the place that the error must name.
func checkMistake(t *testing.T, marked, message string, check func(source string) error) {
	t.Helper()
	before, after, _ := strings.Cut(marked, "§")
	var mistake *expr.Error
	if err := check(before + after); !errors.As(err, &mistake) {
		t.Errorf("%s: got %v, want an *expr.Error", marked, err)
	} else if mistake.Offset != utf8.RuneCountInString(before) || !strings.Contains(mistake.Message, message) {
		t.Errorf("%s: got %q at %d, want %q", marked, mistake.Message, mistake.Offset, message)
	}
}

var mistakes = map[string]string{
	`"é" == symbol && §prise > 0`: `tick has no field "prise"; did you mean "price"?`,
	`$env[§"a c"]`:                `did you mean "a b"?`,
	`§ `:                          "empty",
	`n +§`:                        "ends too soon",
	`§float("x")`:                 "no number",
	`"open§`:                      "not terminated",
	`n §n`:                        "unexpected token",
	`n §= 1`:                      "write == to compare",
	`n §// 2`:                     "floor(a / b)",
	`n §/* half */ / 2`:           "no comments",
	`n §^ 2`:                      "write **",
	`n §| abs()`:                  "not supported",
	`n §?? 1`:                     "always has a value",
	`n in 1§..3`:                  "low <= x <= high",
	`§let x = 1; x`:               "not supported",
	`n§; n`:                       "single expression",
	`§type ?: false`:              "condition ? a : b",
	`§nil`:                        "always has a value",
	`§[1]`:                        `only after "in"`,
	`§{a: 1}`:                     "map is not supported",
	`raw == §b"a"`:                "bytes literal",
	`symbol§[1:2]`:                "slicing",
	`sizes§[0]`:                   "indexes are not supported",
	`time.§Year()`:                "methods",
	`n > 0 §AND n < 2`:            "write and",
	`count(§*)`:                   "write count()",
	`§avg(n)`:                     "write mean",
	`§sqr(n)`:                     `no function "sqr"; did you mean "sqrt"?`,
	`§now()`:                      `no function "now"`,
	`§abs(n, n)`:                  `"abs" does not take (int, int); it takes (int) or (float)`,
	`price §% 2`:                  `"%" does not take (float, int); it takes (int, int)`,
	`symbol §+ 1`:                 "convert one",
	`time §> "2024-01-01"`:        "timestamp(",
	`§not n > 0`:                  "parentheses",
	`n §&& type`:                  "two bools",
	`§n ? 1 : 2`:                  "must be a bool",
	`type ? 1 : §"a"`:             "one type",
	`n in [1, §"a"]`:              "this item is string",
	`n in [§count]`:               "constants only",
	`"a" in §symbol`:              "use contains",
	`n §in tags`:                  "cannot look for int in [string]",
	`tags §in []`:                 "single value",
	`n §matches "a"`:              "takes a string",
	`symbol matches §symbol`:      "constant string",
	`symbol matches §"("`:         "missing closing )",
	`§timestamp(symbol)`:          "one string in quotes",
	`timestamp(§"yesterday")`:     "not a timestamp",
	`time + duration(§"1d")`:      "not a duration",
	`time §- date`:                `divide it by duration("1s")`,
	`n + 1 §% 0`:                  "modulo by zero",
	`§sum(n)`:                     "belongs under a window",
	`§min(n)`:                     "two or more arguments",

	`timestamp(§"9999-01-01T00:00:00Z")`: "out of range",
}

func TestMistakes(t *testing.T) {
	for marked, message := range mistakes {
		checkMistake(t, marked, message, func(source string) error {
			_, err := expr.Compile(source, tick)
			return err
		})
	}
}

func TestLimits(t *testing.T) {
	for source, message := range map[string]string{
		strings.Repeat(" ", 100_000) + "n":                        "longer than",
		strings.Repeat("(", 501) + "n" + strings.Repeat(")", 501): "nested more than",
		strings.Repeat("n + ", 20_000) + "n":                      "nested more than",
		strings.Repeat("!", 50_000) + "type":                      "nesting depth",
		"max(" + strings.Repeat("n, ", 3000) + "n)":               "operations",
	} {
		if _, err := expr.Compile(source, tick); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.20s…: got %v, want %q", source, err, message)
		}
	}
	compile(t, strings.Repeat("n == 1 or ", 400)+"type")
	compile(t, "symbol in ["+strings.Repeat(`"AAPL", `, 10_000)+"]")
}

// The middle of a < b < c is in the tree twice, so a walk of this one would take 2^100 steps.
func TestNestedChainsTakeLinearWork(t *testing.T) {
	source := "n"
	for range 100 {
		source = fmt.Sprintf("(0 < %s < 3 ? 1 : 0)", source)
	}
	b := randomBatch(rand.New(rand.NewPCG(1, 1)), 20, false)
	checkBatch(t, expr.NewEvaluator(compile(t, source)), b, term{"nested chains", func(row []any) any {
		return map[bool]int{true: 1}[row[0] == int64(1) || row[0] == int64(2)]
	}})
}

func TestField(t *testing.T) {
	for _, p := range []*expr.Program{compile(t, `$env["price"]`), compile(t, "(price)"), expr.FieldOf(tick, 2)} {
		if index, ok := p.Field(); !ok || index != 2 || p.Type != record.Float {
			t.Errorf("%s: got field %d, %v, of type %s", p, index, ok, p.Type)
		}
	}
	for _, source := range []string{"-n", "0", `"n"`, "float(n)"} {
		if _, ok := compile(t, source).Field(); ok {
			t.Errorf("%s counts as a field", source)
		}
	}
	for _, name := range []string{"len", "sum", "if", "else", "map", "duration", "timestamp", "first", "größe"} {
		in := expr.Input{Schema: record.Schema{{Name: name, Type: record.Int}}}
		if _, err := expr.Compile(name+" + abs("+name+")", in); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAggregationKeepsEqualAggregatesOnce(t *testing.T) {
	a := expr.NewAggregation(tick)
	for i, source := range []string{
		"count()", "sum(n)", "sum(price*n) / sum( (n) )", "mean(price * n)", "max(max(n), min(n), 0)", "last(tags)",
	} {
		if err := a.Add(fmt.Sprint("r", i), source); err != nil {
			t.Fatal(err)
		}
	}
	if err := a.Add("broken", "first(n) + prise"); err == nil {
		t.Fatal("an unknown field was accepted")
	}
	var kept []string
	for _, aggregate := range a.Aggregates {
		kept = append(kept, fmt.Sprint(aggregate.Fold, " ", aggregate.Type))
	}
	if got, want := strings.Join(kept, ", "), "count int, sum int, sum float, max int, min int, last [string]"; got != want {
		t.Errorf("aggregates: got %s, want %s", got, want)
	}
	if got, want := a.Results.String(), "{r0: int, r1: int, r2: float, r3: float, r4: int, r5: [string]}"; got != want {
		t.Errorf("results: got %s, want %s", got, want)
	}
	if err := a.Add("r0", "count()"); err == nil {
		t.Error("a name was accepted twice")
	}
}

func TestAggregationMistakes(t *testing.T) {
	for marked, message := range map[string]string{
		"sum(n) / §price":   "first() or last()",
		"sum(§prise)":       `did you mean "price"?`,
		"sum(§max(n))":      "cannot be inside another",
		"§count(n)":         "takes no argument",
		"§sum()":            "takes one argument",
		"§mean(symbol)":     "takes an int or a float",
		"§max(tags)":        "not [string]",
		"§max(time - date)": "for seconds",
		"§frist(n)":         `did you mean "first"?`,
	} {
		checkMistake(t, marked, message, func(source string) error { return expr.NewAggregation(tick).Add("r", source) })
	}
}

func FuzzCompile(f *testing.F) {
	for marked := range mistakes {
		f.Add(strings.Replace(marked, "§", "", 1))
	}
	for _, source := range typical {
		f.Add(source)
	}
	b := randomBatch(rand.New(rand.NewPCG(1, 1)), 16, true)
	f.Fuzz(func(t *testing.T, source string) {
		p, err := expr.Compile(source, tick)
		for _, err := range []error{err, expr.NewAggregation(tick).Add("r", source)} {
			var mistake *expr.Error
			if err != nil && (!errors.As(err, &mistake) || mistake.Offset < 0 || mistake.Offset > utf8.RuneCountInString(source)) {
				t.Fatalf("%#v does not point into the source", err)
			}
		}
		if err != nil {
			return
		}
		if columns, _ := expr.NewEvaluator(p).Eval(b); columns[0].Len() != b.Len() || columns[0].Type != p.Type {
			t.Fatalf("got %d rows of %s, want %d of %s", columns[0].Len(), columns[0].Type, b.Len(), p.Type)
		}
	})
}
