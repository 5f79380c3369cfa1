package simulated

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

const (
	chainModel = `
pipelines:
  p:
    objectives: {latency_p99: 2s}
    allow_shedding: true
    allow_approximation: true
    nodes:
      src: {source: gen}
      a: {from: src, family: step, parallelism: {desired: 4, max: 64}}
      b: {from: a, family: step, parallelism: {desired: 2, max: 64}}
      out: {from: b, sink: drop}
`
	chainFigures = "nodes: {p/a: {service_time: {exact: 2ms, rough: 1ms}, selectivity: 0.5}, p/b: {service_time: 1ms}}\n"
)

func read(modelText, workload string) (*Workload, error) {
	return readIn(modelText, workload, false)
}

func readIn(modelText, workload string, makeDo bool) (*Workload, error) {
	port := spec.Port{Name: "in", Schema: record.Schema{{Name: "id", Type: record.Int}}}
	m, err := model.Parse("qm.yaml", modelText, spec.Catalog{
		Sources: []spec.Connector{{Name: "gen", Output: &port}}, Sinks: []spec.Connector{{Name: "drop"}},
		Families: []spec.Family{{
			Name: "step", Inputs: []spec.Port{port}, Outputs: []spec.Port{port},
			Members: []spec.Member{{Name: "exact"}, {Name: "rough", Approximate: true}},
		}},
	})
	if err != nil {
		return nil, err
	}
	r := yamldoc.NewReader()
	root := r.Parse("w.yaml", []byte(workload))
	if err := r.Faults().Err(); err != nil {
		return nil, err
	}
	return Read(root, m, Environment{
		Path: strings.TrimSpace, MakeDo: makeDo,
		// A trace's name spells its rows, as in 0=5/60=7.
		ReadTrace: func(path, _, _, _ string) (times []time.Time, values []float64, err error) {
			for row := range strings.SplitSeq(path, "/") {
				var second int64
				var value uint32
				if _, err := fmt.Sscanf(row, "%d=%d", &second, &value); err != nil || len(times) > 0 && second < times[len(times)-1].Unix() {
					return nil, nil, fmt.Errorf("%q is no row", row)
				}
				times, values = append(times, time.Unix(second, 0)), append(values, float64(value))
			}
			return times, values, nil
		},
		ReadRecording: func(string) iter.Seq2[*observe.Snapshot, error] { return func(func(*observe.Snapshot, error) bool) {} },
	})
}

// rig drives a target with no policy.
type rig struct {
	*Target
	t        *testing.T
	deployed *observe.Snapshot
	seen     *observe.Snapshot // at the last tick
}

func newRig(t *testing.T, modelText, workload string) *rig {
	t.Helper()
	w, err := read(modelText, workload)
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{Target: New(w), t: t, deployed: w.Model.Snapshot(observe.Started)}
	r.Follow(r.deployed, false)
	return r
}

func (r *rig) pass(seconds int) {
	for end := r.now + time.Duration(seconds)*time.Second; r.now < end; {
		r.Happenings()
		if r.Advance(); r.now%time.Second == 0 {
			r.seen = r.deployed.Clone()
			r.Measure(r.seen, true)
		}
	}
}

func (r *rig) order(text string) time.Duration {
	r.t.Helper()
	c, _ := command.Parse(strings.Fields(text)...)
	if _, _, err := command.Apply(r.Model(), r.deployed, c); err != nil {
		r.t.Fatal(err)
	}
	_, n, _ := r.deployed.Node(c.Subject)
	takes, err := r.Change(c.Subject, *n, 0)
	if err != nil {
		r.t.Fatal(err)
	}
	return takes
}

var unknown = math.NaN()

func (r *rig) expect(subject string, want observe.Values) {
	r.t.Helper()
	got := r.seen.Pipelines[0].Values
	if _, n, err := r.seen.Node(subject); err == nil {
		got = n.Values
	}
	for name, value := range want {
		if have, known := got[name]; known == math.IsNaN(value) || math.Abs(have-value) > 1e-6+0.001*value {
			r.t.Errorf("at %s, %s has %s %v (known: %v), want %v", r.now, subject, name, have, known, value)
		}
	}
}

