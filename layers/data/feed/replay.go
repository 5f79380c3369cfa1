package feed

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/pace"
	"github.com/qualimaster/qualimaster/layers/data/store"
)

// replay is the record.Excerpts of one ticket. It reads from the store only as fast as it is read itself.
type replay struct {
	request command.ReplayRequest
	words   string
	schema  record.Schema
	sent    atomic.Int64
	claimed atomic.Bool // it has its reader
	// alive ends, with the cause, when the replay does.
	alive context.Context
	end   context.CancelCauseFunc

	mu      sync.Mutex
	paused  bool
	steered context.Context // ends at the next pause or resume
	steer   context.CancelFunc

	// These belong to the reader.
	reader *store.Reader
	query  selector
	pacer  *pace.Pacer     // made anew after a pause, whose time is not made up for
	turn   context.Context // the steered that the pacer belongs to
	stored *record.Batch
	rows   []int32 // of stored, that are still to go
	times  []int64 // of those rows
	missed int64
	dues   [record.BatchRows]int64
	out    *record.Batch
}

func (r *replay) setPaused(paused bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.steer != nil {
		r.steer()
	}
	r.paused = paused
	r.steered, r.steer = context.WithCancel(r.alive)
}

func (r *replay) state() (paused bool, steered context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.paused, r.steered
}

// Next ends the replay if the context ends, as its reader has then gone.
func (r *replay) Next(ctx context.Context) (record.Excerpt, error) {
	defer context.AfterFunc(ctx, r.Close)()
	r.out.Reset()
	excerpt := record.Excerpt{Batch: r.out}
	for r.out.Len() == 0 && excerpt.Missed == 0 {
		paused, steered := r.state()
		var err error
		switch {
		case r.alive.Err() != nil:
			return excerpt, context.Cause(r.alive)
		case paused:
			<-steered.Done()
		case len(r.rows) == 0:
			excerpt.Missed, err = r.load()
		default:
			r.release(steered)
		}
		if err != nil {
			r.end(err)
		}
	}
	r.missed += excerpt.Missed
	excerpt.Before = r.sent.Add(int64(r.out.Len())) - int64(r.out.Len()) + r.missed
	return excerpt, nil
}

func (r *replay) load() (missed int64, err error) {
	var times []int64
	if r.stored, times, missed, err = r.reader.Next(r.alive); err != nil {
		return 0, err
	}
	r.rows, r.times = r.query.rowsOf(r.stored), times
	for i, row := range r.rows {
		r.times[i] = times[row]
	}
	r.times = r.times[:len(r.rows)]
	return missed, nil
}

// release waits for the next records to be due, unless the replay is steered first.
func (r *replay) release(steered context.Context) {
	if r.turn != steered {
		r.turn, r.pacer = steered, pace.New(pace.Pace{Rate: r.request.Speed, EventTime: true}, pace.Endless)
	}
	r.pacer.Expect(r.times, int64(len(r.times)))
	due, _, _ := r.pacer.Take(steered, r.dues[:len(r.rows)]) // none are, if it fails
	r.out.AppendRows(r.stored, r.rows[:due])
	r.rows, r.times = r.rows[due:], r.times[due:]
}

func (r *replay) Close() { r.end(errLeft) }
