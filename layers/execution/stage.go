package execution

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
)

// markInterval is the least time between two watermarks to a stage's tasks. Each goes to
// every task, so passing on one for each sparse record would cost more than the records.
const markInterval = 20 * time.Millisecond

// slowMarkInterval is that time while records wait that each fill a parcel. A watermark after each
// would take half of every task's lookahead, and so let one task hold up the others.
const slowMarkInterval = 400 * time.Millisecond

// stage is a window or family: a dispatcher that deals the inbox's records out to a crew of tasks.
type stage struct {
	node   *node
	gate   *gate
	sorter *sorter // only for a family that depends on order

	// warming is the member that a change waits for, until it has seen enough.
	warming atomic.Pointer[understudy]

	// These change in a turn at the gate.
	crew       atomic.Pointer[crew]
	understudy *crew     // a member that is warming up
	mark       watermark // the latest that has left the inbox
	markSent   int64
	markSentAt time.Time
}

func newStage(n *node) *stage {
	s := &stage{node: n, mark: noWatermark, markSent: record.NoWatermark}
	s.gate = newGate(s.settle)
	if n.Family != nil && n.Family.Ordered {
		s.sorter = newSorter(n)
	}
	return s
}

func (s *stage) gateway() *gate { return s.gate }

func (s *stage) open(from *checkpoint.Node) error {
	n := s.node
	if from.Algorithm != "" && !keepsFormat(n.Family, from.Algorithm, n.deployed.Algorithm) {
		// The switch came after the checkpoint, and the state is still the old member's.
		n.deployed.Algorithm = from.Algorithm
	}
	tasks, err := startTasks(n, n.deployed, n.deployed.Parallelism)
	if err != nil {
		return err
	}
	weights := make([]int64, n.Partitions)
	copy(weights, from.Weights)
	c := newCrew(n, tasks, balance(nil, weights, len(tasks)), weights)
	s.crew.Store(c)
	if err := c.load(from.States); err != nil {
		return err
	}
	if from.Shape != nil {
		s.mark = watermark{time: from.Watermark, due: time.Now()}
	}
	if s.sorter != nil {
		s.sorter.mark = s.mark
		if err := s.sorter.restore(from.Spilled); err != nil {
			return err
		}
	}
	n.standby.stock(n)
	return nil
}

// work is the dispatcher. It deals records out until the run tells it to end.
func (s *stage) work() {
	ctx, ahead := s.node.run.dealing, s.node.inboxesAhead()
	for ctx.Err() == nil {
		if room := firstFull(ahead); room != nil {
			select {
			case <-room:
			case <-ctx.Done():
			}
			continue
		}
		var dealt bool
		var markDue <-chan time.Time
		s.gate.pass(func() {
			dealt = s.dealNext()
			if wait := s.sendMarkInTime(dealt); wait > 0 && !dealt {
				markDue = time.After(wait)
			}
		})
		if !dealt {
			s.node.inbox.await(ctx, markDue)
		}
	}
}

// engage sets a crew to work, in a turn at the gate. Its tasks learn the watermark before any record.
func (s *stage) engage(c *crew) {
	s.crew.Load().dismiss()
	s.crew.Store(c)
	c.start(s.gate)
	s.markSent = record.NoWatermark
	s.sendMark()
}

// dealNext hands out about one quantum of work for each task. It reports whether there was any.
func (s *stage) dealNext() bool {
	if s.understudy != nil && s.understudy.hasHadEnough() {
		s.understudy = nil
	}
	c, take := s.crew.Load(), s.node.inbox.take
	if s.sorter != nil {
		take = s.sorter.take
	}
	p, ok := take(c.pace.rows() * c.ways())
	if !ok {
		return false
	}
	if rows := p.rows(); rows > 0 {
		if s.understudy != nil {
			s.understudy.deal(s.node.inbox.pool.copyOf(p))
		}
		c.deal(p)
		p.round.leave(rows)
	}
	if p.mark.time > s.mark.time {
		s.mark = p.mark
	}
	return true
}

// sendMarkInTime sends a new watermark, or returns how long that still has to wait.
func (s *stage) sendMarkInTime(busy bool) time.Duration {
	if s.mark.time <= s.markSent {
		return 0
	}
	interval := markInterval
	if busy && s.crew.Load().pace.rows() == 1 {
		interval = slowMarkInterval
	}
	wait := interval + s.node.transit.slack() - time.Since(s.markSentAt)
	if wait <= 0 {
		s.sendMark()
	}
	return wait
}

func (s *stage) sendMark() {
	if s.mark.time <= s.markSent {
		return
	}
	s.markSent, s.markSentAt = s.mark.time, time.Now()
	s.crew.Load().giveAll(s.mark)
	if s.understudy != nil {
		s.understudy.giveAll(s.mark)
	}
}

// settle lets the tasks finish what they were dealt. All have then seen the same watermark.
func (s *stage) settle() {
	if c := s.crew.Load(); c != nil {
		s.sendMark()
		c.drain()
	}
}

func (s *stage) save(into *checkpoint.Node) (err error) {
	c := s.crew.Load()
	into.Algorithm, into.Format = c.tasks[0].member.Name, c.tasks[0].member.State
	into.Watermark, into.Weights = s.mark.time, slices.Clone(c.weights)
	if s.sorter != nil {
		s.sorter.save(into)
	}
	into.Queued = s.node.inbox.save(into.Queued)
	into.States, err = c.save(c.shares(c.owners), s.node.replicated())
	return err
}

func (s *stage) describe(m *observe.Meter) {
	if s.sorter != nil {
		m.Queued = max(0, m.Queued-s.sorter.held.Load())
	}
	if c := s.crew.Load(); c != nil {
		describeTasks(c.tasks, m)
	}
	if u := s.warming.Load(); u != nil {
		m.Trouble = fmt.Sprintf("%s is warming up, and has seen %s of the %s that it needs", u.tasks[0].member.Name, u.seen().Round(time.Millisecond), u.needs)
	}
}

func (s *stage) close() error {
	s.node.standby.release()
	var c *crew
	s.gate.pass(func() {
		if c = s.crew.Swap(nil); s.sorter != nil {
			s.sorter.close()
		}
	})
	if c == nil {
		return nil
	}
	c.dismiss()
	return closeTasks(c.tasks)
}
