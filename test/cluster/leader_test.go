package cluster

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

// A leader is replaced without knowing it, and is then given commands. Its successor has meanwhile given the free slots to rival.
func TestAReplacedLeaderChangesNothing(t *testing.T) {
	c := newCluster(t, clustertest.NewNATS)
	sink, out := c.inFile("pinned", "w1")
	c.write("qm.yaml", ownScriptsOnly+tallyPipeline("pinned", 2, sink)+tallyPipeline("rival", 1, "sink: discard"))
	var cutOff atomic.Value
	for _, n := range []string{"1", "2"} {
		c.addWorker("w"+n, settings{"slots": 2, "session_timeout": "1m"})
		c.addHost("h"+n, settings{"zookeeper": c.relay(c.ZooKeeper.Address, func(to io.Writer, from *bufio.Reader) {
			for buffer := make([]byte, 4096); cutOff.Load() != "h"+n; {
				size, err := from.Read(buffer)
				if _, _ = to.Write(buffer[:size]); err != nil {
					return
				}
			}
		})})
	}
	c.start()
	c.order("freeze --reason rehearsal")

	// One that is paused finds the commands waiting when it goes on, before it can know that it was away.
	old := c.leader()
	old.Pause()
	c.expectPowerless(old, out, old.Continue)
	c.awaitWhole()
	c.order("scale rival/work 1")

	// One that is cut off from ZooKeeper alone still reaches the workers, and is not told that its session has expired.
	old = c.leader()
	cutOff.Store(old.Name)
	c.expectPowerless(old, out, func() {})
	cutOff.Store("")

	c.awaitWhole()
	if status := c.order("status"); !strings.Contains(status, "rehearsal") {
		t.Errorf("the freeze has not followed the leadership:\n%s", status)
	}
	c.expectExactlyOnce(out)
}

// expectPowerless lets the old leader pass a command on to the new one, but not carry one out.
// The workers' processes and the records show what was really done.
func (c *cluster) expectPowerless(old *process, out output, goOn func()) {
	c.Helper()
	c.silent = []*process{old}
	defer func() { c.silent = nil }()
	c.order("scale rival/work 2")
	s := c.awaitStatus("rival has grown", func(s api.Status) bool { return work(s, "rival").Parallelism == 2 })
	was, delivered := work(s, "pinned").Algorithm, c.counted(out.count)
	switching := "switch pinned/work " + otherAlgorithm[was]
	logged := strings.Count(c.order("decisions"), switching)

	scaled, switched := c.send(old, "scale pinned/work 3"), c.send(old, switching)
	c.awaitFlow("under the new leader", out)
	goOn()
	if err := c.answer(scaled); err == nil {
		c.Errorf("%s has given away a slot that is taken", old.Name)
	}
	err := c.answer(switched)
	c.Logf("%s answers the switch with the error %v", old.Name, err)
	c.awaitFlow("after the commands", out)

	byNewLeader := strings.Count(c.order("decisions"), switching) > logged
	happened := slices.ContainsFunc(out.rows()[delivered:], func(row map[string]string) bool { return row["by"] != was })
	if happened != byNewLeader || happened != (err == nil) {
		c.Errorf("%s: the records show it: %v; the new leader has logged it: %v; the answer was %v", switching, happened, byNewLeader, err)
	}
	if after, _ := c.status(); after.Cluster == nil || after.Cluster.Leader != s.Cluster.Leader || c.tasks() != 4 {
		c.Errorf("after %+v, the cluster is %+v, with %d tasks in 4 slots", s.Cluster, after.Cluster, c.tasks())
	}
}
