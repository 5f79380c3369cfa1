package bindings

import "github.com/qualimaster/qualimaster/bindings/module"

//go:generate go test -run TestGeneratedFiles -update

// Stubs returns the LuaCATS definitions of the qm module, for editors.
func Stubs() string { return module.Stubs() }

// Vocabulary returns the names that a script can use, for the console's editor.
func Vocabulary() []module.Word { return module.Vocabulary() }
