package test

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

// At 200 records/s, low keeps three tasks too busy to give one up by itself.
const rivalsModel = `
resources: {slots: 4}
adaptation: {tick: 200ms}
pipelines:
  switch:
    priority: 1
    nodes:
      src: {source: sequence, with: {rate: 30, keys: 50}}
      work: {from: src, family: tally, key: key, with: {delay: 10ms}, parallelism: {min: 1, desired: 1, max: 4}}
      out: {from: work, sink: file, with: {path: out.csv}}
  low:
    nodes:
      src: {source: sequence, with: {rate: 200, keys: 50}}
      work: {from: src, family: tally, key: key, with: {delay: 10ms}, parallelism: {min: 1, desired: 4, max: 4}}
      out: {from: work, sink: file, with: {path: low.csv}}
  large:
    priority: -1
    nodes:
      src: {source: sequence, with: {rate: 10}}
      work: {from: src, family: tally, parallelism: 3}
      out: {from: work, sink: discard}
`

// awaitShares waits for the tasks of switch and of low, with 0 for one that does not run.
func (p project) awaitShares(what string, high, low int) {
	p.Helper()
	p.awaitStatus(what, func(s api.Status) bool {
		tasks := func(name string) int {
			if s.Pipelines[name].State != "started" {
				return 0
			}
			return len(s.Pipelines[name].Nodes["work"].PIDs)
		}
		return tasks("switch") == high && tasks("low") == low
	})
}

func TestPipelinesAreAdmittedAndShareTheSlots(t *testing.T) {
	p := newProject(t, "qm.yaml", rivalsModel)
	h := p.start("")
	p.run(0, "qmctl disable tactic switch_algorithm")
	p.awaitShares("low has shrunk into what is free", 1, 3)
	p.run(1, "qmctl start large", "rejected", "it needs 3 slots", "0 of 4 are free", "can spare 2")

	p.run(0, "qmctl set switch/src rate=400")
	p.awaitShares("the higher priority has taken what low holds above its minimum", 3, 1)
	p.run(0, "qmctl decisions", "take_slots")

	p.run(0, "qmctl slots 1", "from 4 to 1 slot,")
	p.awaitShares("low is stopped, and switch has shrunk", 1, 0)
	p.run(0, "qmctl set switch/src rate=30")
	p.run(0, "qmctl withdraw local")
	p.awaitShares("both are stopped", 0, 0)
	h.end(syscall.SIGINT, 1) // large is still rejected

	h = p.launch("")
	p.awaitStatus("it waits for its machine", func(s api.Status) bool { return s.Pipelines["low"].State == "rejected" })
	p.run(0, "qmctl status", "0 of 0 slots free; machine local is withdrawn", "waits for withdrawn slots")
	p.run(0, "qmctl restore local", "from 0 to 1 slot,")
	p.awaitShares("the higher priority is back", 1, 0)
	p.run(0, "qmctl slots default")
	p.awaitStatus("low is back", func(s api.Status) bool { return s.Pipelines["low"].State == "started" })
	h.end(syscall.SIGINT, 1)
	p.expectTally("out.csv", 50)
	p.expectTally("low.csv", 50)
}

func TestAWithdrawalBecomesAScriptTest(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel("{}", 10))
	h := p.start("")
	p.run(0, "qmctl withdraw local")
	p.awaitShares("it is stopped", 0, 0)
	h.end(syscall.SIGINT, 0)
	p.run(0, "qmctl incident 2", "it passes")
	p.expectText(p.read("scripts/incident_2_test.yaml"), "do: withdraw local", "stop switch")
}

// After the step the three families have 2.5, 4 and 2 tasks' work. Only half of the records reach the last.
const chainModel = `
resources: {slots: 32}
pipelines:
  switch:
    nodes:
      src:   {source: sequence, with: {rate: 10, keys: 500}}
      first: {from: src, family: tally, key: key, with: {delay: 25ms}, parallelism: {min: 1, max: 12}}
      work:  {from: first, family: tally, key: key, with: {delay: 40ms}, parallelism: {min: 1, max: 12}}
      half:  {from: work, filter: id % 2 == 0}
      last:  {from: half, family: tally, key: key, with: {delay: 40ms}, parallelism: {min: 1, max: 12}}
      out:   {from: last, sink: discard}
`

func TestOneDecisionSizesEveryNodeAfterAStep(t *testing.T) {
	p := newProject(t, "qm.yaml", chainModel)
	p.start("")
	p.awaitStatus("records reach the sink", func(s api.Status) bool { return s.Pipelines["switch"].Nodes["out"].In > 20 })
	p.run(0, "qmctl set switch/src rate=100")
	status := p.awaitStatus("it has caught up", func(s api.Status) bool {
		return work(s).Parallelism > 1 && s.Pipelines["switch"].Observables["backlog"] < 50
	})
	first := regexp.MustCompile(`scale .*`).FindString(p.run(0, "qmctl decisions"))
	for node, busy := range map[string]float64{"first": 2.5, "work": 4, "last": 2} {
		var tasks int
		_, order, _ := strings.Cut(first, "scale switch/"+node+" ")
		if _, err := fmt.Sscanf(order, "%d", &tasks); err != nil || float64(tasks) <= busy {
			t.Errorf("%s has %g tasks' work and %d tasks now; the first decision was %q", node, busy, status.Pipelines["switch"].Nodes[node].Parallelism, first)
		}
	}
}
