package console

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/qualimaster/qualimaster/layers/api"
)

const tallyModel = `
pipelines:
  count:
    nodes:
      src: {source: sequence, with: {rate: 20, keys: 5}}
      work: {from: src, family: tally, key: key, parallelism: {min: 1, desired: 1, max: 4}}
      out: {from: work, sink: file, with: {path: out.csv}}
`

func TestALinkSignsInOnceAndTheSessionOutlivesTheHost(t *testing.T) {
	h := newHost(t, "qm.yaml", tallyModel)
	link := h.link(api.Designer)
	b := h.open(link)
	b.see("header", "our-designer")
	b.see("main", "count", "started")
	second := h.open(link)
	second.see(".door", "This link has been used", "qmctl console")
	second.photograph("sign-in")

	h.kill()
	b.see("[role=alert]", "The host is gone")
	b.photograph("gone")
	h.start()
	b.seeNo("[role=alert]")
	h.qmctl("stop", "count")
	b.see("main", "stopped")

	h.qmctl("token", "revoke", "our-designer")
	b.see(".door", "Your session has ended")
}

func TestWhatIsNotSavedWaitsForItsAuthorAndIsShownToNoOther(t *testing.T) {
	h := newHost(t, "qm.yaml", tallyModel)
	b := h.signIn(api.Administrator, "Script")
	follow := func(link, name string) {
		evaluate[string](b, `link => location = link`, link)
		b.see("header", name)
	}
	b.click("New file")
	b.fill("Name", "secret"+kb.Enter)
	b.click("Design")
	b.click("New pipeline")
	b.fill("Name", "secret"+kb.Enter)
	b.see(".design-toolbar", "not saved")

	b.click("Sign out")
	follow(h.link(api.Administrator), "administrator")
	b.click("Script")
	b.see("main", "1 file not saved", "secret.lua")

	follow(h.link(api.Designer), "our-designer")
	b.click("Design")
	b.see(".design-outline", "count")
	if strings.Contains(b.text("main"), "secret") {
		t.Error("the designer is shown the administrator's draft of the model")
	}
	if stored := evaluate[string](b, `() => JSON.stringify(sessionStorage)`); strings.Contains(stored, "secret") {
		t.Errorf("the tab still stores the administrator's script: %s", stored)
	}
	follow(h.link(api.Manager), "our-manager")
	b.click("Script")
	b.see("main", "No edits")
}
