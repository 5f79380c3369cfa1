package console

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/qualimaster/qualimaster/layers/api"
)

const grantScript = `local qm = require "qm"
qm.tactic "grant" { plan = function(plan, _, event) plan:add(event.request) end }
qm.strategy "requests" { on = "request", each = "node", tactics = { "grant" } }
`

const resultsModel = `
adaptation: {shipped: false}
pipelines:
  count:
    nodes:
      src: {source: sequence, with: {rate: 20, keys: 3}}
      work: {from: src, family: tally, key: key, offer: {delay: {max: 5ms, doc: "How <i>long</i> to think."}}}
      noted: {from: work, keep: [key, time, note, large, n], map: {note: "'` + markup + `'", large: "9007199254740993"}}
      out: {from: noted, sink: discard}
  market:
    nodes:
      ticks: {source: market, with: {symbols: 12, sectors: 3, within: 0.8, start: "2025-03-07T09:30", spacing: 50ms, count: 4000}}
      pairs: {from: ticks, family: correlation, with: {window: 1m, advance: 5s}}
      history: {from: pairs, sink: store}
      file: {from: pairs, sink: file, with: {path: pairs.jsonl}}
`

const standing, records = ".results-standing", "[aria-label=Records] tbody"

func TestAnApplicationSeesResultsAsTextAndAsksForChanges(t *testing.T) {
	h := newHost(t, "qm.yaml", resultsModel, "scripts/grant.lua", grantScript)
	b := h.signIn(api.Application, "Results")
	if menu := b.text("header nav"); menu != "Results" {
		t.Errorf("an application's menu is %q", menu)
	}
	b.see(records, markup, "9007199254740993", "k2")
	b.see("[aria-label=Parameters]", "How <i>long</i> to think.")
	if b.count("#bold, [aria-label=Parameters] i") > 0 {
		t.Error("text has become markup")
	}

	b.fill("delay of work", "9ms"+kb.Enter)
	b.see("[aria-label=Parameters] [role=alert]", "5ms")
	b.fill("delay of work", "3ms"+kb.Enter)
	b.see("[aria-label=Parameters]", "Accepted")
	if described := h.qmctl("describe", "count"); !strings.Contains(described, "3ms") {
		t.Errorf("after the request:\n%s", described)
	}
	b.photograph("results-table")

	b.click("Chart")
	b.see("figcaption", "k0", "k1", "k2")
	b.photograph("results-chart")
	b.choose("A line for each", "note")
	b.see("figcaption", markup)
	b.click("Table")
	b.fill("Filter", "kye == 'k1'"+kb.Enter)
	b.see("main [role=alert]", `did you mean "key"`)
	b.fill("Filter", "key == 'k1'"+kb.Enter)
	b.await("three records have passed the filter", func() bool { return b.count(records+" tr") >= 3 })
	if rows := b.text(records); strings.Contains(rows, "k0") || strings.Contains(rows, "k2") {
		t.Errorf("filtered:\n%s", rows)
	}

	b.await("the market has closed", func() bool { return h.status().Pipelines["market"].State == "stopped" })
	b.click("market/history")
	b.choose("Speed", "1")
	b.click("Start replay")
	b.see(standing, "replay")
	b.click("Pause")
	b.await("the host has paused it", func() bool { return strings.Contains(h.qmctl("replay", "--json"), `"paused": true`) })
	b.click("Back to live")
	b.await("the replay has ended with its reader", func() bool { return !strings.Contains(h.qmctl("replay", "--json"), "console-") })

	b.fill("To", "2025-03-07 09:32:01")
	b.choose("Speed", "0")
	b.click("Start replay")
	b.see(standing, "replay ended")
	b.see(".results-choices", "12 × 12 at 2025-03-07 09:32:00 UTC")
	b.tabTo("Matrix")
	b.press(kb.ArrowDown + kb.ArrowDown)
	pairs := h.pairsAt("2025-03-07T09:32:00Z")
	b.see("output", fmt.Sprintf("AAC × AAA: %.3f", pairs["AAA AAC"]))
	b.click("Group alike")
	b.photograph("results-heat-map")
	b.click("Chart")
	mean := (pairs["AAH AAI"] + pairs["AAH AAJ"] + pairs["AAH AAK"] + pairs["AAH AAL"]) / 4
	b.see("figcaption > span:last-child", "AAH", fmt.Sprintf("%.5g", mean))
	b.see("footer", "Only the first 8")
}

// pairsAt returns the correlations that the file has for a time.
func (h *host) pairsAt(time string) map[string]float64 {
	pairs := map[string]float64{}
	for line := range strings.Lines(h.read("pairs.jsonl")) {
		var pair struct {
			A, B, Time  string
			Correlation float64
		}
		if h.must(json.Unmarshal([]byte(line), &pair)); pair.Time == time {
			pairs[pair.A+" "+pair.B] = pair.Correlation
		}
	}
	return pairs
}

func TestAFloodOfRecordsLeavesThePageItsSize(t *testing.T) {
	h := newHost(t, "qm.yaml", `
adaptation: {shipped: false}
pipelines:
  flood:
    nodes:
      src: {source: sequence, with: {rate: 2000000}}
      out: {from: src, sink: discard}
`)
	b := h.signIn(api.Application, "Results")
	b.see(standing, "missed")
	many := regexp.MustCompile(`(\s[3-9]\d(\.\d)?K|\d{3}K|M) received`)
	b.await("more have come than are kept", func() bool { return many.MatchString(b.text(standing)) })
	b.click("Pause")
	b.see("footer", "Page 1 of 200")
	if rows := b.count(records + " tr"); rows != 50 {
		t.Errorf("the table has %d rows", rows)
	}
	newest := b.text(records + " tr:first-child")
	b.click("Older")
	b.see("footer", "Page 2")
	b.click("Newer")
	b.see("footer", "Page 1")
	if now := b.text(records + " tr:first-child"); now != newest {
		t.Errorf("while paused, %q became %q", newest, now)
	}
	b.click("Resume")
	b.await("it goes on", func() bool { return b.text(records+" tr:first-child") != newest })
}
