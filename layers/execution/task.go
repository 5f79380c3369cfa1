package execution

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/execution/chain"
	"github.com/qualimaster/qualimaster/layers/execution/operator"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// A task's requests beyond this rate are dropped, so that it cannot flood the policy.
const (
	requestsPerSecond = 10
	requestBurst      = 100
)

// task is one instance of a node's algorithm, and that algorithm's sdk.Host.
type task struct {
	node      *node
	member    spec.Member
	algorithm sdk.Algorithm
	requests  *rate.Limiter
	clock     atomic.Pointer[stopwatch] // once it works for the node

	mu        sync.Mutex
	qualities observe.Values
	askedFor  string // a subscription
	askedAt   time.Time
}

// startTasks starts a node's last count tasks side by side: all of them, or none.
func startTasks(n *node, deployed observe.Node, count int) ([]*task, error) {
	return startTasksBy(n.run.ctx, n.run.worker.StartMember, n, deployed, count)
}

func startTasksBy(ctx context.Context, startMember MemberStarter, n *node, deployed observe.Node, count int) ([]*task, error) {
	tasks := make([]*task, count)
	var starts errgroup.Group
	for i := range tasks {
		starts.Go(func() (err error) {
			tasks[i], err = startTask(ctx, startMember, n, deployed, machineOf(deployed, deployed.Parallelism-count+i))
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		_ = closeTasks(slices.DeleteFunc(tasks, func(t *task) bool { return t == nil })) // the first error says more
		return nil, err
	}
	return tasks, nil
}

// machineOf is empty where the task has been given no place.
func machineOf(deployed observe.Node, task int) string {
	if task < len(deployed.Machines) {
		return deployed.Machines[task]
	}
	return ""
}

func startTask(ctx context.Context, startMember MemberStarter, n *node, deployed observe.Node, machine string) (*task, error) {
	t := &task{node: n, qualities: observe.Values{}, requests: rate.NewLimiter(requestsPerSecond, requestBurst)}
	if n.Kind == observe.Window {
		t.algorithm = operator.NewWindow(n.Node)
		return t, nil
	}
	var err error
	if t.member, err = n.Family.Member(deployed.Algorithm); err != nil {
		return nil, err
	}
	start := func(member spec.Member, setup sdk.Setup) (sdk.Algorithm, error) {
		member.Machine = machine
		return startMember(ctx, member, setup)
	}
	setup := sdk.Setup{
		Family: n.Family.Name, Member: t.member.Name, Inputs: n.Inputs, Outputs: n.Outputs,
		Partitions: n.Partitions, Params: deployed.Parameters, Host: t,
	}
	if sub := n.SubPipelines[t.member.Name]; sub != nil {
		t.algorithm, err = chain.Start(sub, setup, start)
	} else {
		t.algorithm, err = start(t.member, setup)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func closeTasks(tasks []*task) error {
	return forEach(tasks, func(_ int, t *task) error { return t.algorithm.Close() })
}

// forEach calls do for all tasks side by side, and returns the first error.
func forEach(tasks []*task, do func(index int, t *task) error) error {
	var calls errgroup.Group
	for i, t := range tasks {
		calls.Go(func() error { return do(i, t) })
	}
	return calls.Wait()
}

// keepsState reports whether the task has anything to hand over, or any use for it.
func (t *task) keepsState() bool { return t.node.Kind == observe.Window || t.member.State != "" }

// Report implements sdk.Host.
func (t *task) Report(quality string, value float64) {
	if !slices.Contains(t.member.Reports, quality) || math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.qualities[quality] = value
}

// Request implements sdk.Host.
func (t *task) Request(request sdk.Request) {
	if request.Subscribe {
		t.steer(request)
		return
	}
	if !t.requests.Allow() {
		return
	}
	subject := observe.Subject(t.node.run.pipeline, cmp.Or(request.Node, t.node.Name))
	wish := command.Command{Op: command.Set, Subject: subject, Name: request.Param, Value: request.Value}
	if request.Algorithm != "" {
		wish = command.Command{Op: command.Switch, Subject: subject, Name: request.Algorithm}
	}
	t.node.run.worker.Notify(event.Event{Kind: event.Request, Subject: t.node.subject(), Reason: request.Reason, Request: &wish})
}

// Progress implements sdk.Host. Only a subprocess has a deadline, which its launcher keeps.
func (*task) Progress() {}

// Restarting implements sdk.Supervised. The lost time is a fault, and must not look like load.
func (t *task) Restarting(cause error) {
	if clock := t.clock.Load(); clock != nil {
		clock.discard()
	}
	t.node.meter.restarted()
	t.node.warn("restarting a plugin", cause)
}

// InTransit implements sdk.Distant. That time must not look like load either, as it shrinks when parcels grow.
func (t *task) InTransit(took time.Duration) {
	if clock := t.clock.Load(); clock != nil {
		clock.excuse(took)
	}
	t.node.transit.learn(took)
}

// describeTasks adds the tasks' processes, their machines and memory, and the mean of each reported quality.
func describeTasks(tasks []*task, m *observe.Meter) {
	sums, reporters := observe.Values{}, observe.Values{}
	for _, t := range tasks {
		t.mu.Lock()
		for quality, value := range t.qualities {
			sums[quality] += value
			reporters[quality]++
		}
		t.mu.Unlock()

		machine := t.node.run.worker.Machine
		for _, process := range processesOf(t.algorithm) {
			m.PIDs, machine = append(m.PIDs, process.PID()), process.Machine()
			if bytes := process.Memory(); bytes > 0 {
				m.Gauges[observe.Memory] += float64(bytes)
			}
		}
		if machine != "" && t.node.Kind == observe.Family {
			m.Machines = append(m.Machines, machine)
		}
	}
	for quality, sum := range sums {
		m.Gauges[quality] = sum / reporters[quality]
	}
}

func processesOf(algorithm sdk.Algorithm) (processes []sdk.Subprocess) {
	switch a := algorithm.(type) {
	case sdk.Subprocess:
		return []sdk.Subprocess{a}
	case *chain.Chain:
		for _, part := range a.Parts() {
			processes = append(processes, processesOf(part)...)
		}
	}
	return processes
}
