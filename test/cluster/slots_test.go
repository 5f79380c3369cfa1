package cluster

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

// The script moves slots only between whole allocations, so it cannot hide half a move by mending it.
const moveScript = `local qm = require "qm"

local settings = qm.settings { left_share = { default = 3, min = 1, max = 3 } }

local function sides(cluster) return cluster.pipelines[1]:node("work"), cluster.pipelines[2]:node("work") end

qm.tactic "move" {
  plan = function(plan, cluster)
    local giver, taker = sides(cluster)
    if settings.left_share == 3 then giver, taker = taker, giver end
    plan:scale(giver, 1)
    plan:scale(taker, 3)
  end,
}

qm.strategy "share" {
  on = "tick", tactics = { "move" },
  when = function(cluster)
    local left, right = sides(cluster)
    return left.parallelism + right.parallelism == 4 and left.parallelism ~= settings.left_share
  end,
}
`

// These are in the leader's messages to NATS: as it commits the files that it has sent to the vault, and as it has a worker change a node.
var commit, changeNode = "PUB qm.vault." + hex.EncodeToString([]byte("leader")) + ".manifest ", `"Worker.Change"`

// step is a message whose effect outlasts the leader. It is known by the marks of some that lead up to it, and then its own.
type step struct {
	name  string
	marks []string
}

var stepsOfAMove = []step{
	{"noting the plan in the journal", []string{`"under_way"`, commit}},
	{"shrinking the giver", []string{changeNode}},
	{"growing the taker", []string{changeNode, changeNode}},
	{"striking the plan out", []string{changeNode, changeNode, `"departures"`, commit}},
}

// trap is the step at which a leader dies. That is lost, or else it is its last.
type trap struct {
	step
	lost bool
	seen atomic.Int64
}

func (t *trap) sprung() bool { return int(t.seen.Load()) == len(t.marks) }

func (t *trap) springsOn(operation []byte) bool {
	return t != nil && !t.sprung() && bytes.Contains(operation, []byte(t.marks[t.seen.Load()])) && int(t.seen.Add(1)) == len(t.marks)
}

// mover is two pipelines that fill four slots, with hosts whose way to NATS can hold a trap.
type mover struct {
	*cluster
	left, right output
	share       int
	trap        atomic.Pointer[trap]
}

func TestTheLeaderDiesAtEachStepOfMovingSlots(t *testing.T) {
	m := &mover{cluster: newCluster(t, clustertest.NewNATS), share: 3}
	m.Settings["files_on"] = "left=w1,right=w2"
	var leftSink, rightSink string
	leftSink, m.left = m.inFile("left", "w1")
	rightSink, m.right = m.inFile("right", "w2")
	m.write("qm.yaml", ownScriptsOnly+tallyPipeline("left", 3, leftSink)+tallyPipeline("right", 1, rightSink))
	m.write("scripts/move.lua", moveScript)
	server, _, _ := strings.Cut(strings.TrimPrefix(m.NATS.URL, "nats://"), ",")
	for _, n := range []string{"1", "2"} {
		m.addWorker("w"+n, settings{"slots": 2, "session_timeout": "1m"})
		m.addHost("h"+n, settings{"nats_url": "nats://" + m.relay(server, m.pass), "session_timeout": "2s"})
	}
	m.start()
	m.order("set right/work delay=100us") // so that the journal always has departures

	for _, step := range stepsOfAMove {
		m.dieAt(&trap{step: step, lost: true})
		m.dieAt(&trap{step: step})
	}
	m.expectExactlyOnce(m.left)
	m.expectExactlyOnce(m.right)
}

func (m *mover) pass(to io.Writer, from *bufio.Reader) {
	for operation, err := nextOperation(from); err == nil; operation, err = nextOperation(from) {
		trap := m.trap.Load()
		springs := trap.springsOn(operation)
		if !springs || !trap.lost {
			_, _ = to.Write(operation)
		}
		if springs {
			_, _ = io.Copy(io.Discard, from) // until the process is killed
		}
	}
}

// dieAt asks for the other allocation, and wants it from the next leader.
func (m *mover) dieAt(trap *trap) {
	m.share = 4 - m.share
	m.order("freeze") // so that the setting is stored before the move begins
	m.order(fmt.Sprint("settings left_share=", m.share))
	leader := m.leader()
	m.trap.Store(trap)
	thawed := m.send(leader, "thaw")
	m.await("the leader is "+trap.name, trap.sprung)
	leader.Kill()
	m.Logf("the leader has died %s; lost: %v; %d tasks run", trap.name, trap.lost, m.tasks())
	if m.answer(thawed) != nil {
		m.awaitStatus("the pipelines are taken over whole", whole)
		m.order("thaw")
	}
	m.must(leader.Start())
	m.awaitStatus("the slots have moved, and no task is left over", func(s api.Status) bool {
		return whole(s) && work(s, "left").Parallelism == m.share && work(s, "right").Parallelism == 4-m.share && m.tasks() == 4
	})
	m.awaitFlow("after the move", m.left, m.right)
	m.awaitWhole()
}

func whole(s api.Status) bool {
	return s.Pipelines["left"].State == "started" && s.Pipelines["right"].State == "started" &&
		len(work(s, "left").Machines)+len(work(s, "right").Machines) == 4
}

// tasks counts the workers' subprocesses.
func (c *cluster) tasks() (n int) {
	all, err := procfs.AllProcs()
	c.must(err)
	for _, p := range all {
		stat, err := p.Stat()
		for _, worker := range c.Workers {
			if err == nil && stat.PPID == worker.PID() && stat.State != "Z" {
				n++
			}
		}
	}
	return n
}
