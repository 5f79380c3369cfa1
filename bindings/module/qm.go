package module

import (
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
)

var qmType = class{
	name: moduleClass, receiver: "qm", doc: "What `require \"qm\"` returns.",
	members: []member{
		function("settings", []param{{"settings", "table<string, " + settingForm.name + ">"}}, "table<string, number>",
			"Declare numbers for tuning. The result is read-only, and has the values in force when a hook reads it.", (*Runtime).declareSettings),
		function("tactic", []param{{"name", "string"}}, "fun(tactic: "+tacticForm.name+")",
			"Declare one way to act: `qm.tactic \"name\" { ... }`.", (*Runtime).declareTactic),
		function("strategy", []param{{"name", "string"}}, "fun(strategy: "+strategyForm.name+")",
			"Declare when to act, and which tactics to try: `qm.strategy \"name\" { ... }`.", (*Runtime).declareStrategy),
		function("test", []param{{"name", "string"}}, "fun(test: "+testForm.name+")",
			"Declare a test, in a `*_test.lua` file: `qm.test \"name\" { ... }`.", (*Runtime).declareTest),
		field("cluster", clusterClass, "The cluster, whatever the subject is.", func(r *Runtime, _ *Runtime) lua.LValue { return r.cluster }),
		field("memory", "table<string, any>", "Plain data that outlasts calls, reloads and restarts.", func(r *Runtime, _ *Runtime) lua.LValue { return r.memory.object }),
		cached(field("weights", "table<string, number>", "How much each observable counts, from the model and `qmctl weights`; below 0, lower is better.", func(r *Runtime, _ *Runtime) lua.LValue {
			return r.numbers(r.scene.weights, r.readOnly)
		})),
		function("now", nil, "number", "The time of the snapshot, in seconds since 1970.", func(r *Runtime, l *lua.LState) int {
			r.needCall(l, "qm.now")
			return dialect.Return(l, lua.LNumber(unixSeconds(r.scene.Time)))
		}),
		function("round_up", []param{{"number", "number"}}, "integer", "As `math.ceil`, but not for an error in the last digits.", func(_ *Runtime, l *lua.LState) int {
			return dialect.Return(l, lua.LNumber(math.Ceil(float64(l.CheckNumber(1))-1e-6)+0)) // + 0 turns -0 into 0
		}),
		function("find", []param{{"list", "any[]"}, {"wanted", "fun(item: any): any"}}, "any", "The first item of a list that is wanted, or nil.", find),
		function("highest", []param{{"list", "any[]"}, {"measure", "fun(item: any): number"}}, "number", "The highest measure of any item of a list, and at least 0.", highest),
		function("log", []param{{"...", "any"}}, "", "Add a line to the record of the decision, as `print` does. While scripts load it does nothing.", (*Runtime).log),
	},
}

// answers calls the function that is the second argument for each item of the first, and gives both.
func answers(l *lua.LState) iter.Seq2[lua.LValue, lua.LValue] {
	items, ask := l.CheckTable(1), l.CheckFunction(2)
	return func(yield func(item, answer lua.LValue) bool) {
		for i := 1; items.RawGetInt(i) != lua.LNil; i++ {
			dialect.Charge(l, 1)
			if item := items.RawGetInt(i); !yield(item, dialect.Apply(l, ask, item)) {
				return
			}
		}
	}
}

func find(_ *Runtime, l *lua.LState) int {
	for item, wanted := range answers(l) {
		if lua.LVAsBool(wanted) {
			return dialect.Return(l, item)
		}
	}
	return dialect.Return(l, lua.LNil)
}

func highest(_ *Runtime, l *lua.LState) int {
	var most lua.LNumber
	for _, measure := range answers(l) {
		number, is := measure.(lua.LNumber)
		if !is {
			l.RaiseError("qm.highest: the measure of an item is a %s; return a number", measure.Type())
		}
		most = max(most, number)
	}
	return dialect.Return(l, most)
}

func unixSeconds(t time.Time) float64 {
	return float64(t.Unix()) + time.Duration(t.Nanosecond()).Seconds()
}

func (r *Runtime) log(l *lua.LState) int {
	if r.call == nil {
		return 0
	}
	words := make([]string, l.GetTop())
	for i := range words {
		words[i] = dialect.Clip(dialect.ToString(l, l.Get(i+1)), MaxText)
		dialect.ChargeBytes(l, len(words[i]))
	}
	switch logged := &r.call.result.Logged; {
	case len(*logged) < MaxLogged:
		*logged = append(*logged, dialect.Clip(strings.Join(words, " "), MaxText))
	case len(*logged) == MaxLogged:
		*logged = append(*logged, fmt.Sprintf("(only the first %d lines are kept)", MaxLogged))
	}
	return 0
}

// needCall refuses what has no meaning while the scripts load.
func (r *Runtime) needCall(l *lua.LState, what string) {
	if r.call == nil {
		l.RaiseError("%s is not possible while the scripts load; do it inside when, plan, rank or after", what)
	}
}

func (r *Runtime) needLoading(l *lua.LState, what string) {
	if r.call != nil {
		l.RaiseError("%s is only possible while the scripts load; move it to the top of the file", what)
	}
}