func TestObservablesBelowSaturation(t *testing.T) {
	r := newRig(t, chainModel, "load: 1000\n"+chainFigures)
	r.pass(10)
	r.expect("p/a", observe.Values{
		"input_rate": 1000, "output_rate": 500, "service_time": 0.002, "capacity": 0.5, "load": 0.5, "backlog": 0, "blocked": 0,
		"skew": 1, "latency": 0.002, "volume": 32000, "enactment_delay": unknown, "enactment_pause": unknown,
	})
	r.expect("p", observe.Values{"input_rate": 1000, "output_rate": 500, "latency": 0.003, "load": 0.5, "slots": 6})
	if got := r.Result(); got.Late != 0 || math.Abs(got.Cost-6/2.5) > 1e-9 {
		t.Errorf("late %v, cost %v", got.Late, got.Cost)
	}
}

func TestBackPressureHidesNoDemand(t *testing.T) {
	r := newRig(t, chainModel, "load: 2000\nnodes: {p/a: {service_time: 1ms, selectivity: 0.5}, p/b: {service_time: 4ms}}")
	r.pass(60)
	// b takes 500 of 1000 a second, so a record that it handles at 59 s was due at half that time.
	r.expect("p/b", observe.Values{"input_rate": 1000, "output_rate": 500, "load": 2, "capacity": 1, "backlog": 30000, "latency": 29.5})
	r.expect("p/a", observe.Values{"input_rate": 2000, "output_rate": 500, "capacity": 0.25, "blocked": 0.75})
	if got := r.Result(); math.Abs(got.Late-56.0/60) > 0.002 || math.Abs(got.LongestWait-30) > 1e-6 || got.Nodes["p/b"].Pending != 500 {
		t.Errorf("late %v, longest wait %v, %+v", got.Late, got.LongestWait, got.Nodes["p/b"])
	}
}

func TestTheP99IsNeverAboveTheLongestLatency(t *testing.T) {
	r := newRig(t, chainModel, "load: 2000\nnodes: {p/a: {service_time: 4ms}, p/b: {service_time: 1ms}}")
	r.pass(30)
	for second := 31; second <= 60; second++ {
		r.pass(1)
		// a takes half of what comes, so latencies are spread evenly up to half of the time.
		if got, longest := r.Result().LatencyP99, float64(second)/2; got > longest+0.11 || got < 0.94*longest {
			t.Errorf("after %d s it is %v", second, got)
		}
	}
}

func TestTheModelsPerformanceFiguresAreTheDefaults(t *testing.T) {
	const stated = chainModel + `performance: {pipelines: {p: {rate: 400, nodes: {
  a: {demand: 1ms + 5us * rate, weight: rate / 100, probabilities: [0.4, 0.2, 0.2, 0.2]}, b: {demand: 2ms, grouping: broadcast, share: 0.5}}}}}`
	r := newRig(t, stated, "")
	r.pass(5)
	r.expect("p/a", observe.Values{"input_rate": 400, "service_time": 0.003, "output_rate": 100, "skew": 1.6, "capacity": 0.48})
	r.expect("p/b", observe.Values{"input_rate": 50, "capacity": 0.1, "output_rate": 100})
	r = newRig(t, stated, "{load: 200, nodes: {p/a: {selectivity: 2}}}")
	r.pass(5)
	r.expect("p/a", observe.Values{"service_time": 0.002, "output_rate": 400})
}

func TestAChangeTakesItsTimeAndWorkIsMeasuredAnew(t *testing.T) {
	r := newRig(t, chainModel, "load: 1000\ndefaults: {start_up: 5s, pause: 2s}\n"+chainFigures)
	r.pass(10)
	if takes := r.order("scale p/a 8"); takes != 7*time.Second {
		t.Errorf("it takes %s", takes)
	}
	r.pass(5)
	r.expect("p/a", observe.Values{"capacity": 0.5, "backlog": 0})
	r.pass(2)
	r.expect("p/a", observe.Values{"backlog": 2000, "input_rate": 1000, "enactment_delay": 7, "enactment_pause": 2, "service_time": unknown, "capacity": unknown})
	r.pass(1)
	r.expect("p/a", observe.Values{"backlog": 0, "service_time": 0.002, "capacity": 0.75})
	if got := r.Result(); math.Abs(got.TaskSeconds-(6*18+4*8)) > 1e-6 || !reflect.DeepEqual(got.Schedule, []Order{{10, 10}}) {
		t.Errorf("%v task-seconds, schedule %v", got.TaskSeconds, got.Schedule)
	}
}

