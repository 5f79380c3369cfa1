package module

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// These members say beforehand what the host's guards would answer, so that a script need not restate them.

var reachableField = member{
	name: "reachable_parallelism", typ: "integer", doc: "The most tasks that its maximum and the free slots allow. A family's tasks take the host's slots, and a vertex's those of its cluster.",
	get: func(r *Runtime, l *lua.LState, self any) lua.LValue {
		n := self.(*node)
		most := lua.LNumber(modelBounds(n.pipeline.Pipeline, n.Node).Max)
		if n.Kind == observe.Family {
			most = min(most, lua.LNumber(n.Parallelism)+max(0, r.require(l, cluster{r}, observe.FreeSlots).(lua.LNumber)))
		} else if n.Room > 0 {
			most = min(most, lua.LNumber(n.Room))
		}
		return most
	},
}

var resizeMethod = method("resize", []param{nodeParam, {"tasks", "number"}}, "",
	"As `scale`, but only as far as the node's bounds allow, and the free slots that the plan has left so far.",
	func(r *Runtime, l *lua.LState, draft *engine.Result) int {
		n := nodeArgument(l)
		bounds := modelBounds(n.pipeline.Pipeline, n.Node)
		tasks := max(bounds.Min, min(tasksArgument(l, 3), bounds.Max))
		if n.Kind == observe.Family && tasks > n.Parallelism {
			tasks = min(tasks, n.Parallelism+max(0, r.freeAfter(l, draft, n)))
		} else if n.Room > 0 {
			tasks = min(tasks, max(n.Room, n.Parallelism))
		}
		return order(l, draft, command.Command{Op: command.Scale, Subject: n.id, Tasks: tasks})
	})

// freeAfter returns the free slots once the draft has scaled the nodes other than n.
func (r *Runtime) freeAfter(l *lua.LState, draft *engine.Result, n *node) int {
	dialect.Charge(l, len(draft.Commands))
	free, counted := int(r.require(l, cluster{r}, observe.FreeSlots).(lua.LNumber)), map[*node]bool{n: true}
	for _, c := range slices.Backward(draft.Commands) {
		if other := r.nodeOf(&c); c.Op == command.Scale && other != nil && other.Kind == observe.Family && !counted[other] {
			free, counted[other] = free-(c.Tasks-other.Parallelism), true
		}
	}
	return free
}

var objectionField = field("objection", "string?", "Why a script may not switch the node to it now; nil if it may.", func(r *Runtime, a algorithm) lua.LValue {
	switch p, lack := a.node.pipeline, a.RunsWith(a.node.Parameters); {
	case lack != nil:
		return lua.LString(lack.Error())
	case a.Approximate && (p.FlatOut || !p.AllowApproximation):
		return lua.LString(a.Name + " is approximate, which the pipeline does not allow")
	case p.State == observe.Started && a.handover() == "":
		return lua.LString(a.Name + " cannot take over the state of " + a.node.Algorithm)
	case !r.valid(a):
		return lua.LString(a.Name + " is not valid now")
	}
	return lua.LNil
})

var shedsField = field("sheds", "boolean", "Whether a shedder that no operator holds is at work in it.", func(r *Runtime, p *pipeline) lua.LValue {
	return lua.LBool(p.AllowShedding && slices.ContainsFunc(p.Nodes, func(n observe.Node) bool {
		return n.Shedding.Shedder != "" && !r.scene.pinned(observe.Subject(p.Name, n.Name), command.Shed)
	}))
})

func (a algorithm) handover() string {
	way, _ := a.TakesOver(a.node.Member())
	return string(way)
}

func (r *Runtime) valid(a algorithm) bool {
	verdict, known := r.scene.standing[a.node.id].Validity[a.Name]
	return !known || verdict.Holds
}
