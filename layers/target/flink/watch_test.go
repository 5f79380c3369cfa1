package flink

import (
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/target/flink/flinktest"
)

type cluster = flinktest.Cluster

// rig is a watch that looks only when it is told to, a second of the job's time apart.
type rig struct {
	*testing.T
	*flinktest.Server
	*watch
}

func watchAt(t testing.TB, address, more string) *watch {
	m, err := model.Parse("qm.yaml", fmt.Sprintf("pipelines: {orders: {target: flink, address: %q, poll: 10ms, %s}}", address, more), spec.Catalog{})
	if err != nil {
		t.Fatal(err)
	}
	return newWatch(m.Pipelines[0], Access{}, slog.New(slog.DiscardHandler))
}

func newRig(t *testing.T, more string, prepare func(*cluster)) rig {
	t.Parallel()
	server := flinktest.New(t)
	server.With(prepare)
	return rig{t, server, watchAt(t, server.URL, more)}
}

func asItIs(*cluster) {}

func (r rig) after(seconds int) *observe.Pipeline {
	for range seconds {
		_, _ = r.refresh()
	}
	s := observe.Snapshot{Pipelines: []observe.Pipeline{r.view.Load().Clone()}}
	s.Derive()
	return &s.Pipelines[0]
}

func (r rig) expect(n observe.Node, want observe.Values) {
	r.Helper()
	for name, value := range want {
		if got, known := n.Values[name]; !known || math.Abs(got-value) > 0.02*value {
			r.Errorf("%s.%s is %v (known: %v), want %v; %s", n.Name, name, got, known, value, n.Trouble)
		}
	}
}

func (r rig) expectUnknown(n observe.Node, names ...string) {
	r.Helper()
	for _, name := range names {
		if value, known := n.Values[name]; known {
			r.Errorf("%s.%s is %v, and should be unknown", n.Name, name, value)
		}
	}
}

func (r rig) expectText(got any, want string) {
	r.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		r.Errorf("want %q in %q", want, fmt.Sprint(got))
	}
}

func (r rig) expectAsked(puts, tasks int) {
	r.Helper()
	r.With(func(c *cluster) {
		if c.Puts != puts || c.Asked[flinktest.Work] != tasks {
			r.Errorf("%d requests have left it asking for %d tasks; want %d and %d", c.Puts, c.Asked[flinktest.Work], puts, tasks)
		}
	})
}

func TestVerticesBecomeNodes(t *testing.T) {
	r := newRig(t, "parallelism: {max: 4}", asItIs)
	p := r.after(1)
	source, work := p.Nodes[0], p.Nodes[1]
	if source.Name != "incoming" || !source.IsSource() || source.Bounds.Max != 1 ||
		work.Name != "price" || work.From[0] != "incoming" || !work.IsSink() || work.Bounds.Max != 4 || work.Room != 6 || !p.Job.Advises {
		t.Errorf("%+v", p)
	}
	r.expectUnknown(work, observe.InputRate, observe.Capacity, observe.Backlog)
}

func TestNodeNames(t *testing.T) {
	taken := map[string]bool{}
	for _, c := range [][2]string{
		{"Source: Kafka Orders -> Filter", "kafka_orders"}, {"Map", "map"}, {"Map -> Sink: x", "map-2"}, {"Sink: Print to Std. Out", "print_to_std_out"},
		{"GroupAggregate[4] -> Calc[5]", "groupaggregate_4"}, {"ledger: Writer -> ledger: Committer", "ledger"}, {"注文", "vertex"},
		{"[vertex-0]Source: Trades", "trades"}, {"[vertex-1]Join", "join"},
		{strings.Repeat("x", 99), strings.Repeat("x", 56)},
	} {
		if got := nodeName(c[0], taken); got != c[1] {
			t.Errorf("%q is named %q, want %q", c[0], got, c[1])
		}
	}
}

func TestObservablesFollowFromRateAndCost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 12 {
		rate, cost, tasks := 200+800*random.Float64(), 0.002+0.02*random.Float64(), 1+random.IntN(6)
		refresh := []int{1, 10}[random.IntN(2)]
		t.Run(fmt.Sprintf("%.0f a second on %d every %d", rate, tasks, refresh), func(t *testing.T) {
			r := newRig(t, "", func(c *cluster) { c.Rate, c.Cost, c.Asked[flinktest.Work], c.Refresh = rate, cost, tasks, refresh })
			load := rate * cost / float64(tasks)
			r.expect(r.after(20 + 3*refresh).Nodes[1], observe.Values{observe.InputRate: rate, observe.ServiceTime: cost, observe.Load: load, observe.Skew: 1})
		})
	}
}

