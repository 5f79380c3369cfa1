package module

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

type node struct {
	*observe.Node
	id                   string
	pipeline             *pipeline
	upstream, downstream []*node
	object               *lua.LUserData
	scores               []float64 // of its algorithms, once they are asked for
}

func (n *node) scope() engine.Scope { return engine.EachNode }
func (n *node) subject() string     { return n.id }
func (n *node) String() string      { return n.id }
func (n *node) lua() lua.LValue     { return n.object }

func (n *node) value(name string) (float64, bool) {
	if name == observe.Parallelism {
		return float64(n.Parallelism), true
	}
	value, known := n.Values[name]
	return value, known
}

var nodeType = class{
	name: nodeClass, receiver: "node", doc: "One node of a pipeline.",
	observables: observables[engine.EachNode],
	members: []member{
		textField("name", "Its name in the pipeline.", func(n *node) string { return n.Name }),
		textField("id", "`pipeline/node`; unique, so it suits keys of `qm.memory`.", (*node).subject),
		field("pipeline", pipelineClass, "The pipeline that it is part of.", func(_ *Runtime, n *node) lua.LValue { return n.pipeline.object }),
		textField("kind", "`source`, `filter`, `map`, `window`, `family` or `sink`; in a Flink job, `vertex`.", func(n *node) string { return string(n.Kind) }),
		boolField("scalable", "Whether its kind can have several tasks.", func(n *node) bool { return n.Kind.Scalable() }),
		optionalField("family", "Its family, if it is of that kind.", func(n *node) string { return n.Family }),
		optionalField("algorithm", "The name of the algorithm in use.", func(n *node) string { return n.Algorithm }),
		cached(field("algorithms", algorithmClass+"[]", "Its family's algorithms in order of preference; empty for other kinds.", func(r *Runtime, n *node) lua.LValue {
			return list(r, n.Algorithms, func(m spec.Member) lua.LValue { return r.object(algorithmClass, algorithm{m, n}) })
		})),
		rankingField,
		climbField,
		optionalField("start_with", "The algorithm that the model names, if it names one.", func(n *node) string { return n.StartWith }),
		intField("min_parallelism", "The fewest tasks that the model allows; with `scaling: never`, those that it has.", func(n *node) int { return modelBounds(n.pipeline.Pipeline, n.Node).Min }),
		intField("desired_parallelism", "The tasks that it starts with if there is room.", func(n *node) int { return n.Bounds.Desired }),
		intField("max_parallelism", "The most tasks that the model allows; with `scaling: never`, those that it has.", func(n *node) int { return modelBounds(n.pipeline.Pipeline, n.Node).Max }),
		cached(field("parameters", "table<string, any>", "Its parameters as numbers, booleans and strings; durations are seconds.", func(r *Runtime, n *node) lua.LValue {
			return sortedTable(r.state.Main(), n.Parameters, r.readOnly, parameterValue)
		})),
		cached(field("upstream", nodeClass+"[]", "The nodes that feed it.", func(r *Runtime, n *node) lua.LValue { return list(r, n.upstream, (*node).lua) })),
		cached(field("downstream", nodeClass+"[]", "The nodes that it feeds.", func(r *Runtime, n *node) lua.LValue { return list(r, n.downstream, (*node).lua) })),
		optionalField("shedder", "The shedder at work on its input, if there is one.", func(n *node) string { return n.Shedding.Shedder }),
		field("shedding", "number?", "The share that it is set to shed: 0 with no shedder, and nil with a semantic one.", func(_ *Runtime, n *node) lua.LValue {
			if ratio, known := n.Shedding.Ratio(); known {
				return lua.LNumber(ratio)
			}
			return lua.LNil
		}),
		field("monitoring", "number?", "The seconds between samples that it has been given, if any.", func(_ *Runtime, n *node) lua.LValue {
			if n.Monitoring == 0 {
				return lua.LNil
			}
			return lua.LNumber(n.Monitoring.Seconds())
		}),
		boolField("tracing", "Whether its calls are logged.", func(n *node) bool { return n.Tracing }),
		replaysField,
		reachableField, sourcesField, furtherField, busyField, restField, workWaitingField, summaryField, notesField,
		nodeMachinesField, imbalanceField,
		violationsField,
		alarmLoadField,
		forecastMethod,
		memberMethod,
		bestMethod,
		holdupMethod,
		forecastKeyMethod,
		wideningMethod,
		loadWithMethod,
		pinnedMethod,
		getMethod,
	},
}

type algorithm struct {
	spec.Member
	node *node
}

func (a algorithm) String() string { return a.Name }

var algorithmType = class{
	name: algorithmClass, receiver: "algorithm", doc: "One member of a family.",
	members: append([]member{
		textField("name", "Its name in the family.", algorithm.String),
		boolField("approximate", "Whether it may change results, so that the pipeline has to allow it.", func(a algorithm) bool { return a.Approximate }),
		optionalField("state", "The format of its saved state; algorithms of one format take over from each other.", func(a algorithm) string { return a.State }),
		optionalField("handover", "How it would take over from the algorithm in use: `direct`, `warm_up` or `storage`; nil if it cannot.", algorithm.handover),
		optionalField("device", "The name of the device that it works on, if it is a bridge.", func(a algorithm) string { return a.Device.Name }),
		field("valid", "boolean", "False if its `valid_when` fails for the node as that is now, or its device is away or full.", func(r *Runtime, a algorithm) lua.LValue {
			return lua.LBool(r.valid(a))
		}),
		objectionField,
		field("margin", "number?", "How far its `valid_when` is from failing, as a fraction of the bound; nil if it has none, or that is unknown.", func(r *Runtime, a algorithm) lua.LValue {
			if verdict, known := r.scene.standing[a.node.id].Validity[a.Name]; known {
				return lua.LNumber(verdict.Margin)
			}
			return lua.LNil
		}),
	}, profileMembers...),
}

func parameterValue(v spec.Value) lua.LValue {
	switch v.Type {
	case spec.BoolParam:
		return lua.LBool(v.Bool())
	case spec.IntParam, spec.FloatParam, spec.DurationParam:
		return lua.LNumber(v.Float())
	default:
		return lua.LString(v.Text)
	}
}
