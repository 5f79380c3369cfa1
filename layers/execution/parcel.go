package execution

import (
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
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
	if p.batch != nil {
		own := record.NewBatch(p.batch.Schema)
		own.AppendRange(p.batch, from, p.batch.Len())
		saved.Columns = own.Columns
	}
	return saved
}

// batchPool recycles the batches of each of a node's inputs.
type batchPool []sync.Pool

func newBatchPool(inputs []spec.Port) batchPool {
	pool := make(batchPool, len(inputs))
	for i, input := range inputs {
		pool[i].New = func() any { return record.NewBatch(input.Schema) }
	}
	return pool
}

func (p batchPool) get(input int) *record.Batch { return p[input].Get().(*record.Batch) }

func (p batchPool) put(input int, b *record.Batch) {
	b.Reset()
	p[input].Put(b)
}

// copyOf returns the parcel with a batch of its own.
func (p batchPool) copyOf(original parcel) parcel {
	own := p.get(original.input)
	own.AppendRange(original.batch, 0, original.batch.Len())
	original.batch = own
	return original
}
