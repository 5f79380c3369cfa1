package console

import (
	"testing"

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