func TestTheBacklogIsAllThatWaitsBeforeAndWithinTheJob(t *testing.T) {
	r := newRig(t, "", asItIs)
	r.expect(r.after(10).Nodes[1], observe.Values{observe.Backlog: 0, observe.Capacity: 0.5, observe.OutputRate: 50, observe.Volume: 400})
	r.With(func(c *cluster) { c.Rate = 250 })
	p := r.after(21) // of which the last has not been served
	r.expect(p.Nodes[1], observe.Values{observe.Backlog: 20 * 150, observe.InputRate: 250, observe.Capacity: 1})
	r.expect(p.Nodes[0], observe.Values{observe.Backlog: 20*150 - 500, observe.Blocked: 1})
	r.expectUnknown(p.Nodes[0], observe.ServiceTime)
}

func TestASourceThatHidesItsBacklog(t *testing.T) {
	r := newRig(t, "", func(c *cluster) { c.NoPending = true })
	r.expect(r.after(12).Nodes[1], observe.Values{observe.Backlog: 0, observe.InputRate: 50})
	r.With(func(c *cluster) { c.Rate = 250 })
	p := r.after(15)
	r.expect(p.Nodes[1], observe.Values{observe.InputRate: 100, observe.Load: 1})
	r.expectUnknown(p.Nodes[1], observe.Backlog)
	if r.expectText(p.Nodes[0].Trouble, "pendingRecords"); !p.FlatOut {
		t.Error("it has no known rate to keep up with")
	}
}

func TestASourceWithoutBusyTimeStillGivesItsRate(t *testing.T) {
	r := newRig(t, "", func(c *cluster) { c.NoBusyTime, c.Refresh = true, 10 })
	p := r.after(50)
	r.expect(p.Nodes[1], observe.Values{observe.InputRate: 50, observe.Load: 0.5})
	r.expectUnknown(p.Nodes[0], observe.Capacity, observe.ServiceTime)
}

func TestAnIdleTaskNeverSeemsBusy(t *testing.T) {
	r := newRig(t, "", func(c *cluster) { c.Rate = 0 })
	r.after(20)
	for range 12 {
		r.expect(r.after(1).Nodes[1], observe.Values{observe.Capacity: 0, observe.Load: 0})
	}
}

func TestStaleMetricsAreUnknown(t *testing.T) {
	r := newRig(t, "", asItIs)
	r.after(10)
	r.With(func(c *cluster) { c.Refresh = 0 })
	work := r.after(8).Nodes[1]
	r.expectUnknown(work, observe.InputRate, observe.Load, observe.Capacity, observe.Backlog)
	r.expectText(work.Trouble, "stale")
	r.With(func(c *cluster) { c.Refresh = 1 })
	r.expect(r.after(3).Nodes[1], observe.Values{observe.Load: 0.5})
}

func TestARescaleIsAppliedOnceTheJobRunsAndIsThenUnmeasured(t *testing.T) {
	r := newRig(t, "act: true", func(c *cluster) { c.Rate, c.Downtime = 100, 20 })
	before := r.after(10).Nodes[1].Counts.In
	if err := r.rescale(map[string]int{"price": 4}); err != nil {
		t.Fatal(err)
	}
	r.expectAsked(1, 4)
	work := r.after(0).Nodes[1]
	if work.Parallelism != 4 || work.Counts.In < before {
		t.Errorf("%+v", work)
	}
	r.expect(work, observe.Values{observe.EnactmentPause: 20.5, observe.EnactmentDelay: 20.5})
	for range (observe.JobWarmUp + observe.JobWindow) / time.Second {
		r.expectUnknown(r.after(1).Nodes[1], observe.InputRate, observe.Capacity, observe.ServiceTime)
	}
	r.expect(r.after(8).Nodes[1], observe.Values{observe.Load: 0.25, observe.Backlog: 0})
}

func TestManyTasksAreAskedForInParts(t *testing.T) {
	r := newRig(t, "", func(c *cluster) { c.Slots, c.Asked[flinktest.Work], c.Rate = 40, 40, 2000 })
	r.expect(r.after(20).Nodes[1], observe.Values{observe.Load: 0.5})
}

