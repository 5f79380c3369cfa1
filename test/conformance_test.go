package test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
	"github.com/qualimaster/qualimaster/layers/api"
)

// Every target plays the same story to the shipped policy: the node orders/price takes recordTime
// for a record and starts with one task, and its load goes from calm to a surge and back.
// The recording of that is then held to one contract.
const (
	calmRate, surgeRate = 8, 50
	recordTime          = 0.05
	pricing             = "orders/price"
)

var storyModel = fmt.Sprintf(`pipelines:
  orders:
    nodes:
      incoming: {source: sequence, with: {schedule: "0s=%d, 6s=%d, 13s=%[1]d", keys: 50}}
      price: {from: incoming, family: tally, key: key, with: {delay: 50ms}, parallelism: {max: 8}}
      ledger: {from: price, sink: discard}
`, calmRate, surgeRate)

func price(s api.Status) api.NodeStatus { return s.Pipelines["orders"].Nodes["price"] }

func (p project) awaitPrice(what string, holds func(api.NodeStatus) bool) api.NodeStatus {
	p.Helper()
	return price(p.awaitStatus(what, func(s api.Status) bool { return holds(price(s)) }))
}

func (p project) awaitShrink() {
	p.Helper()
	peak := 0
	p.awaitPrice("it has shrunk", func(n api.NodeStatus) bool {
		peak = max(peak, n.Parallelism)
		return n.Parallelism > 0 && n.Parallelism < peak
	})
}

func TestTheLiveTargetConforms(t *testing.T) {
	p := newProject(t, "qm.yaml", storyModel)
	p.leisurely = true
	h := p.launch("")
	p.awaitShrink()
	p.run(1, "qmctl scale orders/price 9", "outside its parallelism")
	h.end(syscall.SIGINT, 0)
	p.expectConformance(".qm/recording")
}

func TestTheSimulatedTargetConforms(t *testing.T) {
	for name, model := range map[string]string{
		"as the host": storyModel,
		"as a job":    "pipelines: {orders: {target: flink, address: 'http://127.0.0.1', parallelism: {max: 8}, nodes: {incoming: {}, price: {from: incoming}}}}",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "qm.yaml", model, "story.yaml", fmt.Sprintf(`version: 1
duration: 3m
load: {shape: burst, rate: %d, to: %d, at: 20s, for: 1m}
nodes: {orders/price: {service_time: 50ms}}
events: [{at: 170s, do: scale orders/price 9}]`, calmRate, surgeRate))
			p.run(0, "qmctl simulate --workload story.yaml --record story")
			p.expectConformance("story")
		})
	}
}

// moment is a step of the engine, with the node as its snapshot shows it.
type moment struct {
	recording.Step
	pipeline *observe.Pipeline
	node     *observe.Node
}

type course []moment

func (p project) course(dir string) (s course) {
	for entry, err := range recording.Read(filepath.Join(p.dir, dir)) {
		p.must(err)
		if pipeline, n, err := entry.Snapshot.Node(pricing); err == nil && pipeline.State == observe.Started {
			s = append(s, moment{entry.Step, pipeline, n})
		}
	}
	return s
}

// rescales calls a function for each plan of the policy that was applied, at the moment of its outcome.
func (s course) rescales(each func(at, tasks int)) {
	for i, m := range s {
		for _, d := range m.Decisions {
			if d.Tactic == "" || d.Outcome == nil || d.Outcome.Result != command.Applied {
				continue
			}
			if c, _ := command.Parse(strings.Fields(d.Commands[0])...); c.Op == command.Scale {
				each(i, c.Tasks)
			}
		}
	}
}

func (s course) sizes() (sizes []int) {
	s.rescales(func(_, tasks int) { sizes = append(sizes, tasks) })
	return sizes
}

func (s course) values(name string) (values []float64) {
	for _, m := range s {
		if value, known := m.node.Values[name]; known {
			values = append(values, value)
		}
	}
	return values
}

func near(want float64) func(float64) bool {
	return func(got float64) bool { return math.Abs(got-want) <= 0.2*want }
}

func (p project) expectConformance(dir string) course {
	p.Helper()
	s := p.course(dir)
	for name, check := range contract {
		if err := check(s); err != nil {
			p.Errorf("want that %s, but %v", name, err)
		}
	}
	return s
}

