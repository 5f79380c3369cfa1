package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

func TestHostileScriptsAreRefusedOrSetAsideWhileDataFlows(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 300), "scripts/hold.lua", holdScript)
	h := p.start("")
	p.awaitTasks(2)
	// A dry run has ticks alone, so a tactic for outcomes is first tried in the running host.
	inTactic := func(on, body string) string {
		return fmt.Sprintf("local qm = require 'qm'\nqm.tactic 'bad' { plan = function(plan, node) %s end }\n"+
			"qm.strategy 'worse' { on = %q, each = 'node', tactics = { 'bad' }, when = function(node) return node.name == 'work' end }", body, on)
	}
	hostile := []struct{ body, cause string }{
		{"while true do end", "instruction budget"},
		{"local function f() return 1 + f() end f()", "stack overflow"},
		{`string.rep("x", 1e10)`, "longer than the limit"},
		{"local t = {} t[67108863] = 1", "index 67108863"},
		{`string.find(("a"):rep(50), ("a*"):rep(50) .. "b")`, "instruction budget"},
		{"os.exit()", `"os" is not available`},
		{"io.open('x')", `"io" is not available`},
		{"return node.laod", `did you mean "load"?`},
		{"plan:scale(node, 0/0)", "cannot scale to nan"},
		{"plan:scale(node, 1e6)", "outside its parallelism"},
	}
	save := func(text, cause string, provoke func(api.Status)) {
		p.Helper()
		before := p.status()
		p.write("scripts/bad.lua", text)
		status := p.awaitStatus(cause+" shows, and records flow", func(s api.Status) bool {
			provoke(s)
			return s.Policy.Error != nil && work(s).Out > work(before).Out
		})
		p.expectText(*status.Policy.Error, "scripts/bad.lua:2", cause)
		p.write("scripts/bad.lua", "-- mended")
		p.run(0, "qmctl reload")
	}
	delay := 0
	for i, script := range hostile {
		if i < 7 {
			save("\n"+script.body, script.cause, func(api.Status) {})
		}
		save(inTactic("tick", script.body), script.cause, func(api.Status) {})
	}
	save(inTactic("outcome", "while true do end"), "it is set aside for switch/work", func(api.Status) {
		delay++
		p.run(0, fmt.Sprintf("qmctl set switch/work delay=%dus", delay))
	})
	p.edit("scripts/hold.lua", "node, 2", "node, 3")
	p.awaitTasks(3)
	h.end(syscall.SIGINT, 0)
	p.expectTally("out.csv", 50)
}

func TestShadowFreezeRollbackAndExplain(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 100), "scripts/hold.lua", holdScript,
		"candidate/hold.lua", strings.Replace(holdScript, "node, 2", "node, 4", 1))
	p.start("")
	p.awaitTasks(2)
	p.run(0, "qmctl shadow", "no shadow runs")
	p.run(0, "qmctl shadow candidate", "runs as a shadow")
	p.awaitStatus("the shadow differs", func(s api.Status) bool { return s.Policy.Shadow.Differed > 1 })
	p.run(0, "qmctl shadow", "shadow: scale switch/work 4", "live: switch/work: no action", "it changes nothing")
	p.run(0, "qmctl decisions --shadow", "scale switch/work 4: proposed")
	p.run(0, "qmctl shadow off")
	p.awaitTasks(2)

	p.run(0, "qmctl freeze --reason incident")
	p.edit("scripts/hold.lua", "node, 2", "node, 3")
	p.run(0, "qmctl reload")
	p.awaitReason("frozen")
	p.run(0, "qmctl explain switch/work", "scale switch/work 2: applied", "the script says so", "hold (tick at", "the policy is frozen by", "(incident)")
	p.run(1, "qmctl explain switch/wrok", `did you mean "work"?`)
	p.awaitTasks(2)
	p.run(0, "qmctl thaw")
	p.awaitTasks(3)

	p.run(0, "qmctl rollback", "hold.lua")
	p.awaitTasks(2)
	p.run(0, "qmctl revisions", "(in force)")
	p.run(0, "qmctl top", "rolled back", "switch/work  tally slow  2", "rollback: applied")
}

