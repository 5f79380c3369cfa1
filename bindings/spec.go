package bindings

import (
	"slices"

	"github.com/qualimaster/qualimaster/bindings/module"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// Tests runs a spec as a script would be run, and returns the tests that it declares. It may
// require the modules. The error is a fault.List.
func (s *Sandbox) Tests(spec engine.Script, modules []engine.Script) ([]*yamldoc.Node, error) {
	p, loaded, faults := s.open(module.Request{Scripts: append(slices.Clip(modules), spec), Spec: spec.Name})
	if len(faults) > 0 {
		return nil, faults
	}
	return loaded.Tests, p.Close()
}
