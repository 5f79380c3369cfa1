package coordination

import (
	"fmt"
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// ofOrders is where the journal has what a new leader must know and the workers cannot tell it.
const ofOrders = "/orders"

// Cluster is the workers behind a Target. Its pipelines outlast the coordinator.
type Cluster interface {
	// Workers is quick. A worker that is Draining has asked for that.
	Workers() (workers []observe.Machine, mayProvision int)
	// Watch has changed called, with no lock held, whenever Workers may have another answer.
	Watch(changed func())
	// Tell says how the workers are used, for when one is lost while nobody leads.
	Tell([]observe.Machine)
	// Pin names the worker that a pipeline must have as its home, if there is one.
	Pin(*model.Pipeline) (worker string, err error)
	// Left says how an earlier leader has left a pipeline. It has a home only if it runs.
	Left(pipeline string) (home string, nodes []observe.Node, finished bool)
	// Provision returns once one more worker has joined, and Dismiss once one has left.
	Provision() (worker string, err error)
	Dismiss(worker string) error
}

// clustered is what a coordinator knows only if it leads a cluster. It changes under the coordinator's lock.
type clustered struct {
	cluster   Cluster
	withdrawn map[string]bool
	draining  map[string]bool
	// moving has the pipelines that are on their way to another home.
	moving map[string]bool
	// changing counts the calls of the target's Change, by pipeline.
	changing map[string]int
}

// Lead is StartAll for a cluster. It takes over the pipelines that run, and leaves those at rest
// that have finished or been stopped.
func (c *Coordinator) Lead(cluster Cluster) {
	stopped := map[string]bool{}
	c.mu.Lock()
	c.cluster, c.deployed.Cluster, c.deployed.Machines = cluster, &observe.Cluster{}, nil
	for _, d := range c.journal.departures(ofOrders) {
		if d.To.Op == command.Withdraw {
			c.withdrawn[d.To.Name] = true
		} else {
			stopped[d.To.Subject] = true
		}
	}
	c.mu.Unlock()

	var starting []string
	for _, p := range c.Model().Pipelines {
		if !c.takeOver(p.Name, stopped[p.Name]) {
			starting = append(starting, p.Name)
		}
	}
	cluster.Watch(c.surveyAndAct)
	c.mu.Lock()
	c.survey(true)
	c.mu.Unlock()
	c.startAll(starting)
	// They stay in the journal, as this leader may not live to finish them either.
	for _, plan := range c.journal.unfinished() {
		c.finish(plan)
	}
}

// takeOver reports whether the pipeline is as it should be.
func (c *Coordinator) takeOver(name string, stopped bool) bool {
	home, nodes, finished := c.cluster.Left(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch p := c.pipeline(name); {
	case home != "":
		p.Home, p.Nodes, p.Resumed = home, nodes, true
		c.enter(p, observe.Started, "")
		go func() { c.rest(name, c.target.Wait(name)) }()
	case finished:
		p.Reason = reasonEnded
	case stopped:
		p.Reason, c.paused[name] = reasonCommand, true
	default:
		return false
	}
	return true
}

func (c *Coordinator) surveyAndAct() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.survey(false)
}

// survey brings the machines up to date, and acts on what has changed. The caller holds the lock.
func (c *Coordinator) survey(first bool) {
	if c.cluster == nil {
		return
	}
	before, d := c.deployed.Resources, c.deployed
	machines, mayProvision := c.cluster.Workers()
	for i := range machines {
		m := &machines[i]
		if m.Draining && !c.draining[m.Name] {
			c.draining[m.Name] = true
			go c.drainAsAsked(m.Name)
		}
		m.Available, m.Draining = !c.withdrawn[m.Name], c.draining[m.Name]
		m.Used, m.Homes = d.WorkOn(m.Name)
	}
	d.SetMachines(machines)
	d.Cluster = &observe.Cluster{MayProvision: mayProvision}
	c.cluster.Tell(machines)

	for _, m := range before.Machines {
		if _, err := d.Machine(m.Name); err != nil {
			delete(c.draining, m.Name)
			c.announce(m.Name, "has left")
		}
	}
	joined := false
	for _, m := range machines {
		if _, err := before.Machine(m.Name); err != nil && !first {
			joined = true
			c.announce(m.Name, "has joined")
		}
	}
	if joined {
		go c.retryRejected()
	}
}

// announce tells the policy of a worker. The caller holds the lock.
func (c *Coordinator) announce(worker, what string) {
	change := fmt.Sprintf("worker %s %s, and the budget is %s", worker, what, observe.SpellSlots(c.deployed.Slots))
	c.journal.log.Info(change)
	c.notify(event.Event{Kind: event.ResourceChanged, Machine: worker, Reason: change})
}

// retryRejected starts the pipelines that may have been waiting for a worker, also those whose start is under way.
func (c *Coordinator) retryRejected() {
	var rejected []string
	for _, p := range c.Model().Pipelines {
		c.mu.Lock()
		for deployed := c.pipeline(p.Name); deployed != nil && deployed.State == observe.Checking; deployed = c.pipeline(p.Name) {
			c.changed.Wait()
		}
		if deployed := c.pipeline(p.Name); deployed != nil && deployed.State == observe.Rejected {
			rejected = append(rejected, p.Name)
		}
		c.mu.Unlock()
	}
	c.startAll(rejected)
}

// changeWorkers carries out a command on a cluster's resources.
func (c *Coordinator) changeWorkers(order command.Command) (*step, error) {
	c.mu.Lock()
	c.survey(false)
	change, err := command.ApplyResources(c.deployed, order)
	if change != "" && order.Op != command.Provision {
		m, _ := c.deployed.Machine(order.Machine()) // it has just been changed
		c.withdrawn[m.Name], c.draining[m.Name] = !m.Available, m.Draining
		c.notify(event.Event{Kind: event.ResourceChanged, Machine: m.Name, Reason: change})
	}
	c.mu.Unlock()
	switch {
	case err != nil:
		return nil, err
	case order.Op == command.Provision:
		worker, err := c.cluster.Provision()
		return &step{detail: "worker " + worker + " has joined"}, err
	case order.Op == command.Drain:
		detail, err := c.drain(order.Machine())
		return &step{detail: detail}, err
	case order.Op == command.Restore:
		go c.retryRejected()
	}
	if change == "" {
		return nil, nil
	}
	return &step{detail: change}, nil
}

// orders spells the withdrawals and stops that are in force in a cluster. The caller holds the lock.
func (c *Coordinator) orders() (orders []departure) {
	for _, name := range slices.Sorted(maps.Keys(c.withdrawn)) {
		if c.withdrawn[name] {
			orders = append(orders, departure{To: command.Command{Op: command.Withdraw, Name: name}})
		}
	}
	for _, p := range c.deployed.Pipelines {
		if c.cluster != nil && c.paused[p.Name] && !p.Displaced {
			orders = append(orders, departure{To: command.Command{Op: command.Stop, Subject: p.Name}})
		}
	}
	return orders
}
