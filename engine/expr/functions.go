package expr

import (
	"maps"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/record"
)

func (c *checker) call(t *ast.CallNode) (*node, error) {
	callee, ok := t.Callee.(*ast.IdentifierNode)
	if !ok {
		return nil, mistake(t, "methods are not supported; call a function as f(x)")
	}
	name := callee.Value
	forms, isFunction := functions[name]
	isExtreme := name == "min" || name == "max"
	switch {
	case name == "timestamp" || name == "duration":
		return timeLiteral(t, name)
	case slices.Contains(aggregateNames, name) && (!isExtreme || len(t.Arguments) < 2):
		return c.aggregate(t, name)
	case name == "avg":
		return nil, mistake(t, `there is no function "avg"; write mean`)
	case !isFunction:
		return nil, mistake(t, "there is no function %q%s", name, fault.Suggest(name, c.functionNames()))
	}
	args, err := c.checkAll(t.Arguments...)
	if err != nil {
		return nil, err
	}
	if isExtreme {
		return c.reduce(t, name, args)
	}
	if name == "len" && len(args) == 1 && args[0].typ != record.String {
		if _, isList := args[0].typ.Item(); isList || args[0].typ == record.Bytes {
			return c.apply(t, name, record.Int, countItems, args...)
		}
	}
	return c.resolve(t, name, forms, args...)
}

func (c *checker) functionNames() []string {
	names := append(slices.Collect(maps.Keys(functions)), "timestamp", "duration")
	if c.aggregation != nil && !c.inAggregate {
		return append(names, aggregateNames...)
	}
	return names
}

// reduce applies a function of two arguments to any more, from the left.
func (c *checker) reduce(at ast.Node, name string, args []*node) (*node, error) {
	result := args[0]
	for _, arg := range args[1:] {
		var err error
		if result, err = c.resolve(at, name, functions[name], result, arg); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func timeLiteral(t *ast.CallNode, name string) (*node, error) {
	var text *ast.StringNode
	if len(t.Arguments) == 1 {
		text, _ = t.Arguments[0].(*ast.StringNode)
	}
	if text == nil {
		return nil, mistake(t, "%s takes one string in quotes", name)
	}
	if name == "duration" {
		span, err := time.ParseDuration(text.Value)
		if err != nil {
			return nil, mistake(text, `%q is not a duration; write it like "250ms", "15s" or "1h30m"`, text.Value)
		}
		return literal(duration, int64(span)), nil
	}
	instant, err := time.Parse(time.RFC3339Nano, text.Value)
	if err != nil {
		return nil, mistake(text, `%q is not a timestamp; write it like "2024-01-01T00:00:00Z"`, text.Value)
	}
	if !time.Unix(0, instant.UnixNano()).Equal(instant) {
		return nil, mistake(text, "%q is out of range; timestamps cover the years 1678 to 2261", text.Value)
	}
	return literal(record.Timestamp, instant), nil
}
