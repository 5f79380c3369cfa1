package monitoring

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

var began = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// plant keeps the counters of src → half → work → out, where half passes every other record.
type plant struct {
	t       *testing.T
	monitor *Monitor
	now     time.Time
	state   observe.State
	tasks   int
	meters  [4]observe.Meter
}

const src, half, work, out = 0, 1, 2, 3

func newPlant(t *testing.T, tasks int) *plant {
	p := &plant{t: t, now: began, state: observe.Started}
	for i := range p.meters {
		p.meters[i] = observe.Meter{Received: make([]int64, min(i, 1)), Epoch: observe.Epoch{Began: began}}
	}
	p.rescale(tasks)
	p.monitor = &Monitor{Sample: p.sample}
	return p
}

func (p *plant) rescale(tasks int) {
	p.tasks = tasks
	p.meters[work].Epoch = observe.Epoch{Began: p.now, Tasks: make([]observe.TaskTime, tasks)}
}

func (p *plant) sample(context.Context, ...string) (observe.Sample, error) {
	run := observe.Run{Began: began}
	for _, m := range p.meters {
		m.Received, m.Latency = append([]int64(nil), m.Received...), m.Latency.Clone()
		m.Epoch.Tasks = append([]observe.TaskTime(nil), m.Epoch.Tasks...)
		run.Meters = append(run.Meters, m)
	}
	return observe.Sample{Runs: map[string]observe.Run{"p": run}, Deployed: &observe.Snapshot{
		Time: p.now, Slots: 10, Pipelines: []observe.Pipeline{{Name: "p", State: p.state, Nodes: []observe.Node{
			{Name: "src", Kind: observe.Source, Parallelism: 1},
			{Name: "half", Kind: observe.Filter, Parallelism: 1, From: []string{"src"}},
			{Name: "work", Kind: observe.Family, Parallelism: p.tasks, From: []string{"half"}},
			{Name: "out", Kind: observe.Sink, Parallelism: 1, From: []string{"work"}},
		}}},
	}}, nil
}

// run passes seconds in which the source is offered some records and reads some, and returns the last tick's snapshot.
func (p *plant) run(seconds int, offered, read int64, service, latency time.Duration) (last *observe.Snapshot) {
	for range seconds {
		p.now = p.now.Add(time.Second)
		p.meters[src].Queued += offered - read
		for i, in := range []int64{read, read, read / 2, read / 2} {
			m := &p.meters[i]
			m.Counts.In += in
			m.Counts.Out += []int64{read, read / 2, read / 2, read / 2}[i]
			m.Epoch.Records += in
			m.Latency.Add(latency, in)
			if i != src {
				m.Received[0] += in
			}
		}
		busy := service * time.Duration(read/2)
		p.meters[work].Epoch.Busy += busy
		for task := range p.meters[work].Epoch.Tasks {
			p.meters[work].Epoch.Tasks[task].Busy += busy / time.Duration(p.tasks)
		}
		last, _ = p.monitor.observe(p.t.Context(), true)
	}
	return last
}

var unknown = math.NaN()

func expect(t *testing.T, got, want observe.Values) {
	t.Helper()
	for name, value := range want {
		measured, known := got[name]
		if known == math.IsNaN(value) || known && math.Abs(measured-value) > 0.05*value {
			t.Errorf("%s is %v (known: %v), want %v", name, measured, known, value)
		}
	}
}

func TestDemandIsCarriedPastBackPressure(t *testing.T) {
	// One task of 2 ms takes 500/s, so the source reads 1,000 of the 4,000 that are due.
	p := newPlant(t, 1).run(10, 4000, 1000, 2*time.Millisecond, time.Second).Pipelines[0]
	expect(t, p.Nodes[src].Values, observe.Values{observe.InputRate: 4000, observe.OutputRate: 1000, observe.Backlog: 30_000})
	expect(t, p.Nodes[work].Values, observe.Values{
		observe.InputRate: 2000, observe.ServiceTime: 0.002, observe.Load: 4, observe.Capacity: 1, observe.Backlog: 15_000,
	})
	expect(t, p.Nodes[out].Values, observe.Values{observe.InputRate: 2000, observe.OutputRate: 500})
	expect(t, p.Values, observe.Values{
		observe.InputRate: 4000, observe.OutputRate: 500, observe.Load: 4, observe.Backlog: 30_000, observe.LatencyP99: 1,
	})
}

