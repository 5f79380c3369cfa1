package execution

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	// outboxBytes is the size at which an outbox holds its pipeline back.
	outboxBytes = 2 << 20
	// An outbox asks for checkpoints up to haste times as often as the checkpointer would take them,
	// and at once when urgentBytes of records have gathered.
	shortestPause = 50 * time.Millisecond
	longestPause  = 400 * time.Millisecond
	haste         = 5
	urgentBytes   = outboxBytes / 4
)

// outbox serves a sink that commits. Its records are saved with each checkpoint as the head of
// the sink's queue, and delivered once one of those is stored. Until then they are pending.
type outbox struct {
	sink       *sink
	connection sdk.Committer
	// Each of these wakes one of its three goroutines.
	gathered, urgent, secured, delivered signal

	mu       sync.Mutex
	position sdk.Position // before the parcels
	parcels  []parcel
	// The first safe parcels are in a stored checkpoint, and the first saved in one under way.
	safe, saved        int
	bytes, unsafeBytes int
}

// newOutbox takes the rows that the checkpoint's outbox held from the restored inbox.
func newOutbox(s *sink, connection sdk.Committer, rows int) *outbox {
	o := &outbox{
		sink: s, connection: connection, position: slices.Clone(connection.Position()),
		gathered: newSignal(), urgent: newSignal(), secured: newSignal(), delivered: newSignal(),
	}
	for moved := true; moved && rows > 0; {
		var p parcel
		p, moved = s.node.inbox.take(min(rows, record.BatchRows))
		o.add(p)
		rows -= p.rows()
	}
	o.safe, o.unsafeBytes = len(o.parcels), 0
	return o
}

func sizeOf(parcels ...parcel) (bytes int) {
	for _, p := range parcels {
		bytes += p.batch.Size() + parcelBytes
	}
	return bytes
}

// work gathers records. The node is idle only while none wait for delivery.
func (o *outbox) work() {
	s, r := o.sink, o.sink.node.run
	first := o.safeParcels()
	r.writing.workers.Go(func() { o.secure(r.writing) })
	r.writing.workers.Go(func() { o.deliver(r.writing, first) })
	for r.writing.Err() == nil {
		held, _ := o.size()
		var moved bool
		var ready signal
		if held < outboxBytes {
			ready = s.node.inbox.ready
			s.gate.pass(func() {
				var p parcel
				p, moved = s.node.inbox.take(record.BatchRows)
				o.add(p)
			})
		}
		switch {
		case moved:
		case held == 0:
			s.node.inbox.await(r.writing, nil)
		default:
			select {
			case <-ready:
			case <-o.delivered:
			case <-r.writing.Done():
			}
		}
	}
}

func (o *outbox) size() (held, unsafe int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.bytes, o.unsafeBytes
}

func (o *outbox) add(p parcel) {
	if p.batch == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.parcels = append(o.parcels, p)
	o.bytes += sizeOf(p)
	if o.unsafeBytes += sizeOf(p); o.unsafeBytes >= urgentBytes {
		o.urgent.raise()
	}
	o.gathered.raise()
}

// secure takes checkpoints for as long as records wait for one.
func (o *outbox) secure(ctx context.Context) {
	c := o.sink.node.run.checkpoints
	for {
		select {
		case <-o.gathered:
		case <-ctx.Done():
			return
		}
		if _, unsafe := o.size(); unsafe == 0 {
			continue
		}
		if !c.enabled() {
			o.waive()
			continue
		}
		err := c.take(ctx, func() {})
		if ctx.Err() != nil {
			return
		}
		pause, urgent := pauseAfter(c.cost()), o.urgent
		if c.report(err); err != nil {
			pause, urgent = longestRetryPause, nil
			o.gathered.raise()
		}
		select {
		case <-time.After(pause):
		case <-urgent:
		case <-ctx.Done():
		}
	}
}

// pauseAfter spares the stream as the checkpointer does, as far as longestPause allows.
func pauseAfter(stalled, took time.Duration) time.Duration {
	return max(shortestPause, min(stallShare*stalled, longestPause), stallShare*stalled/haste, writeShare*took/haste)
}

func (o *outbox) save(into *checkpoint.Node) {
	o.mu.Lock()
	defer o.mu.Unlock()
	into.Position, o.saved = o.position, len(o.parcels)
	for _, p := range o.parcels {
		into.Queued = append(into.Queued, p.saved(0))
		into.Outbox += p.rows()
	}
}

// waive lets all go, for a host that takes no checkpoints.
func (o *outbox) waive() {
	o.mu.Lock()
	o.saved = len(o.parcels)
	o.mu.Unlock()
	o.stored()
}

// stored lets go what was last saved.
func (o *outbox) stored() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.safe = o.saved
	if o.unsafeBytes = sizeOf(o.parcels[o.safe:]...); o.unsafeBytes < urgentBytes {
		o.urgent.lower()
	}
	o.secured.raise()
}

func (o *outbox) safeParcels() []parcel {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.parcels[:o.safe])
}