func TestSheddingAndApproximationAreCounted(t *testing.T) {
	r := newRig(t, chainModel, "load: 1000\ndefaults: {start_up: 0s, pause: 0s}\n"+chainFigures)
	r.order("shed p/src fair 0.2")
	r.pass(10)
	r.order("switch p/a rough")
	r.pass(10)
	r.expect("p/src", observe.Values{"input_rate": 1000, "shed_ratio": 0.2})
	r.expect("p/a", observe.Values{"input_rate": 800, "service_time": 0.001})
	if got, want := r.Result().Records, (Records{Offered: 20000, Shed: 4000, Absorbed: 8000, Delivered: 8000, Degraded: 4000}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEvents(t *testing.T) {
	r := newRig(t, chainModel, "load: 1000\n"+chainFigures+`events:
  - {at: 10s, for: 5s, stall: p/out}
  - {at: 30s, for: 5s, slow: p/b, factor: 3}
  - {at: 40s, for: 5s, blind: p}
  - {at: 50s, for: 1s, crash: p/a}
  - {at: 52s, for: 1s, refuse: changes}`)
	r.pass(15)
	r.expect("p", observe.Values{"output_rate": 0, "backlog": 2500})
	r.expect("p/out", observe.Values{"latency": unknown, "capacity": 0})
	r.pass(20)
	r.expect("p/b", observe.Values{"service_time": 0.003, "backlog": 0})
	r.pass(8)
	r.expect("p/a", observe.Values{"input_rate": unknown, "load": unknown, "backlog": unknown, "parallelism": 4})
	r.pass(8)
	r.expect("p/a", observe.Values{"restarts": 1, "backlog": 1000})
	r.pass(1)
	r.Happenings()
	if _, err := r.Change("p/a", r.deployed.Pipelines[0].Nodes[1], 0); err == nil {
		t.Error("a change succeeds")
	}
	if got := r.Result(); math.Abs(got.Late*52-3) > 0.11 || got.OutOfObjective == 0 {
		t.Errorf("late %v, out of objective %v", got.Late, got.OutOfObjective)
	}
}

func TestTheBusiestTaskAgainstEveryWayOfDealing(t *testing.T) {
	for partitions := 1; partitions <= 7; partitions++ {
		for tasks := 1; tasks <= 4; tasks++ {
			for _, hot := range []float64{0, 0.2, 0.45, 0.9} {
				first := max(hot, 1/float64(partitions))
				want := 1.0
				for way := range int(math.Pow(float64(tasks), float64(partitions-1))) {
					loads := make([]float64, tasks)
					loads[0] = first
					for range partitions - 1 {
						loads[way%tasks] += (1 - first) / float64(partitions-1)
						way /= tasks
					}
					want = min(want, slices.Max(loads))
				}
				if got := dealtShare(tasks, partitions, hot); math.Abs(got-want) > 1e-12 {
					t.Errorf("%d partitions, %d tasks, hot %v: got %v, want %v", partitions, tasks, hot, got, want)
				}
			}
		}
	}
}

func TestSkewByChanceAgainstADispatcher(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, tasks := range []int{2, 4, 12, 64} {
		for _, parcel := range []int{1, 5, 25} {
			rounds, now := 3000/parcel, 0.0
			free, starts := make([]float64, tasks), make([][4]float64, tasks)
			for range rounds {
				records := make([]float64, tasks)
				for range tasks * parcel {
					records[random.IntN(tasks)]++
				}
				for i, work := range records {
					if work > 0 {
						now = max(now, starts[i][0])
						starts[i] = [4]float64{starts[i][1], starts[i][2], starts[i][3], max(now, free[i])}
						free[i] = starts[i][3] + work
					}
				}
			}
			if got, want := skewByChance(tasks, float64(parcel)), slices.Max(free)/float64(rounds*parcel); math.Abs(got/want-1) > 0.04 {
				t.Errorf("%d tasks, %d records in a parcel: got %.3f, want %.3f", tasks, parcel, got, want)
			}
		}
	}
}

const tangleModel = `
pipelines:
  p:
    allow_shedding: true
    nodes:
      src: {source: gen}
      other: {source: gen}
      some: {from: src, filter: id > 0}
      a: {from: [some, other, b], family: step, parallelism: {max: 64}}
      b: {from: a, family: step, parallelism: {max: 64}}
      out: {from: [b, src], sink: drop}
`

func TestEveryRecordIsAccountedForAndARunRepeats(t *testing.T) {
	play := func(seed uint64) (Result, *observe.Snapshot) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRig(t, tangleModel, fmt.Sprintf(`{seed: %d, noise: 0.1, gaps: 0.1, load: {shape: sine, rate: 0, to: 3000, every: 20s, jitter: 0.5}, nodes: {
  p/some: {selectivity: %f}, p/a: {service_time: 3ms, selectivity: %f, errors: 0.01, partitions: 16, hot: 0.2},
  p/b: {service_time: 1ms, shares: {a: 0.2, out: 0.8}}}}`, seed, random.Float64(), 2*random.Float64()))
		for range 20 {
			r.order(fmt.Sprintf("scale p/%c %d", 'a'+random.IntN(2), 1+random.IntN(16)))
			r.order(fmt.Sprintf("shed p/%s random %.1f", []string{"src", "a"}[random.IntN(2)], 0.1+random.Float64()/2))
			r.pass(3)
		}
		return r.Result(), r.seen
	}
	for seed := range uint64(8) {
		got, seen := play(seed)
		r := got.Records
		if math.Abs(r.Offered+r.Made-r.Delivered-r.Absorbed-r.Shed-r.Dead-r.Pending) > 0.01 || r.Delivered*r.Shed*r.Dead == 0 {
			t.Errorf("seed %d: %+v", seed, r)
		}
		if again, seenAgain := play(seed); !reflect.DeepEqual(got.Records, again.Records) || !reflect.DeepEqual(seen, seenAgain) {
			t.Errorf("seed %d takes another course the second time", seed)
		}
	}
}

func TestLoads(t *testing.T) {
	for load, want := range map[string]string{
		"7":                                      "10m0s [7 7 7 7 7]",
		"{shape: step, rate: 1, to: 9, at: 20s}": "10m0s [1 1 9 9 9]",
		"{shape: ramp, rate: 1, to: 9, at: 10s, for: 20s}":             "10m0s [1 1 5 9 9]",
		"{shape: sine, rate: 1, to: 9, every: 40s}":                    "10m0s [1 5 9 5 1]",
		"{shape: burst, rate: 1, to: 9, at: 10s, for: 5s, every: 20s}": "10m0s [1 9 1 9 1]",
		"{trace: 100=2}":                                            "10m0s [2 2 2 2 2]",
		"{trace: 0=2/10=4/20=0/60=8, scale: 2}":                     "1m10s [4 8 0 4 8] 0=2/10=4/20=0/60=8 has a row every 10s, but for gaps: 1, of up to 40s",
		"{trace: 0=2/10=4/10=8/20=8}":                               "30s [2 8 8 8 8] 0=2/10=4/10=8/20=8 repeats a time in 1",
		"{trace: 0=9/1=2/2=6/3=9, first_row: 2, rows: 2, row: 20s}": "40s [2 4 6 6 6]",
		"{trace: 0=3/1=3, row: 30s, mean: 1000}":                    "1m0s [1000 1000 1000 1000 1000]",
		"{trace: 0=0/1=0, mean: 5}":                                 "cannot be scaled",
		"{trace: 0=1, first_row: 2}":                                "has 1 rows, so it cannot begin at row 2",
		"{trace: 0=1/999999999=1}":                                  "over the limit of 10000000 steps",
		"{shape: stepp}":                                            `w.yaml:1:15: no shape "stepp"; did you mean "step"?`,
		"{shape: step, rate: 1}":                                    `a step load needs "to"`,
		"-1":                                                        "below the minimum",
	} {
		w, err := read(chainModel, "load: "+load+"\n"+chainFigures)
		got := fmt.Sprint(err)
		if err == nil {
			var rates []float64
			for second := 0.0; second <= 40; second += 10 {
				rates = append(rates, math.Round(w.Nodes["p/src"].Load.at(second)))
			}
			got = fmt.Sprint(w.Duration, " ", rates, " ", strings.Join(w.Notes, " "))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", load, got, want)
		}
	}
}

func TestFaultsOfAWorkload(t *testing.T) {
	for workload, want := range map[string]string{
		"version: 2":                      "has version 2, and this program reads 1",
		"duraton: 1m":                     `did you mean "duration"`,
		chainFigures:                      "p/src: its load is not known",
		"load: 1":                         "p/a: the service time of exact is not known",
		"pipelines: q":                    `no pipeline "q"`,
		"recording: .qm":                  "shows no pipeline of this model running",
		"nodes: {p/c: {}}":                `has no node "c"`,
		"events: [{at: 1s}]":              "the event does nothing",
		"events: [{stall: p/a}]":          `stall needs "for"`,
		"events: [{do: scale p/a}]":       "write it as: scale NODE N",
		"nodes: {p/a: {load: 5}}":         "only a source has a load",
		"nodes: {p/a: {service_time: 2}}": "write it with a unit",
		"nodes: {p/a: {service_time: {exakt: 1ms}}}": `did you mean "exact"`,
		"nodes: {p/a: {shares: {out: 0.5}}}":         `it feeds no node "out"`,
	} {
		if _, err := read(chainModel, workload); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", workload, err, want)
		}
	}
}

