package test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

var (
	chaosChanges = flag.Int("chaos.changes", deck, "number of changes in TestChaos")
	chaosSeed    = flag.Uint64("chaos.seed", 1, "seed of TestChaos")
)

// The source is ahead of all but the fastest settings, so most changes meet a backlog.
const chaosModel = `
adaptation: {shipped: false}
pipelines:
  switch:
    nodes:
      src: {source: sequence, with: {rate: 8000, keys: 500}}
      work: {from: src, family: tally, key: key, parallelism: {min: 1, desired: 1, max: 6}}
      out: {from: work, sink: file, with: {path: out.csv}}
`

// chaos changes a running pipeline at random, and kills its processes.
type chaos struct {
	*host
	random *rand.Rand
	client *api.Client
	// wanted is the algorithm, size and delay that the commands so far have asked for.
	wanted [3]string

	pluginKills, hostKills, behindBacklog int
}

func (c *chaos) restart() {
	c.host = c.start("--checkpoint-interval 100ms")
	var err error
	c.client, err = measure.ClientOf(c.dir)
	c.must(err)
}

func (c *chaos) work() api.NodeStatus {
	status, err := c.client.Status(c.Context())
	c.must(err)
	return work(status)
}

func (c *chaos) settings() [3]string {
	n := c.work()
	return [3]string{n.Algorithm, fmt.Sprint(n.Parallelism), n.Parameters["delay"]}
}

// change gives a random command, and lets a mishap come at some point of it.
func (c *chaos) change(mishap func()) error {
	next, command := c.wanted, ""
	for next == c.wanted {
		switch c.random.IntN(3) {
		case 0:
			next[0] = []string{"slow", "slow", "slow", "fast"}[c.random.IntN(4)]
			command = "switch switch/work " + next[0]
		case 1:
			next[1] = fmt.Sprint(1 + c.random.IntN(6))
			command = "scale switch/work " + next[1]
		default:
			next[2] = fmt.Sprint(1+c.random.IntN(4), "ms")
			command = "set switch/work delay=" + next[2]
		}
	}
	done, client := make(chan error), c.client
	go func() {
		_, err := client.Command(c.Context(), api.CommandRequest{Command: strings.Fields(command)})
		done <- err
	}()
	if mishap != nil {
		<-time.After(time.Duration(c.random.Int64N(int64(40 * time.Millisecond)))) // not a wait: any point will do
		mishap()
	}
	err := <-done
	got := c.settings()
	if got != next && (err == nil || got != c.wanted) {
		c.Fatalf("%s gave %v, and turned %v into %v", command, err, c.wanted, got)
	}
	c.wanted = got
	return err
}

func (c *chaos) killPlugin() {
	pids := slices.DeleteFunc(c.work().PIDs, func(pid int) bool { return pid <= 0 })
	if len(pids) > 0 && syscall.Kill(pids[c.random.IntN(len(pids))], syscall.SIGKILL) == nil {
		c.pluginKills++
	}
}

func (c *chaos) killHost() {
	plugins := c.work().PIDs
	c.end(syscall.SIGKILL, -1)
	c.await("no plugin has outlived the host", func() bool { return !slices.ContainsFunc(plugins, runs) })
	c.hostKills++
	c.restart()
}

// deck is the number of changes among which each kind of mishap comes.
const deck = 20

func (c *chaos) step(card int) {
	before := c.work()
	if before.Observables["backlog"] > 100 {
		c.behindBacklog++
	}
	switch card {
	case 0:
		_ = c.change(c.killHost) // it is made whole or not at all
		return
	case 1:
		c.killHost()
	case 2, 3:
		c.must(c.change(c.killPlugin))
		return
	case 4:
		c.killPlugin()
	}
	c.must(c.change(nil))
	before = c.work()
	c.await("more records are through", func() bool { return c.work().Out > before.Out })
}

func TestChaos(t *testing.T) {
	p := newProject(t, "qm.yaml", chaosModel)
	c := &chaos{host: &host{project: p}, random: rand.New(rand.NewPCG(*chaosSeed, 0))}
	c.restart()
	c.wanted = c.settings()
	var cards []int
	for i := range *chaosChanges {
		if i%deck == 0 {
			cards = c.random.Perm(deck)
		}
		c.step(cards[i%deck])
	}
	c.run(0, "qmctl switch switch/work fast")
	c.run(0, "qmctl stop switch")
	total := int(c.status().Pipelines["switch"].Nodes["src"].In) + 1000
	c.end(syscall.SIGTERM, 0)

	p.edit("qm.yaml", "keys: 500", fmt.Sprint("keys: 500, count: ", total))
	p.run(0, "qmd run", fmt.Sprintf("%d read, %[1]d delivered, 0 shed, 0 dead, 0 pending", total))
	if rows := p.expectTally("out.csv", 500); len(rows) != total {
		t.Errorf("%d records were written, want %d", len(rows), total)
	}
	t.Logf("%d records; %d changes, %d behind a backlog; %d plugins and %d hosts killed",
		total, *chaosChanges, c.behindBacklog, c.pluginKills, c.hostKills)
	if c.behindBacklog == 0 || c.pluginKills == 0 || c.hostKills == 0 {
		t.Error("there was too little chaos; use more changes")
	}
}
