package test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/target/flink/flinktest"
)

// eagerScript acts at once and on every tick, so that all that holds it back is the host's doing.
const eagerScript = `local qm = require "qm"
qm.tactic "go_fast" { plan = function(plan, node) plan:switch(node, "fast") end }
qm.tactic "resize" { plan = function(plan, node) plan:scale(node, 3) end }
qm.strategy "always" {
  on = "tick", each = "node", tactics = { "go_fast", "resize" },
  when = function(node) return node.name == "price" and node.input_rate > 0 end,
}`

func watching(t *testing.T, more string, prepare func(*flinktest.Cluster)) (project, *flinktest.Server) {
	p, flink := newProject(t, "scripts/eager.lua", eagerScript), flinktest.New(t)
	flink.With(prepare)
	p.write("qm.yaml", fmt.Sprintf("adaptation: {shipped: false, tick: 100ms}\npipelines:\n  orders: {target: flink, address: %q, poll: 30ms, %s}", flink.URL, more))
	return p, flink
}

func (p project) awaitExplanation(text string) {
	p.Helper()
	p.awaitOutput("qmctl explain orders/price", text)
}

func (p project) expectRequests(flink *flinktest.Server, want int) {
	p.Helper()
	flink.With(func(c *flinktest.Cluster) {
		if c.Puts != want {
			p.Errorf("Flink was asked to rescale %d times, want %d", c.Puts, want)
		}
	})
}

func TestAFlinkJobGetsOnlyAdviceUntilItSaysAct(t *testing.T) {
	p, flink := watching(t, "account: flink", func(c *flinktest.Cluster) { c.Authorization = "Bearer letmein" })
	p.run(2, "qmd run", "there is no account flink")
	p.run(2, "qmctl simulate --load 50", "the vertices of orders are not known")
	h := p.launch("", "QM_ACCOUNT_FLINK_TOKEN=letmein")
	p.awaitExplanation("still stands: scale orders/price 3")
	log := p.run(0, "qmctl decisions", "scale orders/price 3: proposed", "go_fast: orders/price: the target flink cannot switch")
	if strings.Count(log, "proposed") != 1 {
		t.Errorf("want the advice once:\n%s", log)
	}
	p.run(0, "qmctl status", "slots free on the host", "advice only", "price     vertex")
	p.run(1, "qmctl scale orders/price 2", "act: true")
	p.run(1, "qmctl shed orders/incoming fair 0.5", "the target flink cannot shed")
	p.run(1, "qmctl tap orders/price", "is a Flink job")
	p.run(2, "qmctl incident 1", "is about a Flink job")
	p.expectRequests(flink, 0)

	p.edit("qm.yaml", "account: flink", "account: flink, act: true")
	p.run(0, "qmctl apply", "orders is changed", "does not restart its job")
	p.awaitPrice("it is rescaled", func(n api.NodeStatus) bool { return n.Parallelism == 3 })
	p.run(0, "qmctl scale orders/price 2")
	p.awaitExplanation("pinned")
	p.run(0, "qmctl stop orders")
	p.run(0, "qmctl start orders")
	p.awaitExplanation("RUNNING")
	p.run(0, "qmctl status", "scale orders/price 2")
	p.expectRequests(flink, 2)
	if output := h.end(syscall.SIGINT, 0); strings.Contains(output, "letmein") {
		t.Errorf("the token is in:\n%s", output)
	}
}

func TestFlinkInTroubleGetsAClearStatusAndNoAction(t *testing.T) {
	p, flink := watching(t, "act: true", func(c *flinktest.Cluster) { c.Away = true })
	h := p.launch("")
	p.awaitTrouble("cannot reach Flink")
	p.run(0, "qmctl top", "orders: cannot reach Flink")
	p.run(1, "qmctl scale orders/price 2", "the vertices of orders are not known: cannot reach Flink")

	flink.With(func(c *flinktest.Cluster) { c.Away, c.NotAdaptive = false, true })
	p.awaitExplanation("resize: orders/price: the job is not on the adaptive scheduler")
	p.run(0, "qmctl status", "jobmanager.scheduler: adaptive")

	flink.With(func(c *flinktest.Cluster) { c.NotAdaptive, c.NoCheckpoints = false, true })
	p.awaitExplanation("resize: orders/price: the job takes no checkpoints")
	p.run(1, "qmctl scale orders/price 2", "stateless: true")

	flink.With(func(c *flinktest.Cluster) { c.NoCheckpoints, c.Slots = false, 2 })
	p.awaitExplanation("its cluster has slots for 2 tasks, and not for 3")

	flink.With(func(c *flinktest.Cluster) { c.Slots, c.Downtime = 6, 1e9; c.Restart() })
	p.awaitTrouble("the job is RESTARTING")
	p.awaitExplanation("input_rate is unknown")
	p.run(1, "qmctl scale orders/price 2", "the job is RESTARTING")
	p.expectRequests(flink, 0)
	if s := p.status(); s.Policy.Error != nil {
		t.Error(*s.Policy.Error)
	}

	flink.With(func(c *flinktest.Cluster) { c.Downtime = 1; c.Restart() })
	p.awaitPrice("it is rescaled", func(n api.NodeStatus) bool { return n.Parallelism == 3 })
	h.end(syscall.SIGINT, 0)
}

func TestOnePlanRestartsAFlinkJobOnce(t *testing.T) {
	p, flink := watching(t, "act: true", func(*flinktest.Cluster) {})
	p.edit("scripts/eager.lua", "plan:scale(node, 3)", "if node.parallelism == 1 then plan:scale(node, 2) plan:scale(node, 4) end")
	h := p.launch("")
	p.awaitExplanation("scale orders/price 4: applied")
	p.expectRequests(flink, 1)
	h.end(syscall.SIGINT, 0)
}
