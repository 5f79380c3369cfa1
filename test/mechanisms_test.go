package test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

func TestShedRecordsAreCountedExactlyAlsoAcrossACrash(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 300))
	h := p.start("--checkpoint-interval 100ms")
	p.run(1, "qmctl shed switch/work fair 2", "a ratio from 0 to 1")
	p.run(1, "qmctl shed switch/work semantic idd > 1", `did you mean "id"?`)
	for _, shedder := range []string{"nth 3", "random 0.5", "semantic id % 2 == 0", "fair 0.3"} {
		p.run(0, "qmctl shed switch/work "+shedder)
		before := work(p.status()).Shed
		p.awaitWork("it sheds by "+shedder, func(n api.NodeStatus) bool { return n.Shed > before+20 })
		p.run(0, "qmctl status", "work sheds by "+shedder)
	}
	h.end(syscall.SIGKILL, -1)

	h = p.start("")
	p.run(0, "qmctl status", "work sheds by fair 0.3")
	p.run(0, "qmctl shed switch/work off")
	output := h.end(syscall.SIGINT, 0)
	var read, delivered, shed int
	_, err := fmt.Sscanf(regexp.MustCompile(`\d+ read, .*`).FindString(output), "%d read, %d delivered, %d shed, 0 dead, 0 pending", &read, &delivered, &shed)
	if rows := len(p.rows("out.csv")); err != nil || shed == 0 || rows != delivered || read != delivered+shed {
		t.Fatalf("%d rows, %v, in:\n%s", rows, err, output)
	}
}

func TestShippedPolicyShedsAsALastResortAndStopsAgain(t *testing.T) {
	p := newProject(t, "qm.yaml", `
families: {tally: {members: {fast: {valid_when: input_rate < 0}}}}
pipelines:
  switch:
    allow_shedding: true
    nodes:
      src: {source: sequence, with: {rate: 500, keys: 50}}
      work: {from: src, family: tally, with: {delay: 4ms}, parallelism: 1}
      out: {from: work, sink: discard}
`)
	p.start("")
	shedder := func(s api.Status) string { return s.Pipelines["switch"].Nodes["src"].Shedding.Shedder }
	p.awaitStatus("it sheds", func(s api.Status) bool { return shedder(s) == "fair" })
	p.run(0, "qmctl set switch/work delay=0s")
	p.awaitStatus("it has stopped", func(s api.Status) bool { return shedder(s) == "" })
	p.run(0, "qmctl decisions", "tactic shed_load", "shed switch/src off: applied")
}

func TestMigrateTraceMonitorAndANewOutput(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel("{shipped: false, tick: 1m}", 200), "scripts/hold.lua", strings.Replace(holdScript, "  tactics", `  sustained = "100ms", tactics`, 1))
	h := p.start("")
	before := work(p.status()).PIDs
	p.run(0, "qmctl migrate switch/work")
	if after := work(p.status()).PIDs; len(after) != 1 || slices.Equal(before, after) || syscall.Kill(before[0], 0) == nil {
		t.Errorf("the tasks were %v, and are %v", before, after)
	}

	p.run(0, "qmctl trace switch/work on")
	p.awaitText(".qm/trace.jsonl", `"algorithm":"slow"`)
	p.run(0, "qmctl trace switch/work off")

	p.run(0, "qmctl monitor switch/out 50ms") // or the script would wait for two minutes
	p.awaitTasks(2)

	p.run(0, "qmctl set switch/out path=later/out.csv")
	count := work(p.status()).Out
	p.awaitWork("more records flow", func(n api.NodeStatus) bool { return n.Out > count+20 })
	h.end(syscall.SIGINT, 0)
	_, later, _ := strings.Cut(p.read("later/out.csv"), "\n")
	if later == "" {
		t.Error("the new file has no records")
	}
	p.write("both.csv", p.read("out.csv")+later)
	p.expectTally("both.csv", 50)
}

