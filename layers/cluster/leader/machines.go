package leader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/cluster"
)

// Watch implements coordination.Cluster.
func (t *Target) Watch(changed func()) { t.update(func() { t.watcher = changed }) }

func (t *Target) announce() {
	var watcher func()
	t.update(func() { watcher = t.watcher })
	if t.ctx.Err() == nil {
		watcher()
	}
}

// Workers implements coordination.Cluster.
func (t *Target) Workers() (workers []observe.Machine, mayProvision int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(t.peers)) {
		if p, card := t.peers[name], t.roster[name]; p.present() {
			workers = append(workers, observe.Machine{
				Name: name, Slots: card.Slots, Available: true, Values: p.values, Devices: card.Devices,
				Provisioned: t.Provisioner.Owns(name), Draining: card.Leaving,
			})
		}
	}
	return workers, t.Provisioner.Room(slices.Collect(maps.Keys(t.roster)))
}

// Tell implements coordination.Cluster.
func (t *Target) Tell(machines []observe.Machine) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.machines = nil
	for _, m := range machines {
		t.machines = append(t.machines, observe.Machine{Name: m.Name, Available: m.Available, Used: m.Used, Draining: m.Draining})
	}
}

// Pin implements coordination.Cluster.
func (t *Target) Pin(p *model.Pipeline) (worker string, err error) {
	worker = t.FilesOf(p.Name)
	at := slices.IndexFunc(p.Nodes, (*model.Node).IsLocal)
	switch {
	case at < 0:
		return "", nil
	case worker == "":
		return "", fmt.Errorf("%s has its files or its address on one machine; name that worker in the hosts' setting files_on", p.Nodes[at].Name)
	}
	return worker, nil
}

// Provision implements coordination.Cluster.
func (t *Target) Provision() (worker string, err error) {
	return t.Provisioner.Start(t.ctx, func() (names []string) {
		workers, _ := t.Workers()
		for _, m := range workers {
			names = append(names, m.Name)
		}
		return names
	})
}

// members names the workers that ZooKeeper knows, whether they answer or not.
func (t *Target) members() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.roster))
}

// Dismiss implements coordination.Cluster.
func (t *Target) Dismiss(worker string) error {
	p := t.peer(worker)
	p.tell("Dismiss", cluster.Nothing{})
	err := t.await(func() bool { return p == nil || t.roster[worker].Process != p.process })
	if err == nil && t.Provisioner.Owns(worker) {
		err = t.Provisioner.Stop(t.ctx, worker)
	}
	return err
}

// Probe asks the first worker that offers a device how that is.
func (t *Target) Probe(ctx context.Context, device string) (observe.Device, error) {
	workers, _ := t.Workers()
	at := slices.IndexFunc(workers, func(m observe.Machine) bool { return slices.Contains(m.Devices, device) })
	if at < 0 {
		return observe.Device{}, errors.New("no worker offers it; name it in a worker's setting devices")
	}
	return ask[observe.Device](ctx, t.peer(workers[at].Name), "Probe", device)
}

// ask is a call that is not waited for once the context ends.
func ask[T any](ctx context.Context, p *peer, method string, argument any) (none T, _ error) {
	var answer T
	answered := make(chan error, 1)
	go func() { answered <- p.call(method, argument, &answer) }()
	select {
	case err := <-answered:
		return answer, err
	case <-ctx.Done():
		return none, fmt.Errorf("the worker does not answer: %w", ctx.Err())
	}
}
