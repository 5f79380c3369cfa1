package cluster

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

var (
	everyFault = flag.Bool("faults.all", false, "let every fault meet every change, and not just one")
	onlyFaults = flag.String("faults.only", "", "leave out the faults whose name does not have this `text`")
	faultSeed  = flag.Uint64("faults.seed", 1, "seed for the sizes, and for the points at which faults come")
)

// ordeal is two pipelines of tally under one fault after another. The home of pinned is w1, for its file; that of roaming is any worker.
type ordeal struct {
	*cluster
	random          *rand.Rand
	roaming, pinned output
}

// part is something that can fail.
type part struct {
	name string
	// find picks the process. meanwhile returns once the cluster has shown what it must do without it.
	find      func(*ordeal, api.Status) *process
	meanwhile func(*ordeal, *process)
}

var parts = []part{
	{"a worker with tasks", (*ordeal).findTaskWorker, (*ordeal).withoutWorker},
	{"the leader", func(o *ordeal, s api.Status) *process { return o.named(s.Cluster.Leader) }, (*ordeal).withoutLeader},
	{"the roaming home", func(o *ordeal, s api.Status) *process { return o.named(home(s, "roaming")) }, (*ordeal).withoutWorker},
	{"a NATS server", (*ordeal).findServer, func(o *ordeal, _ *process) { o.awaitFlow("on two servers", o.roaming, o.pinned) }},
	{"the pinned home", func(o *ordeal, _ api.Status) *process { return o.named("w1") }, (*ordeal).withoutWorker},
	{"ZooKeeper", func(o *ordeal, _ api.Status) *process { return o.ZooKeeper.Process }, (*ordeal).withoutZooKeeper},
}

// By default each part is killed during one kind of change, and paused during the other.
func TestEveryRecordArrivesOnceWhateverFails(t *testing.T) {
	o := &ordeal{cluster: newCluster(t, clustertest.NewNATS), random: rand.New(rand.NewPCG(*faultSeed, 0))}
	var toStream, toFile string
	toStream, o.roaming = o.inStream("roaming")
	toFile, o.pinned = o.inFile("pinned", "w1")
	o.write("qm.yaml", ownScriptsOnly+tallyPipeline("roaming", 3, toStream)+tallyPipeline("pinned", 3, toFile))
	o.populate(6, 6, 6)
	o.start()
	o.awaitFlow("at first", o.roaming, o.pinned)

	for i, manner := range []string{"kill", "pause"} {
		for j, part := range parts {
			for k, change := range []string{"switch", "scale", "nothing"} {
				name := fmt.Sprintf("%s %s during %s", manner, part.name, change)
				if (*everyFault || k == (i+j+int(*faultSeed))%2) && strings.Contains(name, *onlyFaults) {
					began := time.Now()
					t.Log(name)
					o.suffer(part, manner == "pause", change)
					t.Logf("    over after %.1f s", time.Since(began).Seconds())
				}
			}
		}
	}
	o.expectExactlyOnce(o.roaming)
	o.expectExactlyOnce(o.pinned)
}

func (o *ordeal) suffer(part part, pause bool, kind string) {
	victim := part.find(o, o.spread())
	strike := victim.Kill
	if pause {
		strike = victim.Pause
	}
	changes := o.strikeDuring(kind, strike)
	o.silent = []*process{victim}
	part.meanwhile(o, victim)

	victim.Continue()
	o.must(victim.Start())
	o.silent = nil
	if slices.Contains(o.NATS.Servers, victim) {
		o.must(o.NATS.Restart())
	}
	o.awaitFlow("afterwards", o.roaming, o.pinned)
	for _, change := range changes {
		o.expectWholeOrNothing(change)
	}
}

// spread gives every worker tasks again, as no script does.
func (o *ordeal) spread() (s api.Status) {
	o.await("every worker has tasks", func() bool {
		s = o.awaitWhole()
		idle := slices.ContainsFunc(s.Machines, func(m observe.Machine) bool { return m.Used == 0 })
		if idle {
			o.order("migrate roaming/work")
			o.order("migrate pinned/work")
		}
		return !idle
	})
	return s
}

