package model

import (
	"cmp"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// offer reads the parameters that applications may ask to change: names, or a mapping that narrows each.
func (d *draft) offer() {
	n := d.yaml.Get("offer")
	switch {
	case n == nil:
	case d.within != nil:
		d.Fail(n.KeyPlace, "a node of a sub-pipeline offers nothing; offer a parameter at the node of its family")
	case n.Is(yamldoc.Mapping):
		for _, entry := range n.Children {
			d.offerParam(entry.Key, entry, entry)
		}
	default:
		for _, item := range d.OneOrMany(n) {
			if name, ok := d.Text(item); ok {
				d.offerParam(name, item, nil)
			}
		}
	}
}

func (d *draft) offerParam(name string, at, limits *yamldoc.Node) {
	p, err := d.node.Params.Find(name)
	_, notYet := d.node.Offers.Find(name)
	switch {
	case err != nil && d.faulty: // its component may be misspelt
	case err != nil:
		d.Fail(at.Place, "the node has %v", err)
	case notYet == nil:
		d.Fail(at.Place, "%s is offered twice; remove one", name)
	case p.Fixed:
		d.Fail(at.Place, "%s is fixed while the pipeline runs, so it cannot be offered", name)
	case p.Type == spec.PathParam || name == "account":
		d.Fail(at.Place, "%s names a file or an account, so it cannot be offered", name)
	case d.Keys(limits, offerKeys.Names()...):
		d.node.Offers = append(d.node.Offers, d.limit(p, limits))
	}
}

// limit checks each limit against those before it, so an offer never goes beyond the declaration.
func (d *draft) limit(p spec.Param, limits *yamldoc.Node) spec.Param {
	doc, _ := d.Text(limits.Get("doc"))
	p.Doc = cmp.Or(doc, p.Doc)
	p.Min = cmp.Or(readBound(d.Reader, limits.Get("min"), p), p.Min)
	p.Max = cmp.Or(readBound(d.Reader, limits.Get("max"), p), p.Max)
	if choices := readChoices(d.Reader, limits.Get("one_of"), p); choices != nil {
		p.OneOf = choices
	}
	return p
}