func TestMakingDoWithWhatIsKnown(t *testing.T) {
	const others = `
  idle: {nodes: {src: {source: gen}, out: {from: src, sink: drop}}}
  unseen: {target: flink, address: "http://flink.invalid"}
`
	w, err := readIn(chainModel+others, "nodes: {p/src: {load: 5}, p/a: {service_time: {exact: 2ms}}, p/b: {service_time: 1ms}}", true)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := w.Nodes["p/a"].ServiceTime.of(&observe.Node{Algorithm: "rough"}); !slices.Equal(w.Pipelines, []string{"p"}) || !reflect.DeepEqual(got, Constant(0.002)) {
		t.Errorf("the pipelines are %v, and rough takes %v", w.Pipelines, got)
	}
	for _, want := range []string{"p/a: rough has not been measured", "idle is left out", "unseen is left out"} {
		if !strings.Contains(strings.Join(w.Notes, "\n"), want) {
			t.Errorf("%q is not among the notes %q", want, w.Notes)
		}
	}
	r := &rig{Target: New(w), t: t, deployed: w.Model.Snapshot(observe.Stopped)}
	p, _ := r.deployed.Pipeline("p")
	p.State = observe.Started
	r.Follow(r.deployed, false)
	if r.pass(2); r.Figures()["stopped"] != 0 || r.Figures()["idle.stopped"] != 1 {
		t.Errorf("what is left out counts as stopped: %v", r.Figures())
	}
	if _, err := readIn(chainModel, "load: 5", true); err == nil {
		t.Error("a model of which nothing is known is simulated")
	}
}

func FuzzRead(f *testing.F) {
	f.Add("load: {shape: burst, rate: 1, to: 9e9, at: 0s, for: 5s}\nevents: [{slow: p/a, for: 1s, factor: 0}]\n" + chainFigures)
	f.Add("load: {trace: 0=2/10=4, mean: 5}\nstep: 1h\nnodes: {p/a: {service_time: 0s, hot: 1, partitions: 1}, p/b: {service_time: 24h}}")
	f.Fuzz(func(t *testing.T, workload string) {
		if _, err := read(chainModel, workload); err != nil {
			return
		}
		r := newRig(t, chainModel, workload)
		for range 20 {
			r.Happenings()
			r.Advance()
			r.Measure(r.deployed.Clone(), true)
		}
		for name, value := range r.Figures() {
			if !(value >= 0) || math.IsInf(value, 0) {
				t.Errorf("%s is %v", name, value)
			}
		}
	})
}
