package petri_test

import (
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
)

// running is src → a → b → out after some seconds at 100 records a second, where a passes on one record in four.
func running(seconds int64, algorithm string, serviceTime float64) *observe.Snapshot {
	node := func(name, from string, kind observe.Kind, in, out int64) observe.Node {
		n := observe.Node{
			Name: name, Kind: kind, Parallelism: 1, Counts: observe.Counts{In: in * seconds, Out: out * seconds},
			Values: observe.Values{observe.InputRate: float64(in), observe.OutputRate: float64(out)},
		}
		if from != "" {
			n.From = []string{from}
		}
		return n
	}
	a, b := node("a", "src", observe.Family, 100, 25), node("b", "a", observe.Family, 25, 25)
	a.Algorithm, a.Parallelism, a.Values[observe.ServiceTime], a.Values[observe.Skew] = algorithm, 2, serviceTime, 1.5
	b.Algorithm = "slow"
	s := &observe.Snapshot{Time: time.Unix(seconds, 0), Pipelines: []observe.Pipeline{{
		Name: "p", State: observe.Started,
		Nodes: []observe.Node{node("src", "", observe.Source, 100, 100), a, b, node("out", "b", observe.Sink, 25, 25)},
	}}}
	s.Derive()
	return s
}

func TestCalibrationTakesTheLatestRun(t *testing.T) {
	c := petri.NewCalibration(pipeline(t, "a src 2 demand: 1s", "b a 1 demand: 8ms"))
	if _, err := c.Result(); err == nil {
		t.Error("there is a result without a snapshot")
	}
	for _, s := range []*observe.Snapshot{
		running(8, "slow", 0.5), running(9, "slow", 0.5),
		running(1, "fast", 0.001), running(2, "slow", 0.002), running(5, "slow", 0.006),
	} {
		c.Add(s)
	}
	p, err := c.Result()
	if err != nil {
		t.Fatal(err)
	}
	r := estimate(t, p.Pipeline, 2*p.Rate)
	near(t, "a's demand, by records", r.Nodes["a"].Demand, 0.005, 1e-9)
	near(t, "a's busiest task", r.Nodes["a"].Busiest, 200*0.005/2*1.5, 1e-9)
	near(t, "b's utilisation, by its stated demand", r.Nodes["b"].Utilization, 50*0.008, 1e-9)
	near(t, "the other algorithm's demand", p.Nodes[1].Demands["fast"].Value, 0.001, 1e-9)

	other := petri.NewCalibration(pipeline(t, "b src 1 demand: 1s", "a b 1 demand: 1s"))
	other.Add(running(1, "slow", 0.002))
	if _, err := other.Result(); err == nil {
		t.Error("a run of another topology is taken")
	}
}

func TestAJobThatFallsBehindIsStillSentEveryRecord(t *testing.T) {
	c := petri.NewCalibration(pipeline(t, "a src 2 demand: 1s", "b a 1 demand: 1ms"))
	for seconds := range int64(5) {
		s := running(seconds, "slow", 0.05)
		job := &s.Pipelines[0]
		job.Job, job.Nodes[1].Counts.In = &observe.Job{}, 40*seconds // of the 100 that it is sent
		c.Add(s)
	}
	p, err := c.Result()
	if err != nil {
		t.Fatal(err)
	}
	near(t, "a's utilisation", estimate(t, p.Pipeline, 10).Nodes["a"].Utilization, 10*0.05/2, 1e-9)
}

func TestRunningSeesThroughBackPressureAndShedding(t *testing.T) {
	now := &running(0, "slow", 0.04).Pipelines[0]
	now.Nodes[1].Values[observe.OutputRate] = 10 // a is overloaded
	stated := pipeline(t, "a src 1 demand: 1s, weight: 100", "b a 1 demand: 8ms")
	p := petri.Running(now, stated)
	r := estimate(t, p, p.Rate)
	near(t, "a's load", r.Nodes["a"].Load, 2, 1e-9)
	near(t, "b's load", r.Nodes["b"].Load, 25*0.008, 1e-9)

	now.Nodes[1].Shedding = observe.Shedding{Shedder: "random", Argument: "0.8"}
	now.Nodes[1].Values[observe.ShedRatio], now.Nodes[2].Values[observe.InputRate], now.Nodes[3].Values[observe.InputRate] = 0.8, 5, 5
	p = petri.Running(now, stated)
	near(t, "a's load as it sheds", estimate(t, p, p.Rate).Nodes["a"].Load, 0.4, 1e-9)
	p.Nodes[1].Shed = 0
	near(t, "b's load once a stops", estimate(t, p, p.Rate).Nodes["b"].Load, 25*0.008, 1e-9)
	near(t, "the stated weight, untouched", stated.Nodes[1].Flows[0].Weight.Value, 100, 0)
}

func TestAnEditedPipelineBorrowsTheFiguresOfItsNamesakes(t *testing.T) {
	version := func() *petri.Pipeline { return petri.Outline(&running(1, "fast", 0).Pipelines[0]) }
	measured, edited := version(), version()
	for i := range measured.Nodes {
		measured.Nodes[i].Demand.Value = 0.001
	}
	measured.Nodes[1].Flows[0].Weight.Value = 4
	edited.Nodes[2].Demand.Value, edited.Nodes[3].Name = 0.02, "renamed"
	edited.Borrow(measured)
	p, err := edited.Estimate(100)
	if err != nil {
		t.Fatal(err)
	}
	for name, load := range map[string]float64{"a": 100 * 0.001 / float64(edited.Nodes[1].Tasks), "b": 25 * 0.02, "renamed": 0} {
		if got := p.Nodes[name].Load; got < load-1e-9 || got > load+1e-9 {
			t.Errorf("%s has a load of %g, want %g", name, got, load)
		}
	}
}
