package console

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/qualimaster/qualimaster/layers/api"
)

// A record takes work 2 ms, so one task has a load of 1.3 or more.
const overloadedModel = `
resources: {slots: 8}
adaptation: {tick: 250ms}
pipelines:
  count:
    objectives: {latency_p99: 250ms}
    nodes:
      src: {source: sequence, with: {rate: 650, keys: 50}}
      work: {from: src, family: tally, key: key, parallelism: {min: 1, desired: 1, max: 4}}
      out: {from: work, sink: file, with: {path: out.csv}}
`

const workCard = `.react-flow__node[data-id=work] .node-card`

func TestAManagerSeesOverloadAndRecoveryAndDisablesATactic(t *testing.T) {
	h := newHost(t, "qm.yaml", overloadedModel)
	for _, line := range []string{"freeze", "scale count/work 1", "release count/work"} {
		h.qmctl(strings.Fields(line)...)
	}
	b := h.signIn(api.Manager, "Run")
	b.see(workCard+".bad", "1 task", "overloaded")
	b.see(".run-flow.bad", "/s", " waiting")
	b.see(".run-figures .bad", "above 250 ms")
	if b.count(`.react-flow__edge[data-id="work out"] .bad`) > 0 {
		t.Error("the flow behind the bottleneck is marked too")
	}
	b.photograph("overload")

	b.click("See why")
	b.see("[aria-label=Policy]", "Frozen by administrator", "count misses its objective")
	b.click("Thaw")
	b.fill("Search", "scale_out")
	b.see(".decide-timeline", "relieve_overload › scale_out", "scale count/work", "applied")
	b.clickOn(".decide-timeline li:last-child summary")
	b.see(".decide-account", "overload.lua:", "plan:", "input_rate", "chosen", "applied after")
	b.fill("Search", "")
	b.photograph("decide")

	b.click("Run")
	b.see(workCard+":is(.good, .warn)", " tasks")
	b.seeNo(".run-flow.bad")
	b.photograph("recovery")
	b.openMarkedDecision(".run-chart")

	// From here on, by keyboard.
	b.tabTo("Tactics")
	b.press(kb.Enter)
	b.tabTo("Reason")
	b.press("enough")
	b.tabTo("tactic scale_out")
	b.press(" ")
	b.see(`[aria-label="tactic scale_out"][aria-checked=false]`)
	b.photograph("tactics")
	if off := h.status().Policy.Disables; len(off) != 1 || off[0].Name != "scale_out" || off[0].By != "our-manager" || off[0].Reason != "enough" {
		t.Errorf("the host has disabled %+v", off)
	}
	b.press(" ")
	h.await("it is enabled again", func() bool { return len(h.status().Policy.Disables) == 0 })
}

// openMarkedDecision moves the pointer along a chart, from the right, and clicks the first mark.
func (b tab) openMarkedDecision(chart string) {
	b.Helper()
	box := evaluate[struct{ Left, Right, Top float64 }](b, `s => document.querySelector(s).getBoundingClientRect().toJSON()`, chart+" .u-over")
	x := box.Right
	b.await("a click on a mark opens its decision", func() bool {
		if x -= 8; x < box.Left {
			x = box.Right
		}
		b.do(chromedp.MouseEvent("mouseMoved", x, box.Top+20), chromedp.MouseClickXY(x, box.Top+20))
		return b.count(".decide-account") > 0
	})
}

func TestChartsAreSavedAsACockpitAndThePolicyIsTuned(t *testing.T) {
	h := newHost(t, "qm.yaml", tallyModel)
	b := h.signIn(api.Administrator, "Run")
	b.tabTo("Node work")
	b.press(kb.Enter)
	b.see(".run-inspector", "count/work", "1, within 1 to 4")
	b.click("Chart service_time")
	b.click("Add to the chart of service_time")
	b.choose("Of", "")
	b.choose("Observable", "slots")
	b.click("Add")
	b.click("Remove the chart of latency_p99")
	b.choose("Time span", "15")
	b.click("Save cockpit")
	b.press("mine" + kb.Enter)
	b.see(".notice", "Saved the cockpit mine")
	b.photograph("cockpit")
	if saved := h.read(".qm/cockpits.json"); !strings.Contains(saved, `"count/work:service_time"`) || !strings.Contains(saved, `"minutes": 15`) || strings.Contains(saved, "latency") {
		t.Errorf("saved:\n%s", saved)
	}
	b.do(chromedp.Reload())
	b.see(`[aria-label="Chart of service_time, slots"]`, "count/work service_time", " ms")
	b.click("Delete cockpit")
	b.click("Delete")
	b.see(`[aria-label="Chart of latency_p99"]`)

	b.click("Decide")
	b.click("Settings")
	b.fill("overload_above", "0.01"+kb.Enter)
	b.see(`[aria-label=overload_above]:invalid`)
	b.fill("overload_above", "0.75"+kb.Enter)
	b.see(`[aria-label="Reset overload_above"]`)
	b.photograph("settings")
	b.click("Weights")
	b.fill("accuracy", "-2"+kb.Enter)
	b.click("Freeze")
	b.choose("In", "count")
	b.choose("For", "30m")
	b.photograph("freeze")
	b.click("Freeze")
	b.see("[aria-label=Policy]", "Frozen in count by administrator until")
	b.see(".decide-timeline", "weights accuracy=-2")
	if p := h.status().Policy; p.Settings["overload_above"] != 0.75 || p.Weights["accuracy"] != -2 || p.Frozen[0].Until.IsZero() {
		t.Errorf("the policy is %+v", p)
	}
	b.click("Settings")
	b.click("Reset overload_above")
	h.await("the default holds", func() bool { return len(h.status().Policy.Settings) == 0 })
	b.click("Why not?")
	b.see(".decide-timeline", "no action")
}
