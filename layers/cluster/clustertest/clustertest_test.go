package clustertest

import (
	"errors"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/qualimaster/qualimaster/layers/data/broker/brokertest"
)

func TestZooKeeperIsPausedAndKilled(t *testing.T) {
	t.Parallel()
	z := NewZooKeeper(t)
	z.Pause()
	if z.serves() == nil {
		t.Error("it serves while paused")
	}
	z.Continue()
	brokertest.Must(t, z.Await(z.serves))
	z.Kill()
	if z.Runs() {
		t.Error("it runs though killed")
	}
	brokertest.Must(t, z.Restart())
}

func TestSecureServersWantThePasswordAndRejoin(t *testing.T) {
	t.Parallel()
	n := NewSecureNATS(t)
	if _, err := n.Connect(nats.UserInfo(n.Security.User, "wrong")); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("a wrong password gives %v", err)
	}
	n.Servers[1].Kill()
	brokertest.Must(t, n.Restart())
}
