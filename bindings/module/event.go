package module

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// trigger binds a kind of event to a name that "on" takes.
type trigger struct {
	kind        event.Kind
	doc, fields string
}

var triggers = []trigger{
	{event.Tick, "The regular schedule.", ""},
	{event.Checking, "A pipeline asks to start.", "`subject`"},
	{event.Created, "A pipeline's families need their first algorithms.", "`subject`"},
	{event.Stopped, "A pipeline has given back its slots.", "`subject`, `reason`"},
	{event.Request, "An algorithm or an application asks for a change.", "`subject`, `reason`, `request`, `by`"},
	{event.Fault, "A node has failed.", "`subject`, `reason`"},
	{event.Outcome, "A plan has ended.", "`outcome`"},
	{event.ResourceChanged, "A machine or device came or went, or has another number of slots or engines. It covers the started pipelines.", "`machine` or `device`, `reason`"},
	{event.Violation, "An objective, constraint or `valid_when` is broken. It comes again on each tick while that lasts.", "`subject`, `violation`"},
	{event.Cleared, "The rule is kept again, or no longer applies.", "`subject`, `violation`"},
	{event.Settled, "A tactic's plan has had time to work, or has failed.", "`subject`, `reason`, `outcome`, `action`"},
	{event.VolumeAlarm, "A source or one of its keys is forecast to give far more than of late. It is about the source and each node that it feeds.", "`subject`, `alarm`"},
}

var eventType = class{
	name: eventClass, receiver: "event", doc: "What set off the evaluation. Fields that its kind does not have are nil.",
	members: []member{
		field("kind", "qm.EventKind", "What happened.", func(_ *Runtime, e *event.Event) lua.LValue { return lua.LString(e.Kind) }),
		optionalField("subject", "The pipeline or `pipeline/node` that it is about.", func(e *event.Event) string { return e.Subject }),
		optionalField("reason", "Why a pipeline stopped, a node failed, a request was made, or an action helped or not; how resources have changed.", func(e *event.Event) string { return e.Reason }),
		optionalField("machine", "The machine whose resources have changed.", func(e *event.Event) string { return e.Machine }),
		optionalField("device", "The device that came, went or changed.", func(e *event.Event) string { return e.Device }),
		optionalField("by", "The holder of the token with which an application asks, or the node that steers this source; nil if an algorithm asks for its own node.", func(e *event.Event) string { return e.By }),
		field("request", commandClass, "The change that is asked for.", func(r *Runtime, e *event.Event) lua.LValue {
			return optionalObject(r, commandClass, e.Request)
		}),
		field("outcome", outcomeClass, "How the plan ended.", func(r *Runtime, e *event.Event) lua.LValue {
			return optionalObject(r, outcomeClass, e.Outcome)
		}),
		field("violation", violationClass, "The rule that is broken or cleared.", func(r *Runtime, e *event.Event) lua.LValue {
			return optionalObject(r, violationClass, e.Violation)
		}),
		field("alarm", alarmClass, "The volume that is forecast.", func(r *Runtime, e *event.Event) lua.LValue {
			return optionalObject(r, alarmClass, e.Alarm)
		}),
		field("action", actionClass, "What the tactic did.", func(r *Runtime, e *event.Event) lua.LValue {
			return optionalObject(r, actionClass, e.Action)
		}),
	},
}

var actionType = class{
	name: actionClass, receiver: "action", doc: "What a tactic did, and what came of it.",
	members: []member{
		textField("tactic", "Its name.", func(a *event.Action) string { return a.Tactic }),
		commandsField("commands", "What it ordered.", func(a *event.Action) []command.Command { return a.Commands }),
		commandsField("undo", "What takes that back, for `plan:add`; empty if it failed, or has been changed since.", func(a *event.Action) []command.Command { return a.Undo }),
		perCall(field("before", "table<string, number?>", "The subject's observables when the tactic was chosen; nil where unknown.", func(r *Runtime, a *event.Action) lua.LValue {
			return r.numbers(a.Before, r.readOnly)
		})),
		field("helped", "boolean?", "Whether it helped; nil if that cannot be told. In `after`, whether what set it off has passed.", func(_ *Runtime, a *event.Action) lua.LValue {
			if a.Helped == "" {
				return lua.LNil
			}
			return lua.LBool(a.Helped == event.Yes)
		}),
	},
}

func commandsField[T any](name, doc string, get func(T) []command.Command) member {
	return perCall(field(name, commandClass+"[]", doc, func(r *Runtime, self T) lua.LValue {
		return list(r, get(self), func(c command.Command) lua.LValue { return r.object(commandClass, &c) })
	}))
}

// always spares a script a check for nil in the editor, where the kind of event rules nil out.
func always(m member) member {
	m.typ = strings.TrimSuffix(m.typ, "?")
	return m
}

func optionalObject[T any](r *Runtime, class string, value *T) lua.LValue {
	if value == nil {
		return lua.LNil
	}
	return r.object(class, value)
}

var outcomeType = class{
	name: outcomeClass, receiver: "outcome", doc: "How a plan ended.",
	members: []member{
		textField("result", "`applied`, `rejected`, `rolled back` or `partial`.", func(o *command.Outcome) string { return string(o.Result) }),
		optionalField("reason", "Why it was not applied.", func(o *command.Outcome) string { return o.Reason }),
		numberField("took", "The seconds that it took.", func(o *command.Outcome) float64 { return o.Took.Seconds() }),
	},
}

var commandType = class{
	name: commandClass, receiver: "command", doc: "One change, requested or drafted. Fields that its operation does not have are nil; `tostring` spells it as `qmctl` does.",
	members: []member{
		textField("op", "The name of the method of `plan` that orders it.", func(c *command.Command) string { return string(c.Op) }),
		field("node", nodeClass, "The node that it changes.", func(r *Runtime, c *command.Command) lua.LValue {
			if n := r.nodeOf(c); n != nil {
				return n.object
			}
			return lua.LNil
		}),
		field("pipeline", pipelineClass, "The pipeline that it changes.", func(r *Runtime, c *command.Command) lua.LValue {
			name := observe.PipelineOf(c.Subject)
			if p := r.find(name); p != nil {
				return p
			}
			return lua.LNil
		}),
		always(optionalField("name", "The word after the node: the algorithm of `switch`, the parameter of `set`, the shedder of `shed`, the machine of `migrate` or `drain`.", func(c *command.Command) string { return c.Name })),
		field("value", "any", "The value of `set`, typed as in `node.parameters`; a string if it does not fit that type. The argument of `shed`, as a string.", (*Runtime).valueOf),
		field("tasks", "integer", "The number of `scale`.", func(_ *Runtime, c *command.Command) lua.LValue {
			if c.Op != command.Scale {
				return lua.LNil
			}
			return lua.LNumber(c.Tasks)
		}),
	},
}

func (r *Runtime) nodeOf(c *command.Command) *node {
	if object := r.find(c.Subject); object != nil {
		n, _ := object.Value.(*node)
		return n
	}
	return nil
}

func (r *Runtime) valueOf(c *command.Command) lua.LValue {
	if c.Op != command.Set && c.Value == "" {
		return lua.LNil
	}
	if n := r.nodeOf(c); n != nil && c.Op == command.Set {
		if value, err := (spec.Param{Type: n.Parameters[c.Name].Type}).Parse(c.Value); err == nil {
			return parameterValue(value)
		}
	}
	return lua.LString(c.Value)
}
