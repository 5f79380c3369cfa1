package console

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/qualimaster/qualimaster/layers/api"
)

const holdScript = `-- Keeps the node that works at one size, whatever its load.
local qm = require "qm"

qm.tactic "resize" {
  doc = "Give it the tasks that we pay for.",
  plan = function(plan, node)
    plan:scale(node, 2)
    return "<b>two</b> are paid for"
  end,
}

qm.strategy "hold" {
  on = "tick", each = "node",
  when = function(node) return node.name == "work" end,
  tactics = { "resize" },
}
`

const holdTest = `model: ../qm.yaml
tests:
  - name: it holds its size
    steps:
      - expect: [scale count/work 2]
`

// retype opens a line of a file, as a link from a decision does, and types over its end.
func (b tab) retype(file, line string, characters int, text string) {
	b.Helper()
	evaluate[string](b, `(file, line) => location.hash = "#/script?" + new URLSearchParams({file, line})`, file, line)
	b.await("the editor is at "+file+":"+line, func() bool {
		return evaluate[bool](b, `(file, line) => {
			const lines = [...document.querySelectorAll('[aria-label="' + file + '"] .cm-focused .cm-line')];
			return !!lines[line - 1]?.matches(".cm-activeLine");
		}`, file, line)
	})
	b.press(kb.End + strings.Repeat(kb.Backspace, characters) + text)
}

func (b tab) awaitTasks(tasks int) {
	b.Helper()
	b.await("the policy has resized the node", func() bool { return b.status().Pipelines["count"].Nodes["work"].Parallelism == tasks })
}

func TestAScriptIsBrokenAndMended(t *testing.T) {
	const findings, script = "[aria-label=Findings]", "scripts/hold.lua"
	h := newHost(t, "qm.yaml", "adaptation: {shipped: false}"+tallyModel, script, holdScript, "scripts/hold_test.yaml", holdTest)
	b := h.signIn(api.Manager, "Script")
	b.awaitTasks(2)
	first := h.status().Policy.Revision
	b.see(findings, "No problems")

	b.retype(script, "7", len("2)"), "node.max_paralelism - 1)")
	b.see(".cm-line:nth-child(7) .cm-lintRange-error", "max_paralelism")
	b.see(`.cm-line:nth-child(7)[data-faults*='did you mean "max_parallelism"']`)
	b.photograph("script-broken")
	b.do(chromedp.KeyEvent("s", chromedp.KeyModifiers(kb.ModifierCtrl)))
	b.click("Save")
	b.see("dialog [role=alert]", "scripts/hold.lua:7")
	b.click("Cancel")
	if h.read(script) != holdScript {
		t.Fatal("the broken script was written")
	}

	b.clickOn(findings + " a")
	b.retype(script, "7", len("paralelism - 1)"), "p")
	b.see(".cm-tooltip-autocomplete [aria-selected]", "max_parallelism")
	b.see(".cm-completionInfo")
	b.photograph("script-completion")
	b.clickOn(".cm-tooltip-autocomplete [aria-selected]")
	b.press(" - 1)")
	b.see(findings, "No problems")
	b.seeNo("[data-faults]")

	b.click("Run tests")
	b.see(findings, "1 of 1 test failed", "got   scale count/work 3")
	b.click("Show changes")
	b.see(".cm-deletedChunk", "plan:scale(node, 2)")
	b.photograph("script-tests")
	b.retype("scripts/hold_test.yaml", "5", len("2]"), "3]")
	b.see(findings, "The draft has changed")
	b.click("Run tests")
	b.see(findings, "1 test passed")

	b.click(script)
	b.click("Comparison")
	b.fill("Load", "step,rate=200,to=1200,at=5m")
	b.click("Compare")
	b.see("[aria-label=Replay]", "first decides otherwise", "scale count/work 2", "scale count/work 3", "<b>two</b> are paid for")
	b.see("[aria-label=Simulation]", "Most slots\t2\t3")
	b.photograph("script-comparison")
	b.click("Run as shadow")
	b.see(findings+" .script-pair", "no action", "scale count/work 3", "(shadow)/hold.lua:7")
	b.photograph("script-shadow")
	b.click("End shadow")
	b.see(findings, "No shadow runs")

	h.write("scripts/hold_test.yaml", holdTest+"# by someone else\n")
	b.click("Save…")
	b.click("Save")
	b.see("dialog [role=alert]", "scripts/hold_test.yaml has changed")
	b.click("Cancel")
	b.click("scripts/hold_test.yaml")
	b.see(".cm-content", "work 3")
	b.click("Keep mine")
	b.see(".cm-deletedChunk", "by someone else")
	b.click("Save…")
	b.fill("Reason", "one is spare"+kb.Enter)
	b.see("main", "No edits")
	b.awaitTasks(3)
	if got, want := h.read(script), strings.Replace(holdScript, "node, 2", "node, node.max_parallelism - 1", 1); got != want {
		t.Errorf("saved:\n%s", got)
	}
	if log := h.qmctl("decisions"); !strings.Contains(log, "one is spare") || !strings.Contains(log, "our-manager") {
		t.Errorf("the log does not say who saved, and why:\n%s", log)
	}

	b.click("Revisions")
	b.click("Roll back to " + first)
	b.awaitTasks(2)
	b.see("main", "Rolled back", "In force: "+first)
	b.photograph("script-revisions")
}

func TestAShippedScriptIsCopiedByAManagerAndOnlyReadByADesigner(t *testing.T) {
	const shipped = "(shipped)/requests.lua"
	h := newHost(t, "qm.yaml", tallyModel)
	b := h.signIn(api.Designer, "Script")
	b.retype(shipped, "1", 0, "typed")
	if strings.Contains(b.text(".cm-content"), "typed") || b.offers("Edit a copy") || b.offers("Run tests") || b.offers("New file") {
		t.Error("a designer is offered a manager's part")
	}

	evaluate[string](b, `link => location = link`, h.link(api.Manager))
	b.see("header", "our-manager")
	b.click("Script")
	b.click(shipped)
	b.click("Edit a copy")
	b.see("h2", "scripts/requests.lua")
	b.click("Run tests")
	b.see("[aria-label=Findings]", "tests passed", "(shipped)/requests_test.yaml")
	b.photograph("script-shipped")
	b.click("Discard")

	b.click("New file")
	b.fill("Name", "ours"+kb.Enter)
	b.retype("scripts/ours.lua", "11", 0, "")
	for _, c := range [][2]string{
		{"ran", "rank"},
		{`on = "vol`, "volume_alarm"},
		{"plan = function(p) p:sh", "shed"},
		{"when = function(node) for _, n in ipairs(node.pipeline.nodes) do n.service", "service_time"},
	} {
		b.press(" " + c[0])
		b.see(".cm-tooltip-autocomplete [aria-selected]", c[1])
		b.do(chromedp.KeyEvent(kb.Escape), chromedp.KeyEvent(kb.End), chromedp.KeyEvent(kb.Home, chromedp.KeyModifiers(kb.ModifierShift)))
		b.press(kb.Backspace)
	}
	b.tabTo("Problems") // the editor does not keep the focus to itself
}
