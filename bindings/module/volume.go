package module

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/volume"
)

const (
	alarmClass    = "qm.Alarm"
	wideningClass = "qm.Widening"
)

var alarmType = class{
	name: alarmClass, receiver: "alarm", doc: "A forecast of far more records than of late; `tostring` words it.",
	members: []member{
		optionalField("key", "The key that it is about; nil if it is about the whole source.", func(a *observe.Alarm) string { return a.Key }),
		numberField("rate", "The records a second that are forecast.", func(a *observe.Alarm) float64 { return a.Rate }),
		numberField("error", "The mean absolute error that such forecasts have had.", func(a *observe.Alarm) float64 { return a.Error }),
		numberField("present", "The records a second in the last step.", func(a *observe.Alarm) float64 { return a.Present }),
		numberField("total", "The rate of the whole source, should it come true.", func(a *observe.Alarm) float64 { return a.Total }),
		numberField("within", "The seconds within which it is to come true.", func(a *observe.Alarm) float64 { return a.Within.Seconds() }),
	},
}

var alarmLoadField = field("alarm_load", "number",
	"Its `load` at the volume of the alarms that stand at the sources which feed it; 0 if none does, or that is unknown.",
	func(r *Runtime, n *node) lua.LValue { return lua.LNumber(r.scene.alarmLoads[n.id]) })

var forecastKeyMethod = method("forecast_key", []param{{"key", "string"}, {"seconds", "number"}}, "number?, number?",
	"The rate that a source's key is expected to have so many seconds from now, and the mean absolute error. "+
		"For a key that is not subscribed, that is from its history alone. Nil if nothing is known of it.",
	func(r *Runtime, l *lua.LState, n *node) int {
		r.needCall(l, "node:forecast_key")
		expected, basis := r.volumeOf(n).Expect(l.CheckString(2), r.scene.Time, spanArgument(l, 3))
		if basis == volume.Nothing {
			return dialect.Return(l, lua.LNil)
		}
		return dialect.Return(l, lua.LNumber(expected.Rate), lua.LNumber(expected.Error))
	})

var wideningMethod = method("widening", []param{{"request", commandClass}, {"seconds", "number"}}, wideningClass+"?",
	"What a command would bring in the next so many seconds, if it adds keys to this source's subscription.",
	func(r *Runtime, l *lua.LState, n *node) int {
		r.needCall(l, "node:widening")
		c, ok := argument[*command.Command](l, 2)
		if !ok {
			l.RaiseError("node:widening takes a command, such as event.request, not %s", describe(l.Get(2)))
		}
		outlook, span := r.volumeOf(n), spanArgument(l, 3)
		if c.Op != command.Set || c.Subject != n.id || c.Name != outlook.Subscription {
			return dialect.Return(l, lua.LNil)
		}
		dialect.Charge(l, len(c.Value)+10*len(outlook.Usual))
		widening := outlook.Widen(volume.SubscriptionIn(n.Parameters, c.Name), volume.ParseSubscription(c.Value), r.scene.Time, span)
		return dialect.Return(l, optionalObject(r, wideningClass, widening))
	})

var wideningType = class{
	name: wideningClass, receiver: "widening", doc: "The keys that a command adds to a subscription, at the busiest time of a span; `tostring` names them.",
	members: []member{
		keysField("keys", "The keys that it adds, in order.", func(w *volume.Widening) []string { return w.Added }),
		keysField("unknown", "Those of them that have no history.", func(w *volume.Widening) []string { return w.Unknown }),
		numberField("rate", "The records a second that the others usually give, less those of the keys that it drops.", func(w *volume.Widening) float64 { return w.Rate }),
		numberField("error", "The sum of their mean absolute errors.", func(w *volume.Widening) float64 { return w.Error }),
		numberField("average", "The mean rate of the source's keys that have a history; 0 if none has.", func(w *volume.Widening) float64 { return w.Average }),
	},
}

func keysField(name, doc string, get func(*volume.Widening) []string) member {
	return perCall(field(name, "string[]", doc, func(r *Runtime, w *volume.Widening) lua.LValue {
		return list(r, get(w), func(key string) lua.LValue { return lua.LString(key) })
	}))
}

var loadWithMethod = method("load_with", []param{{"source", nodeClass}, {"rate", "number"}}, "number",
	"Its `load` if a source gave so many more records a second; 0 if the source does not feed it, or its load is unknown.",
	func(r *Runtime, l *lua.LState, n *node) int {
		r.needCall(l, "node:load_with")
		source, ok := argument[*node](l, 2)
		if !ok || source.Kind != observe.Source {
			l.RaiseError("node:load_with takes a node that is a source")
		}
		more := map[string]float64{source.Name: float64(l.CheckNumber(3))}
		if source.pipeline.Name != n.pipeline.Name {
			return dialect.Return(l, lua.LNumber(0))
		}
		dialect.Charge(l, len(n.pipeline.Nodes))
		return dialect.Return(l, lua.LNumber(volume.Loads(n.pipeline.Pipeline, more)[n.Name]))
	})

// volumeOf returns an empty outlook for a node that does not name volume.
func (r *Runtime) volumeOf(n *node) *volume.Outlook {
	if outlook := r.scene.volumes[n.id]; outlook != nil {
		return outlook
	}
	return &volume.Outlook{}
}
