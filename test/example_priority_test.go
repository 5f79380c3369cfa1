package test

import (
	"flag"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/layers/data/market"
)

var withDemo = flag.Bool("demo", false, "also run the demo, which keeps two cores busy for a part of its minute")

func TestPriorityExample(t *testing.T) {
	p := copyOfExample(t, "priority")
	p.edit("qm.yaml", "symbols: 400, sectors: 200", "symbols: 6, sectors: 3")
	p.edit("qm.yaml", "rate: 5000, duration: 60s", "start: 2025-03-07T09:30, duration: 10s")
	p.edit("qm.yaml", "rate: 500, duration: 60s", "start: 2025-03-07T09:30, spacing: 4ms, episode: 1000, duration: 40s")
	p.run(0, "qmd run", "20000 read", "0 shed, 0 dead, 0 pending")

	var strong []string
	for _, row := range p.rows("out/prices.csv") {
		if row["time"] == "2025-03-07T09:30:08Z" && math.Abs(p.number(row["correlation"])-0.9) < 0.1 {
			strong = append(strong, row["a"]+row["b"])
		}
	}
	for a := range 3 {
		p.expectText(strings.Join(strong, " "), market.Name(a)+market.Name(a+3))
	}
	if shares := p.rows("out/shares.csv"); len(strong) != 3 || len(shares) != 6*40 {
		t.Errorf("%v are strong, and there are %d shares; want the three sectors, and a share for each symbol and second", strong, len(shares))
	}
	means := map[bool]float64{}
	for _, row := range p.rows("out/moods.csv") {
		if row["time"] == "2025-03-07T09:30:40Z" {
			alike := slices.Contains([]string{"AAA-AAB", "AAC-AAD", "AAE-AAF"}, row["a"]+"-"+row["b"])
			means[alike] += p.number(row["correlation"]) / map[bool]float64{true: 3, false: 12}[alike]
		}
	}
	if means[true] < 0.4 || math.Abs(means[false]) > 0.2 {
		t.Errorf("shares correlate at %.2f where the mood is shared, and at %.2f elsewhere", means[true], means[false])
	}
}

func TestSVMIsNoRemedyWithoutTraining(t *testing.T) {
	p := newProject(t, "qm.yaml", `
families: {sentiment: {members: {lexicon: {valid_when: input_rate < 1}}}}
pipelines:
  p:
    nodes:
      posts: {source: posts, with: {rate: 100}}
      tones: {from: posts, family: sentiment}
      out:   {from: tones, sink: discard}`)
	p.launch("")
	p.awaitOutput("qmctl decisions --all", "none of its other algorithms is valid and allowed")
	p.run(1, "qmctl switch p/tones svm", "svm needs the parameter training")
}

// This is make demo.
func TestDemo(t *testing.T) {
	if !*withDemo {
		t.Skip("it takes the machine for a minute; give -demo")
	}
	model, err := os.ReadFile("../examples/priority/qm.yaml")
	p := newProject(t, "examples/priority/qm.yaml", string(model))
	p.must(err)
	p.must(os.Symlink(binaries, filepath.Join(p.dir, "bin")))
	p.must(exec.Command("go", "build", "-o", p.dir, "../examples/priority/demo").Run())
	scripts, err := filepath.Abs("../scripts")
	p.must(err)
	demo := exec.Command("./demo", "--scripts", scripts, "--progress", "2s")
	demo.Dir = p.dir
	output, err := demo.CombinedOutput()
	story := []string{
		"burst of ticks begins", "switch priority/pairs sampled", "exact cannot catch up",
		"ms +pairs: sampled", // latency is under a second again
		"burst is over", "switch priority/pairs exact", "0 shed, 0 dead, 0 pending",
	}
	if err != nil || !regexp.MustCompile("(?s)"+strings.Join(story, ".*")).Match(output) {
		t.Fatalf("%v; want %q in this order in:\n%s", err, story, output)
	}
}
