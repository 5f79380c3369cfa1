// Package cluster runs the built binaries as a cluster, on a real ZooKeeper and real NATS servers, and breaks its parts.
package cluster

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/qualimaster/qualimaster/test/internal/built"
)

// binaries is the folder of qmd and qmctl, once build has been called.
var (
	binaries string
	build    = sync.OnceValue(func() error { return built.Binaries(binaries) })
)

func TestMain(m *testing.M) {
	// These tests mostly wait. The command line is parsed later, so -parallel still holds.
	err := flag.Set("test.parallel", "3")
	if err == nil {
		binaries, err = os.MkdirTemp("", "qm-binaries")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(binaries)
	m.Run()
}
