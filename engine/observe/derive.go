package observe

import "slices"

// Derive fills in the observables that follow from others and are still unknown.
// Monitoring and script tests share it, so that a test's figures mean what live ones do.
func (s *Snapshot) Derive() {
	for i := range s.Pipelines {
		s.Pipelines[i].derive()
	}
	s.Values = s.Values.orEmpty()
	s.Values[Slots] = float64(s.Slots)
	s.Values[FreeSlots] = float64(s.FreeSlots())
	s.Values[Available] = 0
	for _, m := range s.Machines {
		if m.Open() {
			s.Values[Available]++
		}
	}
	s.deriveMean(CPU)
	s.deriveMean(Memory)
}

// deriveMean weighs the open machines by their slots.
func (s *Snapshot) deriveMean(name string) {
	var sum, slots float64
	for _, m := range s.Machines {
		if value, known := m.Values[name]; known && m.Open() {
			sum, slots = sum+value*float64(m.Slots), slots+float64(m.Slots)
		}
	}
	if slots > 0 {
		s.Values.fill(Values{name: sum / slots})
	}
}

// Described returns a copy of the machines with all their observables. Outside a cluster, the one machine has the snapshot's figures.
func (s *Snapshot) Described() []Machine {
	machines := slices.Clone(s.Machines)
	for i := range machines {
		m := &machines[i]
		measured := m.Values
		if s.Cluster == nil {
			m.Used, measured = s.Slots-s.FreeSlots(), s.Values
		}
		m.Values = Values{Slots: float64(m.Slots), FreeSlots: float64(m.Slots - m.Used)}
		m.Values.fill(measured)
		delete(m.Values, Available)
	}
	return machines
}

func (p *Pipeline) derive() {
	p.Values = p.Values.orEmpty()
	p.Values[Slots] = float64(p.Slots())
	highest, totals := Values{}, Values{}
	for i := range p.Nodes {
		n := &p.Nodes[i]
		n.derive()
		for _, name := range []string{Load, Capacity, Latency, LatencyP99, Backlog} {
			if value, known := n.Values[name]; known {
				highest[name] = max(highest[name], value)
			}
		}
		if rate, known := n.Values[InputRate]; known && n.IsSource() {
			totals[InputRate] += rate
		}
		if rate, known := n.Values[OutputRate]; known && n.IsSink() {
			totals[OutputRate] += rate
		}
	}
	p.Values.fill(highest)
	p.Values.fill(totals)
}

func (n *Node) derive() {
	n.Values = n.Values.orEmpty()
	n.Values[Parallelism] = float64(n.Parallelism)
	rate, hasRate := n.Values[InputRate]
	service, hasService := n.Values[ServiceTime]
	if hasRate && (hasService || rate == 0) {
		n.Values.fill(Values{Load: rate * (1 - n.Values[ShedRatio]) * service / float64(n.Parallelism)})
	}
	if load, known := n.Values[Load]; known {
		n.Values.fill(Values{Capacity: min(1, load*max(1, n.Values[Skew]))})
	}
}

func (v Values) orEmpty() Values {
	if v == nil {
		return Values{}
	}
	return v
}

func (v Values) fill(from Values) {
	for name, value := range from {
		if _, known := v[name]; !known {
			v[name] = value
		}
	}
}
