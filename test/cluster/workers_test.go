package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

const witnessedModel = `
types:
  numbered: {id: int, key: string, time: timestamp}
families:
  witness:
    input: numbered
    output: numbered
    parameters: {book: {type: string, default: %q}}
    members: {plain: {plugin: bin/witness}}
adaptation: {tick: 500ms}
pipelines:
  roaming:
    nodes:
      src: {source: sequence, with: {rate: %d, keys: %d}}
      seen: {from: src, family: witness, key: key, parallelism: 3}
      work: {from: seen, family: tally, key: key, algorithm: fast, parallelism: 3}
      out: {from: work, %s}
`

// sightings reads the witness's book: how often each id was processed, and how many records by each worker's pid.
func sightings(book string) (byID, byWorker map[string]int) {
	text, _ := os.ReadFile(book)
	byID, byWorker = map[string]int{}, map[string]int{}
	for line := range strings.Lines(string(text)) {
		id, worker, _ := strings.Cut(strings.TrimSpace(line), " ")
		byID[id]++
		byWorker[worker]++
	}
	return byID, byWorker
}

// The shipped policy runs, and only the hosts have the plugin.
func TestAWorkerJoinsAndIsDrained(t *testing.T) {
	c := newCluster(t, clustertest.NewNATS)
	c.Settings["session_timeout"] = "1m" // a worker that was taken for lost would rightly be replayed
	book := filepath.Join(t.TempDir(), "book")
	sink, out := c.inStream("roaming")
	c.write("qm.yaml", fmt.Sprintf(witnessedModel, book, rate, keys, sink))
	if output, err := exec.Command("go", "build", "-o", filepath.Join(c.project, "bin/witness"), "./witness").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	c.populate(6)
	c.start()
	c.awaitFlow("on one worker", out)

	for _, name := range []string{"w2", "w3"} {
		worker := c.addWorker(name, settings{"slots": 6})
		c.start()
		c.awaitStatus(name+" has been given tasks", func(s api.Status) bool { return machine(s, name).Used > 0 })
		c.await(name+" processes records", func() bool {
			_, byWorker := sightings(book)
			return byWorker[strconv.Itoa(worker.PID())] > 0
		})
	}

	// The first has only tasks, and the second is the home too.
	for _, name := range []string{"w2", "w1"} {
		if s := c.awaitWhole(); home(s, "roaming") != "w1" {
			t.Fatalf("the home has moved: %+v", s.Machines)
		}
		worker := c.named(name)
		c.order("drain " + name)
		if status := worker.Wait(); status != 0 {
			t.Fatalf("%s has left with status %d", name, status)
		}
		c.Workers = slices.DeleteFunc(c.Workers, func(p *process) bool { return p == worker })
		c.awaitFlow("without "+name, out)
	}

	rows := c.expectExactlyOnce(out)
	byID, _ := sightings(book)
	for id := range rows {
		if times := byID[strconv.Itoa(id)]; times != 1 {
			t.Fatalf("record %d was processed %d times", id, times)
		}
	}
}
