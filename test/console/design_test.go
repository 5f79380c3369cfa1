package console

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/qualimaster/qualimaster/layers/api"
)

const designedModel = `# Kept by hand.
adaptation: {shipped: false}
types:
  "<i>item</i>": {"<img src=x>": int, time: timestamp}   # with markup

pipelines:
  count:
    nodes:
      src:  {source: sequence, with: {rate: 20, keys: 5}}
      work: {from: src, family: tally, key: key, algorithm: fast}   # the busy one
      out:  {from: work, sink: discard}
`

func step(name string) string { return `.react-flow__node[aria-label="Node ` + name + `"]` }

// reviewed waits for the host's word on the last edit.
func (b tab) reviewed(verdict string) {
	b.Helper()
	b.see(".design-toolbar[aria-busy=false]", verdict)
}

func TestDrawAPipelineMendItSaveAndStartIt(t *testing.T) {
	h := newHost(t, "qm.yaml", designedModel)
	b := h.signIn(api.Designer, "Design")
	b.see(step("work"), "tally")
	tasks := h.status().Pipelines["count"].Nodes["work"].PIDs

	b.click("New pipeline")
	b.see("dialog[open]")
	b.fill("Name", "drawn"+kb.Enter)
	b.see(".design-board", "Drag components here")
	b.photograph("design-empty")
	b.do(chromedp.DragAndDrop(chromedp.CSS(`[aria-label="Add source sequence"]`), chromedp.CSS(".react-flow__pane")))
	b.see(step("sequence"))
	b.fill("rate", "50")

	// By keyboard, each follows the selected node.
	b.fill("Find a component", "map")
	b.tabTo("Add map")
	b.press(kb.Enter)
	b.fill("Name of field 1", "id"+kb.Tab+"key")
	b.fill("Find a component", "tally")
	b.click("Add family tally")
	b.fill("Find a component", "")
	b.click("Tidy")
	b.see(".react-flow__edge.bad[aria-label='Flow from map to tally']")
	b.see(step("tally") + " .node-card.bad")
	b.see(".design-findings", `needs "id" as int`)
	b.reviewed("faults")
	b.photograph("design-fault")
	if b.offers("Save") {
		t.Error("a faulty draft can be saved")
	}

	b.clickOn(step("map"))
	b.fill("Value of field 1", "id * key")
	b.see(step("map") + " .node-card.bad")
	b.fill("Value of field 1", "id * 2")
	b.seeNo(".react-flow__edge.bad")

	b.clickOn(step("tally"))
	b.fill("Demand", "4ms")
	b.click("Close the node")
	b.click("Add sink file")
	b.fill("path", "../outside.csv")
	b.see(".design-findings", "only the administrator")
	b.fill("path", "drawn.csv")
	b.do(chromedp.DragAndDrop(chromedp.CSS(step("tally")+" .source"), chromedp.CSS(step("file")+" .target")))
	b.reviewed("valid")
	b.fill("Records a second", "200"+kb.Enter)
	b.see(step("tally"), "80% load, bottleneck")
	b.photograph("design")

	b.click("Save")
	b.reviewed("saved, not applied")
	if diff := cmp.Diff(designedModel+`
  drawn:
    nodes:
      sequence: {source: sequence, with: {rate: 50}}
      map: {from: sequence, map: {id: id * 2}}
      tally: {from: map, family: tally}
      file: {from: tally, sink: file, with: {path: drawn.csv}}

performance:
  pipelines:
    drawn:
      nodes:
        tally: {demand: 4ms}
`, h.read("qm.yaml")); diff != "" {
		t.Error(diff)
	}
	b.click("Apply")
	b.click("Start the added pipelines")
	b.see("dialog", "drawn", "stays stopped")
	b.photograph("design-apply")
	b.click("Apply now")
	b.click("Start drawn")
	b.see(".design-toolbar", "drawn is started", "in force")
	h.await("it has written records", func() bool { return strings.Count(h.read("drawn.csv"), "\n") > 2 })
	if now := h.status().Pipelines["count"].Nodes["work"].PIDs; len(now) == 0 || !cmp.Equal(now, tasks) {
		t.Errorf("the other pipeline's tasks were %v, and are %v", tasks, now)
	}
}

func TestFormsForTypesFamiliesAndSubPipelines(t *testing.T) {
	h := newHost(t, "qm.yaml", designedModel)
	b := h.signIn(api.Administrator, "Design")
	b.click("<i>item</i>")
	b.click("Add field")
	b.choose("Type of field", "[float]")
	b.photograph("design-type")

	b.click("New family")
	b.see("dialog[open]")
	b.fill("Name", "clean"+kb.Enter)
	b.click("Add parameter")
	b.click("Add member")
	b.photograph("design-family")
	b.click("Draw its nodes")
	b.clickOn(step("in"))
	b.click("Add filter")
	b.see(".design-record", "<img src=x>")
	b.fill("Name", `<b>"x`+kb.Enter)
	b.see(".node-card.bad", `<b>"x`)
	if marked := b.count("main :is(b, i, img)"); marked > 0 {
		t.Errorf("names have become %d elements", marked)
	}
	b.click("Undo")
	b.clickOn(step("→ out"))
	b.choose("Reads from", "filter")
	b.reviewed("valid")
	b.photograph("design-sub-pipeline")

	b.click("count")
	b.clickOn(step("work"))
	b.fill("Name", "toil"+kb.Enter)
	b.clickOn(step("out"))
	b.press(kb.Delete)
	b.see(".design-findings", "no sink")
	b.click("Undo")
	b.click("Resources and rules")
	b.fill("Slots", "6")
	b.photograph("design-resources")
	b.click("Statistics")
	b.see(".design-totals", "Nodes\n3", "Slots\n6")
	b.photograph("design-statistics")
	b.click("Save")
	b.reviewed("saved, not applied")
	edited := strings.NewReplacer("timestamp}", "timestamp, field: [float]}", " work", " toil").Replace(designedModel)
	if diff := cmp.Diff(edited+`
families:
  clean:
    input: "<i>item</i>"
    output: "<i>item</i>"
    parameters:
      parameter: {type: float}
    members:
      member:
        pipeline:
          nodes:
            filter: {from: in, filter: true}
          output: filter

resources: {slots: 6}
`, h.read("qm.yaml")); diff != "" {
		t.Error(diff)
	}

	b.click("Apply")
	b.see("dialog", "count", "no longer has work")
	b.photograph("design-misfit")
	b.click("Discard their state, and start them from the beginning")
	b.click("Apply now")
	b.reviewed("in force")

	b.click("Resources and rules")
	b.fill("Slots", "7")
	b.reviewed("not saved")
	h.write("qm.yaml", designedModel)
	b.click("Save")
	b.see("[role=alert]", "files have changed")
	if h.read("qm.yaml") != designedModel {
		t.Error("a file that had changed was overwritten")
	}
}
