package execution

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
)

// parcel is some records of one input, then the watermark that holds after them.
type parcel struct {
	input int
	batch *record.Batch // nil if there is only the watermark
	due   time.Time     // of the oldest record
	mark  watermark
	round *round // on a cycle

	// Once it is dealt to a task. An echo is a copy of what another task gets too, and is not counted.
	task      int
	algorithm string
	echo      bool
	isPart    bool // of a parcel that was split
}

func (p parcel) rows() int {
	if p.batch == nil {
		return 0
	}
	return p.batch.Len()
}

// isLike tells whether two parcels' records may share a batch.
func (p parcel) isLike(other parcel) bool { return p.input == other.input && p.round == other.round }

// saved returns a copy for a checkpoint, from the given row on.
func (p parcel) saved(from int) checkpoint.Parcel {
	saved := checkpoint.Parcel{Input: p.input, Watermark: p.mark.time}
	if b := p.batch; b != nil {
		if from > 0 {
			b = record.NewBatch(b.Schema)
			b.AppendRange(p.batch, from, p.batch.Len())
		}
		saved.Rows, saved.Packed = b.Len(), b.Pack(nil)
	}
	return saved
}
