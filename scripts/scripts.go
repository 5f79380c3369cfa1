// Package scripts holds the shipped policy.
package scripts

import (
	"embed"
	"io/fs"
)

// FS holds the Lua files, by their names below this folder.
//
//go:embed *.lua lib/*.lua
var FS embed.FS

// Tests holds the tests of FS, and the models that they name.
//
//go:embed *_test.yaml testdata
var Tests embed.FS

//go:embed baselines/*.lua baselines/lib/*.lua
var baselines embed.FS

// Baselines holds the rules of other autoscalers. Each file at its top is a whole policy.
var Baselines, _ = fs.Sub(baselines, "baselines") // fails only for a malformed name
