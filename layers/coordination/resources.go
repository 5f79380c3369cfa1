package coordination

import (
	"strconv"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
)

// ofBudget is where the journal has the departures of one machine's resources.
const ofBudget = ""

// changeResources puts another budget in force at once. Freeing what is in use above it is left to the policy.
func (c *Coordinator) changeResources(order command.Command) (*step, error) {
	if c.cluster != nil {
		return c.changeWorkers(order)
	}
	c.recording.Lock()
	defer c.recording.Unlock()
	c.mu.Lock()
	change, err := command.ApplyResources(c.deployed, order)
	departures := c.resourceDepartures()
	c.mu.Unlock()
	if change == "" {
		return nil, err
	}
	c.journal.end("", map[string][]departure{ofBudget: departures})
	c.notify(event.Event{Kind: event.ResourceChanged, Machine: order.Machine(), Reason: change})
	return &step{detail: change}, nil
}

// resourceDepartures spells how the machines differ from the model. The caller holds the lock.
func (c *Coordinator) resourceDepartures() (departures []departure) {
	if c.cluster != nil {
		return nil
	}
	for _, m := range c.deployed.Machines {
		if m.Slots != c.model.Slots {
			departures = append(departures, departure{To: budgetOf(m.Slots), From: budgetOf(c.model.Slots)})
		}
		if !m.Available {
			departures = append(departures, departure{To: command.Command{Op: command.Withdraw, Name: m.Name}})
		}
	}
	return departures
}

// restoreResources puts back what an administrator ordered of an earlier host.
func (c *Coordinator) restoreResources() {
	for _, d := range c.journal.departures(ofBudget) {
		if d.To.Op == command.Slots && d.From != budgetOf(c.model.Slots) {
			continue
		}
		if _, err := command.ApplyResources(c.deployed, d.To); err != nil {
			c.journal.log.Warn("an earlier change no longer fits the model, and is dropped", "change", d.To.String(), "cause", err)
		} else {
			c.journal.log.Warn("an earlier order on resources is still in force", "order", d.To.String())
		}
	}
	c.journal.end("", map[string][]departure{ofBudget: c.resourceDepartures()})
}

func budgetOf(slots int) command.Command {
	return command.Command{Op: command.Slots, Name: strconv.Itoa(slots)}
}