func TestDemandShowsWhileTheSourceIsHeldUpEntirely(t *testing.T) {
	p := newPlant(t, 1)
	p.run(5, 1000, 1000, time.Millisecond, time.Millisecond)
	values := p.run(5, 1000, 0, 0, 0).Pipelines[0].Nodes[work].Values
	expect(t, values, observe.Values{observe.InputRate: 500, observe.ServiceTime: unknown, observe.Load: unknown, observe.Latency: unknown})
}

func TestObservablesForgetWhatIsOlderThanTheWindow(t *testing.T) {
	p := newPlant(t, 2)
	p.run(100, 2000, 2000, 2*time.Millisecond, 10*time.Second)
	s := p.run(3, 200, 200, time.Millisecond, 5*time.Millisecond)
	expect(t, s.Pipelines[0].Nodes[work].Values, observe.Values{
		observe.InputRate: 100, observe.ServiceTime: 0.001, observe.Load: 0.05, observe.Skew: 1, observe.LatencyP99: 0.005,
	})
	if len(p.monitor.history) > 4 {
		t.Errorf("%d samples are kept", len(p.monitor.history))
	}
}

func TestWorkIsMeasuredAnewAfterAChange(t *testing.T) {
	p := newPlant(t, 1)
	p.run(10, 1000, 1000, 2*time.Millisecond, time.Millisecond)
	p.rescale(4)
	s, _ := p.monitor.Observe(t.Context())
	expect(t, s.Pipelines[0].Nodes[work].Values, observe.Values{
		observe.InputRate: 500, observe.ServiceTime: unknown, observe.Capacity: unknown, observe.Load: unknown,
	})
	s = p.run(1, 1000, 1000, 400*time.Microsecond, time.Millisecond)
	expect(t, s.Pipelines[0].Nodes[work].Values, observe.Values{observe.ServiceTime: 0.0004, observe.Capacity: 0.05})
	expect(t, s.Values, observe.Values{observe.FreeSlots: 6})
}

func TestFlatOutSourceOffersWhatIsTaken(t *testing.T) {
	p := newPlant(t, 1)
	p.meters[src].FlatOut = true
	s := p.run(5, 1000, 1000, 2*time.Millisecond, time.Millisecond)
	expect(t, s.Pipelines[0].Values, observe.Values{observe.Load: 1})
	if !s.Pipelines[0].FlatOut {
		t.Error("the pipeline is not marked as flat out")
	}
}

func TestStoppedPipelineKeepsItsCountsAndHasNoRates(t *testing.T) {
	p := newPlant(t, 1)
	p.run(5, 1000, 1000, time.Millisecond, time.Millisecond)
	p.state = observe.Stopped
	s, _ := p.monitor.Observe(t.Context())
	node := s.Pipelines[0].Nodes[work]
	expect(t, node.Values, observe.Values{observe.InputRate: unknown, observe.Load: unknown})
	if node.Counts.In != 2500 {
		t.Errorf("counted %+v, want 2500 in", node.Counts)
	}
}

func TestSheddingAndRestartsCountWithinTheWindow(t *testing.T) {
	p := newPlant(t, 1)
	p.meters[work].Counts.Shed, p.meters[work].Restarts = 900, 5
	p.run(10, 1000, 1000, time.Millisecond, time.Millisecond)
	p.meters[work].Counts.Shed += 200 // of the 1,000 that arrive in 2 s
	p.meters[work].Restarts += 2
	expect(t, p.run(1, 1000, 1000, 0, 0).Pipelines[0].Nodes[work].Values, observe.Values{observe.ShedRatio: 0.2, observe.Restarts: 2})
	expect(t, p.run(4, 1000, 1000, 0, 0).Pipelines[0].Nodes[work].Values, observe.Values{observe.ShedRatio: 0, observe.Restarts: 0})
	expect(t, p.run(4, 0, 0, 0, 0).Pipelines[0].Nodes[work].Values, observe.Values{observe.ShedRatio: unknown})
}

func TestResumedCountsAddToTheTotalsButNotToTheRates(t *testing.T) {
	p := newPlant(t, 1)
	p.meters[out].Earlier, p.meters[out].Trouble = observe.Counts{In: 1e6, Out: 1e6 - 1, Dead: 1}, "the disk is full"
	node := p.run(2, 1000, 1000, 0, 0).Pipelines[0].Nodes[out]
	expect(t, node.Values, observe.Values{observe.OutputRate: 500, observe.Errors: 0})
	if want := (observe.Counts{In: 1_001_000, Out: 1_000_999, Dead: 1}); node.Counts != want || node.Trouble != "the disk is full" {
		t.Errorf("got %+v and the trouble %q, want %+v and the sink's", node.Counts, node.Trouble, want)
	}
}
