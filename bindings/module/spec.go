package module

import (
	"fmt"
	"strconv"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// MaxSpecValues limits the values in all the tests of a spec.
const MaxSpecValues = 200_000

// The forms of a spec are for editors and the reference: the reader of YAML tests checks the keys.
var testForm = form{name: "qm.Test", doc: "A test in a `*_test.lua` file; testing.md explains the keys.", keys: []key{
	{name: "model", typ: "string", required: true, doc: "The path of the model, from the file's folder."},
	{name: "start", typ: "string", doc: "When the clock begins."},
	{name: "ticks", typ: "boolean", doc: "False if the only ticks are those that steps send."},
	{name: "pipelines", typ: "string[]", doc: "Those that run at first; by default all."},
	{name: "machines", typ: "table<string, any>", doc: "The workers, which make it a cluster."},
	{name: "provisioner", typ: "table<string, any>", doc: "How many workers it may start, and what they offer."},
	{name: "memory", typ: "table<string, any>", doc: "What `qm.memory` holds at first."},
	{name: "steps", typ: "table<string, any>[]", required: true, doc: "What happens, and what must come of it."},
}}

// suite gathers the tests that a spec declares, as the trees that YAML would give.
type suite struct {
	tests         []*yamldoc.Node
	values, bytes int
}

// Tests returns those that the spec of the Request has declared.
func (r *Runtime) Tests() []*yamldoc.Node {
	if r.suite == nil {
		return nil
	}
	return r.suite.tests
}

func (r *Runtime) declareTest(l *lua.LState) int {
	if r.suite == nil {
		l.RaiseError("qm.test is only possible in a file whose name ends in _test.lua")
	}
	place := dialect.Where(l)
	name := r.suite.node(l, lua.LString(l.CheckString(1)), "name", place, nil, 0)
	// Without its table, it is reported as a test without a model.
	test := &yamldoc.Node{Kind: yamldoc.Mapping, Key: "test", Place: place, Children: []*yamldoc.Node{name}}
	r.suite.tests = append(r.suite.tests, test)
	return dialect.Return(l, l.NewFunction(func(l *lua.LState) int {
		var written *dialect.Outline
		if at := r.loader.index(place.File); at >= 0 {
			written = r.loader.files[at].chunk.OutlineOf(place.Line)
		}
		body := r.suite.node(l, l.CheckTable(1), "test", place, written, 0)
		if body.Kind == yamldoc.List || body.Get("name") != nil || len(test.Children) > 1 {
			l.RaiseError(`write a test as qm.test "name" { model = ..., steps = { ... } }`)
		}
		test.Children = append(test.Children, body.Children...)
		return 0
	}))
}

// node converts a value. It stands at the line where it is written or, if it is computed, at that of the value around it.
func (s *suite) node(l *lua.LState, value lua.LValue, key string, place fault.Place, written *dialect.Outline, depth int) *yamldoc.Node {
	if written != nil {
		place.Line = written.Line
	}
	n := &yamldoc.Node{Kind: yamldoc.Scalar, Key: key, Place: place, KeyPlace: place}
	switch value := value.(type) {
	case lua.LString:
		n.Text, n.Quoted = string(value), true
	case lua.LBool:
		n.Text = value.String()
	case lua.LNumber:
		n.Text = strconv.FormatFloat(float64(value), 'f', -1, 64)
	case *lua.LTable:
		s.table(l, n, value, written, depth+1)
	default:
		l.RaiseError("%s is %s; a test holds only booleans, numbers, strings and tables of them", dialect.Clip(key, maxName), describe(value))
	}
	if s.values, s.bytes = s.values+1, s.bytes+len(key)+len(n.Text); s.values > MaxSpecValues || s.bytes > yamldoc.MaxText {
		dialect.Halt(l, fmt.Sprintf("the tests hold more than %d values or %d MiB of text; split the file", MaxSpecValues, yamldoc.MaxText>>20))
	}
	return n
}

func (s *suite) table(l *lua.LState, n *yamldoc.Node, t *lua.LTable, written *dialect.Outline, depth int) {
	if depth > yamldoc.MaxDepth {
		l.RaiseError("the test nests more than %d deep, or contains itself", yamldoc.MaxDepth)
	}
	n.Kind = yamldoc.Null // an empty table, which is as much a list as a mapping
	for key, value := t.Next(lua.LNil); key != lua.LNil; key, value = t.Next(key) {
		under := n.Key
		switch name, named := key.(lua.LString); {
		case named && n.Kind != yamldoc.List:
			n.Kind, under = yamldoc.Mapping, string(name)
		case key == lua.LNumber(len(n.Children)+1) && n.Kind != yamldoc.Mapping:
			n.Kind = yamldoc.List
		default:
			l.RaiseError("%s is neither a list without gaps nor keyed by strings alone", dialect.Clip(n.Key, maxName))
		}
		n.Children = append(n.Children, s.node(l, value, under, n.Place, written.Part(key.String()), depth))
	}
	if n.Kind == yamldoc.Null {
		n.Text = yamldoc.EmptyTable
	}
}
