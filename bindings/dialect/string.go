package dialect

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var stringLibrary = map[string]lua.LGFunction{
	"byte":    stringBytes,
	"char":    stringOfBytes,
	"find":    func(l *lua.LState) int { return search(l, true) },
	"format":  format,
	"gmatch":  matchAll,
	"gsub":    substitute,
	"len":     func(l *lua.LState) int { return Return(l, lua.LNumber(len(stringArg(l, 1)))) },
	"lower":   changeCase('A', 'a'),
	"match":   func(l *lua.LState) int { return search(l, false) },
	"rep":     repeat,
	"reverse": reverse,
	"sub": func(l *lua.LState) int {
		return Return(l, lua.LString(slice(stringArg(l, 1), intArg(l, 2), optionalInt(l, 3, -1))))
	},
	"upper": changeCase('a', 'A'),
}

// position resolves an index that counts from the end.
func position(text string, index int) int {
	if index < 0 {
		index += len(text) + 1
	}
	return max(index, 0)
}

func slice(text string, first, last int) string {
	first, last = max(position(text, first), 1), min(position(text, last), len(text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func stringBytes(l *lua.LState) int {
	text := stringArg(l, 1)
	first := position(text, optionalInt(l, 2, 1))
	text = slice(text, first, optionalInt(l, 3, first))
	for i := range reserve(l, len(text)) {
		l.Push(lua.LNumber(text[i]))
	}
	return len(text)
}

func stringOfBytes(l *lua.LState) int {
	out := make([]byte, l.GetTop())
	for i := range out {
		code := intArg(l, i+1)
		if out[i] = byte(code); int(out[i]) != code {
			l.ArgError(i+1, "invalid value")
		}
	}
	return returnString(l, string(out))
}

func changeCase(from, to byte) lua.LGFunction {
	return func(l *lua.LState) int {
		out := []byte(stringArg(l, 1))
		for i, c := range out {
			if c-from < 26 {
				out[i] = c - from + to
			}
		}
		return returnString(l, string(out))
	}
}

func repeat(l *lua.LState) int {
	text, count := stringArg(l, 1), min(max(intArg(l, 2), 0), MaxString+1)
	checkLength(l, len(text)*count)
	return returnString(l, strings.Repeat(text, count))
}

func reverse(l *lua.LState) int {
	out := []byte(stringArg(l, 1))
	slices.Reverse(out)
	return returnString(l, string(out))
}

// search is string.find and string.match.
func search(l *lua.LState, find bool) int {
	m := newMatcher(l)
	from := min(max(position(m.text, optionalInt(l, 3, 1))-1, 0), len(m.text))
	if find && (l.ToBool(4) || !strings.ContainsAny(m.pattern, "^$*+?.([%-")) {
		ChargeBytes(l, len(m.text)-from)
		if at := strings.Index(m.text[from:], m.pattern); at >= 0 {
			return Return(l, lua.LNumber(from+at+1), lua.LNumber(from+at+len(m.pattern)))
		}
		return Return(l, lua.LNil)
	}
	m.anchor()
	start, end := m.find(from)
	switch {
	case end == noMatch:
		return Return(l, lua.LNil)
	case !find:
		return Return(l, m.results(start, end)...)
	case len(m.captures) == 0:
		return Return(l, lua.LNumber(start+1), lua.LNumber(end))
	}
	return Return(l, lua.LNumber(start+1), lua.LNumber(end)) + Return(l, m.results(start, end)...)
}

func matchAll(l *lua.LState) int {
	m, from, run := newMatcher(l), 0, stateOf(l).runs
	return Return(l, l.NewFunction(func(l *lua.LState) int {
		if m.l = l; stateOf(l).runs != run {
			l.RaiseError("this gmatch iterator was made while loading, and would remember its position; make it here")
		}
		start, end := m.find(from)
		if end == noMatch {
			return 0
		}
		from = max(end, start+1)
		return Return(l, m.results(start, end)...)
	}))
}

func substitute(l *lua.LState) int {
	m := newMatcher(l)
	m.anchor()
	l.CheckTypes(3, lua.LTString, lua.LTNumber, lua.LTTable, lua.LTFunction)
	limit := optionalInt(l, 4, len(m.text)+1)
	var out strings.Builder
	count, copied := 0, 0
	for from := 0; count < limit && (count == 0 || !m.anchored); count++ {
		start, end := m.find(from)
		if end == noMatch {
			break
		}
		out.WriteString(m.text[copied:start])
		out.WriteString(replacement(m, l.Get(3), start, end))
		checkLength(l, out.Len())
		from, copied = max(end, start+1), end
	}
	return returnString(l, out.String()+m.text[copied:]) + Return(l, lua.LNumber(count))
}

func replacement(m *matcher, with lua.LValue, start, end int) string {
	if template, ok := asString(with); ok {
		return expand(m, template, start, end)
	}
	var value lua.LValue
	if with.Type() == lua.LTTable {
		value = m.l.GetTable(with, m.capture(0, start, end))
	} else {
		value = Apply(m.l, with, m.results(start, end)...)
	}
	if lua.LVIsFalse(value) {
		return m.text[start:end]
	}
	text, ok := asString(value)
	if !ok {
		m.l.RaiseError("invalid replacement value (a %s)", value.Type())
	}
	return text
}

func expand(m *matcher, template string, start, end int) string {
	Charge(m.l, len(template)/4)
	var out strings.Builder
	for i := 0; i < len(template); i++ {
		if template[i] != '%' {
			out.WriteByte(template[i])
			continue
		}
		i++
		switch c := byteAt(template, i); {
		case c == '0':
			out.WriteString(m.text[start:end])
		case isDigit(c):
			text, _ := asString(m.capture(int(c-'1'), start, end))
			out.WriteString(text)
		default:
			out.WriteByte(c)
		}
		checkLength(m.l, out.Len())
	}
	return out.String()
}
