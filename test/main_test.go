// Package test runs the built binaries as a user would.
package test

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/qualimaster/qualimaster/test/internal/built"
)

// binaries is the folder of qmd and qmctl.
var binaries string

func TestMain(m *testing.M) {
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	// These tests mostly wait. The command line is parsed later, so -parallel still holds.
	if err := flag.Set("test.parallel", fmt.Sprint(2*runtime.GOMAXPROCS(0))); err != nil {
		return 1, err
	}
	if binaries, err = os.MkdirTemp("", "qm-binaries"); err != nil {
		return 1, err
	}
	defer os.RemoveAll(binaries)
	if err := built.Binaries(binaries); err != nil {
		return 1, err
	}
	return m.Run(), nil
}
