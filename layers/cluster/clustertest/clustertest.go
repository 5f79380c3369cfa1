// Package clustertest starts what a cluster stands on, ZooKeeper and three NATS servers, as real
// processes on loopback. It serves the tests and `make cluster`.
package clustertest

import (
	"errors"
	"os"
	"testing"

	"github.com/qualimaster/qualimaster/layers/data/broker/brokertest"
)

// NewZooKeeper starts a ZooKeeper that ends with the test.
// If none is installed it skips the test, or fails it if CI is set.
func NewZooKeeper(t testing.TB) *ZooKeeper {
	t.Helper()
	z, err := StartZooKeeper(t.TempDir())
	if errors.Is(err, ErrNoZooKeeper) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	brokertest.Must(t, err)
	t.Cleanup(z.Close)
	return z
}

// NewNATS starts three NATS servers that end with the test.
func NewNATS(t testing.TB) *NATS {
	t.Helper()
	return newNATS(t, nil)
}

// NewSecureNATS is NewNATS with TLS and passwords, for clients and between the servers.
func NewSecureNATS(t testing.TB) *NATS {
	t.Helper()
	_, ca, account := brokertest.MutualTLS(t)
	return newNATS(t, &Security{CA: ca, Key: account["key"].Reveal(), User: "qm", Password: "not-for-strangers"})
}

func newNATS(t testing.TB, security *Security) *NATS {
	t.Helper()
	n, err := StartNATS(t.TempDir(), security)
	brokertest.Must(t, err)
	t.Cleanup(n.Close)
	return n
}
