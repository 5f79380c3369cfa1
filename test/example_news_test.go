package test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/layers/data/story"
)

func TestNewsExampleFindsThePlantedBurst(t *testing.T) {
	p := copyOfExample(t, "news")
	p.edit("qm.yaml", "count: 6000, rate: 2000", "count: 3500")
	p.run(0, "qmd run", "3500 read")

	// The first burst is in posts 3000 to 3499, which are the last window.
	told, mentions, entity := story.Story{Seed: 1, Symbols: 12, Episode: 2000}, map[string]float64{}, ""
	for n := int64(3000); n < 3500; n++ {
		post := told.Post(n)
		if mentions[post.About]++; post.Burst {
			entity = post.About
		}
	}
	topics := p.rows("out/topics.csv")
	if !slices.ContainsFunc(topics, func(row map[string]string) bool {
		return row["term"] == "$"+entity && p.number(row["posts"]) == mentions[entity] && p.number(row["rank"]) <= 3
	}) {
		t.Errorf("want $%s with %v posts near the top of %v", entity, mentions[entity], topics)
	}
	items := 0
	for line := range strings.Lines(p.read("out/items.jsonl")) {
		var item struct{ Posts int }
		p.must(json.Unmarshal([]byte(line), &item))
		items += item.Posts
	}
	if items != 3500 {
		t.Errorf("the items stand for %d posts", items)
	}
	p.expectText(p.read("out/clusters.csv"), ",new\n")
}