func TestEveryHandoverAndASubPipelineFromTheCommandLine(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 200)+`
families:
  tally:
    members:
      fast: {handover: storage}
      wrapped: {pipeline: {nodes: {sane: {from: in, filter: id >= 0}, out: {from: sane, family: tally, algorithm: fast}}}}
      warmed: {handover: warm_up, warm_up: 200ms, pipeline: {integration: tight, nodes: {out: {from: in, family: tally, algorithm: fast}}}}
`)
	h := p.start("")
	for _, member := range []string{"fast", "wrapped", "slow"} {
		p.run(0, "qmctl switch switch/work "+member)
		count := work(p.status()).Out
		p.awaitWork(member+" gives records", func(n api.NodeStatus) bool { return n.Algorithm == member && n.Out > count+20 })
	}
	h.end(syscall.SIGINT, 0)
	exact := len(p.expectTally("out.csv", 50))

	h = p.start("")
	p.run(0, "qmctl switch switch/work warmed")
	count := work(p.status()).Out
	p.awaitWork("warmed gives records", func(n api.NodeStatus) bool { return n.Out > count+20 })
	h.end(syscall.SIGINT, 0)
	ids := map[string]bool{}
	for _, row := range p.rows("out.csv") {
		ids[row["id"]] = true
	}
	if rows := len(p.rows("out.csv")); rows <= exact || len(ids) != rows || !ids[fmt.Sprint(rows-1)] {
		t.Errorf("%d ids in %d rows", len(ids), rows)
	}
}

func TestAWarmUpHoldsUpNoOtherCommand(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 100)+"families: {tally: {members: {fast: {handover: warm_up, warm_up: 1h}}}}",
		"scripts/a.lua", `local qm = require "qm"
qm.tactic "t" { plan = function(plan, node) plan:monitor(node, "50ms") end }
qm.strategy "s" { on = "tick", each = "node", tactics = { "t" },
  when = function(node) return node.name == "out" and node.pipeline:node("src").parameters.rate == 200 end }`)
	h := p.start("")
	switching := p.command("qmctl switch switch/work fast")
	var output strings.Builder
	switching.Stderr = &output
	p.must(switching.Start())
	p.awaitWork("it warms up", func(n api.NodeStatus) bool { return strings.Contains(n.Trouble, "fast is warming up") })
	p.run(0, "qmctl set switch/src rate=200")
	p.awaitStatus("a script's plan gets by too", func(s api.Status) bool { return s.Pipelines["switch"].Nodes["out"].Monitoring > 0 })
	p.run(0, "qmctl status", "fast is warming up")
	p.run(0, "qmctl stop switch")
	_ = switching.Wait()
	p.expectText(output.String(), "called off")
	h.end(syscall.SIGINT, 0)
	p.expectTally("out.csv", 50)
}

func TestACycleIsMonitoredAndRescaled(t *testing.T) {
	p := newProject(t, "qm.yaml", `
pipelines:
  switch:
    nodes:
      src: {source: sequence, with: {rate: 200, keys: 5}}
      work: {from: [src, again], family: tally, algorithm: fast}
      first: {from: work, filter: id >= 0}
      again: {from: first, map: {id: -1 - id}, keep: [id, key, time]}
      out: {from: work, sink: file, with: {path: out.csv}}
`)
	h := p.start("")
	p.awaitStatus("what comes round is measured", func(s api.Status) bool {
		return work(s).Observables["input_rate"] > 1.5*s.Pipelines["switch"].Observables["input_rate"]
	})
	p.run(0, "qmctl scale switch/work 3")
	p.run(0, "qmctl graph", "work (above)")
	h.end(syscall.SIGINT, 0)
	seen := map[string]int{}
	for _, row := range p.rows("out.csv") {
		seen[row["id"]]++
	}
	for id := range len(seen) / 2 {
		if seen[fmt.Sprint(id)] != 1 || seen[fmt.Sprint(-1-id)] != 1 {
			t.Fatalf("record %d did not go round exactly once", id)
		}
	}
}

func TestPinsHoldAcrossAResumeButNeverNameAFileInUse(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 100)+"      other: {from: src, sink: file, with: {path: other.csv}}\n")
	h := p.start("")
	p.run(1, "qmctl set switch/out path=other.csv", "is written by switch/other")
	p.run(1, "qmctl set switch/out path=.qm/dead/switch.jsonl", "host's state")
	p.run(0, "qmctl set switch/out path=b.csv")
	p.run(1, "qmctl set switch/other path=b.csv", "is used by switch/out")
	p.run(0, "qmctl scale switch/work 3")
	h.end(syscall.SIGINT, 0)

	p.edit("qm.yaml", "desired: 1", "desired: 2")
	h = p.start("")
	p.awaitTasks(3)
	h.end(syscall.SIGINT, 0)

	const input = "id\n7\n"
	p.write("b.csv", input)
	p.write("qm.yaml", p.read("qm.yaml")+"      in: {source: file, type: {id: int}, with: {path: b.csv}}\n      void: {from: in, sink: discard}\n")
	p.write(".qm/plans.json", "{")
	p.start("--fresh")
	p.run(0, "qmctl decisions", "has ended", "is read by switch/in")
	if p.read("b.csv") != input {
		t.Error("the input has been overwritten")
	}
}
