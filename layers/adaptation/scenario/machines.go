package scenario

import (
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// workers is the cluster with which a test begins.
type workers struct {
	machines    []observe.Machine
	provisioner provisioner
}

type provisioner struct {
	limit  int
	worker observe.Machine
}

// placement is the machines that a node's tasks are to be on, in any order.
type placement struct {
	subject  string
	machines []string
}

func (p parser) workers(test *yamldoc.Node) *workers {
	listed, n := test.Get(machines), test.Get("provisioner")
	if listed == nil {
		p.needCluster(n)
		return nil
	}
	w := &workers{}
	for _, entry := range p.Entries(listed) {
		w.machines = append(w.machines, p.machine(entry))
	}
	if n != nil && p.Keys(n, provisionerKeys.Names()...) {
		w.provisioner = provisioner{p.Int(n.Get("limit"), 0, most, 1), p.offer(n)}
		w.provisioner.worker.Provisioned = true
	}
	return w
}

func (p parser) needCluster(n *yamldoc.Node) {
	if n != nil && !p.clustered {
		p.Fail(n.KeyPlace, "%s needs a cluster; give the test its workers, as in machines: {w1: 4, w2: 4}", n.Key)
	}
}

// machine reads a worker's entry, which may be just its slots.
func (p parser) machine(n *yamldoc.Node) observe.Machine {
	if !n.Is(yamldoc.Mapping) {
		return observe.Machine{Name: n.Key, Slots: p.Int(n, 0, most, 0), Available: true}
	}
	p.Keys(n, machineKeys.Names()...)
	m := p.offer(n)
	m.Name, m.Provisioned = n.Key, p.Bool(n.Get("provisioned"), false)
	return m
}

func (p parser) offer(n *yamldoc.Node) observe.Machine {
	if n.Get(observe.Slots) == nil {
		p.Fail(n.KeyPlace, "%s has no slots; add them, as in slots: 4", n.Key)
	}
	return observe.Machine{Slots: p.Int(n.Get(observe.Slots), 0, most, 0), Devices: p.names(n.Get("devices")), Available: true}
}

func (p parser) names(n *yamldoc.Node) (names []string) {
	for _, item := range p.OneOrMany(n) {
		name, _ := p.Text(item)
		names = append(names, name)
	}
	return names
}

// comingsAndGoings reads the workers that join in a step, and then those that are lost.
func (p parser) comingsAndGoings(step *yamldoc.Node) (all []observation) {
	p.needCluster(step.Get("join"))
	p.needCluster(step.Get("leave"))
	for _, entry := range p.Entries(step.Get("join")) {
		m := p.machine(entry)
		all = append(all, observation{place: entry.KeyPlace, apply: func(w *world) error { return w.join(m) }})
	}
	for _, item := range p.OneOrMany(step.Get("leave")) {
		name, _ := p.Text(item)
		all = append(all, observation{place: item.Place, apply: func(w *world) error { return w.leave(name) }})
	}
	return all
}

func (p parser) changeMachine(name string, o observe.Observable, n *yamldoc.Node) func(*world) error {
	if o.Name == observe.Slots {
		slots := p.Int(n, 0, most, 0)
		return func(w *world) error { return w.editMachine(name, func(m *observe.Machine) { m.Slots = slots }) }
	}
	value, known := p.measurement(o, n)
	return func(w *world) error {
		return w.editMachine(name, func(m *observe.Machine) {
			values := observe.Values{}
			maps.Copy(values, m.Values)
			if m.Values, values[o.Name] = values, value; !known {
				delete(values, o.Name)
			}
		})
	}
}

func (p parser) placements(n *yamldoc.Node) (all []located[placement]) {
	p.needCluster(n)
	for _, entry := range p.Entries(n) {
		if _, _, err := p.deployed.Node(entry.Key); err != nil {
			p.Fail(entry.KeyPlace, "%v", err)
		}
		all = append(all, located[placement]{placement{entry.Key, slices.Sorted(slices.Values(p.names(entry)))}, entry.KeyPlace})
	}
	return all
}
