package dialect

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const spaces = " \t\n\v\f\r"

var numeral = regexp.MustCompile(`^(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[-+]?\d+)?|inf|infinity|nan)$`)

// parseNumber reads what C's strtod reads.
func parseNumber(text string) (float64, bool) {
	text = strings.ToLower(strings.Trim(text, spaces))
	switch {
	case !numeral.MatchString(text):
		return 0, false
	case strings.HasSuffix(text, "nan"):
		return math.NaN(), true
	case strings.Contains(text, "x") && !strings.Contains(text, "p"):
		text += "p0"
	}
	n, _ := strconv.ParseFloat(text, 64) // out of range is infinite, as in C
	return n, true
}

func formatNumber(n float64) string {
	switch {
	case math.IsNaN(n):
		return "nan"
	case math.IsInf(n, 1):
		return "inf"
	case math.IsInf(n, -1):
		return "-inf"
	}
	return strconv.FormatFloat(n, 'g', 14, 64)
}

func asNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		return parseNumber(string(v))
	}
	return 0, false
}

func asString(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		return formatNumber(float64(v)), true
	}
	return "", false
}

// ToString is tostring. In place of an address it numbers the values that a run asks about.
func ToString(l *lua.LState, v lua.LValue) string {
	if text, ok := asString(v); ok {
		return text
	}
	if handler := l.GetMetaField(v, "__tostring"); handler != lua.LNil {
		text, ok := asString(Apply(l, handler, v))
		if !ok {
			l.RaiseError("__tostring must return a string")
		}
		return text
	}
	if v.Type() == lua.LTNil || v.Type() == lua.LTBool {
		return v.String()
	}
	labels := stateOf(l).labels
	if labels[v] == 0 {
		labels[v] = len(labels) + 1
	}
	return fmt.Sprintf("%s: 0x%08x", v.Type(), labels[v])
}

func numberArg(l *lua.LState, n int) float64 {
	value, ok := asNumber(l.Get(n))
	if !ok {
		l.TypeError(n, lua.LTNumber)
	}
	return value
}

// intArg truncates, and saturates far enough inside int that sums of two do not overflow.
func intArg(l *lua.LState, n int) int {
	value := numberArg(l, n)
	if math.IsNaN(value) {
		return 0
	}
	return int(min(max(value, -1<<53), 1<<53))
}

func optionalInt(l *lua.LState, n, absent int) int {
	if l.Get(n) == lua.LNil {
		return absent
	}
	return intArg(l, n)
}

func stringArg(l *lua.LState, n int) string {
	value, ok := asString(l.Get(n))
	if !ok {
		l.TypeError(n, lua.LTString)
	}
	return value
}

func returnString(l *lua.LState, text string) int {
	checkLength(l, len(text))
	ChargeBytes(l, len(text))
	return Return(l, lua.LString(text))
}
