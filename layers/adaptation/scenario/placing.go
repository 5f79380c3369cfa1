package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// changeResources enacts a command on resources. A provisioned worker joins at once, and a drained one leaves.
func (w *world) changeResources(c command.Command) error {
	change, err := command.ApplyResources(w.deployed, c)
	switch {
	case change == "":
		return err
	case c.Op == command.Drain:
		return w.leave(c.Name)
	case c.Op == command.Provision:
		worker := w.provisioner.worker
		for number := 1; worker.Name == "" || w.has(worker.Name); number++ {
			worker.Name = fmt.Sprintf("burst-%d", number)
		}
		return w.join(worker)
	}
	w.raise(event.Event{Kind: event.ResourceChanged, Machine: c.Machine(), Reason: change})
	return nil
}

func (w *world) has(machine string) bool {
	return slices.ContainsFunc(w.deployed.Machines, func(m observe.Machine) bool { return m.Name == machine })
}

func (w *world) join(m observe.Machine) error {
	if w.has(m.Name) {
		return fmt.Errorf("machine %s has joined already", m.Name)
	}
	w.place()
	w.setMachines(append(slices.Clone(w.deployed.Machines), m))
	w.raise(event.Event{Kind: event.ResourceChanged, Machine: m.Name, Reason: "worker " + m.Name + " has joined"})
	return nil
}

func (w *world) leave(name string) error {
	if _, err := w.deployed.Machine(name); err != nil {
		return err
	}
	w.place()
	w.setMachines(slices.DeleteFunc(slices.Clone(w.deployed.Machines), func(m observe.Machine) bool { return m.Name == name }))
	w.raise(event.Event{Kind: event.ResourceChanged, Machine: name, Reason: "worker " + name + " has left"})
	return nil
}

func (w *world) editMachine(name string, edit func(*observe.Machine)) error {
	if _, err := w.deployed.Machine(name); err != nil {
		return err
	}
	all := slices.Clone(w.deployed.Machines)
	edit(&all[slices.IndexFunc(all, func(m observe.Machine) bool { return m.Name == name })])
	w.setMachines(all)
	return nil
}

func (w *world) setMachines(all []observe.Machine) {
	w.deployed.SetMachines(slices.SortedFunc(slices.Values(all), func(a, b observe.Machine) int { return cmp.Compare(a.Name, b.Name) }))
	cluster := *w.deployed.Cluster
	cluster.MayProvision = w.provisioner.limit
	for _, m := range all {
		if m.Provisioned {
			cluster.MayProvision = max(0, cluster.MayProvision-1)
		}
	}
	w.deployed.Cluster = &cluster
}

// put gives a node one task on each of these machines, whether they have the room or not.
func (w *world) put(subject string, machines []string) error {
	_, n, _ := w.deployed.Node(subject)
	if len(machines) < n.Bounds.Min || len(machines) > n.Bounds.Max {
		return fmt.Errorf("%s has %d to %d tasks; name the machine of each", subject, n.Bounds.Min, n.Bounds.Max)
	}
	for _, name := range machines {
		if _, err := w.deployed.Machine(name); err != nil {
			return err
		}
	}
	n.Parallelism = len(machines)
	w.deployed.Assign(n, machines)
	return nil
}

// place does what a leader does unasked: it finds a machine for each task that has none, and frees those of pipelines that do not run.
func (w *world) place() {
	s := w.deployed
	if s.Cluster == nil {
		return
	}
	for i := range s.Pipelines {
		p := &s.Pipelines[i]
		for j := range p.Nodes {
			if n := &p.Nodes[j]; p.State != observe.Started {
				s.Assign(n, nil)
			} else if n.Kind == observe.Family {
				s.Assign(n, s.Place(n, slices.DeleteFunc(slices.Clone(n.Machines), func(name string) bool { return !w.has(name) })))
			}
		}
	}
}

func (w *world) judgePlacements(placed []located[placement]) *fault.Fault {
	w.place()
	for _, want := range placed {
		_, n, _ := w.deployed.Node(want.value.subject)
		if got := slices.Sorted(slices.Values(n.Machines)); !slices.Equal(got, want.value.machines) {
			return new(fault.At(want.place, "the machines of %s differ%s%s", want.value.subject,
				column("want", []string{strings.Join(want.value.machines, " ")}, "none"), column("got", []string{strings.Join(got, " ")}, "none")))
		}
	}
	return nil
}
