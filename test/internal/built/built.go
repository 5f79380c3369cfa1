// Package built builds the binaries that tests run.
package built

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
)

const commands = "github.com/qualimaster/qualimaster/cmd/"

// Binaries puts qmd and qmctl in dir, with the race detector if the test has it.
// A race makes them exit with status 66, and without the usual second's wait.
func Binaries(dir string) error {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "build", fmt.Sprint("-race=", race), "-ldflags=-w", "-o", dir, commands+"qmd", commands+"qmctl")
	if race {
		build.Env = append(build.Environ(), "CGO_ENABLED=1") // `make test` turns it off for the tests
	}
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return os.Setenv("GORACE", "atexit_sleep_ms=0")
}
