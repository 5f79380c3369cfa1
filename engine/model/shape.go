package model

import (
	"slices"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/shape"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// Shape returns what a file of a model may hold. It knows the parameters of the catalog's components,
// and takes any other name for that of a component of the project's own.
func Shape(catalog spec.Catalog) shape.Shape {
	var parts []shape.Shape
	for i := range nodeKinds {
		parts = append(parts, nodeKinds[i].shape())
	}
	parts = slices.Concat(parts,
		connectorShapes(observe.Source, catalog.Sources), connectorShapes(observe.Sink, catalog.Sinks), familyShapes(catalog.Families))
	node := append(shape.Named(shape.Text, besideWith...), nodeKeys...).Mapping().With("type", "object").With("allOf", parts)
	return rootKeys.Mapping().With("definitions", map[string]shape.Shape{"node": node})
}

// shape holds a node of this kind to the keys that it takes.
func (k *nodeKind) shape() shape.Shape {
	var marked []shape.Shape
	for _, mark := range k.marks {
		marked = append(marked, shape.Having(mark, shape.Any))
	}
	return shape.When(shape.Either(marked...), shape.Named(shape.Any, k.allKeys()...).Mapping())
}

func connectorShapes(kind observe.Kind, connectors []spec.Connector) []shape.Shape {
	all := []shape.Shape{shape.Named(shape.Suggested(connectorNames(connectors)...), string(kind)).Open()}
	for _, c := range connectors {
		all = append(all, componentShape(kind, c.Name, c.Params, shape.Params(c.Params).Only(besideWith...)))
	}
	return all
}

func familyShapes(families []spec.Family) (all []shape.Shape) {
	var names []string
	for _, f := range families {
		names = append(names, f.Name)
		all = append(all, componentShape(observe.Family, f.Name, f.Params, shape.Named(shape.Suggested(memberNames(&f)...), "algorithm")))
	}
	return append(all, shape.Named(shape.Suggested(names...), string(observe.Family)).Open())
}

// componentShape holds a node that names the component to its parameters, and to some keys beside with.
func componentShape(kind observe.Kind, name string, params spec.Params, beside shape.Keys) shape.Shape {
	var required []string
	for _, p := range params {
		if p.Required && !slices.Contains(beside.Names(), p.Name) {
			required = append(required, p.Name)
		}
	}
	node := append(beside, shape.Key("with", shape.Params(params).Mapping(required...), "")).Open()
	if len(required) > 0 {
		node["required"] = []string{"with"}
	}
	return shape.When(shape.Having(string(kind), shape.OneOf(name)), node)
}

func objectiveKeys() (keys shape.Keys) {
	for _, o := range observe.OfPipeline {
		keys = append(keys, shape.Key(o.Name, shape.Of(objectiveParam(o)), o.Doc))
	}
	return keys
}
