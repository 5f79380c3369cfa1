package execution

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
)

const (
	// An inbox is full at this size, or at this many takes, which is about a second of work.
	inboxBytes = 1 << 20
	inboxTakes = int(time.Second / quantum)
	// parcelBytes is charged for each queued batch, so that tiny ones are bounded too.
	parcelBytes = 1 << 10
	// Batches from this size on are joined as they come, which saves copying them again as they leave.
	joinedRows = record.BatchRows / 4
)

// inbox queues the records that have reached a node and have not been given to a task.
// A push never waits: senders ask for room afterwards, and may give that up for a cut.
type inbox struct {
	node *node
	pool batchPool
	// ready is raised when there may be something new to take. The taker offers a value
	// on idle while it waits for that.
	ready signal
	idle  chan struct{}

	mu      sync.Mutex
	parcels []parcel
	taken   int // rows of the first parcel
	rows    int
	bytes   int
	wanted  int           // the rows that the latest take asked for
	notFull chan struct{} // non-nil while full
	moves   int           // counts all that has come or gone
}

func newInbox(n *node) *inbox {
	return &inbox{
		node: n, pool: newBatchPool(n.Inputs), wanted: 1,
		ready: newSignal(), idle: make(chan struct{}),
	}
}

// push queues a copy of the parcel's records.
func (q *inbox) push(p parcel) error {
	p.mark, p.round = noWatermark, q.node.cycle.join(p.round, p.rows())

	q.mu.Lock()
	defer q.mu.Unlock()
	if last := len(q.parcels) - 1; last >= 0 && q.joins(q.parcels[last], p) {
		q.parcels[last].batch.AppendRange(p.batch, 0, p.rows())
	} else {
		q.parcels, q.bytes = append(q.parcels, q.pool.copyOf(p)), q.bytes+parcelBytes
	}
	q.rows += p.rows()
	q.bytes += p.batch.Size()
	if q.notFull == nil && (q.rows >= q.wanted*inboxTakes || q.bytes >= inboxBytes) {
		q.notFull = make(chan struct{})
	}
	q.stir()
	if p.round != nil && q.bytes > maxCycleBytes {
		return fmt.Errorf("over %d MiB of records wait on its cycle; they multiply faster than they leave it", maxCycleBytes>>20)
	}
	return nil
}

// joins tells whether next may go in ahead of last's watermark, which holds after it all the more.
func (q *inbox) joins(last, next parcel) bool {
	return last.batch != nil && last.isLike(next) && next.rows() >= joinedRows && last.rows()+next.rows() <= q.wanted
}

// advance queues a watermark behind all records so far.
func (q *inbox) advance(mark watermark) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.parcels) == 0 {
		q.parcels = append(q.parcels, parcel{mark: noWatermark})
	}
	if last := &q.parcels[len(q.parcels)-1]; mark.time > last.mark.time {
		last.mark = mark
	}
	q.stir()
}

func (q *inbox) stir() {
	q.moves++
	q.ready.raise()
}

// await is for the taker, when it has nothing to do.
func (q *inbox) await(ctx context.Context, alarm <-chan time.Time) {
	select {
	case <-q.ready:
	case q.idle <- struct{}{}:
	case <-ctx.Done():
	case <-alarm:
	}
}

// room returns nil if there is room now, or else a channel that closes once there is.
func (q *inbox) room() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.notFull
}

// activity returns a number that rises whenever anything comes or goes.
func (q *inbox) activity() (moves int, empty bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.moves, len(q.parcels) == 0
}

// take returns up to the given number of rows, splitting or joining batches as needed.
func (q *inbox) take(rows int) (taken parcel, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.parcels) == 0 {
		return parcel{}, false
	}
	taken = q.parcels[0]
	if taken.batch == nil || q.takesWhole(rows) {
		q.pop()
	} else {
		taken.batch, taken.mark = q.pool.get(taken.input), noWatermark
		q.fill(&taken, rows)
	}
	q.rows -= taken.rows()
	q.moves++

	// Senders wake at half the limit, not for every batch.
	q.wanted = rows
	if q.notFull != nil && q.rows <= rows*inboxTakes/2 && q.bytes <= inboxBytes/2 {
		close(q.notFull)
		q.notFull = nil
	}
	return taken, true
}

// takesWhole reports whether the first batch is near enough the size wanted to save a copy.
func (q *inbox) takesWhole(rows int) bool {
	has := q.parcels[0].batch.Len()
	return q.taken == 0 && has <= rows && (2*has >= rows || len(q.parcels) == 1)
}

func (q *inbox) fill(into *parcel, rows int) {
	for rows > 0 && len(q.parcels) > 0 && q.parcels[0].isLike(*into) {
		first := q.parcels[0]
		to := min(first.batch.Len(), q.taken+rows)
		into.batch.AppendRange(first.batch, q.taken, to)
		rows, q.taken = rows-(to-q.taken), to
		if to < first.batch.Len() {
			return
		}
		if first.mark.time > into.mark.time {
			into.mark = first.mark
		}
		q.pop()
		q.pool.put(first.input, first.batch)
	}
}

func (q *inbox) pop() {
	if b := q.parcels[0].batch; b != nil {
		q.bytes -= b.Size() + parcelBytes
	}
	q.parcels[0] = parcel{}
	q.parcels, q.taken = q.parcels[1:], 0
}

// save appends a copy of all that is queued.
func (q *inbox) save(saved []checkpoint.Parcel) []checkpoint.Parcel {
	q.mu.Lock()
	defer q.mu.Unlock()
	from := q.taken
	for _, p := range q.parcels {
		saved, from = append(saved, p.saved(from)), 0
	}
	return saved
}

// restore queues what a checkpoint saved. Its latency counts from now.
func (q *inbox) restore(saved []checkpoint.Parcel) error {
	now := time.Now()
	for i, p := range saved {
		if p.Rows > 0 {
			b := record.NewBatch(q.node.Inputs[p.Input].Schema)
			if err := p.Unpack(b); err != nil {
				return err
			}
			q.node.meter.arrived(b.Len(), b.Size())
			if err := q.push(parcel{input: p.Input, batch: b, due: now}); err != nil {
				return err
			}
		}
		q.advance(watermark{time: p.Watermark, due: now})
		saved[i].Packed = nil // so that a long queue is not in memory twice
	}
	return nil
}
