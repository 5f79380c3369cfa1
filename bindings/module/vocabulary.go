package module

import (
	"github.com/qualimaster/qualimaster/bindings/dialect"
)

// Word is a name that a script can use.
type Word struct {
	// Owner is the class, form, alias or library that has it. Classes and globals have none.
	Owner, Name string
	// Kind is class, field, function, method, key or value.
	Kind string
	// Type is in LuaCATS; of a function, its result; of a class, those that it joins.
	Type string
	// Usage is how a function is called, or what the manual calls an instance of a class.
	Usage, Doc string
}

// Vocabulary returns all that Stubs describes, and the standard library, as data for an editor.
func Vocabulary() (words []Word) {
	for _, t := range triggers {
		words = append(words, Word{Owner: "qm.EventKind", Name: string(t.kind), Kind: "value", Doc: t.doc})
	}
	for _, f := range forms {
		for _, k := range f.keys {
			words = append(words, Word{Owner: f.name, Name: k.name, Kind: "key", Type: k.typ, Doc: k.doc})
		}
	}
	for _, c := range classes {
		words = append(words, c.words()...)
	}
	words = append(words, Word{Name: "qm.Subject", Kind: "class", Usage: "subject", Type: nodeClass + "|" + pipelineClass + "|" + clusterClass})
	for _, global := range append(dialect.Globals(), globals...) {
		word := Word{Name: global, Kind: "function"}
		for _, name := range dialect.Members(global) {
			word.Kind, word.Type = "field", global
			words = append(words, Word{Owner: global, Name: name, Kind: "field"})
		}
		words = append(words, word)
	}
	return words
}

func (c *class) words() []Word {
	words := []Word{{Name: c.name, Kind: "class", Usage: c.receiver, Doc: c.doc}}
	for _, m := range c.fields() {
		words = append(words, Word{Owner: c.name, Name: m.name, Kind: "field", Type: m.typ, Doc: m.doc})
	}
	for _, m := range c.functions() {
		word := Word{Owner: c.name, Name: m.name, Kind: "method", Type: m.typ, Usage: m.usage(c), Doc: m.doc}
		if m.static {
			word.Kind = "function"
		}
		words = append(words, word)
	}
	return words
}
