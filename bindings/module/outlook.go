package module

import (
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/forecast"
)

// longestForecast keeps a number of seconds within what a duration holds.
const longestForecast = 1e9

var forecastMethod = method("forecast", []param{{"seconds", "number"}}, "number, number",
	"The `input_rate` expected so many seconds from now, and the mean absolute error that such forecasts have had. "+
		"Unknown where `input_rate` is, in a pipeline that reads flat out, and for a filter, map or sink.",
	func(r *Runtime, l *lua.LState, n *node) int {
		r.needCall(l, "node:forecast")
		by := spanArgument(l, 2)
		var expected forecast.Estimate
		known := false
		if outlook := r.scene.outlooks[n.id]; outlook != nil {
			expected, known = outlook.Rates.Ahead(by)
		}
		if !known {
			r.unknown(l, n, "forecast")
		}
		return dialect.Return(l, lua.LNumber(expected.Rate), lua.LNumber(expected.Error))
	})

func spanArgument(l *lua.LState, n int) time.Duration {
	seconds := float64(l.CheckNumber(n))
	if !(seconds >= 0 && seconds <= longestForecast) {
		l.RaiseError("a forecast is for 0 to %.0f seconds from now, not %s", longestForecast, dialect.ToString(l, l.Get(n)))
	}
	return time.Duration(seconds * float64(time.Second))
}

// learned returns an observable that the engine derives over time.
func (r *Runtime) learned(o observed, name string) (value float64, known bool) {
	if outlook := r.scene.outlooks[o.subject()]; outlook != nil {
		value, known = outlook.Values[name]
	}
	return value, known
}

var notesField = perCall(member{
	name: "notes", typ: "table<string, any>",
	doc: "Plain data about the node, kept in `qm.memory` until its pipeline starts afresh.",
	get: func(r *Runtime, l *lua.LState, self any) lua.LValue {
		return r.memory.table(l, engine.NotesKey(self.(*node).id))
	},
})
