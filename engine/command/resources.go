package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// ChangesResources reports whether it is one of the operations that ApplyResources takes.
func (op Op) ChangesResources() bool {
	return slices.Contains([]Op{Slots, Withdraw, Restore, Drain, Provision}, op)
}

// ChangesWorkers reports whether it is one of those that a script may order too.
func (op Op) ChangesWorkers() bool { return op == Drain || op == Provision }

// ApplyResources changes the budget of a snapshot, also to less than is in use, and says what has
// changed. That is empty if the command asks for what already holds. Of drain and provision it makes
// the beginning: the machine is marked as draining, or one worker fewer may be asked for.
func ApplyResources(s *observe.Snapshot, c Command) (change string, err error) {
	switch {
	case s.Cluster == nil && c.Op.ChangesWorkers():
		return "", fmt.Errorf("%s is for the workers of a cluster, and this host runs on one machine; use slots, withdraw or restore", c.Op)
	case s.Cluster != nil && c.Op == Slots:
		return "", errors.New("a cluster's budget is the slots of its workers; start, drain or withdraw a worker, or change its setting slots")
	case c.Op == Provision:
		return applyProvision(s)
	}
	m, err := s.Machine(c.Machine())
	if err != nil {
		return "", err
	}
	was := m
	switch {
	case c.Op == Drain:
		m.Draining, err = true, checkDrain(s, m)
	case m.Draining:
		err = NotNowError{fmt.Errorf("machine %s is being drained; it can join again once it has left", m.Name)}
	case c.Op != Slots:
		m.Available = c.Op == Restore
	case c.Name == Default:
		m.Slots = s.Planned
	default:
		m.Slots, err = parseSlots(c.Name)
	}
	if err != nil || m.Slots == was.Slots && m.Available == was.Available && m.Draining == was.Draining {
		return "", err
	}
	before, machines := s.Slots, slices.Clone(s.Machines)
	machines[slices.IndexFunc(machines, func(other observe.Machine) bool { return other.Name == m.Name })] = m
	s.SetMachines(machines)
	return fmt.Sprintf("the budget goes from %d to %s, with %d in use", before, observe.SpellSlots(s.Slots), s.Slots-s.FreeSlots()), nil
}

func applyProvision(s *observe.Snapshot) (change string, err error) {
	if s.Cluster.MayProvision <= 0 {
		return "", NotNowError{errors.New("no more workers may be started; see the settings provisioner and provision_limit")}
	}
	s.Cluster = new(*s.Cluster)
	s.Cluster.MayProvision--
	return "one more worker is asked for", nil
}

// checkDrain is an error if something on the machine would have nowhere to go.
func checkDrain(s *observe.Snapshot, leaving observe.Machine) error {
	others := slices.DeleteFunc(slices.Clone(s.Machines), func(m observe.Machine) bool { return m.Name == leaving.Name || !m.Open() })
	if len(others) == 0 && leaving.Used+len(leaving.Homes) > 0 {
		return NotNowError{fmt.Errorf("no other machine is available for the work of %s; start a worker, or stop the pipelines first", leaving.Name)}
	}
	for _, p := range s.Pipelines {
		for _, n := range p.Nodes {
			if slices.Contains(n.Machines, leaving.Name) && !slices.ContainsFunc(others, func(m observe.Machine) bool { return m.Suits(&n) }) {
				return NotNowError{fmt.Errorf("%s needs the device %s, which no other available machine offers; switch it to another algorithm first",
					observe.Subject(p.Name, n.Name), n.Member().Device.Name)}
			}
		}
	}
	return nil
}

// checkDestination is an error if the machine cannot take all the tasks of the node.
func checkDestination(s *observe.Snapshot, n *observe.Node, machine string) error {
	m, err := s.Machine(machine)
	switch {
	case err != nil:
	case !m.Open():
		err = fmt.Errorf("machine %s is withdrawn or being drained; name another", m.Name)
	case s.Cluster == nil:
	case n.Kind != observe.Family || n.Member().Inline:
		return errors.New("it runs inside its pipeline's home, and not as processes of its own; leave the machine out")
	case !m.Suits(n):
		err = fmt.Errorf("%s needs the device %s, which machine %s does not offer", n.Algorithm, n.Member().Device.Name, m.Name)
	case m.RoomFor(n) < n.Parallelism:
		err = fmt.Errorf("its %d tasks do not fit on machine %s, where others leave %d of %d slots", n.Parallelism, m.Name, max(0, m.RoomFor(n)), m.Slots)
	}
	if err != nil {
		return NotNowError{err}
	}
	return nil
}

// Machine names the machine that a command on resources is about.
func (c Command) Machine() string {
	if c.Op == Slots {
		return observe.LocalMachine
	}
	return c.Name
}

func parseSlots(text string) (int, error) {
	slots, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number of slots", text)
	}
	return int(slots), nil
}
