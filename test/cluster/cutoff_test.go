package cluster

import (
	"bufio"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

// ZooKeeper sees nothing wrong with such a host.
func TestAHostThatCannotReachNATSLeavesTheLeadToOneThatCan(t *testing.T) {
	c := newCluster(t, clustertest.NewNATS)
	sink, out := c.inFile("pinned", "w1")
	c.write("qm.yaml", ownScriptsOnly+tallyPipeline("pinned", 1, sink))
	c.addWorker("w1", settings{"slots": 2})
	server, _, _ := strings.Cut(strings.TrimPrefix(c.NATS.URL, "nats://"), ",")
	var cutOff sync.Map
	for _, name := range []string{"h1", "h2"} {
		c.addHost(name, settings{"nats_url": c.relay(server, func(to io.Writer, from *bufio.Reader) {
			for {
				operation, err := nextOperation(from)
				if _, is := cutOff.Load(name); is || err != nil {
					return
				}
				_, _ = to.Write(operation)
			}
		})})
	}
	before := c.start().Cluster
	leader, standby := c.named(before.Leader), c.named(before.Standbys[0])

	cutOff.Store(standby.Name, true)
	c.silent = []*process{standby}
	c.awaitStatus("the standby has withdrawn", func(s api.Status) bool { return len(s.Cluster.Standbys) == 0 })
	cutOff.Store(leader.Name, true)
	c.awaitStatus("the leader tells of its trouble", func(s api.Status) bool { return strings.Contains(s.Cluster.Trouble, "NATS") })

	cutOff.Delete(standby.Name)
	c.silent = []*process{leader}
	c.awaitStatus("the other leads", func(s api.Status) bool { return s.Cluster.Trouble == "" })
	c.order("scale pinned/work 2")
	cutOff.Clear()
	c.silent = nil
	c.awaitWhole()
	if status := leader.Stop(); status != 0 {
		t.Errorf("a standby has ended with status %d", status)
	}
	c.expectExactlyOnce(out)
}
