package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/spec"
)

const beforeChange = `
types:
  tick: {symbol: string, time: timestamp, price: float}
families:
  clean:
    input: tick
    output: tick
    members: {sane: {valid_when: load < 2, pipeline: {nodes: {out: {from: in, filter: price > 1}}}}}
pipelines:
  a:
    nodes:
      src: {source: feed, type: tick, with: {rate: 5}}
      big: {from: src, filter: price > 10}
      more: {from: big, map: {price: price * 2}}
      sums: {from: more, window: 1m, aggregate: {total: sum(price) / 3}}
      out: {from: sums, sink: drain}
  b:
    nodes:
      src: {source: feed, type: tick}
      work: {from: src, family: clean}
      out: {from: work, sink: drain}
`

func TestChangesGoByMeaning(t *testing.T) {
	catalog := spec.Catalog{Sources: []spec.Connector{{Name: "feed", Params: spec.Params{{Name: "rate", Type: spec.FloatParam}}}}, Sinks: []spec.Connector{{Name: "drain"}}}
	before, err := model.Parse("qm.yaml", beforeChange, catalog)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"types:", "# A comment.\nadaptation: {weights: {load: 2}}\ntypes:", ""},
		{"rate: 5", "rate: '5.0'", ""},
		{"window: 1m", "window: 60s, parallelism: 1", ""},
		{"rate: 5", "rate: 6", "a changed;"},
		{"price > 10", "price > 11", "a changed;"},
		{"price * 2", "price * 4", "a changed;"},
		{"/ 3", "/ 4", "a changed;"},
		{"price > 1}", "price > 2}", "b changed;"},
		{"load < 2", "load < 3", "b changed;"},
		{"from: work", "from: [work, src]", "b changed;"},
		{"price: float", "price: float, more: int", "a changed;b changed;"},
		{"types:", "constraints: [slots < 9]\ntypes:", "a changed;b changed;"},
		{"  b:", "  c:", "b removed;c added;"},
	} {
		after, err := before.As(model.Text{"qm.yaml": strings.Replace(beforeChange, c[0], c[1], 1)})
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for _, change := range before.Changes(after, strings.Clone) {
			fmt.Fprint(&got, change.Pipeline, " ", change.Kind, ";")
		}
		if got.String() != c[2] {
			t.Errorf("%q for %q: got %q, want %q", c[1], c[0], &got, c[2])
		}
	}
}
