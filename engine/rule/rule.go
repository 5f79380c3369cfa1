// Package rule holds conditions over observables, such as "latency_p99 < 250ms and backlog < 1000".
// A rule says not only whether it holds but by what margin, which is what hysteresis needs.
package rule

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

const maxLength = 1000

// Rule is a checked condition. It is safe to share.
type Rule struct {
	Text  string
	judge condition
}

// Verdict is how a rule stands. It tells of the comparison that decides it.
type Verdict struct {
	Holds bool
	// Margin is how far Observed is on the right side of Bound, as a fraction of Bound, or of 1
	// if that is 0. It is negative on the wrong side.
	Margin          float64
	Observable      string
	Observed, Bound float64
}

// A term or condition that depends on something unknown gives NaN, as its value or its margin.
type (
	term      func(observe.Values) float64
	condition func(observe.Values) Verdict
)

// Judge returns the verdict, unless that depends on an unknown observable.
func (r *Rule) Judge(values observe.Values) (v Verdict, known bool) {
	v = r.judge(values)
	return v, !math.IsNaN(v.Margin)
}

// AtMost returns the rule that an observable stays within a bound.
func AtMost(o observe.Observable, bound float64) *Rule {
	text := strconv.FormatFloat(bound, 'f', -1, 64)
	if o.Seconds {
		text = time.Duration(math.Round(bound * float64(time.Second))).String()
	}
	return &Rule{o.Name + " <= " + text, compare("<=", o.Name, reading(o.Name), constant(bound))}
}

// NoneOf returns the rule that a count is 0. It then holds by a full margin.
func NoneOf(count string) *Rule {
	return &Rule{count + " < 1", compare("<", count, reading(count), constant(1))}
}

// And returns the rule that both hold. The other may be nil.
func (r *Rule) And(other *Rule) *Rule {
	if other == nil {
		return r
	}
	return &Rule{r.Text + " and (" + other.Text + ")", both(r.judge, other.judge)}
}

var duration = regexp.MustCompile(`\b(\d+(\.\d+)?(ns|us|ms|s|m|h))+\b`)

// Compile checks a rule over the named observables. A time may be written with its unit.
func Compile(text string, observables []string) (*Rule, error) {
	tree, err := parse(text, "a rule")
	if err != nil {
		return nil, err
	}
	c := compiler{observables: observables}
	judge := c.condition(tree)
	if c.err != nil {
		return nil, c.err
	}
	return &Rule{Text: text, judge: judge}, nil
}

// parse reads times as seconds.
func parse(text, what string) (ast.Node, error) {
	if len(text) > maxLength || strings.Contains(text, "//") || strings.Contains(text, "/*") {
		return nil, fmt.Errorf("%s has at most %d characters, and no comment", what, maxLength)
	}
	tree, err := parser.Parse(duration.ReplaceAllStringFunc(asciiUnits.Replace(text), func(written string) string {
		d, err := time.ParseDuration(written)
		if err != nil {
			return written
		}
		return strconv.FormatFloat(d.Seconds(), 'e', -1, 64)
	}))
	if syntax, is := errors.AsType[*file.Error](err); is {
		return nil, errors.New(syntax.Message)
	} else if err != nil {
		return nil, err
	}
	return tree.Node, nil
}

type compiler struct {
	observables []string
	named       []string
	err         error
}

func (c *compiler) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// mirrored gives the comparison that says the same with its sides swapped.
var mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}

func (c *compiler) condition(node ast.Node) condition {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			return negate(c.condition(n.Node))
		}
	case *ast.BinaryNode:
		switch op := n.Operator; {
		case op == "and" || op == "&&":
			return both(c.condition(n.Left), c.condition(n.Right))
		case op == "or" || op == "||":
			return negate(both(negate(c.condition(n.Left)), negate(c.condition(n.Right))))
		case mirrored[op] != "":
			return c.comparison(n)
		}
	}
	c.fail("%s is no comparison; write a rule as in latency_p99 < 250ms and backlog < 1000", node)
	return nil
}

func (c *compiler) comparison(n *ast.BinaryNode) condition {
	c.named = nil
	left := c.term(n.Left)
	onLeft := len(c.named) > 0
	right := c.term(n.Right)
	switch {
	case onLeft:
		return compare(n.Operator, c.named[0], left, right)
	case len(c.named) > 0:
		return compare(mirrored[n.Operator], c.named[0], right, left)
	}
	c.fail("%s names no observable, so it never changes", n)
	return nil
}

var arithmetic = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b },
	"-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b },
	"/": func(a, b float64) float64 { return a / b },
}

func (c *compiler) term(node ast.Node) term {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return constant(float64(n.Value))
	case *ast.FloatNode:
		return constant(n.Value)
	case *ast.IdentifierNode:
		if c.named = append(c.named, n.Value); !slices.Contains(c.observables, n.Value) {
			c.fail("no observable %q%s", n.Value, fault.Suggest(n.Value, c.observables))
		}
		return reading(n.Value)
	case *ast.UnaryNode:
		if n.Operator == "-" {
			operand := c.term(n.Node)
			return func(v observe.Values) float64 { return -operand(v) }
		}
	case *ast.BinaryNode:
		if operate := arithmetic[n.Operator]; operate != nil {
			left, right := c.term(n.Left), c.term(n.Right)
			return func(v observe.Values) float64 { return operate(left(v), right(v)) }
		}
	}
	c.fail("%s is not a number, a time or an observable, nor made of those with + - * /", node)
	return nil
}

func constant(value float64) term { return func(observe.Values) float64 { return value } }

func reading(name string) term {
	return func(v observe.Values) float64 {
		if value, known := v[name]; known {
			return value
		}
		return math.NaN()
	}
}

func compare(op, observable string, observed, bound term) condition {
	return func(values observe.Values) Verdict {
		v := Verdict{Observable: observable, Observed: observed(values), Bound: bound(values)}
		above := v.Observed - v.Bound
		if v.Bound != 0 {
			above /= math.Abs(v.Bound)
		}
		switch {
		case math.IsNaN(above) || math.IsInf(above, 0):
			v.Margin = math.NaN()
		case op == "<" || op == "<=":
			v.Holds, v.Margin = above < 0 || above == 0 && op == "<=", -above
		case op == ">" || op == ">=":
			v.Holds, v.Margin = above > 0 || above == 0 && op == ">=", above
		case op == "==":
			v.Holds, v.Margin = above == 0, -math.Abs(above)
		default:
			v.Holds, v.Margin = above != 0, math.Abs(above)
		}
		return v
	}
}

func negate(c condition) condition {
	return func(values observe.Values) Verdict {
		v := c(values)
		v.Holds, v.Margin = !v.Holds, -v.Margin
		return v
	}
}

// both is decided by its weaker side. One that is known to fail decides it whatever the other is.
func both(left, right condition) condition {
	rank := func(v Verdict) int {
		switch {
		case math.IsNaN(v.Margin):
			return 1
		case v.Holds:
			return 2
		}
		return 0
	}
	return func(values observe.Values) Verdict {
		a, b := left(values), right(values)
		if rank(b) < rank(a) || rank(b) == rank(a) && b.Margin < a.Margin {
			return b
		}
		return a
	}
}
