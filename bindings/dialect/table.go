package dialect

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var tableLibrary = map[string]lua.LGFunction{
	"concat": joinItems,
	"insert": insertItem,
	"maxn":   largestIndex,
	"remove": removeItem,
	"sort":   sortItems,
}

func joinItems(l *lua.LState) int {
	t, separator := l.CheckTable(1), ""
	if l.Get(2) != lua.LNil {
		separator = stringArg(l, 2)
	}
	var out strings.Builder
	for i, last := optionalInt(l, 3, 1), optionalInt(l, 4, t.Len()); i <= last; i++ {
		Charge(l, 1)
		item, ok := asString(t.RawGet(lua.LNumber(i)))
		if !ok {
			l.RaiseError("invalid value (at index %d) in table for 'concat'", i)
		}
		out.WriteString(item)
		if i < last {
			out.WriteString(separator)
		}
		checkLength(l, out.Len())
	}
	return returnString(l, out.String())
}

func insertItem(l *lua.LState) int {
	t := l.CheckTable(1)
	end := t.Len() + 1
	position := end
	if l.GetTop() == 3 {
		position = intArg(l, 2)
	} else if l.GetTop() != 2 {
		l.RaiseError("wrong number of arguments to 'insert'")
	}
	beforeChange(l, t)
	Charge(l, max(end-position, 0))
	for i := end; i > position; i-- {
		t.RawSetInt(i, t.RawGet(lua.LNumber(i-1)))
	}
	store(l, t, lua.LNumber(position), l.Get(-1))
	return 0
}

func removeItem(l *lua.LState) int {
	t := l.CheckTable(1)
	end := t.Len()
	position := optionalInt(l, 2, end)
	if position < 1 || position > end {
		return 0
	}
	beforeChange(l, t)
	Charge(l, (end-position)/bytesPerStep)
	return Return(l, t.Remove(position))
}

func largestIndex(l *lua.LState) int {
	largest := lua.LNumber(0)
	l.CheckTable(1).ForEach(func(key, _ lua.LValue) {
		Charge(l, 1)
		if n, ok := key.(lua.LNumber); ok {
			largest = max(largest, n)
		}
	})
	return Return(l, largest)
}

// sortItems is stable, so that the order of ties does not depend on the algorithm.
func sortItems(l *lua.LState) int {
	t, less := l.CheckTable(1), l.LessThan
	if l.Get(2) != lua.LNil {
		fn := l.CheckFunction(2)
		less = func(a, b lua.LValue) bool { return lua.LVAsBool(Apply(l, fn, a, b)) }
	}
	beforeChange(l, t)
	items := make([]lua.LValue, t.Len())
	for i := range items {
		items[i] = t.RawGetInt(i + 1)
	}
	// The sort only ever asks whether the result is negative.
	slices.SortStableFunc(items, func(a, b lua.LValue) int {
		Charge(l, 1)
		if less(a, b) {
			return -1
		}
		return 0
	})
	for i, item := range items {
		t.RawSetInt(i+1, item)
	}
	return 0
}
