package model

import (
	"slices"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

var paramTypes = []spec.ParamType{
	spec.BoolParam, spec.IntParam, spec.FloatParam, spec.StringParam, spec.DurationParam, spec.PathParam,
}

// setParams checks the parameters that a node gives to its component, and adds the defaults.
func (d *draft) setParams(component string, declared spec.Params, given []*yamldoc.Node) {
	values, named := spec.Values{}, map[string]bool{}
	with := d.yaml.Get("with")
	spelt := with == nil || with.Is(yamldoc.Null) || with.Is(yamldoc.Mapping)
	for _, entry := range given {
		named[entry.Key] = true
		if p, err := declared.Find(entry.Key); err != nil {
			d.Fail(entry.KeyPlace, "%s has %v", component, err)
			spelt = false
		} else if value, ok := d.loader.paramValue(d.Reader, entry, p, d.node.Kind); ok {
			values[p.Name] = value
		}
	}
	for _, p := range declared {
		switch {
		case named[p.Name]:
		case p.Required && spelt:
			d.lacks("%s needs the parameter %s; add with: {%[2]s: …}", component, p.Name)
		case p.Default != "":
			value, err := p.Parse(p.Default)
			if err != nil {
				d.Fail(d.node.Place, "%s has a faulty default for %v; set it under with", component, err)
			}
			values[p.Name] = value
		}
	}
	d.node.Params, d.node.With = declared, values
}

func (l *loader) paramValue(r yamldoc.Reader, n *yamldoc.Node, p spec.Param, of observe.Kind) (spec.Value, bool) {
	value, ok := r.Value(n, p)
	switch {
	case !ok || p.Type != spec.PathParam || p.Name == "path" && value.Text == spec.StandardStream:
	case of == observe.Source && p.Name == "path", of == observe.Sink && p.Name != "ca": // records, or whatever a sink may write
		value.Text, ok = l.path(r, n)
	default:
		value.Text, ok = l.located(r, n)
	}
	return value, ok
}

// declareParam reads one parameter of a family. After a fault it takes any value.
func (l *loader) declareParam(r yamldoc.Reader, n *yamldoc.Node) spec.Param {
	checkName(r, n, "a parameter")
	anything := spec.Param{Name: n.Key, Type: spec.StringParam}
	if !r.Keys(n, parameterKeys.Names()...) {
		return anything
	}
	if n.Get("type") == nil {
		r.Fail(n.KeyPlace, "parameter %s needs a type, as in {type: float}", n.Key)
	}
	kind, ok := r.Value(n.Get("type"), spec.Param{Type: spec.StringParam, OneOf: texts(paramTypes)})
	if !ok {
		return anything
	}
	before := r.Count()
	p := spec.Param{Name: n.Key, Type: spec.ParamType(kind.Text)}
	p.Doc, _ = r.Text(n.Get("doc"))
	p.Required, p.Fixed = r.Bool(n.Get("required"), false), r.Bool(n.Get("fixed"), false)
	// Each of these is checked against those before it.
	p.Min = readBound(r, n.Get("min"), p)
	p.Max = readBound(r, n.Get("max"), p)
	p.OneOf = readChoices(r, n.Get("one_of"), p)
	if given := n.Get("default"); given != nil && p.Required {
		r.Fail(given.KeyPlace, "parameter %s is required, so its default would never apply; remove one of the two", p.Name)
	} else if value, ok := l.paramValue(r, given, p, observe.Family); ok {
		p.Default = value.Text
	}
	if r.Count() > before {
		return anything
	}
	return p
}

func readChoices(r yamldoc.Reader, n *yamldoc.Node, p spec.Param) (choices []string) {
	for _, item := range r.Items(n) {
		value, _ := r.Value(item, p)
		choices = append(choices, value.Text)
	}
	return choices
}

func readBound(r yamldoc.Reader, n *yamldoc.Node, p spec.Param) string {
	if n != nil && !slices.Contains([]spec.ParamType{spec.IntParam, spec.FloatParam, spec.DurationParam}, p.Type) {
		r.Fail(n.KeyPlace, "parameter %s is a %s, which has no %s; remove it, or list the values under one_of", p.Name, p.Type, n.Key)
		return ""
	}
	value, _ := r.Value(n, p)
	return value.Text
}
