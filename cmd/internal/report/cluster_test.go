package report

import (
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
)

func TestStatusShowsTheCluster(t *testing.T) {
	s := &observe.Snapshot{Pipelines: []observe.Pipeline{{Name: "p", State: observe.Started, Nodes: []observe.Node{
		{Name: "n", Kind: observe.Family, Parallelism: 4},
	}}}}
	s.Provide(4)
	if got := Status(api.NewStatus(s, engine.PolicyStatus{})); strings.Contains(got, "WORKER") || strings.Contains(got, "MACHINES") {
		t.Errorf("one machine is shown as a cluster:\n%s", got)
	}

	s.Pipelines[0].Nodes[0].Machines = []string{"w1", "burst-1", "w1", "w1"}
	s.Cluster = &observe.Cluster{Leader: "h1", Epoch: 3, Standbys: []string{"h2", "h3"}, Trouble: "ZooKeeper is away"}
	s.SetMachines([]observe.Machine{
		{Name: "burst-1", Slots: 2, Used: 1, Available: true, Draining: true, Provisioned: true},
		{Name: "w1", Slots: 2, Used: 3, Available: true, Homes: []string{"p"}, Devices: []string{"board"}, Values: observe.Values{"cpu": 0.5, "memory": 0.25}},
		{Name: "w2", Slots: 8},
	})
	got := oneLine(Status(api.NewStatus(s, engine.PolicyStatus{})))
	for _, want := range []string{
		"cluster: h1 leads in epoch 3; standing by: h2, h3 trouble: ZooKeeper is away",
		"burst-1 draining, provisioned 1 2 - - - -", "w1 overbooked 3 2 50.0% 25.0% board p", "w2 withdrawn 0 8",
		"DEAD MACHINES", "burst-1 w1×3",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in: %s", want, got)
		}
	}
}
