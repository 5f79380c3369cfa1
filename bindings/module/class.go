package module

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// class declares a read-only Lua object: its behaviour, its stub and its reference.
type class struct {
	name, doc string
	// receiver is what the reference calls an instance.
	receiver string
	members  []member
	// observables are fields too, of classes whose Go values implement observed.
	observables []observe.Observable
}

// member is a field if it has get, and a method or function if it has call.
type member struct {
	name, doc string
	typ       string // LuaCATS; of a function, its result
	params    []param
	static    bool // called with a dot
	get       func(r *Runtime, l *lua.LState, self any) lua.LValue
	call      func(r *Runtime, l *lua.LState, self any) int
}

type param struct{ name, typ string }

// The names of the classes.
const (
	moduleClass    = "qm"
	nodeClass      = "qm.Node"
	algorithmClass = "qm.Algorithm"
	pipelineClass  = "qm.Pipeline"
	clusterClass   = "qm.Cluster"
	planClass      = "qm.Plan"
	draftClass     = "qm.Draft"
	commandClass   = "qm.Command"
	eventClass     = "qm.Event"
	outcomeClass   = "qm.Outcome"
	violationClass = "qm.Violation"
	actionClass    = "qm.Action"
)

var classes = []*class{
	&qmType, &nodeType, &algorithmType, &replayType, &pipelineType, &clusterType, &machineType, &deviceType, &planType, &draftType, &commandType,
	&eventType, &outcomeType, &violationType, &actionType, &predictionType, &nodePredictionType,
	&alarmType, &wideningType,
}

func field[T any](name, typ, doc string, get func(r *Runtime, self T) lua.LValue) member {
	return member{name: name, typ: typ, doc: doc, get: func(r *Runtime, _ *lua.LState, self any) lua.LValue { return get(r, self.(T)) }}
}

func textField[T any](name, doc string, get func(T) string) member {
	return field(name, "string", doc, func(_ *Runtime, self T) lua.LValue { return lua.LString(get(self)) })
}

// optionalField is nil in place of the empty string.
func optionalField[T any](name, doc string, get func(T) string) member {
	return field(name, "string?", doc, func(_ *Runtime, self T) lua.LValue {
		if text := get(self); text != "" {
			return lua.LString(text)
		}
		return lua.LNil
	})
}

func intField[T any](name, doc string, get func(T) int) member {
	return field(name, "integer", doc, func(_ *Runtime, self T) lua.LValue { return lua.LNumber(get(self)) })
}

func numberField[T any](name, doc string, get func(T) float64) member {
	return field(name, "number", doc, func(_ *Runtime, self T) lua.LValue { return lua.LNumber(get(self)) })
}

func boolField[T any](name, doc string, get func(T) bool) member {
	return field(name, "boolean", doc, func(_ *Runtime, self T) lua.LValue { return lua.LBool(get(self)) })
}

// method declares a function whose arguments start at 2, after the receiver.
func method[T any](name string, params []param, result, doc string, call func(r *Runtime, l *lua.LState, self T) int) member {
	return member{name: name, params: params, typ: result, doc: doc, call: func(r *Runtime, l *lua.LState, self any) int {
		return call(r, l, self.(T))
	}}
}

func function(name string, params []param, result, doc string, call func(r *Runtime, l *lua.LState) int) member {
	return member{name: name, params: params, typ: result, doc: doc, static: true, call: func(r *Runtime, l *lua.LState, _ any) int {
		return call(r, l)
	}}
}

// metatable gives a class its behaviour in this runtime.
func (r *Runtime) metatable(l *lua.LState, c *class) *lua.LTable {
	meta := l.CreateTable(0, 4)
	getters := make(map[string]func(*Runtime, *lua.LState, any) lua.LValue, len(c.members)+len(c.observables))
	for _, o := range c.observables {
		getters[o.Name] = func(r *Runtime, l *lua.LState, self any) lua.LValue { return r.require(l, self.(observed), o.Name) }
	}
	for _, m := range c.members {
		if getters[m.name] = m.get; m.get == nil {
			fn := r.bind(l, c, m, meta)
			getters[m.name] = func(*Runtime, *lua.LState, any) lua.LValue { return fn }
		}
	}
	l.SetFuncs(meta, map[string]lua.LGFunction{
		"__index": func(l *lua.LState) int {
			self, name := l.CheckUserData(1).Value, dialect.ToString(l, l.Get(2))
			if get := getters[name]; get != nil {
				return dialect.Return(l, get(r, l, self))
			}
			known := []string(nil)
			if o, ok := self.(observed); ok {
				if r.observes(l, o, name) {
					return dialect.Return(l, r.require(l, o, name))
				}
				known = r.observableNames(o)
			}
			for _, m := range c.members {
				known = append(known, m.name)
			}
			misspelt(l, c.receiver+" has no field", name, known)
			return 0
		},
		"__newindex": func(l *lua.LState) int {
			l.RaiseError("cannot set %s.%s: it is read-only; order changes through the plan, and keep data in qm.memory", c.receiver, dialect.ToString(l, l.Get(2)))
			return 0
		},
		"__tostring": func(l *lua.LState) int {
			if named, ok := l.CheckUserData(1).Value.(interface{ String() string }); ok {
				return dialect.Return(l, lua.LString(named.String()))
			}
			return dialect.Return(l, lua.LString(c.receiver))
		},
	})
	meta.RawSetString("__metatable", lua.LFalse)
	return meta
}

func (r *Runtime) bind(l *lua.LState, c *class, m member, meta *lua.LTable) *lua.LFunction {
	return l.NewFunction(func(l *lua.LState) int {
		self, ok := l.Get(1).(*lua.LUserData)
		switch hasReceiver := ok && self.Metatable == meta; {
		case m.static && hasReceiver:
			l.RaiseError("call it with a dot, as in %s", m.usage(c))
		case m.static:
			return m.call(r, l, nil)
		case !hasReceiver:
			l.RaiseError("call it with a colon, as in %s", m.usage(c))
		}
		return m.call(r, l, self.Value)
	})
}

func (r *Runtime) object(class string, value any) *lua.LUserData {
	return &lua.LUserData{Value: value, Metatable: r.metatables[class]}
}

// list returns a read-only list.
func list[T any](r *Runtime, items []T, convert func(T) lua.LValue) *lua.LTable {
	t := r.state.Main().CreateTable(len(items), 0)
	for i, item := range items {
		t.RawSetInt(i+1, convert(item))
	}
	t.Metatable = r.readOnly
	return t
}

const suggestionSteps = 1000

// misspelt raises the error for an unknown name.
func misspelt(l *lua.LState, problem, name string, known []string) {
	dialect.Charge(l, suggestionSteps+len(known))
	l.RaiseError("%s %q%s", problem, dialect.Clip(name, maxName), fault.Suggest(name, known))
}

// argument returns the Go value of an object that is passed to a function.
func argument[T any](l *lua.LState, n int) (value T, ok bool) {
	if object, isObject := l.Get(n).(*lua.LUserData); isObject {
		value, ok = object.Value.(T)
	}
	return value, ok
}

// describe names a value in a message about its type.
func describe(v lua.LValue) string {
	switch v := v.(type) {
	case *lua.LNilType:
		return "nil"
	case *lua.LUserData:
		if o, ok := v.Value.(observed); ok {
			return "the " + string(o.scope())
		}
		return "an object"
	}
	return "a " + v.Type().String()
}
