package module

import (
	"maps"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// observed is a node, a pipeline, a machine or the cluster.
type observed interface {
	scope() engine.Scope
	// subject is as in engine.Call.
	subject() string
	String() string
	value(name string) (float64, bool)
}

var observables = map[engine.Scope][]observe.Observable{
	engine.EachNode:     slices.Concat(observe.OfNode, observe.LearnedOfNode, observe.Qualities),
	engine.EachPipeline: slices.Concat(observe.OfPipeline, observe.LearnedOfPipeline),
	engine.EachCluster:  observe.OfCluster,
	machineScope:        observe.OfMachine,
}

var getMethod = method("get", []param{{"name", "string"}}, "number?",
	"An observable by name, or nil where reading the field would end the call as unknown.",
	func(r *Runtime, l *lua.LState, o observed) int {
		name := l.CheckString(2)
		if !r.observes(l, o, name) {
			misspelt(l, string(o.scope())+" has no observable", name, r.observableNames(o))
		}
		return dialect.Return(l, r.read(o, name))
	})

func (r *Runtime) needScene(l *lua.LState, o observed) {
	if r.call == nil {
		r.needCall(l, "reading "+o.String())
	}
}

func (r *Runtime) observes(l *lua.LState, o observed, name string) bool {
	r.needScene(l, o)
	declared := slices.ContainsFunc(observables[o.scope()], func(known observe.Observable) bool { return known.Name == name })
	return declared || o.scope() == engine.EachNode && r.scene.reported()[name]
}

func (r *Runtime) observableNames(o observed) []string {
	names := observe.Names(observables[o.scope()])
	if o.scope() == engine.EachNode {
		names = slices.AppendSeq(names, maps.Keys(r.scene.reported()))
	}
	return names
}

// read returns an observable and notes it in the result, or nil if it is unknown.
func (r *Runtime) read(o observed, name string) lua.LValue {
	value, known := o.value(name)
	if !known {
		value, known = r.learned(o, name)
	}
	if !known || !finite(value) {
		return lua.LNil
	}
	result := &r.call.result
	result.Read = r.call.seen.Append(result.Read, engine.Reading{Subject: o.subject(), Name: name, Value: value})
	return lua.LNumber(value)
}

// require is read, but ends the call if the observable is unknown.
func (r *Runtime) require(l *lua.LState, o observed, name string) lua.LValue {
	r.needScene(l, o)
	value := r.read(o, name)
	if value == lua.LNil {
		r.unknown(l, o, name)
	}
	return value
}

func (r *Runtime) unknown(l *lua.LState, o observed, name string) {
	r.call.result.Unknown = o.String() + "." + name
	dialect.Halt(l, "unknown")
}

func finite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }
