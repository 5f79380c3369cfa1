package test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/data/story"
)

func TestFocusExample(t *testing.T) {
	p := copyOfExample(t, "focus")
	// Without an end, a slow machine only takes longer.
	p.write("qm.yaml", strings.NewReplacer("count: 24000, ", "", "count: 6000, ", "", "episode: 1500", "episode: 800").Replace(p.read("qm.yaml")))
	told, burst := story.Story{Seed: 1, Symbols: 12, Episode: 800}, ""
	for n := int64(0); burst == "" || burst <= "AAC"; n++ {
		if post := told.Post(n); post.Burst {
			burst = post.About
		}
	}
	subscribed := func(s api.Status, source, key string) bool {
		return strings.Contains(s.Pipelines["focus"].Nodes[source].Parameters["subscribe"], key)
	}

	h := p.launch("")
	p.awaitStatus("the ticks of "+burst+" are added", func(s api.Status) bool { return subscribed(s, "ticks", burst) && subscribed(s, "ticks", "AAA,AAB,AAC") })
	p.run(0, "qmctl set focus/topic add=#chess")
	p.awaitStatus("the user's keyword is added", func(s api.Status) bool { return subscribed(s, "search", "#chess") })
	p.awaitText("out/edges.csv", burst)
	p.awaitText("out/recommendations.csv", "keyword,#")
	p.expectText(h.end(syscall.SIGTERM, 0), "focus/bursts asks for set focus/ticks")
	p.expectText(p.read("out/recommendations.csv"), "symbol,"+burst)
}
