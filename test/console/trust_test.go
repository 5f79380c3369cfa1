package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/qualimaster/qualimaster/layers/api"
)

func TestEachRoleHasItsOwnPart(t *testing.T) {
	noFlink := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(noFlink.Close)
	h := newHost(t, "qm.yaml", tallyModel+"  away: {target: flink, address: '"+noFlink.URL+"'}\n")
	b := h.signIn(api.Designer, "Run")
	b.see("main", "troubled", "flink job, advice only", "once the host has seen the job")
	b.clickOn(`a[href$="pipeline=count"]`)
	b.click("Stop count")
	b.click("Stop")
	b.click("Start count")
	b.click("Decide")
	b.see(".decide-timeline", "stop count", "start count", "our-designer")
	b.see("[role=switch]")
	if b.offers("Freeze") || b.count("[role=switch]:enabled") > 0 {
		t.Error("the designer is offered the manager's part")
	}

	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("location = %q", h.link(api.Manager))))
	b.see("header", "our-manager")
	b.clickOn(`a[href$="pipeline=count"]`)
	b.see(workCard)
	if b.offers("Stop count") || b.offers("Start count") {
		t.Error("the manager is offered the designer's part")
	}

	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("location = %q", h.link(api.Application))))
	b.see("header", "our-application")
	b.see("main", "count/out") // although the job, which has no sink, comes first
	evaluate[string](b, `() => location.hash = "#/run"`)
	b.see("main", "no such page for the role application")
	if b.offers("Run") || b.offers("Decide") {
		t.Error("the application is offered the staff's pages")
	}
	b.click("Sign out")
	b.do(chromedp.Reload())
	b.see(".door", "Sign in")
}

const markup = `<b id=bold>x</b>&amp;`

const markupScript = `local qm = require "qm"
qm.tactic "grow" { doc = "MARKUP", plan = function(plan, node) plan:scale(node, 2) return "MARKUP" end }
qm.strategy "always" {
  doc = "MARKUP", on = "tick", each = "node", tactics = { "grow" },
  when = function(node) return node.name == "work" end,
}
`

func TestMarkupStaysTextAndAnotherOriginStaysOut(t *testing.T) {
	h := newHost(t, "qm.yaml", "adaptation: {shipped: false}"+strings.Replace(tallyModel, "out.csv", `"<i id=bold>.csv"`, 1),
		"scripts/own.lua", strings.ReplaceAll(markupScript, "MARKUP", markup))
	link := h.link(api.Administrator)
	b := h.open(link)
	asText := func(selector, text string) {
		t.Helper()
		if b.see(selector, text); b.count("#bold") > 0 {
			t.Errorf("%s has become an element in %s", text, selector)
		}
	}
	b.choose("Go to a node", "out")
	asText(".run-inspector", "<i id=bold>.csv")
	b.click("Save cockpit")
	b.press(markup + kb.Enter)
	asText("[aria-label=Cockpit]", markup)
	b.click("Decide")
	asText(".decide-timeline", markup)
	asText(".decide-list", markup)
	h.qmctl("freeze", "--reason", markup)
	asText("[aria-label=Policy]", markup)

	// The browser that is signed in visits another port of the same machine.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") != "" {
			t.Error("another origin is sent a cookie")
		}
		fmt.Fprint(w, "<!doctype html><body>")
	}))
	defer other.Close()
	b.do(chromedp.Navigate(other.URL))
	address, _, _ := strings.Cut(link, "/console/")
	got := evaluate[string](b, `async (host, token) => {
		const thaw = {method: "POST", body: '{"command": ["thaw"]}', credentials: "include"}, headers = {Authorization: "Bearer " + token};
		await fetch(host + "/api/v1/commands", {...thaw, mode: "no-cors"}).catch(() => {});
		const read = [fetch(host + "/api/v1/status", {credentials: "include"}), fetch(host + "/api/v1/status", {headers}),
			fetch(host + "/api/v1/commands", {...thaw, headers}), fetch(host + "/console/")];
		return (await Promise.allSettled(read)).map(answer => answer.status).join(" ") + " " + (localStorage.length + sessionStorage.length);
	}`, address, strings.TrimSpace(h.read(".qm/token")))
	if got != "rejected rejected rejected rejected 0" || len(h.status().Policy.Frozen) == 0 {
		t.Errorf("another origin got %q, and left the policy as %+v", got, h.status().Policy)
	}
}
