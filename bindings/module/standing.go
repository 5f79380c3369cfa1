package module

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

var violationType = class{
	name: violationClass, receiver: "violation", doc: "A rule of the model that is broken; `tostring` words it.",
	members: []member{
		textField("kind", "`objective`, `constraint` or `valid_when`.", func(v *observe.Violation) string { return string(v.Kind) }),
		textField("constraint", "The rule's name: an objective's observable, or for `valid_when` the algorithm.", func(v *observe.Violation) string { return v.Constraint }),
		textField("subject", "The pipeline or `pipeline/node` that breaks it.", func(v *observe.Violation) string { return v.Subject }),
		textField("rule", "Its text.", func(v *observe.Violation) string { return v.Rule }),
		textField("observable", "The observable in the comparison that decides it.", func(v *observe.Violation) string { return v.Observable }),
		numberField("observed", "That side of the comparison.", func(v *observe.Violation) float64 { return v.Observed }),
		numberField("bound", "The other side.", func(v *observe.Violation) float64 { return v.Bound }),
		numberField("deviation", "How far it is on the wrong side, as a fraction of the bound; below 0 on the right side.", func(v *observe.Violation) float64 { return v.Deviation }),
		numberField("since", "When it was first broken, on the clock of `qm.now`.", func(v *observe.Violation) float64 { return unixSeconds(v.Since) }),
	},
}

var violationsField = cached(field("violations", violationClass+"[]", "Its own rules that are broken, or not yet cleared.", func(r *Runtime, o observed) lua.LValue {
	return list(r, r.scene.standing[o.subject()].Violations, func(v observe.Violation) lua.LValue { return r.object(violationClass, &v) })
}))

var aspects = map[string]command.Op{
	observe.Parallelism: command.Scale, "algorithm": command.Switch, "shedding": command.Shed, "monitoring": command.Monitor, "tracing": command.Trace,
	"placement": command.Migrate,
}

var pinnedMethod = method("pinned", []param{{"aspect", "string"}}, "boolean",
	"Whether an operator holds its `parallelism`, `algorithm`, `placement`, `shedding`, `monitoring` or `tracing`, or the parameter of that name.",
	func(r *Runtime, l *lua.LState, n *node) int {
		aspect := l.CheckString(2)
		if _, isParameter := n.Parameters[aspect]; aspects[aspect] == "" && !isParameter {
			misspelt(l, n.id+" has no aspect", aspect, slices.AppendSeq(slices.Collect(maps.Keys(aspects)), maps.Keys(n.Parameters)))
		}
		return dialect.Return(l, lua.LBool(slices.ContainsFunc(r.scene.standing[n.id].Pins, func(c command.Command) bool {
			return c.Op == aspects[aspect] || c.Op == command.Set && c.Name == aspect
		})))
	})

func (s *scene) pinned(subject string, op command.Op) bool {
	return slices.ContainsFunc(s.standing[subject].Pins, func(c command.Command) bool { return c.Op == op })
}
