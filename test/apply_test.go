package test

import (
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

const bystander = `
  bystander:
    nodes:
      src: {source: sequence, with: {rate: 100}}
      work: {from: src, family: tally, key: key, algorithm: fast}
      out: {from: work, sink: discard}
`

func TestApplyResumesWhatChangedAndLeavesTheRestRunning(t *testing.T) {
	p := newSummingProject(t, bystander)
	h := p.start("")
	p.awaitWork("it has records", func(n api.NodeStatus) bool { return n.In > 0 })
	pids := func() []int { return p.status().Pipelines["bystander"].Nodes["work"].PIDs }
	p.await("the bystander runs", func() bool { return len(pids()) > 0 })
	before := pids()
	p.run(0, "qmctl apply", "runs this model already")

	p.edit("qm.yaml", "sum(id)", "sum(di)")
	p.edit("qm.yaml", "sink: discard", "sink: discrad")
	p.run(2, "qmctl apply", "qm.yaml:10:", "switch/sums", "qm.yaml:17:", "bystander/out")
	p.edit("qm.yaml", "sum(di)", "sum(id)")
	p.edit("qm.yaml", "sink: discrad", "sink: discard")

	p.edit("qm.yaml", "window: 5m", "window: 6m")
	p.run(2, "qmctl apply", `its window was "5m0s"`, "qmctl apply --fresh")
	p.run(0, "qmctl apply --fresh --dry-run", "switch is changed, loses its state", "nothing was changed")
	p.edit("qm.yaml", "window: 6m", "window: 5m")

	p.edit("qm.yaml", "shipped: false", "shipped: false, tick: 2s")
	p.run(2, "qmctl apply", "tick cannot change")
	p.edit("qm.yaml", ", tick: 2s", "")

	p.hurry()
	p.write("qm.yaml", "# Moved down a line.\n"+p.read("qm.yaml")+`
  short:
    nodes:
      src: {source: sequence, with: {count: 10}}
      out: {from: src, sink: file, with: {path: short.csv}}
`)
	output := p.run(0, "qmctl apply --reason faster", "short is added, and starts", "switch is changed, and resumes")
	p.awaitStatus("both have ended", func(s api.Status) bool {
		return s.Pipelines["short"].State == "stopped" && s.Pipelines["switch"].State == "stopped"
	})
	p.expectSums(1)
	if rows := len(p.rows("short.csv")); rows != 10 || strings.Contains(output, "bystander") || !slices.Equal(pids(), before) {
		t.Errorf("%d rows; the bystander's tasks were %v and are %v, after\n%s", rows, before, pids(), output)
	}
	p.run(0, "qmctl decisions", "apply: applied", "faster", "operator administrator", "switch is changed")
	h.end(syscall.SIGINT, 3)
}

func TestApplyUnderThePolicyKeepsTheRecordingRight(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 100)+bystander, "scripts/hold.lua", holdScript)
	h := p.start("")
	p.awaitTasks(2)
	tap := p.command("qmctl tap switch/work")
	p.must(tap.Start())

	p.write("qm.yaml", strings.ReplaceAll(p.read("qm.yaml"), "  switch:", "  renamed:"))
	var applied api.Applied
	p.must(json.Unmarshal([]byte(p.run(0, "qmctl apply --no-start --json")), &applied))
	if c := applied.Changes; len(c) != 2 || c[0].Kind != "added" || c[0].Starts || c[1].Kind != "removed" || !c[1].Stops {
		t.Errorf("changes %+v", c)
	}
	_ = tap.Wait() // it ends with its node, or has come too late for it
	p.run(1, "qmctl scale switch/work 3", "no pipeline")
	p.run(0, "qmctl start renamed")
	p.awaitStatus("the policy has sized it", func(s api.Status) bool { return s.Pipelines["renamed"].Nodes["work"].Parallelism == 2 })

	p.write("qm.yaml", strings.ReplaceAll(p.read("qm.yaml"), " out:", " end:"))
	p.run(2, "qmctl apply", "the model no longer has out")
	p.run(0, "qmctl apply --fresh", "loses its state, and starts from the beginning")
	p.awaitStatus("it has sized it anew", func(s api.Status) bool { return s.Pipelines["renamed"].Nodes["work"].Parallelism == 2 })
	h.end(syscall.SIGINT, 0)
	if output := p.run(0, "qmctl test --replay", "actions agree, no difference"); strings.Contains(output, " 0 actions") {
		t.Error(output)
	}
	p.run(0, "qmctl incident", "it passes")
}

func TestApplyWithoutCheckpointsNeedsFresh(t *testing.T) {
	p := newSummingProject(t, "")
	h := p.start("--checkpoint-interval 0s")
	p.awaitWork("it has records", func(n api.NodeStatus) bool { return n.In > 0 })
	p.hurry()
	p.run(2, "qmctl apply", "takes no checkpoints")
	p.run(0, "qmctl apply --fresh")
	h.end(0, 3)
	p.expectSums(2)
}
