package model

import (
	"errors"
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// Survey is all that can be told of a model, faults or not.
type Survey struct {
	// Model is nil if there are faults.
	Model  *Model
	Faults fault.List
	// Files names the model's own files, in order of reading. Text has its profiles too.
	Files []string
	Text  Text
	// Catalog has the shipped components and the model's own.
	Catalog spec.Catalog
	// Nodes are by the subject that their faults begin with. What a fault hides of one is empty.
	Nodes map[string]*Node
}

// TakeSurvey is Load for a model that is still being written.
func TakeSurvey(path string, env Environment) Survey {
	l := newLoader(env)
	m, err := l.load(path)
	s := Survey{Model: m, Files: l.fileNames, Text: l.text, Catalog: l.env.Catalog, Nodes: map[string]*Node{}}
	s.Faults, _ = errors.AsType[fault.List](err)
	s.Catalog.Families = nil
	for _, name := range slices.Sorted(maps.Keys(l.families)) {
		if family := l.families[name]; family != nil {
			s.Catalog.Families = append(s.Catalog.Families, *family)
		}
	}
	for _, d := range l.drafts {
		s.Nodes[d.subject()] = d.node
	}
	return s
}
