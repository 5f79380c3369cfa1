package scenario

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// launch checks a plan now, as coordination does, and lands it when the target has it in force.
func (s *simulator) launch(plan command.Plan) {
	w := s.world
	w.launched[plan.ID] = w.now
	takes, err := s.order(plan)
	plan.Assumes = nil
	f := flight{plan: plan, due: w.now.Add(takes)}
	if err != nil {
		f.fail = err.Error()
	}
	if takes == 0 {
		w.finish(f)
	} else {
		w.fly(f)
	}
}

// order gives the target a plan's changes, one after the other, and returns the time that they take.
func (s *simulator) order(plan command.Plan) (takes time.Duration, err error) {
	type change struct {
		subject string
		next    observe.Node
	}
	if len(plan.Commands) == 0 {
		return 0, nil
	}
	var changes []change
	future := s.reserved()
	for _, c := range plan.Commands {
		if !c.Op.ChangesNode() {
			continue
		}
		_, changed, err := command.Apply(s.world.model, future, c)
		if err != nil {
			return 0, err
		}
		if p, n, _ := future.Node(c.Subject); changed && p.State == observe.Started {
			changes = append(changes, change{c.Subject, *n})
		}
	}
	for _, c := range changes {
		if takes, err = s.target.Change(c.subject, c.next, takes); err != nil {
			return 0, err
		}
	}
	return takes, nil
}

// reserved returns the deployment with the plans in flight, but without the slots that they will free.
func (s *simulator) reserved() *observe.Snapshot {
	future, held := s.world.deployed.Clone(), 0
	for _, f := range s.world.flights {
		for _, c := range f.plan.Commands {
			free := future.FreeSlots()
			_, _, _ = command.Apply(s.world.model, future, c) // it was checked when it was launched
			held += max(0, future.FreeSlots()-free)
		}
	}
	future.Slots -= held
	return future
}
