package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/target/flink/flinktest"
	"github.com/qualimaster/qualimaster/test/flinkrun"
)

func measured(n api.NodeStatus) bool {
	_, known := n.Observables[observe.Load]
	return known
}

// One test, as a real cluster takes long to start.
func TestTheFlinkTargetConformsOnARealCluster(t *testing.T) {
	lib := flinkrun.Need(t)
	p := copyOfExample(t, "flink")
	p.leisurely = true
	java, err := flinkrun.Compile(lib, t.TempDir(), filepath.Join(p.dir, "Orders.java"))
	p.must(err)
	cluster, err := java.Start(t.Context(), "0")
	p.must(err)
	defer cluster.Stop()
	p.edit("qm.yaml", "http://127.0.0.1:8081", cluster.Address)
	h := p.launch("")
	p.awaitTrouble(`no job named "orders"`)
	rate := filepath.Join(p.dir, "rate.txt")
	p.must(cluster.Submit("Orders", rate))

	p.awaitPrice("it is measured", measured)
	p.awaitStatus("it has a checkpoint", func(s api.Status) bool { return s.Pipelines["orders"].Job.Hindrance == "" })
	first := p.status().Pipelines["orders"].Job.ID
	p.expectLikeTheImitation(cluster.Address, first)
	p.write("rate.txt", fmt.Sprint(surgeRate))
	p.awaitPrice("it has grown", func(n api.NodeStatus) bool { return n.Parallelism > 1 })
	p.run(0, "qmctl explain orders/price", "switch_algorithm: skipped, as the target flink cannot switch", "shed_load: skipped")
	p.awaitPrice("it is measured again", measured)
	p.write("rate.txt", fmt.Sprint(calmRate))
	p.awaitShrink()
	p.run(1, "qmctl scale orders/price 9", "outside its parallelism")
	p.run(1, "qmctl scale orders/price 7", "slots for 6 tasks")

	p.fetch(http.StatusAccepted, p.request(http.MethodPatch, cluster.Address+"/jobs/"+first, "", nil))
	p.awaitTrouble("the job is CANCELED")
	p.must(cluster.Submit("Orders", rate))
	p.awaitStatus("the new job is followed", func(s api.Status) bool {
		job := s.Pipelines["orders"].Job
		return job.ID != first && job.Hindrance == ""
	})
	h.end(syscall.SIGINT, 0)

	s := p.expectConformance(".qm/recording")
	if sizes := append(s.sizes(), 0); sizes[0] != slices.Max(sizes) {
		t.Errorf("its sizes are %v; want one step up", sizes)
	}
	s.rescales(func(at, _ int) {
		for _, m := range s[at:] {
			if _, known := m.node.Values[observe.Capacity]; known && m.Snapshot.Time.Sub(s[at].Snapshot.Time) < observe.JobWarmUp {
				t.Errorf("right after a rescale it is %+v", m.node)
			}
		}
	})
	p.run(0, "qmctl test --replay", "actions agree, no difference")
	p.run(0, "qmctl graph", "incoming (vertex", "price (vertex")
	p.run(0, "qmctl simulate --recording .qm --decisions", "scale orders/price", "tactic scale_out")
}

func (p project) awaitTrouble(text string) {
	p.Helper()
	p.awaitStatus("the status says "+text, func(s api.Status) bool { return strings.Contains(s.Pipelines["orders"].Trouble, text) })
}

// askFlink returns the answer whatever its status.
func (p project) askFlink(url string) (answer any) {
	p.Helper()
	response, err := http.DefaultClient.Do(p.request(http.MethodGet, url, "", nil))
	p.must(err)
	defer response.Body.Close()
	p.must(json.NewDecoder(response.Body).Decode(&answer))
	return answer
}

// expectLikeTheImitation wants all that the imitation answers in a real cluster's answers too.
func (p project) expectLikeTheImitation(address, job string) {
	imitation, imitated := flinktest.New(p), ""
	imitation.With(func(c *flinktest.Cluster) { imitated = c.ID })
	source := "/jobs/JOB/vertices/" + flinktest.Source
	for _, path := range []string{
		"/overview", "/jobs/overview", "/jobs/JOB", "/jobs/JOB/resource-requirements", "/jobs/" + strings.Repeat("0", 32),
		"/jobs/JOB/checkpoints", "/jobs/JOB/checkpoints/config",
		source + "/subtasks/metrics", source + "/metrics?get=0.accumulateBusyTimeMs,0.Source__incoming.pendingRecords,0.none",
	} {
		got := p.askFlink(address + strings.Replace(path, "JOB", job, 1))
		if like := p.askFlink(imitation.URL + strings.Replace(path, "JOB", imitated, 1)); !covers(got, like) {
			p.Errorf("to %s Flink answers\n%v\nand the imitation\n%v", path, got, like)
		}
	}
}

// covers reports whether one JSON value has all the keys of another, with the same types, and the same text under id.
func covers(whole, part any) bool {
	if reflect.TypeOf(whole) != reflect.TypeOf(part) {
		return false
	}
	switch part := part.(type) {
	case map[string]any:
		for key, value := range part {
			if other := whole.(map[string]any)[key]; !covers(other, value) || key == "id" && other != value {
				return false
			}
		}
	case []any:
		for _, item := range part {
			if !slices.ContainsFunc(whole.([]any), func(other any) bool { return covers(other, item) }) {
				return false
			}
		}
	}
	return true
}