func TestTroubleIsNamedAndNothingIsAsked(t *testing.T) {
	for want, cause := range map[string]func(*cluster){
		"cannot reach Flink at http://127.0.0.1":     func(c *cluster) { c.Away = true },
		"401 Unauthorized; check the pipeline's acc": func(c *cluster) { c.Authorization = "Bearer other" },
		"the job is RESTARTING":                      func(c *cluster) { c.Downtime = 99; c.Restart() },
		"the job is CANCELED; the next":              func(c *cluster) { c.State = "CANCELED" },
		`no job named "orders"; did you mean "Order`: func(c *cluster) { c.Names = []string{"Orders"} },
		`2 jobs are named "orders"`:                  func(c *cluster) { c.ID, c.Names = "b", []string{"orders", "orders"} },
		"not on the adaptive scheduler":              func(c *cluster) { c.NotAdaptive = true },
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, "act: true", asItIs)
			r.after(10)
			r.With(cause)
			p := r.after(1)
			r.expectText(p.Trouble, want)
			r.expectText(p.Job.Hindrance, want)
			if !strings.Contains(want, "adaptive") {
				r.expectUnknown(p.Nodes[1], observe.Load, observe.Capacity, observe.InputRate)
			}
			r.expectText(r.rescale(map[string]int{"price": 2}), want)
			r.expectAsked(0, 1)
		})
	}
}

func TestAJobWithoutACheckpointIsRescaledOnlyIfItIsStateless(t *testing.T) {
	for want, cause := range map[string]func(*cluster){
		"takes no checkpoints":          func(c *cluster) { c.NoCheckpoints = true },
		"completed no checkpoint yet":   func(c *cluster) { c.NoneCompleted = true },
		"cannot be read (it answers 40": func(c *cluster) { c.Forbidden = "/checkpoints" },
		"let the host read them":        func(c *cluster) { c.Forbidden = "/checkpoints/config" },
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, "act: true", cause)
			p := r.after(12)
			r.expect(p.Nodes[1], observe.Values{observe.Load: 0.5})
			r.expectText(p.Trouble, "stateless: true")
			r.expectText(p.Job.Hindrance, want)
			r.expectText(r.rescale(map[string]int{"price": 2}), want)
			r.expectAsked(0, 1)

			r.watch = watchAt(t, r.URL, "")
			if p := r.after(1); p.Job.Hindrance != "" || !strings.Contains(p.Trouble, want) {
				t.Errorf("want advice, with a warning: %+v", p)
			}

			r.watch = watchAt(t, r.URL, "act: true, stateless: true")
			if err := r.rescale(map[string]int{"price": 2}); err != nil || r.after(1).Trouble != "" {
				t.Errorf("stateless: %v; %s", err, r.after(0).Trouble)
			}
			r.expectAsked(1, 2)
		})
	}
}

func TestANewJobWaitsForACheckpointOfItsOwn(t *testing.T) {
	r := newRig(t, "act: true", asItIs)
	r.after(1)
	r.With(func(c *cluster) { c.ID, c.NoneCompleted = "b", true })
	r.expectText(r.rescale(map[string]int{"price": 2}), "no checkpoint yet")
	r.With(func(c *cluster) { c.NoneCompleted = false })
	if err := r.rescale(map[string]int{"price": 2}); err != nil {
		t.Error(err)
	}
	r.expectAsked(1, 2)
}

func TestANewcomersMistakesAreNamed(t *testing.T) {
	r := newRig(t, "job: "+strings.Repeat("a", 32), asItIs)
	r.expectText(r.after(1).Trouble, `write job: "orders"`)
	r.watch = watchAt(t, r.URL+"/jobs", "")
	r.expectText(r.after(1).Trouble, "has a path only behind a proxy")
}

func TestAdviceAsksForNothing(t *testing.T) {
	r := newRig(t, "", asItIs)
	r.expectText(r.rescale(map[string]int{"price": 2}), "act: true")
	r.expectAsked(0, 1)
}

func TestAMisnamedNodeHindersRescales(t *testing.T) {
	r := newRig(t, "act: true, nodes: {prize: {parallelism: {max: 2}}}", asItIs)
	r.expectText(r.after(1).Job.Hindrance, `did you mean "price"`)
}

func TestSlotsAreCountedBeforeTheyAreAskedFor(t *testing.T) {
	r := newRig(t, "act: true", func(c *cluster) { c.OtherJobs, c.Rate = 3, 900 })
	r.expectText(r.rescale(map[string]int{"price": 4}), "short of slots: that takes 3 more, and 2 are free")
	r.expectAsked(0, 1)
	if err := r.rescale(map[string]int{"price": 3}); err != nil {
		t.Fatal(err)
	}
	r.expectText(r.after(15).Nodes[1].Trouble, "short of slots")
	r.With(func(c *cluster) { c.Slots = 5 })
	r.expectText(r.after(5).Trouble, "the job asks for 3, and has 2")
}

