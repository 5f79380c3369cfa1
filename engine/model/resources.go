package model

import (
	"math"
	"slices"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

var reserveParam = spec.Param{Type: spec.FloatParam, Min: "0", Max: "0.9"}

func (l *loader) loadResources(m *Model) {
	for _, p := range m.Pipelines {
		for _, n := range p.Nodes {
			if n.Family != nil {
				m.Slots += n.Parallelism.Max
			}
		}
	}
	r, resources := l.About("resources"), l.section("resources")
	sure := r.Keys(resources, resourceKeys.Names()...)
	m.Devices = l.devices
	m.Slots = r.Int(resources.Get("slots"), 1, math.MaxInt32, m.Slots)
	m.Allocation = readMode(r, resources.Get("allocation"), allocations...)

	reserve := resources.Get("reserve")
	if share, ok := r.Value(reserve, reserveParam); ok {
		if m.Reserve = share.Float(); sure && resources.Get("slots") == nil {
			r.Fail(reserve.KeyPlace, "reserve is a share of the slots, and none are given; add slots: N")
		}
	}
}

// readMode reads one of some words, of which the first is the default.
func readMode[Mode ~string](r yamldoc.Reader, n *yamldoc.Node, modes ...Mode) Mode {
	text, given := r.Text(n)
	if slices.Contains(modes, Mode(text)) {
		return Mode(text)
	}
	if given {
		r.Fail(n.Place, "no %s %q%s", n.Key, text, fault.Suggest(text, texts(modes)))
	}
	return modes[0]
}
