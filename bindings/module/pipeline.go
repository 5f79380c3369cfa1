package module

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
)

type pipeline struct {
	*observe.Pipeline
	nodes  map[string]*node // see nodesOf
	object *lua.LUserData
}

func (p *pipeline) scope() engine.Scope { return engine.EachPipeline }
func (p *pipeline) subject() string     { return p.Name }
func (p *pipeline) String() string      { return p.Name }

func (p *pipeline) value(name string) (float64, bool) {
	value, known := p.Values[name]
	return value, known
}

func (r *Runtime) nodesOf(p *pipeline) map[string]*node {
	if p.nodes != nil {
		return p.nodes
	}
	p.nodes = make(map[string]*node, len(p.Nodes))
	for i := range p.Nodes {
		n := &node{Node: &p.Nodes[i], id: observe.Subject(p.Name, p.Nodes[i].Name), pipeline: p}
		n.object = r.object(nodeClass, n)
		p.nodes[n.Name] = n
	}
	for i := range p.Nodes {
		n := p.nodes[p.Nodes[i].Name]
		for _, name := range n.From {
			// A node can be fed twice by another, on two inputs.
			if from := p.nodes[name]; from != nil && (len(from.downstream) == 0 || from.downstream[len(from.downstream)-1] != n) {
				n.upstream, from.downstream = append(n.upstream, from), append(from.downstream, n)
			}
		}
	}
	return p.nodes
}

var pipelineType = class{
	name: pipelineClass, receiver: "pipeline", doc: "One pipeline, running or not.",
	observables: observables[engine.EachPipeline],
	members: []member{
		textField("name", "Its name.", (*pipeline).subject),
		textField("state", "Where it is in its lifecycle; `started` while it runs.", func(p *pipeline) string { return string(p.State) }),
		intField("priority", "Higher is more important.", func(p *pipeline) int { return p.Priority }),
		cached(field("objectives", "table<string, number?>", "Upper bounds by observable; nil where the model sets none.", func(r *Runtime, p *pipeline) lua.LValue {
			return r.numbers(p.Objectives, r.objectives)
		})),
		scalingField, fixedSlotsField, roomField, slotSummaryField,
		latencyBoundField, latencyShareField, shedsField,
		violationsField,
		boolField("allow_shedding", "Whether the model lets records be shed.", func(p *pipeline) bool { return p.AllowShedding }),
		boolField("allow_approximation", "Whether the model allows approximate algorithms.", func(p *pipeline) bool { return p.AllowApproximation }),
		boolField("flat_out", "Whether a source reads as fast as it can, so that there is no offered rate to keep up with.", func(p *pipeline) bool { return p.FlatOut }),
		cached(field("nodes", nodeClass+"[]", "Its nodes, each after those that feed it.", func(r *Runtime, p *pipeline) lua.LValue {
			return list(r, p.Nodes, func(n observe.Node) lua.LValue { return r.nodesOf(p)[n.Name].object })
		})),
		method("node", []param{{"name", "string"}}, nodeClass, "The node of that name; a fault if there is none.", func(r *Runtime, l *lua.LState, p *pipeline) int {
			return dialect.Return(l, lookUp(l, r.nodesOf(p), l.CheckString(2), "pipeline "+p.Name+" has no node").object)
		}),
		predictPipelineMethod,
		getMethod,
	},
}

// objectivesMetatable tells an objective that is not set from one that is misspelt.
func objectivesMetatable(l *lua.LState) *lua.LTable {
	known := observe.Names(observe.OfPipeline)
	return readOnly(l, func(l *lua.LState, name string) {
		if !slices.Contains(known, name) {
			misspelt(l, "there is no objective", name, known)
		}
	})
}

// readOnly returns the metatable of read-only tables. missing, if given, hears of each absent key that is read.
func readOnly(l *lua.LState, missing func(l *lua.LState, name string)) *lua.LTable {
	meta := dialect.Guard(l, func(l *lua.LState) { l.RaiseError("cannot change this table: it is read-only; change a copy") })
	if missing != nil {
		meta.RawSetString("__index", l.NewFunction(func(l *lua.LState) int {
			missing(l, dialect.ToString(l, l.Get(2)))
			return 0
		}))
	}
	return meta
}

func lookUp[T any](l *lua.LState, among map[string]*T, name, problem string) *T {
	if among[name] == nil {
		misspelt(l, problem, name, slices.Collect(maps.Keys(among)))
	}
	return among[name]
}

// cluster outlasts scenes, so that a script can put qm.cluster in a local while it loads.
type cluster struct{ runtime *Runtime }

func (cluster) scope() engine.Scope { return engine.EachCluster }
func (cluster) subject() string     { return "" }
func (cluster) String() string      { return "cluster" }

func (c cluster) value(name string) (float64, bool) {
	value, known := c.runtime.scene.Values[name]
	return value, known
}

var clusterType = class{
	name: clusterClass, receiver: "cluster", doc: "All machines and pipelines together.",
	observables: observables[engine.EachCluster],
	members: []member{
		cached(field("pipelines", pipelineClass+"[]", "Every pipeline of the model, by name.", func(r *Runtime, _ cluster) lua.LValue {
			return list(r, r.scene.Pipelines, func(p observe.Pipeline) lua.LValue { return r.scene.pipelines[p.Name].object })
		})),
		cached(field("interval", "number", "The seconds between two ticks.", func(r *Runtime, _ cluster) lua.LValue {
			return lua.LNumber(r.scene.interval.Seconds())
		})),
		allReplaysField, liveNodesField, devicesField, slotHoldersField, displacedField, reservedSlotsField, spareSlotsField, steadyField,
		machinesField, leaderField, mayProvisionField, provisioningField, misplacedField, machineMethod,
		method("pipeline", []param{{"name", "string"}}, pipelineClass, "The pipeline of that name; a fault if there is none.", func(r *Runtime, l *lua.LState, _ cluster) int {
			r.needCall(l, "cluster:pipeline")
			return dialect.Return(l, lookUp(l, r.scene.pipelines, l.CheckString(2), "there is no pipeline").object)
		}),
		getMethod,
	},
}
