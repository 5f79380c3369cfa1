package dialect

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/engine/fault"
)

// The functions that the rewriter calls in place of gopher-lua's instructions.
const (
	boundHelper   = "(bound)"
	concatHelper  = "(concat)"
	fillHelper    = "(fill)"
	keyHelper     = "(key)"
	lengthHelper  = "(length)"
	lineHelper    = "(line)"
	moduloHelper  = "(modulo)"
	setHelper     = "(set)"
	upvalueHelper = "(upvalue)"
)

var helpers = map[string]lua.LGFunction{
	boundHelper:   loopBound,
	concatHelper:  concat,
	fillHelper:    fill,
	keyHelper:     constructorKey,
	lengthHelper:  length,
	lineHelper:    noteLine,
	moduloHelper:  arithmetic("__mod", func(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }),
	setHelper:     set,
	upvalueHelper: checkUpvalue,
}

// stringOperators take the conversion of strings to numbers away from gopher-lua, which reads "010" as 8.
var stringOperators = map[string]lua.LGFunction{
	"__add": arithmetic("__add", func(a, b float64) float64 { return a + b }),
	"__sub": arithmetic("__sub", func(a, b float64) float64 { return a - b }),
	"__mul": arithmetic("__mul", func(a, b float64) float64 { return a * b }),
	"__div": arithmetic("__div", func(a, b float64) float64 { return a / b }),
	"__pow": arithmetic("__pow", math.Pow),
	"__unm": func(l *lua.LState) int {
		n, ok := asNumber(l.Get(1))
		if !ok {
			l.RaiseError("attempt to perform arithmetic on a string value")
		}
		return Return(l, lua.LNumber(-n))
	},
}

// Return gives values as the results of a Go function.
func Return(l *lua.LState, values ...lua.LValue) int {
	for _, value := range values {
		l.Push(value)
	}
	return len(values)
}

// Apply calls fn for one result.
func Apply(l *lua.LState, fn lua.LValue, args ...lua.LValue) lua.LValue {
	l.Push(fn)
	l.Call(Return(l, args...), 1)
	result := l.Get(-1)
	l.Pop(1)
	return result
}

// binaryEvent calls the metamethod of a or b. Without one it blames the first that is not fit.
func binaryEvent(l *lua.LState, event, action string, a, b lua.LValue, firstFits bool) lua.LValue {
	for _, operand := range []lua.LValue{a, b} {
		if handler := l.GetMetaField(operand, event); handler != lua.LNil && operand.Type() != lua.LTString {
			return Apply(l, handler, a, b)
		}
	}
	if firstFits {
		a = b
	}
	l.RaiseError("attempt to %s a %s value", action, a.Type())
	return nil
}

func arithmetic(event string, op func(a, b float64) float64) lua.LGFunction {
	return func(l *lua.LState) int {
		a, aFits := asNumber(l.Get(1))
		if b, bFits := asNumber(l.Get(2)); aFits && bFits {
			return Return(l, lua.LNumber(op(a, b)))
		}
		return Return(l, binaryEvent(l, event, "perform arithmetic on", l.Get(1), l.Get(2), aFits))
	}
}

func concat(l *lua.LState) int {
	right := l.Get(-1)
	for i := l.GetTop() - 1; i > 0; {
		last, fits := asString(right)
		parts, size := append(make([]string, 0, 8), last), len(last)
		for ; fits && i > 0 && lua.LVCanConvToString(l.Get(i)); i-- {
			part, _ := asString(l.Get(i))
			parts, size = append(parts, part), size+len(part)
		}
		if len(parts) == 1 {
			right = binaryEvent(l, "__concat", "concatenate", l.Get(i), right, lua.LVCanConvToString(l.Get(i)))
			i--
			continue
		}
		checkLength(l, size)
		ChargeBytes(l, size)
		slices.Reverse(parts)
		right = lua.LString(strings.Join(parts, ""))
	}
	return Return(l, right)
}

func length(l *lua.LState) int {
	switch v := l.Get(1).(type) {
	case lua.LString:
		return Return(l, lua.LNumber(len(v)))
	case *lua.LTable:
		return Return(l, lua.LNumber(v.Len()))
	}
	l.RaiseError("attempt to get length of a %s value", l.Get(1).Type())
	return 0
}

func loopBound(l *lua.LState) int {
	n, ok := asNumber(l.Get(1))
	if !ok {
		l.RaiseError("the bounds of a for loop must be numbers, not %s", l.Get(1).Type())
	}
	return Return(l, lua.LNumber(n))
}

func noteLine(l *lua.LState) int {
	s := stateOf(l)
	s.steps -= 4 // the instructions of this call, so that coverage leaves the budget as it is
	s.OnLine(fault.Place{File: l.CheckString(1), Line: l.CheckInt(2)})
	return 0
}

// fill(t, index, ...) ends a table constructor.
func fill(l *lua.LState) int {
	t, index := l.CheckTable(1), l.CheckInt(2)
	for i := 3; i <= l.GetTop(); i++ {
		t.RawSetInt(index+i-3, l.Get(i))
	}
	return Return(l, t)
}

func constructorKey(l *lua.LState) int {
	if index, ok := listIndex(l.Get(1)); ok {
		checkGap(l, index, 0)
	}
	return 1
}

// set is target[key] = value.
func set(l *lua.LState) int {
	target, key, value := l.Get(1), l.Get(2), l.Get(3)
	for range lua.MaxTableGetLoop {
		handler := l.GetMetaField(target, "__newindex")
		t, isTable := target.(*lua.LTable)
		switch {
		case isTable && (handler == lua.LNil || t.RawGet(key) != lua.LNil):
			store(l, t, key, value)
			return 0
		case handler == lua.LNil:
			l.RaiseError("attempt to index a %s value", target.Type())
		case handler.Type() == lua.LTFunction:
			Apply(l, handler, target, key, value)
			return 0
		}
		target = handler
	}
	l.RaiseError("loop in settable")
	return 0
}

// store is rawset.
func store(l *lua.LState, t *lua.LTable, key, value lua.LValue) {
	beforeChange(l, t)
	index, inList := listIndex(key)
	switch {
	case inList && value == lua.LNil && t.RawGetInt(index) == lua.LNil:
	case inList && value == lua.LNil && t.RawGetInt(index+1) == lua.LNil && index == t.Len():
		t.Remove(index) // a nil left in its place would slow every later Len
	case inList && index > 1 && t.RawGetInt(index-1) == lua.LNil:
		checkGap(l, index, t.Len())
		fallthrough
	default:
		l.RawSet(t, key, value)
	}
}

// listIndex reports whether gopher-lua keeps a key in a slice that reaches up to it.
func listIndex(key lua.LValue) (int, bool) {
	n, ok := key.(lua.LNumber)
	return int(n), ok && n >= 1 && n < lua.LNumber(lua.MaxArrayIndex) && n == lua.LNumber(int(n))
}

func checkGap(l *lua.LState, index, length int) {
	if index-length > MaxGap {
		l.RaiseError("index %d is more than %d past the end of the list, which takes too much memory; use a string as the key", index, MaxGap)
	}
	Charge(l, max(index-length, 0)/2)
}
