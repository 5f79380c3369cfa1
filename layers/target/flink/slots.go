package flink

import (
	"cmp"
	"fmt"
)

// slotsByGroup returns the slots of each slot sharing group, were some vertices resized: as many as its largest has tasks.
func (s *sight) slotsByGroup(resized map[string]int) map[string]int {
	groups := map[string]int{}
	for _, v := range s.Vertices {
		groups[v.Group] = max(groups[v.Group], cmp.Or(resized[v.ID], v.Parallelism))
	}
	return groups
}

func (s *sight) slots(resized map[string]int) (total int) {
	for _, slots := range s.slotsByGroup(resized) {
		total += slots
	}
	return total
}

// spare returns the slots that the job could add. It keeps those that it no longer uses for a
// while, and Flink does not call them free; but if it is alone, all are its own.
func (s *sight) spare() int {
	if s.cluster.Jobs == 1 {
		return max(0, s.cluster.Slots-s.slots(nil))
	}
	return max(0, s.cluster.Free)
}

// shortfall says by how much the job runs below what it asks for, if it does.
func (s *sight) shortfall() string {
	asked := map[string]int{}
	for id, r := range s.asked {
		asked[id] = r.Parallelism.Upper
	}
	if needed, held := s.slots(asked), s.slots(nil); needed > held+s.spare() {
		return fmt.Sprintf("the cluster is short of slots: the job asks for %d, and has %d", needed, held)
	}
	return ""
}
