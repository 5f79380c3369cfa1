// Package leader runs pipelines on a cluster's workers, for the host that leads it.
package leader

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/cluster"
	"github.com/qualimaster/qualimaster/layers/cluster/keeper"
	"github.com/qualimaster/qualimaster/layers/cluster/line"
	"github.com/qualimaster/qualimaster/layers/cluster/provision"
)

// Config is what a Target is made of.
type Config struct {
	Model       *model.Model
	Keeper      *keeper.Keeper
	Term        *keeper.Term
	Exchange    *line.Exchange
	Provisioner *provision.Provisioner
	// FilesOf names the worker that has a pipeline's files, if the settings name one.
	FilesOf func(pipeline string) string
	// Notify takes the workers' events. It must not block.
	Notify func(event.Event)
	Log    *slog.Logger
}

// Target is coordination's Target and Cluster for one term. What it has started goes on after that.
type Target struct {
	Config
	ctx context.Context

	mu       sync.Mutex
	changed  *sync.Cond // on a change of the peers or runs, and at the end of the term
	roster   cluster.Roster
	peers    map[string]*peer
	runs     map[string]*run
	machines []observe.Machine // as coordination has them
	watcher  func()
	// opened says that it is too late to take over a run.
	opened bool
}

// Open returns once it knows the workers, and what they run. The term lasts no longer than the context.
func Open(ctx context.Context, config Config) (*Target, error) {
	t := &Target{Config: config, ctx: ctx, peers: map[string]*peer{}, watcher: func() {}}
	t.changed = sync.NewCond(&t.mu)
	context.AfterFunc(ctx, func() { t.update(func() {}) })
	if err := t.readAssignments(); err != nil {
		return nil, err
	}
	go t.Keeper.WatchWorkers(ctx, t.seeWorkers)
	if err := t.await(func() bool { t.opened = t.knowsAll(); return t.opened }); err != nil {
		return t, err
	}
	go t.Provisioner.Sweep(ctx, t.members)
	return t, nil
}

// update makes a change under the lock, and wakes whoever awaits one.
func (t *Target) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	t.changed.Broadcast()
}

// await asks a condition under the lock until it holds, or the term ends.
func (t *Target) await(holds func() bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.ctx.Err() == nil && !holds() {
		t.changed.Wait()
	}
	return t.ctx.Err()
}

// run returns a copy of what is known of a pipeline's latest run, and the pipeline as the model declares it.
func (t *Target) run(pipeline string) (r run, declared observe.Pipeline) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.runs[pipeline]; known != nil {
		r = *known
	}
	if p := t.Model.Pipeline(pipeline); p != nil {
		declared = p.Snapshot(observe.Started)
	}
	r.Pipeline = pipeline
	return r, declared
}

// Resumes implements coordination.Target.
func (t *Target) Resumes(pipeline string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.runs[pipeline] != nil && t.runs[pipeline].Resumes
}

// Forget implements coordination.Target. That is stored when the pipeline is launched.
func (t *Target) Forget(pipeline string) error {
	t.update(func() {
		if r := t.runs[pipeline]; r != nil {
			r.Resumes = false
		}
	})
	return nil
}

// Check finds nothing, as only the home can, which does so in Launch.
func (*Target) Check(string) fault.List { return nil }

// Launch implements coordination.Target.
func (t *Target) Launch(deployed observe.Pipeline) ([]observe.Node, error) {
	r, declared := t.run(deployed.Name)
	home := t.peer(deployed.Home)
	if home == nil {
		return nil, observe.ErrMachineLost
	}
	r = run{assignment: assignment{Run: cluster.Run{Pipeline: deployed.Name}, Worker: home.name, Resumes: r.Resumes}, home: home}
	if err := t.assign(&r); err != nil {
		return nil, err
	}
	var launched []cluster.Deployment
	asked := cluster.Launching{Run: r.Run, Fresh: !r.Resumes, Nodes: cluster.Deployments(declared, deployed.Nodes...)}
	if err := home.call("Launch", asked, &launched); err != nil {
		return nil, home.blame(err)
	}
	return cluster.Nodes(declared, launched)
}

// Connect implements coordination.Target.
func (t *Target) Connect(pipeline string) error {
	r, _ := t.run(pipeline)
	// From here on a record may have been delivered, so the next run must not begin afresh.
	r.Resumes, r.Running = true, true
	if err := t.assign(&r); err != nil {
		return err
	}
	err := r.home.call("Connect", r.Run, nil)
	if err != nil {
		r.Running = false
		return errors.Join(r.home.blame(err), t.assign(&r))
	}
	return nil
}

// Change implements coordination.Target.
func (t *Target) Change(pipeline string, next observe.Node) error {
	r, declared := t.run(pipeline)
	err := r.home.call("Change", cluster.Change{Run: r.Run, Node: cluster.Deployments(declared, next)[0]}, nil)
	if errors.Is(err, observe.ErrMachineLost) {
		return fmt.Errorf("worker %s, the home of pipeline %s, was lost meanwhile", r.Worker, pipeline)
	}
	return err
}

// CallOff implements coordination.Target.
func (t *Target) CallOff(pipeline, node string) {
	if r, _ := t.run(pipeline); r.Running {
		go r.home.tell("CallOff", cluster.Change{Run: r.Run, Node: cluster.Deployment{Name: node}})
	}
}

// Stop implements coordination.Target.
func (t *Target) Stop(pipeline string) {
	t.update(func() {
		r := t.runs[pipeline]
		r.stopping = true
		go r.home.tell("Stop", r.Run)
	})
}

// Wait implements coordination.Target. Its error is observe.ErrMachineLost if the run should go on elsewhere.
func (t *Target) Wait(pipeline string) error {
	r, _ := t.run(pipeline)
	var outcome cluster.Outcome
	lost := r.home.call("Wait", r.Run, &outcome) != nil
	r, _ = t.run(pipeline)
	if r.Running, r.Resumes, r.Finished = false, !outcome.Finished, outcome.Finished; !lost {
		r.last = outcome.Last
	}
	if err := t.assign(&r); err != nil {
		return err
	}
	go r.home.tell("Release", r.Run)
	switch {
	case outcome.Failure != "":
		return errors.New(outcome.Failure)
	case outcome.Finished || r.stopping:
		return nil
	}
	return observe.ErrMachineLost
}

// Left implements coordination.Cluster.
func (t *Target) Left(pipeline string) (home string, nodes []observe.Node, finished bool) {
	r, declared := t.run(pipeline)
	if r.home == nil {
		return "", nil, r.Finished
	}
	nodes, err := cluster.Nodes(declared, r.home.kept[pipeline])
	if err != nil {
		r.home.tell("Release", r.Run)
		return "", nil, false
	}
	return r.Worker, nodes, false
}
