package test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

func TestCommandsAreInForceOnReturnAndLoseNothing(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 3000))
	h, random := p.start(""), rand.New(rand.NewPCG(8, 8))
	for i := range 6 {
		tasks, algorithm, delay := 1+random.IntN(4), []string{"fast", "slow"}[i%2], fmt.Sprint(1+random.IntN(3), "ms")
		p.run(0, fmt.Sprint("qmctl scale switch/work ", tasks))
		p.run(0, "qmctl set switch/work delay="+delay)
		p.run(0, "qmctl switch switch/work "+algorithm)
		n := work(p.status())
		if n.Parallelism != tasks || len(n.PIDs) != tasks || n.Algorithm != algorithm || n.Parameters["delay"] != delay {
			t.Fatalf("got %+v, want %d tasks of %s with a delay of %s", n, tasks, algorithm, delay)
		}
		p.awaitWork("more records are through", func(later api.NodeStatus) bool { return later.Out > n.Out })
	}
	p.run(0, "qmctl switch switch/work fast")
	p.run(0, "qmctl set switch/src rate=50")
	p.awaitWork("the rate has fallen", func(n api.NodeStatus) bool { return n.Observables["input_rate"] < 100 })
	h.end(syscall.SIGINT, 0)

	var members []string
	for _, row := range p.expectTally("out.csv", 50) {
		members = append(members, row["by"])
	}
	// A switch is one point in the stream, at which all tasks change.
	if runs := slices.Compact(members); len(runs) != 8 {
		t.Errorf("the output came by %v, want slow and fast in turn, four times", runs)
	}
}

func TestRefusedCommandsSayWhy(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 100)+"resources: {slots: 3}\n")
	p.run(1, "qmctl status", "no host runs")
	p.start("")
	p.run(1, "qmctl scale switch/work 5", "outside its parallelism of 1 to 4")
	p.run(1, "qmctl scale switch/work 4", "need 3 more slots")
	p.run(1, "qmctl scale switch/out 2", "a sink cannot be scaled")
	p.run(1, "qmctl switch switch/work fats", `did you mean "fast"?`)
	p.run(1, "qmctl set switch/work delay=5", "with a unit")
	p.run(1, "qmctl set switch/out format=jsonl", "fixed")
	p.run(1, "qmctl --json stop swatch", `"error": "`, `did you mean "switch"?`)
	p.run(2, "qmctl scale switch/work many", "scale NODE N")
	p.run(0, "qmctl scale switch/work 1")
	p.run(0, "qmctl start switch")
	p.run(1, "qmd run", "another qmd runs")
}

func TestStopAndStart(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 300))
	h := p.start("")
	plugin := work(p.status()).PIDs[0]
	p.run(0, "qmctl stop switch")
	stopped := p.status()
	if records := len(p.expectTally("out.csv", 50)); stopped.Pipelines["switch"].State != "stopped" || work(stopped).Out != int64(records) || runs(plugin) {
		t.Errorf("%d records are written, the plugin runs: %v, and the status is %+v", records, runs(plugin), stopped)
	}
	p.run(0, "qmctl start switch")
	p.awaitWork("records flow again", func(n api.NodeStatus) bool { return n.Out > 0 })
	h.end(syscall.SIGINT, 0)
	p.expectTally("out.csv", 50)
}

func TestStayKeepsTheHostUpAndItsStatePrivate(t *testing.T) {
	p := newProject(t, "qm.yaml", strings.Replace(switchModel(ownScriptsOnly, 300), "keys: 50", "keys: 50, count: 900", 1))
	h := p.start("--stay")
	ended := p.awaitStatus("the source has ended", func(s api.Status) bool { return s.Pipelines["switch"].State == "stopped" })
	if n := work(ended); n.In != 900 || n.Out != 900 {
		t.Errorf("counted %+v", n.Counts)
	}
	p.run(0, "qmctl status --server "+p.read(".qm/address"), "its sources have ended")
	for _, name := range []string{".qm", ".qm/token"} {
		if info, err := os.Stat(filepath.Join(p.dir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", name, err)
		}
	}
	h.end(syscall.SIGINT, 0)
}

func TestKilledPluginIsRestartedAndCounted(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 300))
	h := p.start("")
	p.must(syscall.Kill(work(p.status()).PIDs[0], syscall.SIGKILL))
	restarted := p.awaitWork("it is restarted", func(n api.NodeStatus) bool { return n.Observables["restarts"] == 1 })
	p.awaitWork("more records are through", func(n api.NodeStatus) bool { return n.Out > restarted.Out })
	p.expectText(h.end(syscall.SIGINT, 0), "restarting a plugin", "switch/work", "killed")
	p.expectTally("out.csv", 50)
}

func TestNoProcessOutlivesAKilledHost(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 300), "scripts/hold.lua", holdScript)
	h := p.start("")
	p.awaitTasks(2)
	children := h.children("")
	if len(children) < 3 {
		t.Fatalf("the host has the children %v, want two plugins and the scripts' process", children)
	}
	h.end(syscall.SIGKILL, -1)
	p.await("its children have ended", func() bool { return !slices.ContainsFunc(children, runs) })
	p.run(1, "qmctl status", "no host runs")
}
