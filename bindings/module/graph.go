package module

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine/observe"
)

var sourcesField = cached(field("sources", nodeClass+"[]", "The sources from which records reach it; for a source, itself.", func(r *Runtime, n *node) lua.LValue {
	feeders := reach(n, func(n *node) []*node { return n.upstream })
	return list(r, slices.DeleteFunc(feeders, func(n *node) bool { return !n.IsSource() }), (*node).lua)
}))

var furtherField = cached(field("further", nodeClass+"[]", "The other nodes that its records reach, the nearest first.", func(r *Runtime, n *node) lua.LValue {
	return list(r, n.further(), (*node).lua)
}))

var liveNodesField = cached(field("live_nodes", nodeClass+"[]", "The nodes of the pipelines that the host runs, and that do not read flat out.", func(r *Runtime, _ cluster) lua.LValue {
	var live []*node
	for i := range r.scene.Pipelines {
		if p := &r.scene.Pipelines[i]; p.State == observe.Started && !p.FlatOut && p.Job == nil {
			for j := range p.Nodes {
				live = append(live, r.nodesOf(r.scene.pipelines[p.Name])[p.Nodes[j].Name])
			}
		}
	}
	return list(r, live, (*node).lua)
}))

var holdupMethod = method("holdup", []param{{"blocked", "number"}}, nodeClass+"?",
	"What it waits for, if it is blocked for more than that share of the time: the most loaded node further on that is not.",
	func(r *Runtime, l *lua.LState, n *node) int {
		r.needScene(l, n)
		limit, busiest, most := l.CheckNumber(2), lua.LNil, lua.LNumber(0)
		blocked := func(n *node) bool { return lua.LVAsNumber(r.read(n, observe.Blocked)) > limit }
		if !blocked(n) {
			return dialect.Return(l, lua.LNil)
		}
		for _, other := range n.further() {
			dialect.Charge(l, 1)
			if load := lua.LVAsNumber(r.read(other, observe.Load)); load >= most && !blocked(other) {
				busiest, most = other.object, load
			}
		}
		return dialect.Return(l, busiest)
	})

func (n *node) further() []*node { return reach(n, func(n *node) []*node { return n.downstream })[1:] }

// reach returns a node and then all that its neighbours lead to.
func reach(from *node, neighbours func(*node) []*node) []*node {
	reached, seen := []*node{from}, map[*node]bool{from: true}
	for i := 0; i < len(reached); i++ {
		for _, next := range neighbours(reached[i]) {
			if !seen[next] {
				reached, seen[next] = append(reached, next), true
			}
		}
	}
	return reached
}
