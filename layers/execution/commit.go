package execution

import (
	"context"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// deliver commits the parcels as they become safe. It begins with those of the resumed checkpoint,
// even if there are none, so that a server's absence shows at once.
func (o *outbox) deliver(ctx context.Context, parcels []parcel) {
	for o.commit(ctx, parcels) {
		for parcels = o.safeParcels(); len(parcels) == 0; parcels = o.safeParcels() {
			select {
			case <-o.secured:
			case <-ctx.Done():
				return
			}
		}
	}
}

// commit keeps trying, and returns false if the run ends first.
func (o *outbox) commit(ctx context.Context, parcels []parcel) bool {
	s, unwritten := o.sink, parcels
	var refusals []sdk.Refusal
	try := func() (err error) {
		for ; len(unwritten) > 0; unwritten = unwritten[1:] {
			if err := o.connection.Write(unwritten[0].batch); err != nil {
				return err
			}
		}
		refusals, err = o.connection.Commit(ctx)
		return err
	}
	for pause := firstRetryPause; ; pause = min(2*pause, longestRetryPause) {
		took, err := s.clock.time(try)
		if err != nil && ctx.Err() != nil {
			return false
		}
		if s.note(err); err == nil {
			s.gate.pass(func() {
				if err = o.settle(parcels, refusals, took); err != nil {
					s.node.run.fail(s.node, err)
				}
			})
			return err == nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return false
		}
	}
}

// settle accounts for the first parcels, which have been committed.
func (o *outbox) settle(parcels []parcel, refusals []sdk.Refusal, took time.Duration) error {
	n, bytes, first := o.sink.node, sizeOf(parcels...), 0
	for _, p := range parcels {
		var letters []record.DeadLetter
		shown := 0
		for ; len(refusals) > 0 && refusals[0].Row < first+p.rows(); refusals = refusals[1:] {
			row := refusals[0].Row - first
			letters = append(letters, deadLetter(p.batch, row, refusals[0].Cause))
			n.taps[0].showRange(p.batch, shown, row)
			shown = row + 1
		}
		n.taps[0].showRange(p.batch, shown, p.rows())
		if err := n.bury(letters); err != nil {
			return err
		}
		first += p.rows()
		o.sink.finish(p, len(letters), took*time.Duration(sizeOf(p))/time.Duration(bytes))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.position = slices.Clone(o.connection.Position())
	o.parcels = slices.Delete(o.parcels, 0, len(parcels))
	o.safe, o.saved, o.bytes = o.safe-len(parcels), max(0, o.saved-len(parcels)), o.bytes-bytes
	o.delivered.raise()
	return nil
}

// releaseOutboxes is called once the checkpoint that was last captured is stored.
func (r *run) releaseOutboxes() {
	for _, n := range r.nodes {
		if s, is := n.station.(*sink); is && s.outbox != nil {
			s.outbox.stored()
		}
	}
}
