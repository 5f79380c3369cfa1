package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

var integrationParam = spec.Param{Type: spec.StringParam, OneOf: []string{"loose", "tight"}}

// blueprint is a member's pipeline, before it is fitted to the nodes that run it.
type blueprint struct {
	family *spec.Family
	member string
	yaml   *yamldoc.Node
	tight  bool
	stages []Stage // nil after a fault
}

// pipelineMember leaves the nodes for later, as they may name any family.
func (d *declaration) pipelineMember(n *yamldoc.Node) spec.Member {
	if other := cmp.Or(n.Get("plugin"), n.Get("inline")); other != nil {
		d.Fail(other.KeyPlace, "member %s is a pipeline, so it takes no %s; remove one of the two", n.Key, other.Key)
	}
	d.loader.blueprints = append(d.loader.blueprints, &blueprint{family: d.family, member: n.Key, yaml: n.Get("pipeline")})
	return spec.Member{Name: n.Key, Pipeline: true}
}

// blueprints returns the sound ones of the node's family.
func (d *draft) blueprints() []*blueprint {
	return slices.DeleteFunc(slices.Clone(d.loader.blueprints), func(b *blueprint) bool {
		return d.within != nil || b.stages == nil || d.node.Family == nil || b.family.Name != d.node.Family.Name
	})
}

func (l *loader) loadBlueprints() {
	for _, b := range l.blueprints {
		if l.families[b.family.Name] == nil {
			continue
		}
		p := &Pipeline{Name: "family " + b.family.Name + "/" + b.member, AllowApproximation: true}
		r, before := l.About(p.Name), l.Count()
		if !r.Keys(b.yaml, blueprintKeys.Names()...) {
			continue
		}
		integration, _ := r.Value(b.yaml.Get("integration"), integrationParam)
		b.tight = integration.Text == "tight"
		if stages := b.loadStages(l, p); l.Count() == before {
			b.stages = stages
			b.describe(&b.family.Members[memberIndex(b.family, b.member)])
		}
	}
}

func (b *blueprint) loadStages(l *loader, p *Pipeline) (stages []Stage) {
	g, ports := graph{pipeline: p, drafts: map[string]*draft{}}, map[*Node]int{}
	for i, port := range b.family.Inputs {
		d := b.input(l, p, port)
		g.drafts[port.Name], ports[d.node], p.Nodes = d, i, append(p.Nodes, d.node)
	}
	var inner, outputs []*draft
	r, before := l.About(p.Name), l.Count()
	for _, entry := range r.Entries(b.yaml.Get("nodes")) {
		if g.drafts[entry.Key] != nil {
			r.Fail(entry.KeyPlace, "%s is the name of an input of the family; call the node something else", entry.Key)
			return nil
		}
		d := l.newDraft(p, entry)
		d.within, g.drafts[entry.Key], inner = b, d, append(inner, d)
		if !d.checkInner() {
			return nil
		}
	}
	for i, from := range perPort(r, b.yaml.Get("output"), "output", b.family.Name, b.family.Outputs) {
		d := b.output(&g, r, b.family.Outputs[i], from)
		ports[d.node], outputs = i, append(outputs, d)
	}
	all := slices.Concat(inner, outputs)
	for _, d := range all {
		g.connect(d)
	}
	for _, c := range findCycles(all) {
		c[0].Fail(c[0].node.Place, "a sub-pipeline cannot have a cycle, as this one has %s; put those nodes in a pipeline", c)
	}
	for _, d := range all {
		g.build(d)
	}
	// A fault in a family that it uses leaves the sub-pipeline unknown too.
	if r.Count() > before || slices.ContainsFunc(inner, func(d *draft) bool { return len(d.outputs) == 0 || !d.outputs[0].known() }) {
		return nil
	}
	for _, d := range inner {
		switch n := d.node; {
		case !d.read:
			d.Fail(n.Place, "nothing reads this node; name it in the from of another or in output, or remove it")
		case n.Family != nil && n.Family.Ordered && !b.arrivesInOrder(n):
			d.Fail(n.Place, "family %s needs its records in order, which nothing in a sub-pipeline restores; "+
				"feed it from one window, or from the input of an ordered family, with only filters and maps between", n.Family.Name)
		}
	}
	for _, n := range p.Nodes {
		s := Stage{Node: n, Port: ports[n]}
		if n.Family != nil {
			s.Inherits = g.drafts[n.Name].inherited(n.Family)
		}
		stages = append(stages, s)
	}
	return stages
}

// input returns a source, already built, that stands for an input of the family.
func (b *blueprint) input(l *loader, p *Pipeline, port spec.Port) *draft {
	d := &draft{loader: l, pipeline: p, node: &Node{Name: port.Name, Kind: observe.Source}, visited: true}
	records := inputRecords(b.family.Name, b.family.Inputs, port)
	if records.time = port.Time; port.Time == "" {
		records.untimed = fmt.Sprintf("family %s names none; add time: FIELD to it", b.family.Name)
	}
	d.give(records)
	return d
}

// output returns a sink that stands for an output of the family. Unless from says otherwise, it reads the node of that name.
func (b *blueprint) output(g *graph, r yamldoc.Reader, port spec.Port, from *yamldoc.Node) *draft {
	d := &draft{Reader: r, node: &Node{Name: "output " + port.Name, Kind: observe.Sink, Inputs: []spec.Port{port}}}
	switch {
	case from != nil:
	case g.drafts[port.Name] != nil:
		from = &yamldoc.Node{Kind: yamldoc.Scalar, Text: port.Name, Place: g.drafts[port.Name].node.Place}
	default:
		r.Fail(b.yaml.KeyPlace, "nothing gives the family's output; call the last node %s, or name it with output", port.Name)
		return d
	}
	entry := *from
	entry.Key = "from"
	d.yaml = &yamldoc.Node{Kind: yamldoc.Mapping, Children: []*yamldoc.Node{&entry}}
	d.kind = &nodeKind{build: func(d *draft) {
		d.runAlone("")
		d.takeInput(&spec.Family{Name: b.family.Name}, 0, d.feeds[0])
	}}
	return d
}

// describe fills in what follows from the stages. The state's format is settled for each node that runs the member.
func (b *blueprint) describe(m *spec.Member) {
	for _, s := range b.stages {
		if s.KeepsState() {
			m.State = "pipeline"
		}
		if s.Family != nil {
			inner := s.Family.Members[0]
			m.Approximate = m.Approximate || inner.Approximate
			m.Reports = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Reports, inner.Reports))))
		}
	}
}