// findTaskWorker picks one that is no pipeline's home, of which there is always one.
func (o *ordeal) findTaskWorker(s api.Status) *process {
	at := slices.IndexFunc(s.Machines, func(m observe.Machine) bool { return len(m.Homes) == 0 })
	return o.named(s.Machines[at].Name)
}

// findServer picks the one that leads the stream with the checkpoints.
func (o *ordeal) findServer(api.Status) (server *process) {
	o.await("the vault has a leader", func() bool {
		server, _ = o.NATS.Leader("qm~vault")
		return server != nil
	})
	return server
}

func (o *ordeal) withoutWorker(lost *process) {
	o.awaitStatus("roaming has left "+lost.Name, func(s api.Status) bool {
		at := home(s, "roaming")
		return !machine(s, lost.Name).Open() && at != "" && at != lost.Name && !slices.Contains(work(s, "roaming").Machines, lost.Name)
	})
	outputs := []output{o.roaming, o.pinned}
	if lost.Name == "w1" {
		outputs = outputs[:1]
	}
	o.awaitFlow("without "+lost.Name, outputs...)
}

func (o *ordeal) withoutLeader(*process) {
	o.awaitFlow("without the leader", o.roaming, o.pinned)
	o.leader()
}

func (o *ordeal) withoutZooKeeper(*process) {
	leader := o.awaitStatus("the leader says what is wrong", func(s api.Status) bool { return strings.Contains(s.Cluster.Trouble, "ZooKeeper") }).Cluster.Leader
	for since := time.Now(); time.Since(since) < sessionTimeout; {
		o.awaitFlow("without ZooKeeper", o.roaming, o.pinned)
	}
	if _, err := o.qmctl(o.named(leader), "set roaming/work delay=1ms"); err == nil || !strings.Contains(err.Error(), "ZooKeeper") {
		o.Fatalf("a command without ZooKeeper gives %v", err)
	}
}

// change is a command that is under way.
type change struct {
	pipeline, command string
	from, to          shape
	answer            <-chan error
}

type shape struct {
	algorithm string
	tasks     int
}

var otherAlgorithm = map[string]string{"slow": "fast", "fast": "slow"}

func shapeOf(n api.NodeStatus) shape { return shape{n.Algorithm, n.Parallelism} }

func (o *ordeal) begin(kind, pipeline string, s api.Status) change {
	from := shapeOf(work(s, pipeline))
	c := change{pipeline: pipeline, from: from, to: from}
	if kind == "switch" {
		c.to.algorithm = otherAlgorithm[from.algorithm]
		c.command = fmt.Sprintf("switch %s/work %s", pipeline, c.to.algorithm)
	} else {
		for c.to == from {
			c.to.tasks = 2 + o.random.IntN(4)
		}
		c.command = fmt.Sprintf("scale %s/work %d", pipeline, c.to.tasks)
	}
	c.answer = o.send(o.named(s.Cluster.Leader), c.command)
	return c
}

// strikeDuring changes both pipelines, and strikes at a random point before either has answered.
// If one is quicker than that, it tries again, and sooner.
func (o *ordeal) strikeDuring(kind string, strike func()) (changes []change) {
	for within := 200 * time.Millisecond; kind != "nothing"; within /= 2 {
		s := o.awaitWhole()
		changes = []change{o.begin(kind, "roaming", s), o.begin(kind, "pinned", s)}
		<-time.After(within/4 + time.Duration(o.random.Int64N(int64(within)*3/4))) // not a wait: any point will do
		if len(changes[0].answer)+len(changes[1].answer) == 0 {
			break
		}
		for _, change := range changes {
			o.expectWholeOrNothing(change)
		}
	}
	strike()
	return changes
}

// expectWholeOrNothing wants a change in force if it was confirmed, and else in force or not at all.
func (o *ordeal) expectWholeOrNothing(c change) {
	err := o.answer(c.answer)
	if err != nil {
		o.Logf("    %s: %v", c.command, err)
	}
	o.awaitStatus(fmt.Sprintf("%s, which began at %v and gave the error %v, is settled", c.command, c.from, err), func(s api.Status) bool {
		n := work(s, c.pipeline)
		return len(n.Machines) == n.Parallelism && (shapeOf(n) == c.to || err != nil && shapeOf(n) == c.from)
	})
}
