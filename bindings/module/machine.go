package module

import (
	"cmp"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

const (
	machineClass = "qm.Machine"
	// machineScope has observables, but no strategies.
	machineScope engine.Scope = "machine"
)

type machine struct {
	observe.Machine
	object *lua.LUserData
}

func (m *machine) scope() engine.Scope { return machineScope }
func (m *machine) subject() string     { return "machine " + m.Name }
func (m *machine) String() string      { return m.Name }

func (m *machine) value(name string) (float64, bool) {
	value, known := m.Values[name]
	return value, known
}

var machineType = class{
	name: machineClass, receiver: "machine", doc: "One provider of slots: a worker of a cluster, or else the host's own machine.",
	observables: observables[machineScope],
	members: []member{
		textField("name", "Its name; outside a cluster, `local`.", (*machine).String),
		boolField("available", "False while it is withdrawn or being drained, and its slots are no part of the budget.", (*machine).Open),
		boolField("draining", "Whether its work is being moved away, so that it can leave.", func(m *machine) bool { return m.Draining }),
		boolField("provisioned", "Whether the provisioner started it.", func(m *machine) bool { return m.Provisioned }),
		namesField("devices", "The devices that it offers.", func(m *machine) []string { return m.Devices }),
		namesField("homes", "The pipelines whose sources and sinks it runs.", func(m *machine) []string { return m.Homes }),
		getMethod,
	},
}

// The fields of a node.
var (
	nodeMachinesField = namesField("machines", "The name of the machine of each task; empty outside a cluster.", func(n *node) []string { return n.Machines })

	imbalanceField = field("imbalance", "number",
		"What spreading it anew would gain: the part by which the emptiest machine that suits it is less used than its fullest would be with one task fewer, 0 to 1. "+
			"`math.huge` if a task is on a withdrawn machine, or on an overbooked one while another has a free slot.",
		func(r *Runtime, n *node) lua.LValue { return lua.LNumber(r.scene.Imbalance(n.Node)) })
)

// The members of the cluster.
var (
	machinesField = cached(field("machines", machineClass+"[]", "Its machines, withdrawn or not.", func(r *Runtime, _ cluster) lua.LValue {
		return list(r, r.machines(), func(m *machine) lua.LValue { return m.object })
	}))

	machineMethod = method("machine", []param{{"name", "string"}}, machineClass+"?", "The machine of that name; nil if there is none, as after it has left.",
		func(r *Runtime, l *lua.LState, _ cluster) int {
			r.needCall(l, "cluster:machine")
			name, all := l.CheckString(2), r.machines()
			if at := slices.IndexFunc(all, func(m *machine) bool { return m.Name == name }); at >= 0 {
				return dialect.Return(l, all[at].object)
			}
			return dialect.Return(l, lua.LNil)
		})

	leaderField = cached(field("leader", "string?", "The name of the host that leads; nil on one machine.", func(r *Runtime, _ cluster) lua.LValue {
		if r.scene.Cluster == nil {
			return lua.LNil
		}
		return lua.LString(r.scene.Cluster.Leader)
	}))

	mayProvisionField = cached(field("may_provision", "integer", "How many more workers the provisioner may start; 0 without one.", func(r *Runtime, _ cluster) lua.LValue {
		return lua.LNumber(cmp.Or(r.scene.Cluster, &observe.Cluster{}).MayProvision)
	}))

	provisioningField = perCall(field("provisioning", "number?", "The seconds since a worker was asked for that has yet to join; nil if none is awaited.", func(r *Runtime, _ cluster) lua.LValue {
		if r.scene.workerAsked.IsZero() {
			return lua.LNil
		}
		return lua.LNumber(r.scene.Time.Sub(r.scene.workerAsked).Seconds())
	}))

	misplacedField = cached(field("misplaced", nodeClass+"[]", "Those of `slot_holders` that have an `imbalance`, the highest first; not those that an operator has placed.", func(r *Runtime, _ cluster) lua.LValue {
		return list(r, r.misplaced(), (*node).lua)
	}))
)

func namesField[T any](name, doc string, get func(T) []string) member {
	return cached(field(name, "string[]", doc, func(r *Runtime, self T) lua.LValue {
		return list(r, get(self), func(name string) lua.LValue { return lua.LString(name) })
	}))
}

func (r *Runtime) machines() []*machine {
	if r.scene.machines == nil {
		for _, described := range r.scene.Described() {
			m := &machine{Machine: described}
			m.object, r.scene.machines = r.object(machineClass, m), append(r.scene.machines, m)
		}
	}
	return r.scene.machines
}

func (r *Runtime) misplaced() (nodes []*node) {
	if r.scene.Cluster == nil {
		return nil
	}
	imbalances := map[*node]float64{}
	for _, n := range r.slotHolders() {
		if imbalances[n] = r.scene.Imbalance(n.Node); imbalances[n] > 0 && !r.scene.pinned(n.id, command.Migrate) {
			nodes = append(nodes, n)
		}
	}
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(imbalances[b], imbalances[a]) })
	return nodes
}
