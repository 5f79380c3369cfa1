// Package shape declares what a YAML file may hold, as JSON Schema (draft 7). A reader takes the
// keys that it knows from the same declaration, so that an editor and the reader agree.
//
// A shape may allow more than its reader, but never less: readers take every scalar as text,
// so a number may be quoted, and a text may look like a number.
package shape

import (
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine/spec"
)

// Shape is a JSON Schema.
type Shape map[string]any

// The shapes of single values.
var (
	Any      = Shape{}
	Text     = Shape{"type": []string{"string", "number", "boolean"}}
	Bool     = Shape{"type": []string{"boolean", "string"}, "pattern": `^([tT](rue)?|TRUE|[fF](alse)?|FALSE|[01])$`}
	Int      = Shape{"type": []string{"integer", "string"}, "pattern": `^[+-]?\d+$`, hint: "Write a whole number."}
	Count    = Int.With("minimum", 1)
	Float    = Shape{"type": []string{"number", "string"}, "pattern": `^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`, hint: "Write a number."}
	Duration = Shape{
		"type": []string{"string", "integer"}, "pattern": `^[+-]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)$`,
		"minimum": 0, "maximum": 0, "errorMessage": "Write a duration with a unit, as in 250ms, 30s or 5m.",
	}
	// Texts is one text or a list.
	Texts = OneOrMany(Text)
)

// hint is what yaml-language-server shows in place of a pattern that does not match.
const hint = "patternErrorMessage"

// With returns the shape with one more keyword.
func (s Shape) With(keyword string, value any) Shape {
	more := maps.Clone(s)
	more[keyword] = value
	return more
}

// Document returns the shape as a whole file's.
func (s Shape) Document(title string) Shape {
	return s.With("$schema", "http://json-schema.org/draft-07/schema#").With("title", title)
}

// Ref stands for an entry in the document's "definitions".
func Ref(name string) Shape { return Shape{"allOf": []Shape{{"$ref": "#/definitions/" + name}}} }

// OneOf is one of some words.
func OneOf[Word ~string](words ...Word) Shape { return Shape{"enum": words} }

// Suggested is any text, for which an editor offers some words.
func Suggested(words ...string) Shape { return Either(OneOf(words...), Text) }

// Either is any of the shapes.
func Either(shapes ...Shape) Shape { return Shape{"anyOf": shapes} }

// List is a list of one shape.
func List(item Shape) Shape { return Shape{"type": []string{"array", "null"}, "items": item} }

// OneOrMany is a value, or a list of them.
func OneOrMany(item Shape) Shape { return Either(item, List(item)) }

// ByName is a mapping whose keys the user chooses.
func ByName(value Shape) Shape {
	return Shape{"type": []string{"object", "null"}, "additionalProperties": value}
}

// Having is a mapping that has the key, and there a value of that shape.
func Having(key string, value Shape) Shape {
	return Shape{"type": "object", "required": []string{key}, "properties": map[string]Shape{key: value}}
}

// When asks a shape only of a value that meets a condition.
func When(condition, then Shape) Shape { return Shape{"if": condition, "then": then} }

// Of returns the shape of a parameter's value.
func Of(p spec.Param) Shape {
	s := map[spec.ParamType]Shape{spec.BoolParam: Bool, spec.IntParam: Int, spec.FloatParam: Float, spec.DurationParam: Duration}[p.Type]
	if s == nil {
		if s = Text; len(p.OneOf) > 0 {
			s = OneOf(p.OneOf...)
		}
	}
	for keyword, text := range map[string]string{"minimum": p.Min, "maximum": p.Max, "default": p.Default} {
		switch value := (spec.Value{Type: p.Type, Text: text}); {
		case text == "":
		case p.Type == spec.IntParam, p.Type == spec.FloatParam:
			s = s.With(keyword, value.Float())
		case p.Type == spec.BoolParam:
			s = s.With(keyword, value.Bool())
		case keyword == "default":
			s = s.With(keyword, text)
		}
	}
	return s
}

// Entry is one key of a mapping.
type Entry struct {
	name, doc string
	value     Shape
}

// Key declares a key. Its doc may be empty.
func Key(name string, value Shape, doc string) Entry { return Entry{name, doc, value} }

// Keys are those that a mapping may have, in the order in which a message lists them.
type Keys []Entry

// Named returns keys of one shape.
func Named(value Shape, names ...string) (keys Keys) {
	for _, name := range names {
		keys = append(keys, Key(name, value, ""))
	}
	return keys
}

// Params returns a key for each parameter.
func Params(params spec.Params) (keys Keys) {
	for _, p := range params {
		keys = append(keys, Key(p.Name, Of(p), p.Doc))
	}
	return keys
}

// Names returns the names of the keys.
func (keys Keys) Names() []string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.name
	}
	return names
}

// Only returns the keys that have one of the names.
func (keys Keys) Only(names ...string) Keys {
	return slices.DeleteFunc(slices.Clone(keys), func(key Entry) bool { return !slices.Contains(names, key.name) })
}

// Mapping has no other keys than these. It may be empty, unless some are required.
func (keys Keys) Mapping(required ...string) Shape {
	s := keys.Open().With("additionalProperties", false)
	if len(required) > 0 {
		s["type"], s["required"] = "object", required
	}
	return s
}

// Open is a mapping that may have other keys too.
func (keys Keys) Open() Shape {
	properties := map[string]Shape{}
	for _, key := range keys {
		if properties[key.name] = key.value; key.doc != "" {
			properties[key.name] = key.value.With("description", key.doc)
		}
	}
	return Shape{"type": []string{"object", "null"}, "properties": properties}
}
