package cluster

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
	"github.com/qualimaster/qualimaster/plugins/fpga/coretest"
	"github.com/qualimaster/qualimaster/plugins/fpga/simulated"
)

// Nothing listens at the model's address, so only a worker's own can work.
const deviceModel = `
resources: {devices: {board: {address: "ADDRESS"}}}
adaptation: {tick: 250ms}
pipelines:
  p:
    nodes:
      src: {source: market, with: {symbols: 4, rate: 200}}
      work: {from: src, family: correlation, algorithm: exact, parallelism: 1, with: {window: 500ms, advance: 250ms}}
      out: {from: work, sink: discard}
`

func TestABridgeRunsWhereItsDeviceIsOfferedAndOutlastsThatWorker(t *testing.T) {
	core := coretest.Program(t)
	c := newCluster(t, clustertest.NewNATS)
	var listeners [2]net.Listener
	for i := range listeners {
		var err error
		listeners[i], err = net.Listen("tcp", "127.0.0.1:0")
		c.must(err)
	}
	nowhere, device := listeners[0], listeners[1]
	go func() {
		for conn, err := nowhere.Accept(); err == nil; conn, err = nowhere.Accept() {
			_ = conn.Close()
		}
	}()
	defer nowhere.Close()
	go func() { _ = simulated.Device(core, 2).Serve(t.Context(), device) }()
	c.write("qm.yaml", strings.Replace(deviceModel, "ADDRESS", nowhere.Addr().String(), 1))
	c.addWorker("w1", settings{"slots": 2})
	c.addHost("h1", nil)
	if status := c.start(); status.Devices[0].Available {
		t.Fatalf("no worker offers the device, and yet it is %+v", status.Devices[0])
	}

	offering := c.addWorker("w2", settings{"slots": 2, "devices": "board=" + device.Addr().String()})
	c.start()
	c.awaitStatus("the device is there", func(s api.Status) bool { return s.Devices[0].Available })
	c.order("switch p/work fpga")
	c.order("release p/work")
	c.awaitStatus("the device works for w2", func(s api.Status) bool {
		n := work(s, "p")
		return slices.Equal(n.Machines, []string{"w2"}) && n.Observables["on_device"] == 1
	})

	offering.Kill()
	given := work(c.awaitStatus("it is back in software", func(s api.Status) bool { return work(s, "p").Algorithm == "exact" }), "p").Out
	c.awaitStatus("results go on", func(s api.Status) bool { return work(s, "p").Out > given })
}