func TestARequestThatIsNotMetIsTakenBack(t *testing.T) {
	r := newRig(t, "act: true, elastic: true, patience: 100ms", func(c *cluster) { c.Deaf = true })
	err := r.rescale(map[string]int{"price": 9})
	r.expectText(err, "does not run at that size after 100ms (patience): the cluster is short of slots")
	r.expectText(err, "taken back")
	r.expectAsked(2, 1)
}

func TestARestartThatOutlastsPatienceIsLeftAlone(t *testing.T) {
	r := newRig(t, "act: true, patience: 100ms", func(c *cluster) { c.Downtime = 1e6 })
	r.expectText(r.rescale(map[string]int{"price": 2}), "the job is RESTARTING; the request stands")
	r.expectAsked(1, 2)
}

func TestAJobIsFollowedToItsNewID(t *testing.T) {
	r := newRig(t, "", asItIs)
	before := r.after(10).Nodes[1].Counts.In
	r.With(func(c *cluster) { c.ID = "b"; c.Restart() })
	r.expectUnknown(r.after(8).Nodes[1], observe.Load)
	p := r.after(12)
	if r.expect(p.Nodes[1], observe.Values{observe.Load: 0.5}); p.Job.ID != "b" || p.Nodes[1].Counts.In <= before {
		t.Errorf("%+v", p)
	}
}

// One sender feeds two vertices, which Flink does not count apart.
func TestDemandIsSharedOutAtAFork(t *testing.T) {
	steady := func(id string, in, out, growth float64, inputs ...edge) *meter {
		m := &meter{vertex: vertex{ID: id, Parallelism: 1}, inputs: inputs, tasks: make([]task, 1)}
		for second := 5.0; second < 20; second++ {
			r := reading{age: second, busy: second / 2, idle: second / 2, timed: true, in: in * second, out: out * second, pending: growth * second, says: true}
			m.tasks[0].add(r, time.Unix(20, 0), time.Minute)
		}
		return m
	}
	meters := []*meter{steady("a", 100, 40, 200), steady("b", 30, 60, 0, edge{From: "a"}), steady("c", 10, 10, 0, edge{From: "a"}), steady("d", 70, 0, 0, edge{From: "b"}, edge{From: "c"})}
	var p observe.Pipeline
	for range meters {
		p.Nodes = append(p.Nodes, observe.Node{Parallelism: 1, Values: observe.Values{}})
	}
	measure(&p, meters, time.Unix(20, 0))
	for i, taken := range []float64{100, 30, 10, 70} { // three times as many are offered
		rig{T: t}.expect(p.Nodes[i], observe.Values{observe.InputRate: 3 * taken})
	}

	// Then b slows down to a third, and what it is sent waits in buffers.
	slow := &meters[1].tasks[0]
	for range 10 {
		r := slow.latest
		r.age, r.busy, r.in, r.out = r.age+1, r.busy+1, r.in+10, r.out+20
		slow.add(r, time.Unix(20, 0), time.Minute)
	}
	measure(&p, meters, time.Unix(20, 0))
	rig{T: t}.expect(p.Nodes[1], observe.Values{observe.InputRate: 90, observe.Capacity: 1})
}

func FuzzAnswers(f *testing.F) {
	const job = `{"jid":"a","state":"RUNNING","now":9000,"vertices":[{"id":"v","name":"x","parallelism":2,"tasks":{"RUNNING":2}}]}`
	f.Add(job, `[{"id":"0.numRecordsIn","value":"NaN"},{"id":"9.x","value":"1"},{"id":"Source__x.numRecordsOut"}]`)
	f.Add(strings.Replace(job, `"parallelism":2`, `"parallelism":-1`, 1), `[]`)
	f.Add(strings.ReplaceAll(job, ":2", ":2000000000"), `<html>`)
	f.Fuzz(func(t *testing.T, details, metrics string) {
		w := watchAt(t, "http://127.0.0.1", "")
		w.client.http.Transport = answering(func(path string) string {
			switch {
			case path == "/jobs/overview":
				return `{"jobs":[{"jid":"a","name":"orders","state":"RUNNING"}]}`
			case strings.HasSuffix(path, "/metrics"):
				return metrics
			case path == "/jobs/a":
				return details
			}
			return "{}"
		})
		if _, err := w.refresh(); err != nil && w.view.Load().Trouble == "" {
			t.Errorf("the view does not tell of %v", err)
		}
	})
}

// answering is a transport that needs no server.
type answering func(path string) string

func (a answering) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	_, err := recorder.WriteString(a(r.URL.Path))
	return recorder.Result(), err
}