var contract = map[string]func(course) error{
	"what is not measured is unknown, and not zero": func(s course) error {
		for _, name := range []string{observe.ServiceTime, observe.Skew, observe.EnactmentDelay} {
			if slices.Contains(s.values(name), 0) {
				return fmt.Errorf("%s is %v", name, s.values(name))
			}
		}
		return nil
	},
	"input_rate is what is offered, also in overload": func(s course) error {
		overloaded := slices.DeleteFunc(slices.Clone(s), func(m moment) bool { return m.node.Parallelism > 2 })
		rates := overloaded.values(observe.InputRate)
		if !slices.ContainsFunc(rates, near(calmRate)) || !slices.ContainsFunc(rates, near(surgeRate)) {
			return fmt.Errorf("with too few tasks for the surge it is %.0f", rates)
		}
		return nil
	},
	"service_time leaves out all waiting": func(s course) error {
		// With three tasks or more for the calm rate, each waits for over six times as long as it works.
		idling := slices.DeleteFunc(slices.Clone(s), func(m moment) bool {
			return m.node.Parallelism < 3 || m.node.Values[observe.InputRate] > 1.2*calmRate
		})
		times := slices.Sorted(slices.Values(idling.values(observe.ServiceTime)))
		if len(times) == 0 || times[len(times)/2] < 0.9*recordTime || times[len(times)/2] > 4*recordTime {
			return fmt.Errorf("it is %.4f", times)
		}
		return nil
	},
	"a backlog builds up and goes": func(s course) error {
		backlogs := s.values(observe.Backlog)
		peak := slices.Index(backlogs, slices.Max(append(backlogs, 0)))
		if peak < 0 || backlogs[peak] < surgeRate/2 || slices.Min(backlogs[peak:]) > calmRate/2 {
			return fmt.Errorf("it is %.0f", backlogs)
		}
		return nil
	},
	"counts never fall, and shares lie from 0 to 1": func(s course) error {
		for i := 1; i < len(s); i++ {
			n, before := s[i].node, s[i-1].node.Counts
			busy, blocked := n.Values[observe.Capacity], n.Values[observe.Blocked]
			if n.Counts.In < before.In || n.Counts.Out < before.Out || min(busy, blocked) < 0 || max(busy, blocked) > 1 {
				return fmt.Errorf("%+v follows %+v", n, before)
			}
		}
		return nil
	},
	"the policy grows the node to carry the surge, and then shrinks it": func(s course) error {
		sizes := s.sizes()
		if len(sizes) < 2 || float64(slices.Max(sizes)) < surgeRate*recordTime || sizes[len(sizes)-1] >= slices.Max(sizes) {
			return fmt.Errorf("its sizes are %v", sizes)
		}
		return nil
	},
	"a rescale is in force when it is called applied, and its cost is then told": func(s course) (err error) {
		s.rescales(func(at, tasks int) {
			n := s[at].node
			delay, known := n.Values[observe.EnactmentDelay]
			if n.Parallelism != tasks || !known || delay < n.Values[observe.EnactmentPause] || len(s[at:].values(observe.EnactmentPause)) == 0 {
				err = fmt.Errorf("after an order for %d tasks it is %+v", tasks, n)
			}
		})
		return err
	},
	"a command beyond the bounds is rejected, and changes nothing": func(s course) error {
		for i, m := range s {
			for _, d := range m.Decisions {
				if d.Trigger == engine.OrderTrigger && slices.Contains(d.Commands, "scale orders/price 9") {
					if d.Outcome.Result != command.Rejected || m.node.Parallelism != s[i-1].node.Parallelism {
						return fmt.Errorf("it ends as %v", d)
					}
					return nil
				}
			}
		}
		return fmt.Errorf("none of %d steps has such a command", len(s))
	},
	"the policy orders only what the target declares": func(s course) error {
		for _, m := range s {
			for _, plan := range m.Plans {
				for _, c := range plan.Commands {
					if cannot := m.pipeline.Job.Cannot(string(c.Op)); cannot != "" {
						return fmt.Errorf("it orders %s, and %s", c, cannot)
					}
				}
			}
		}
		return nil
	},
}
