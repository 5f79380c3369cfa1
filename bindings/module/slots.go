package module

import (
	"cmp"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// The fields of a pipeline.
var (
	scalingField = textField("scaling", "Its scaling mode: `never`, `fit` or `free`.", func(p *pipeline) string { return string(p.Scaling) })

	fixedSlotsField = field("fixed_slots", "integer", "The fewest slots that it can run with: each family's minimum, or its size if that is pinned or the pipeline is frozen.",
		func(r *Runtime, p *pipeline) lua.LValue { return lua.LNumber(r.scene.fixedSlots(p.Pipeline)) })

	roomField = field("room", "integer", "The free slots that it may start in: without the reserve, and without what those need that are checked at the same time but after it.",
		func(r *Runtime, p *pipeline) lua.LValue { return lua.LNumber(r.scene.room(p.Pipeline)) })
)

// The fields of the cluster.
var (
	slotHoldersField = cached(field("slot_holders", nodeClass+"[]", "The family nodes of the pipelines that are started and not frozen, highest priority first.", func(r *Runtime, _ cluster) lua.LValue {
		return list(r, r.slotHolders(), (*node).lua)
	}))

	displacedField = cached(field("displaced", pipelineClass+"[]", "The pipelines that were stopped or rejected because the budget had been cut, highest priority first; not those that an operator has stopped or frozen.", func(r *Runtime, _ cluster) lua.LValue {
		waiting := slices.DeleteFunc(r.scene.ranked(observe.Stopped, observe.Rejected), func(p *observe.Pipeline) bool {
			standing := r.scene.standing[p.Name]
			return !p.Displaced || standing.Frozen || len(standing.Pins) > 0
		})
		return list(r, waiting, func(p *observe.Pipeline) lua.LValue { return r.find(p.Name) })
	}))

	reservedSlotsField = cached(field("reserved_slots", "integer", "The part of the budget that the model's `reserve` keeps for later adaptation.", func(r *Runtime, _ cluster) lua.LValue {
		return lua.LNumber(r.scene.ReservedSlots())
	}))

	spareSlotsField = perCall(field("spare_slots", "integer", "What the started pipelines hold above their `fixed_slots`, less what plans under way are freeing.", func(r *Runtime, _ cluster) lua.LValue {
		return lua.LNumber(r.scene.spareSlots())
	}))

	steadyField = cached(field("steady", "boolean", "Whether no pipeline is on its way to or from running.", func(r *Runtime, _ cluster) lua.LValue {
		return lua.LBool(!slices.ContainsFunc(r.scene.Pipelines, func(p observe.Pipeline) bool { return p.State != observe.Started && !p.State.AtRest() }))
	}))
)

func (r *Runtime) slotHolders() (holders []*node) {
	for _, p := range r.scene.ranked(observe.Started) {
		for i := range p.Nodes {
			if p.Nodes[i].Kind == observe.Family && !r.scene.standing[p.Name].Frozen {
				holders = append(holders, r.nodesOf(r.scene.pipelines[p.Name])[p.Nodes[i].Name])
			}
		}
	}
	return holders
}

// ranked returns the pipelines that are in some states, in the order in which they are admitted.
func (s *scene) ranked(states ...observe.State) (pipelines []*observe.Pipeline) {
	for i := range s.Pipelines {
		if slices.Contains(states, s.Pipelines[i].State) {
			pipelines = append(pipelines, &s.Pipelines[i])
		}
	}
	slices.SortStableFunc(pipelines, func(a, b *observe.Pipeline) int { return cmp.Compare(b.Priority, a.Priority) })
	return pipelines
}

// modelBounds returns the sizes that the model lets a script give a node.
func modelBounds(p *observe.Pipeline, n *observe.Node) observe.Bounds {
	if p.Scaling == observe.ScaleNever {
		return exactly(n.Parallelism)
	}
	return n.Bounds
}

// bounds returns the sizes that the model and the operators let a script give a node.
func (s *scene) bounds(p *observe.Pipeline, n *observe.Node) observe.Bounds {
	if len(s.standing) == 0 {
		return modelBounds(p, n)
	}
	for _, pin := range s.standing[observe.Subject(p.Name, n.Name)].Pins {
		if pin.Op == command.Scale {
			// A pipeline that starts afresh is admitted at its desired size, and gets its pins back after that.
			return exactly(max(pin.Tasks, n.Parallelism))
		}
	}
	if s.standing[p.Name].Frozen {
		return exactly(n.Parallelism)
	}
	return modelBounds(p, n)
}

func exactly(tasks int) observe.Bounds { return observe.Bounds{Min: tasks, Desired: tasks, Max: tasks} }

func (s *scene) fixedSlots(p *observe.Pipeline) (slots int) {
	for i := range p.Nodes {
		if p.Nodes[i].Kind == observe.Family {
			slots += s.bounds(p, &p.Nodes[i]).Min
		}
	}
	return slots
}

func (s *scene) spareSlots() (spare int) {
	for _, p := range s.ranked(observe.Started) {
		spare += max(0, p.Slots()-s.fixedSlots(p))
	}
	beingFreed := max(0, int(s.Values[observe.FreeSlots])-s.FreeSlots())
	return max(0, spare-beingFreed)
}

// room leaves the later ones their minimum, as they could not shrink a pipeline that has not started
// yet. Beyond its own size, it leaves them theirs.
func (s *scene) room(p *observe.Pipeline) int {
	open := int(s.Values[observe.FreeSlots]) - s.ReservedSlots()
	fixed, checking := s.fixedSlots(p), s.ranked(observe.Checking)
	at := slices.Index(checking, p)
	if at < 0 {
		return open
	}
	afterMinimums, afterSizes := open, open
	for _, later := range checking[at+1:] {
		if needed := s.fixedSlots(later); needed <= afterMinimums-fixed {
			afterMinimums, afterSizes = afterMinimums-needed, afterSizes-later.Slots()
		}
	}
	return min(afterMinimums, max(afterSizes, p.Slots(), fixed))
}
