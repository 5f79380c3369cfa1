package execution

import (
	"slices"
	"sync"

	"github.com/qualimaster/qualimaster/engine/record"
)

// lookahead is the number of parcels that may wait for a task. They are all that a cut has to wait for.
const lookahead = 4

// crew is some tasks that between them own all of a node's partitions.
type crew struct {
	node  *node
	tasks []*task
	*router
	pace pace
	// onTrial says that it need not get every record.
	onTrial bool

	queues      []chan parcel // nil unless it is at work
	outstanding sync.WaitGroup
	working     sync.WaitGroup

	mu    sync.Mutex
	holds []int64 // the earliest event time that each task may still emit
}

func newCrew(n *node, tasks []*task, owners []int, weights []int64) *crew {
	return &crew{node: n, tasks: tasks, router: newRouter(n, len(tasks), owners, weights)}
}

// start sets the tasks to work for the node, whose work is measured anew from here.
func (c *crew) start(cuts *gate) {
	c.holds = slices.Repeat([]int64{record.NoWatermark}, len(c.tasks))
	outlets, clocks := make([]*outlet, len(c.tasks)), make([]*stopwatch, len(c.tasks))
	for i, t := range c.tasks {
		outlets[i] = newOutlet(c.node)
		outlets[i].ahead, outlets[i].gate = c.node.inboxesAhead(), cuts
		clocks[i] = outlets[i].clock
		t.clock.Store(clocks[i])
	}
	c.node.meter.beginEpoch(clocks...)
	c.pace.forget()
	c.node.transit.mean.Store(0)
	c.employ(lookahead, func(p parcel) {
		if err := c.handle(p, outlets[p.task]); err != nil {
			c.node.run.fail(c.node, err)
		}
	})
}

// employ gives each task a queue, and a goroutine that takes its parcels to do.
// It empties the queue even after a failure, so that the dispatcher never hangs on it.
func (c *crew) employ(depth int, do func(parcel)) {
	for range c.tasks {
		queue := make(chan parcel, depth)
		c.queues = append(c.queues, queue)
		c.working.Go(func() {
			for p := range queue {
				if c.node.run.ctx.Err() == nil {
					do(p)
				}
				c.recycle(p)
				p.round.leave(1)
				c.outstanding.Done()
			}
		})
	}
}

// deal routes a parcel's records to their tasks, which then own its batch.
func (c *crew) deal(p parcel) { c.route(p, c.give) }

func (c *crew) give(task int, p parcel) {
	p.task, p.algorithm = task, c.tasks[task].member.Name
	if p.round != nil {
		c.node.cycle.join(p.round, 1)
	}
	c.outstanding.Add(1)
	c.queues[task] <- p
}

func (c *crew) giveAll(mark watermark) {
	for task := range c.queues {
		c.give(task, parcel{mark: mark, due: mark.due})
	}
}

// drain waits until the tasks have done all that they were given.
func (c *crew) drain() { c.outstanding.Wait() }

// dismiss ends the crew's goroutines once it has drained. The tasks themselves stay as they are.
func (c *crew) dismiss() {
	for _, queue := range c.queues {
		close(queue)
	}
	c.working.Wait()
	c.queues = nil
}

func (c *crew) handle(p parcel, out *outlet) error {
	algorithm := c.tasks[p.task].algorithm
	if p.batch != nil {
		done, err := out.handle(p, func() error { return algorithm.Process(p.input, p.batch, out) })
		c.pace.learn(p.rows(), done.took, c.node.transit.slack())
		return err
	}
	mark, hold := p.mark, p.mark.time
	if _, err := out.handle(p, func() (err error) {
		hold, err = algorithm.Advance(mark.time, out)
		return err
	}); err != nil {
		return err
	}
	if hold > mark.time || mark.time == record.EndOfTime {
		hold = mark.time
	}
	c.mu.Lock()
	c.holds[p.task] = hold
	mark.time = slices.Min(c.holds)
	c.mu.Unlock()
	c.node.announce(mark)
	return nil
}
