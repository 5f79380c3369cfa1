// Package version says which version of QualiMaster a program is.
package version

import "runtime/debug"

// stamped is set by cmd/deploy/dist.sh.
var stamped string

// String returns the version of a release, or else the one that Go has recorded: a module's after
// go install, a commit's after go build.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