func TestAViolationSetsOffAStrategyThatOperatorsTune(t *testing.T) {
	model := strings.Replace(switchModel(ownScriptsOnly, 100), "    nodes:", "    constraints: {quiet: input_rate < 10}\n    nodes:", 1)
	p := newProject(t, "qm.yaml", model, "scripts/a.lua", `local qm = require "qm"
local settings = qm.settings { tasks = { default = 2, min = 1, max = 3 } }
qm.tactic "resize" { plan = function(plan, node, event)
  plan:scale(node, settings.tasks + (qm.weights.accuracy or 0))
  return event.violation.constraint .. " is broken"
end }
qm.strategy "react" { on = "violation", each = "node", when = function(node) return node.name == "work" end, tactics = { "resize" } }`)
	p.start("")
	p.awaitTasks(2)
	p.run(0, "qmctl decisions", "quiet is broken", "on violation")
	p.run(1, "qmctl settings tasks=4", "above the maximum of 3")
	p.run(0, "qmctl settings tasks=3")
	p.awaitTasks(3)
	p.run(0, "qmctl weights accuracy=1 latency=-2")
	p.awaitTasks(4)
	p.run(0, "qmctl weights --json", `"latency": -2`)
	p.run(0, "qmctl settings", "tasks  3      2")
	p.run(0, "qmctl status", "violated: switch: constraint quiet", "setting: tasks=3")

	get := func(path, token string, status int) string {
		return p.fetch(status, p.request(http.MethodGet, p.url(path), token, nil))
	}
	get("/healthz", "", http.StatusOK)
	get("/readyz", "", http.StatusOK)
	get("/metrics", "", http.StatusUnauthorized)
	p.expectText(get("/metrics", p.read(".qm/token"), http.StatusOK),
		"qm_violations 1", `qm_node_parallelism{node="work",pipeline="switch"} 4`, `qm_decisions_total{result="applied",strategy="react",tactic="resize",verdict="acted"} 3`)
	p.expectText(get("/api/v1/openapi.json", p.read(".qm/token"), http.StatusOK), "/api/v1/explain")
}

func TestTheScriptsTestsRunAfterASave(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 100), "scripts/hold.lua", holdScript,
		"scripts/hold_test.yaml", "model: ../qm.yaml\ntests: [{name: two tasks, steps: [{expect: [scale switch/work 2]}]}]")
	p.start("")
	p.edit("scripts/hold.lua", "node, 2", "node, 3")
	p.awaitTasks(3)
	p.awaitStatus("the test fails", func(s api.Status) bool { return s.Policy.Tests != nil && s.Policy.Tests.Failed == 1 })
	p.run(0, "qmctl status", "0 passed, 1 failed", "scripts/hold_test.yaml:2: two tasks")
}

func TestADisableOutlastsARestartAmongFiveHundredPipelines(t *testing.T) {
	var model strings.Builder
	model.WriteString(switchModel("{shipped: false, tick: 8s}", 100))
	for i := range 499 {
		fmt.Fprintf(&model, "  p%d: {nodes: {src: {source: sequence, with: {rate: 0.01}}, out: {from: src, sink: discard}}}\n", i)
	}
	p := newProject(t, "qm.yaml", model.String(), "scripts/hold.lua", holdScript)
	h := p.start("")
	p.run(0, "qmctl disable tactic resize")
	h.end(syscall.SIGTERM, 0)

	p.start("")
	p.awaitReason("resize: disabled")
	p.run(0, "qmctl enable tactic resize")
	var tactics []struct{ Enabled bool }
	p.must(json.Unmarshal([]byte(p.run(0, "qmctl tactics --json")), &tactics))
	if len(tactics) != 2 || !tactics[1].Enabled {
		t.Fatalf("enable has returned, and the tactics are %+v", tactics)
	}
	p.awaitTasks(2)
}

func TestGraphDrawsTheTopology(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel("{}", 1))
	p.run(0, "qmctl graph", "src", "work", "tally", "out")
	p.run(0, "qmctl graph --json", `"work"`)
}
