package dialect

import (
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// ContentsEvent names a metamethod of userdata. It returns a table for pairs and next to walk.
const ContentsEvent = "(contents)"

var baseLibrary = map[string]lua.LGFunction{
	"assert": func(l *lua.LState) int {
		if lua.LVAsBool(l.CheckAny(1)) {
			return l.GetTop()
		}
		message := "assertion failed!"
		if l.Get(2) != lua.LNil {
			message = stringArg(l, 2)
		}
		l.RaiseError("%s", message)
		return 0
	},
	"error":        raise,
	"getmetatable": func(l *lua.LState) int { return Return(l, l.GetMetatable(l.CheckAny(1))) },
	"ipairs":       func(l *lua.LState) int { return Return(l, stateOf(l).nextItem, l.CheckTable(1), lua.LNumber(0)) },
	"next":         next,
	"pairs":        func(l *lua.LState) int { return Return(l, l.GetGlobal("next"), contents(l), lua.LNil) },
	"pcall": func(l *lua.LState) int {
		l.CheckAny(1)
		return protectedCall(l, nil)
	},
	"rawequal": func(l *lua.LState) int { return Return(l, lua.LBool(l.RawEqual(l.CheckAny(1), l.CheckAny(2)))) },
	"rawget":   func(l *lua.LState) int { return Return(l, l.CheckTable(1).RawGet(l.CheckAny(2))) },
	"rawset": func(l *lua.LState) int {
		store(l, l.CheckTable(1), l.CheckAny(2), l.CheckAny(3))
		return Return(l, l.Get(1))
	},
	"select":       selectValues,
	"setmetatable": setMetatable,
	"tonumber":     toNumber,
	"tostring":     func(l *lua.LState) int { return Return(l, lua.LString(ToString(l, l.CheckAny(1)))) },
	"type":         func(l *lua.LState) int { return Return(l, lua.LString(l.CheckAny(1).Type().String())) },
	"unpack":       unpack,
	"xpcall": func(l *lua.LState) int {
		handler := l.CheckAny(2)
		l.SetTop(1)
		return protectedCall(l, handler)
	},
}

func raise(l *lua.LState) int {
	thrown := l.Get(1)
	if message, ok := asString(thrown); ok {
		if level := optionalInt(l, 2, 1); level > 0 {
			if place := placeAt(l, min(level, MaxCalls)); place.File != "" {
				message = fmt.Sprintf("%s: %s", place, message)
			}
			checkLength(l, len(message))
			thrown = lua.LString(message)
		}
	}
	if message, ok := thrown.(lua.LString); ok {
		ChargeBytes(l, len(message))
	}
	l.Error(thrown, 0)
	return 0
}

func protectedCall(l *lua.LState, handler lua.LValue) int {
	results, thrown := try(l)
	if thrown == nil {
		return Return(l, lua.LTrue) + Return(l, results...)
	}
	if handler != nil {
		Return(l, handler, thrown)
		if results, thrown = try(l); thrown == nil {
			thrown = append(results, lua.LNil)[0]
		}
	}
	return Return(l, lua.LFalse, thrown)
}

// try moves a function and its arguments, which are all that is on the stack, to the next thread and calls it there.
func try(l *lua.LState) (results []lua.LValue, thrown lua.LValue) {
	s := stateOf(l)
	if s.depth == maxProtected {
		l.RaiseError("pcalls nest more than %d deep", maxProtected)
	}
	if s.depth+1 == len(s.threads) {
		l.RemoveContext() // NewThread would spend a step on deriving from it
		thread, _ := l.NewThread()
		l.SetContext(meter{s})
		thread.SetContext(meter{s})
		s.threads = append(s.threads, thread)
	}
	s.depth++
	thrown = s.protect(s.threads[s.depth], func(inner *lua.LState) {
		l.XMoveTo(inner, l.GetTop())
		inner.Call(inner.GetTop()-1, lua.MultRet)
		for i := range inner.GetTop() {
			results = append(results, inner.Get(i+1))
		}
	})
	s.depth--
	Charge(l, 10+len(results))
	return results, thrown
}

func contents(l *lua.LState) *lua.LTable {
	if v, ok := l.Get(1).(*lua.LUserData); ok {
		if handler := l.GetMetaField(v, ContentsEvent); handler != lua.LNil {
			return Apply(l, handler, v).(*lua.LTable)
		}
	}
	return l.CheckTable(1)
}

func next(l *lua.LState) int {
	t, key := contents(l), l.Get(2)
	// The list may have shrunk below the key, and then Next would skip a field.
	if index, ok := listIndex(key); ok && t.RawGetInt(index) == lua.LNil && t.RawGetInt(index+1) == lua.LNil {
		if end := t.Len(); end == 0 {
			key = lua.LNil
		} else if index > end {
			key = lua.LNumber(end)
		}
	}
	key, value := t.Next(key)
	if key == lua.LNil {
		return Return(l, lua.LNil)
	}
	return Return(l, key, value)
}

func nextItem(l *lua.LState) int {
	index := lua.LNumber(intArg(l, 2) + 1)
	if value := l.CheckTable(1).RawGet(index); value != lua.LNil {
		return Return(l, index, value)
	}
	return 0
}

func selectValues(l *lua.LState) int {
	top := l.GetTop()
	if text, ok := l.Get(1).(lua.LString); ok && strings.HasPrefix(string(text), "#") {
		return Return(l, lua.LNumber(top-1))
	}
	n := intArg(l, 1)
	if n < 0 {
		n += top
	}
	if n < 1 {
		l.ArgError(1, "index out of range")
	}
	return max(top-n, 0)
}

func setMetatable(l *lua.LState) int {
	t, meta := l.CheckTable(1), l.CheckAny(2)
	l.CheckTypes(2, lua.LTNil, lua.LTTable)
	beforeChange(l, t)
	if l.GetMetaField(t, "__metatable") != lua.LNil {
		l.RaiseError("cannot change a protected metatable")
	}
	t.Metatable = meta
	return Return(l, t)
}

func toNumber(l *lua.LState) int {
	base := optionalInt(l, 2, 10)
	if text, ok := l.CheckAny(1).(lua.LString); ok {
		Charge(l, len(text))
	}
	if base == 10 {
		if n, ok := asNumber(l.Get(1)); ok {
			return Return(l, lua.LNumber(n))
		}
		return Return(l, lua.LNil)
	}
	digits := strings.ToLower(strings.Trim(stringArg(l, 1), spaces))
	if base < 2 || base > 36 {
		l.ArgError(2, "base out of range")
	}
	if base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	n, err := strconv.ParseInt(digits, base, 64)
	if err != nil {
		return Return(l, lua.LNil)
	}
	return Return(l, lua.LNumber(n))
}

func unpack(l *lua.LState) int {
	t := l.CheckTable(1)
	first, last := optionalInt(l, 2, 1), optionalInt(l, 3, t.Len())
	count := reserve(l, last-first+1)
	for i := range count {
		l.Push(t.RawGet(lua.LNumber(first + i)))
	}
	return count
}

// reserve checks and pays for a number of results.
func reserve(l *lua.LState, count int) int {
	if count > maxValues {
		l.RaiseError("too many results: the limit is %d", maxValues)
	}
	Charge(l, max(count, 0))
	return max(count, 0)
}
