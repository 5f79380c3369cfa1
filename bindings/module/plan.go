package module

import (
	"math"
	"strconv"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

var (
	nodeParam     = param{"node", nodeClass}
	pipelineParam = param{"pipeline", pipelineClass}
	machineParam  = param{"machine", "string|" + machineClass}
)

var planType = class{
	name: planClass, receiver: "plan", doc: "The draft that a tactic writes. It changes nothing until the host has checked it whole and chosen it.",
	members: []member{
		operation(command.Switch, []param{nodeParam, {"algorithm", "string|" + algorithmClass}}, "Switch a node to another algorithm of its family.",
			func(l *lua.LState) command.Command {
				c := command.Command{Subject: nodeArgument(l).id}
				if a, ok := argument[algorithm](l, 3); ok {
					c.Name = a.Name
				} else {
					c.Name = textArgument(l, 3, "the algorithm")
				}
				return c
			}),
		operation(command.Scale, []param{nodeParam, {"tasks", "number"}}, "Run a node as a whole number of tasks.",
			func(l *lua.LState) command.Command {
				return command.Command{Subject: nodeArgument(l).id, Tasks: tasksArgument(l, 3)}
			}),
		operation(command.Set, []param{nodeParam, {"name", "string"}, {"value", "number|string|boolean"}}, "Change a parameter. For a duration, a number is seconds.",
			func(l *lua.LState) command.Command {
				n, name := nodeArgument(l), textArgument(l, 3, "the parameter's name")
				return command.Command{Subject: n.id, Name: name, Value: valueArgument(l, 4, n.Parameters[name].Type)}
			}),
		operation(command.Shed, []param{nodeParam, {"shedder", `"nth"|"random"|"fair"|"semantic"|"off"`}, {"argument?", "number|string"}},
			"Drop records at a node: every nth, a ratio of them, or those for which an expression holds.",
			func(l *lua.LState) command.Command {
				c := command.Command{Subject: nodeArgument(l).id, Name: textArgument(l, 3, "the shedder")}
				if c.Name != command.Off {
					c.Value = valueArgument(l, 4, spec.FloatParam)
				}
				return c
			}),
		operation(command.Migrate, []param{nodeParam, {"machine?", machineParam.typ}}, "Move a node's partitions, with their state, to new tasks: on that machine, or spread over all.",
			func(l *lua.LState) command.Command {
				c := command.Command{Subject: nodeArgument(l).id}
				if l.Get(3) != lua.LNil {
					c.Name = machineArgument(l, 3)
				}
				return c
			}),
		operation(command.Monitor, []param{nodeParam, {"interval", "number|string"}}, "Have a node sampled at an interval, as in `\"250ms\"`, or by `\"default\"`; a number is seconds.",
			func(l *lua.LState) command.Command {
				return command.Command{Subject: nodeArgument(l).id, Name: valueArgument(l, 3, spec.DurationParam)}
			}),
		operation(command.Trace, []param{nodeParam, {"on", "boolean"}}, "Log each call of a node's algorithm, or stop that.",
			func(l *lua.LState) command.Command {
				return command.Present(command.Command{Op: command.Trace, Subject: nodeArgument(l).id}, &observe.Node{Tracing: l.CheckBool(3)})
			}),
		replayOperation,
		resizeMethod, growMethod, shrinkMethod,
		operation(command.Start, []param{pipelineParam}, "Start a pipeline.", onPipeline),
		operation(command.Stop, []param{pipelineParam}, "Stop a pipeline.", onPipeline),
		operation(command.Drain, []param{machineParam}, "Move all work off a worker, which then leaves. It needs a plan of its own.",
			func(l *lua.LState) command.Command { return command.Command{Name: machineArgument(l, 2)} }),
		operation(command.Provision, nil, "Have the provisioner start one more worker. It needs a plan of its own, which ends when the worker has joined.",
			func(*lua.LState) command.Command { return command.Command{} }),
		method("add", []param{{"command", commandClass}}, "", "Order a command that an event holds, such as a request or an undo.",
			func(_ *Runtime, l *lua.LState, result *engine.Result) int {
				c, ok := argument[*command.Command](l, 2)
				if !ok {
					l.RaiseError("expected a command, such as event.request, but got %s", describe(l.Get(2)))
				}
				return order(l, result, *c)
			}),
		method("reject", []param{{"reason", "string"}}, "", "Turn down the event: a pipeline that asks to start, or a request.",
			func(_ *Runtime, l *lua.LState, result *engine.Result) int {
				if result.Refusal = dialect.Clip(l.CheckString(2), MaxText); result.Refusal == "" {
					l.RaiseError("plan:reject needs a reason")
				}
				notePlace(l, result)
				return 0
			}),
	},
}

func operation(op command.Op, params []param, doc string, read func(l *lua.LState) command.Command) member {
	return method(string(op), params, "", doc, func(_ *Runtime, l *lua.LState, result *engine.Result) int {
		c := read(l)
		c.Op = op
		return order(l, result, c)
	})
}

func order(l *lua.LState, result *engine.Result, c command.Command) int {
	if len(result.Commands) == MaxCommands {
		l.RaiseError("the plan has more than %d commands", MaxCommands)
	}
	notePlace(l, result)
	result.Commands = append(result.Commands, c)
	return 0
}

func notePlace(l *lua.LState, result *engine.Result) {
	if place := dialect.Where(l); len(result.Commands) == 0 && place.File != "" {
		result.Place = place
	}
}

func onPipeline(l *lua.LState) command.Command {
	p, ok := argument[*pipeline](l, 2)
	if !ok {
		l.RaiseError("expected a pipeline, such as qm.cluster:pipeline(name), but got %s", describe(l.Get(2)))
	}
	return command.Command{Subject: p.Name}
}

func nodeArgument(l *lua.LState) *node {
	n, ok := argument[*node](l, 2)
	if !ok {
		l.RaiseError("expected a node, such as pipeline:node(name), but got %s", describe(l.Get(2)))
	}
	return n
}

func machineArgument(l *lua.LState, n int) string {
	if m, ok := argument[*machine](l, n); ok {
		return m.Name
	}
	return textArgument(l, n, "the machine, if it is not one of qm.cluster.machines,")
}

func textArgument(l *lua.LState, n int, what string) string {
	text, ok := l.Get(n).(lua.LString)
	if !ok {
		l.RaiseError("%s must be a string, not %s", what, describe(l.Get(n)))
	}
	if len(text) > MaxText {
		l.RaiseError("%s is longer than %d bytes", what, MaxText)
	}
	return string(text)
}

func tasksArgument(l *lua.LState, n int) int {
	tasks, ok := l.Get(n).(lua.LNumber)
	switch {
	case !ok:
		l.RaiseError("the number of tasks must be a number, not %s", describe(l.Get(n)))
	case !(math.Abs(float64(tasks)) <= math.MaxInt32):
		l.RaiseError("cannot scale to %s tasks", dialect.ToString(l, tasks))
	case float64(tasks) != math.Trunc(float64(tasks)):
		l.RaiseError("cannot scale to %s tasks; round it with math.ceil", tasks)
	}
	return int(tasks)
}

func valueArgument(l *lua.LState, n int, of spec.ParamType) string {
	switch value := l.Get(n).(type) {
	case lua.LBool:
		return value.String()
	case lua.LNumber:
		if of != spec.DurationParam && finite(float64(value)) {
			return strconv.FormatFloat(float64(value), 'f', -1, 64)
		}
		d, ok := seconds(float64(value))
		if !ok {
			l.RaiseError("cannot set a parameter to %s", dialect.ToString(l, value))
		}
		return d.String()
	}
	return textArgument(l, n, "a value that is neither a number nor a boolean")
}

func seconds(n float64) (time.Duration, bool) {
	nanoseconds := math.Round(n * float64(time.Second))
	return time.Duration(nanoseconds), math.Abs(nanoseconds) < math.MaxInt64
}

var draftType = class{
	name: draftClass, receiver: "draft", doc: "A tactic's plan, for `rank` to score.",
	members: []member{
		textField("tactic", "The tactic that wrote it.", func(c *engine.Call) string { return c.Tactic }),
		commandsField("commands", "Its commands in order.", func(c *engine.Call) []command.Command { return c.Commands }),
		predictDraftMethod,
	},
}
