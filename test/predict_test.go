package test

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"github.com/qualimaster/qualimaster/engine/petri"
)

const quickly = " --effort 0.02"

func (p project) predict(flags string) (prediction petri.Prediction) {
	p.Helper()
	p.must(json.Unmarshal([]byte(p.run(0, "qmctl predict --json "+flags)), &prediction))
	return prediction
}

func TestNewsExample(t *testing.T) {
	p := copyOfExample(t, "news")
	p.run(0, "qmctl validate")
	if got := p.predict("--rate 40" + quickly); got.Bottleneck != "SolrUpdater" || math.Abs(got.Nodes["SolrUpdater"].Utilization-40*0.016895) > 0.05 {
		t.Errorf("the bottleneck is %s, and SolrUpdater %+v", got.Bottleneck, got.Nodes["SolrUpdater"])
	}
	p.run(0, "qmctl predict --rate 70 --pnml net.pnml --chart rates.svg --estimate", "the pipeline is overloaded", "(load 118.3%)", "availability 99.9988%")
	p.expectText(p.read("net.pnml"), "SolrUpdater idle")
	p.expectText(p.read("rates.svg"), "SolrUpdater", "Throughput")

	var swept struct{ Sweep []petri.Prediction }
	p.must(json.Unmarshal([]byte(p.run(0, "qmctl predict --json --estimate --rate 20:60:20 --parallelism news/SolrUpdater=1,2 --cores Core_2=4 --chart sweep.svg")), &swept))
	if len(swept.Sweep) != 6 || math.Abs(swept.Sweep[5].Hosts["Core_2"].Load-60*0.016895/4) > 0.01 || swept.Sweep[5].Nodes["SolrUpdater"].Tasks != 2 {
		t.Errorf("the sweep is %+v", swept.Sweep)
	}
	p.expectText(p.read("sweep.svg"), "parallelism SolrUpdater = 2")
	p.run(0, "qmctl predict --estimate --rate 50,60 --parallelism SolrUpdater=2", "limited by", "57.57         TermsRollingCounter")

	for flags, message := range map[string]string{
		"--rate 0":                   "must be above 0",
		"--rate -5":                  "must be above 0",
		"--rate NaN":                 "write a number",
		"--rate 1:1e9":               "more than 1000 values",
		"nwes":                       `did you mean "news"?`,
		"--parallelism SolrUpdate=2": `did you mean "SolrUpdater"?`,
		"--parallelism End1=0":       "not a whole number from 1",
		"--cores core_2=2":           `did you mean "Core_2"?`,
		"--demand SolrUpdater=5":     "needs a unit",
		"--rate 1,2 --pnml two.pnml": "this is a sweep",
		"--calibrate":                "holds no recording",
	} {
		p.run(2, "qmctl predict "+flags, message)
	}
}

func TestPredictionFromARun(t *testing.T) {
	p := newProject(t, "more.yaml", "types: {}\n", "qm.yaml", `include: more.yaml # comes first
adaptation: {shipped: false, tick: 250ms}
pipelines:
  p:
    nodes:
      src:  {source: sequence, with: {count: 200, rate: 100}}
      some: {from: src, filter: id % 4 == 0}
      work: {from: some, family: tally, with: {delay: 20ms}}
      out:  {from: work, sink: discard}
`)
	p.run(2, "qmctl predict --rate 10", "no performance figures", "qmd run", "demand: 2ms")
	p.run(0, "qmd run")
	measured := p.predict("--rate 60 --estimate")
	if work := measured.Nodes["work"]; measured.Bottleneck != "work" || work.Demand < 0.015 || math.Abs(work.Throughput-15) > 1.5 {
		t.Errorf("the bottleneck is %s, and work %+v", measured.Bottleneck, work)
	}
	p.run(2, "qmctl predict --algorithm work=fast", "no demand for algorithm fast")

	p.run(0, "qmctl predict --save --estimate", "wrote performance/p.yaml")
	p.run(0, "qmctl predict --save --estimate")
	p.expectText(p.read("qm.yaml"), "include: [more.yaml, performance/*.yaml] # comes first\nadaptation:")
	p.must(os.RemoveAll(p.dir + "/.qm"))
	if saved := p.predict("--rate 60 --estimate"); math.Abs(saved.Load/measured.Load-1) > 1e-3 {
		t.Errorf("the load is %g by the saved figures, and %g by the recording", saved.Load, measured.Load)
	}
}

func TestTheManualsRankingOfDrafts(t *testing.T) {
	p := newProject(t)
	manual := p.follow("docs/predicting.md")
	manual.says("## Ranking drafts")
	p.write("qm.yaml", manual.block("yaml"))
	p.write("scripts/headroom.lua", manual.block("lua"))
	p.write("scripts/headroom_test.yaml", manual.block("yaml"))
	p.run(0, "qmctl test", "2 passed")

	p.edit("qm.yaml", "0.5ms", "0.4ms + 0.1us * rate")
	p.edit("scripts/headroom.lua", "draft:predict()", "draft:predict { rate = 1100 }")
	p.run(0, "qmctl test", "2 passed")

	p.edit("qm.yaml", "fast: 0.4ms", "slow: 0.4ms")
	p.run(1, "qmctl test", "got   scale switch/work 4", "switch/work.service_time with fast is unknown")

	p.edit("scripts/headroom.lua", "rate = 1100", `service_time = { work = 0.001 }, algorithm = { work = "fast" }, parallelism = { wrok = 2 }`)
	p.run(1, "qmctl test", "scripts/headroom.lua:10", `did you mean "work"?`)
	p.edit("scripts/headroom.lua", "wrok = 2", "")
	p.run(1, "qmctl test", "got   scale switch/work 4", "1 passed")
}
