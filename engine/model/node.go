package model

import (
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// nodeKind is how one kind of node is written.
type nodeKind struct {
	name  observe.Kind
	marks []string // keys that make a node of this kind
	keys  []string // the others that it takes
	build func(*draft)
}

var nodeKinds = []nodeKind{
	{observe.Source, []string{"source"}, append([]string{"type", "time", "defaults", "volume", "with"}, besideWith...), (*draft).source},
	{observe.Sink, []string{"sink"}, append([]string{"from", "with"}, besideWith...), (*draft).sink},
	{observe.Family, []string{"family"}, []string{"from", "algorithm", "key", "grouping", "with", "steers"}, (*draft).family},
	{observe.Filter, []string{"filter"}, []string{"from"}, (*draft).filter},
	{observe.Map, []string{"map", "keep"}, []string{"from"}, (*draft).mapFields},
	{observe.Window, []string{"window", "aggregate"}, []string{"from", "key", "advance"}, (*draft).window},
}

func (k *nodeKind) allKeys() []string {
	return slices.Concat(k.marks, k.keys, []string{"parallelism", "constraints", "offer"})
}

// draft is a node while it is being checked.
type draft struct {
	yamldoc.Reader
	loader   *loader
	pipeline *Pipeline
	within   *blueprint // nil outside a sub-pipeline
	node     *Node
	yaml     *yamldoc.Node
	kind     *nodeKind // nil after a fault
	// sure says that the node has no unknown key, so what seems to be missing is not just misspelt.
	sure bool

	feeds   []feed
	outputs []stream // one for each of node.Outputs

	read, visited, faulty bool
}

func (l *loader) newDraft(p *Pipeline, n *yamldoc.Node) *draft {
	checkName(l.About(p.Name), n, "a node")
	d := &draft{
		loader: l, pipeline: p, yaml: n,
		node: &Node{Name: n.Key, Place: n.KeyPlace},
	}
	d.Reader, l.drafts = l.About(d.subject()), append(l.drafts, d)
	if d.Expect(n, yamldoc.Mapping) {
		d.findKind()
	}
	return d
}

func (d *draft) findKind() {
	var first *yamldoc.Node
	for _, entry := range d.yaml.Children {
		at := slices.IndexFunc(nodeKinds, func(k nodeKind) bool { return slices.Contains(k.marks, entry.Key) })
		switch {
		case at < 0:
		case first == nil:
			first, d.kind = entry, &nodeKinds[at]
		case d.kind != &nodeKinds[at]:
			remedy := "split it into two nodes"
			if d.yaml.Get("family") != nil {
				remedy += ", or put a parameter of the family under with"
			}
			d.Fail(entry.KeyPlace, "a node does one thing, but this has both %s and %s; %s", first.Key, entry.Key, remedy)
			d.kind = nil
			return
		}
	}
	if d.kind != nil {
		d.node.Kind = d.kind.name
		d.checkKeys()
	} else if d.Keys(d.yaml, keysOfAnyNode()...) {
		d.Fail(d.node.Place, "the node does nothing; give it one of source, filter, map, keep, window, family and sink")
	}
}

func keysOfAnyNode() (keys []string) {
	for i := range nodeKinds {
		keys = append(keys, nodeKinds[i].allKeys()...)
	}
	return keys
}

func (d *draft) checkKeys() {
	before, keys := d.Count(), d.kind.allKeys()
	for _, entry := range d.yaml.Children {
		switch {
		case slices.Contains(keys, entry.Key):
		case d.hasParam(entry.Key):
			d.Fail(entry.KeyPlace, "%s is a parameter; put it under with, as in with: {%[1]s: …}", entry.Key)
		case slices.Contains(keysOfAnyNode(), entry.Key):
			d.Fail(entry.KeyPlace, "a %s takes no %s; it takes %s", d.node.Kind, entry.Key, strings.Join(keys, ", "))
		default:
			d.Fail(entry.KeyPlace, "unknown key %q%s", entry.Key, fault.Suggest(entry.Key, keys))
		}
	}
	d.sure = d.Count() == before
}

// hasParam reports whether the connector or family that the node names has such a parameter.
func (d *draft) hasParam(name string) bool {
	var params spec.Params
	if c := d.namedConnector(); c != nil {
		params = c.Params
	} else if n := d.yaml.Get("family"); n != nil && d.loader.families[n.Text] != nil {
		params = d.loader.families[n.Text].Params
	}
	return slices.ContainsFunc(params, func(p spec.Param) bool { return p.Name == name })
}

// lacks adds a fault about something that the node does not say, unless it may be misspelt.
func (d *draft) lacks(format string, args ...any) {
	if d.sure {
		d.Fail(d.node.Place, format, args...)
	}
}

// give sets the node's only output.
func (d *draft) give(out stream) {
	d.outputs, d.node.Outputs = []stream{out}, []spec.Port{out.port("out")}
}

func (d *draft) subject() string { return observe.Subject(d.pipeline.Name, d.node.Name) }
