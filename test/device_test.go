package test

import (
	"bufio"
	"math"
	"os/exec"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/plugins/fpga/coretest"
)

// Both families get the same ticks, and check stays in software.
const deviceModel = `
resources: {devices: {board: {address: "ADDRESS"}}}
adaptation: {tick: 100ms}
families:
  correlation:
    members: {fpga: {handover: warm_up, warm_up: 1s}, exact: {handover: warm_up, warm_up: 1s, inline: true}}
pipelines:
  switch:
    nodes:
      src: {source: market, with: {symbols: 4, rate: 400, count: 16000, start: 2024-01-01T00:00:00Z, spacing: 5ms}}
      work: {from: src, family: correlation, parallelism: 2, with: {window: 500ms, advance: 250ms}}
      check: {from: src, family: correlation, parallelism: 1, with: {window: 500ms, advance: 250ms}}
      out: {from: work, sink: file, with: {path: work.csv}}
      checked: {from: check, sink: file, with: {path: check.csv}}
`

func TestASimulatedDeviceIsKilledAndNoResultIsLost(t *testing.T) {
	p := newProject(t)
	core := coretest.Program(t)
	p.finish(0, exec.Command("go", "build", "-o", binaries, "../cmd/qmdevice"))
	server := p.command("qmdevice --port 0 --engines 3")
	server.Args = append(server.Args, "--core", core)
	printed, err := server.StdoutPipe()
	p.must(err)
	p.must(server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	line, err := bufio.NewReader(printed).ReadString('\n')
	p.must(err)
	_, address, _ := strings.Cut(strings.TrimSpace(line), "listens on ")
	p.write("qm.yaml", strings.Replace(deviceModel, "ADDRESS", address, 1))

	h := p.start("")
	p.run(0, "qmctl switch switch/work fpga")
	p.run(0, "qmctl release switch/work")
	warm := work(p.status()).Out
	p.awaitStatus("the device gives results", func(s api.Status) bool {
		n := work(s)
		return n.Out > warm && n.Observables["on_device"] == 1 && n.Observables["cycles_per_tick"] >= 2 && s.Devices[0].FreeEngines == 1
	})
	p.run(0, "qmctl status", "device board", "1 of 3 engines free", "correlation fpga")

	p.must(server.Process.Kill())
	p.awaitWork("it is back in software", func(n api.NodeStatus) bool { return n.Algorithm == "exact" })
	p.run(0, "qmctl status", "is away")
	p.run(0, "qmctl set switch/src rate=20000")
	p.expectText(h.end(0, 0), "switch_to_valid", "missing_engines")

	correlations := func(file string) map[[3]string]float64 {
		rows, all := p.rows(file), map[[3]string]float64{}
		for _, row := range rows {
			all[[3]string{row["a"], row["b"], row["time"]}] = p.number(row["correlation"])
		}
		if len(all) != len(rows) {
			t.Errorf("%s repeats results", file)
		}
		return all
	}
	got, want := correlations("work.csv"), correlations("check.csv")
	rounded := 0
	for pair, exact := range want {
		value, given := got[pair]
		if off := math.Abs(value - exact); !given || !(off <= 1e-3) {
			t.Fatalf("%v is %v, want %v", pair, value, exact)
		} else if off > 1e-13 {
			rounded++
		}
	}
	if len(got) != len(want) || rounded == 0 {
		t.Errorf("%d results, of which %d show fixed point; want %d", len(got), rounded, len(want))
	}
}
