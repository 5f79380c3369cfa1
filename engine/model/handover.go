package model

import (
	"cmp"
	"time"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

var handoverParam = spec.Param{Type: spec.StringParam, OneOf: texts([]spec.Handover{spec.Direct, spec.WarmUp, spec.Storage})}

// readHandover lays what a member's entry says about taking over from another over what the member itself says.
func (d *declaration) readHandover(n *yamldoc.Node, m spec.Member) spec.Member {
	warmUp, handover := n.Get("warm_up"), n.Get("handover")
	way, _ := d.Value(handover, handoverParam)
	m.WarmUp, m.Handover = d.Duration(warmUp, time.Nanosecond, m.WarmUp), cmp.Or(spec.Handover(way.Text), m.Handover)
	if spec.Handover(way.Text) == spec.WarmUp && m.WarmUp == 0 && warmUp == nil {
		d.Fail(handover.Place, "member %s does not say how much input it must see before its results are good; add it, as in warm_up: 30s", m.Name)
	}
	return m
}
