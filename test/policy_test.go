package test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

// switchModel never ends by itself.
func switchModel(adaptation string, rate int) string {
	return fmt.Sprintf(`
adaptation: %s
pipelines:
  switch:
    nodes:
      src: {source: sequence, with: {rate: %d, keys: 50}}
      work: {from: src, family: tally, key: key, parallelism: {min: 1, desired: 1, max: 4}}
      out: {from: work, sink: file, with: {path: out.csv}}
`, adaptation, rate)
}

const ownScriptsOnly = "{shipped: false, tick: 100ms}"

const holdScript = `local qm = require "qm"
qm.tactic "resize" {
  plan = function(plan, node) plan:scale(node, 2) return "the script says so" end,
}
qm.strategy "hold" {
  on = "tick", each = "node",
  when = function(node) return node.name == "work" end,
  tactics = { "resize" },
}
`

func (p project) awaitTasks(tasks int) {
	p.Helper()
	p.awaitWork(fmt.Sprint("there are ", tasks, " tasks"), func(n api.NodeStatus) bool { return n.Parallelism == tasks && len(n.PIDs) == tasks })
}

// awaitReason waits until the policy says why it leaves switch/work alone.
func (p project) awaitReason(reason string) {
	p.Helper()
	p.awaitOutput("qmctl decisions switch/work --all", reason)
}

func TestShippedPolicyScalesThenSwitches(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel("{}", 4000))
	h := p.start("")
	p.awaitWork("the backlog is gone", func(n api.NodeStatus) bool { return n.Algorithm == "fast" && n.Observables["backlog"] < 400 })
	p.run(0, "qmctl decisions", "scale switch/work 4: applied", "tactic scale_out", "switch switch/work fast: applied")

	output := h.end(syscall.SIGINT, 0)
	records := len(p.expectTally("out.csv", 50))
	p.expectText(output, "tactic switch_algorithm", fmt.Sprintf("%d read, %[1]d delivered, 0 shed, 0 dead, 0 pending", records))
}

func TestSavedScriptTakesEffectAndABrokenOneDoesNot(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 300), "scripts/hold.lua", holdScript)
	h := p.start("")
	p.awaitTasks(2)
	first := p.status().Policy.Revision

	p.edit("scripts/hold.lua", "node, 2", "node, 3")
	p.awaitTasks(3)
	good := p.status().Policy.Revision
	p.run(0, "qmctl decisions", "scale switch/work 3", "the script says so", "scripts/hold.lua:3", good)

	p.edit("scripts/hold.lua", "node, 3) return", "node, 1)) return")
	refused := p.awaitStatus("the save is refused", func(s api.Status) bool { return s.Policy.Error != nil })
	p.expectText(*refused.Policy.Error, "scripts/hold.lua:3")
	if good == first || refused.Policy.Revision != good {
		t.Errorf("revisions %s, %s, %s; want a new one, and then that kept", first, good, refused.Policy.Revision)
	}
	p.run(0, "qmctl scale switch/work 4")
	p.run(0, "qmctl release switch/work")
	p.awaitTasks(3) // by the last good revision

	p.edit("scripts/hold.lua", "1))", "1)")
	p.awaitStatus("the mended script is in force", func(s api.Status) bool { return s.Policy.Error == nil && work(s).Parallelism == 1 })
	h.end(syscall.SIGTERM, 0)
	p.expectTally("out.csv", 50)
}

func TestDisableAndEnableOutlastRestarts(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 100), "scripts/hold.lua", holdScript)
	h := p.start("")
	p.run(1, "qmctl disable tactic resise", `did you mean "resize"?`)
	p.run(0, "qmctl disable tactic resize --reason maintenance")
	h.end(syscall.SIGKILL, -1)

	h = p.start("--fresh")
	p.awaitReason("resize: disabled")
	p.run(0, "qmctl tactics", "resize is disabled", "maintenance")
	p.awaitTasks(1)
	p.run(0, "qmctl enable tactic resize")
	p.awaitTasks(2)
	h.end(syscall.SIGINT, 0)

	p.start("")
	p.awaitTasks(2)
	p.run(0, "qmctl decisions", "disable tactic resize", "enable tactic resize")
}

func TestManualChangeIsPinnedAgainstThePolicy(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 100), "scripts/hold.lua", holdScript)
	p.start("")
	p.run(0, "qmctl scale switch/work 4")
	p.awaitReason("pinned")
	p.awaitTasks(4)
	p.run(0, "qmctl status", "pinned", "scale switch/work 4")
	p.run(0, "qmctl release switch/work")
	p.awaitTasks(2)
}
