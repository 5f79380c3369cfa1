package execution

import (
	"slices"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// spareTime is how long a batch that nothing needs is kept.
const spareTime = time.Second

// batchPool recycles the batches of each of a node's inputs.
type batchPool []spares

// spares gives the latest batch first, so that few are in use, and those in the cache.
// A sync.Pool goes through all that it has ever held, and each then grows to the largest size.
type spares struct {
	schema record.Schema

	mu       sync.Mutex
	batches  []*record.Batch
	unused   int // the first so many have not been taken since the last trim
	trimming bool
}

func newBatchPool(inputs []spec.Port) batchPool {
	pool := make(batchPool, len(inputs))
	for i, input := range inputs {
		pool[i].schema = input.Schema
	}
	return pool
}

func (p batchPool) get(input int) *record.Batch {
	s := &p[input]
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.batches) - 1
	if last < 0 {
		return record.NewBatch(s.schema)
	}
	b := s.batches[last]
	s.batches, s.unused = slices.Delete(s.batches, last, last+1), min(s.unused, last)
	return b
}

func (p batchPool) put(input int, b *record.Batch) {
	b.Reset()
	s := &p[input]
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.batches = append(s.batches, b); !s.trimming {
		s.trimming = true
		time.AfterFunc(spareTime, s.trim)
	}
}

func (s *spares) trim() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batches = slices.Delete(s.batches, 0, s.unused)
	if s.unused, s.trimming = len(s.batches), len(s.batches) > 0; s.trimming {
		time.AfterFunc(spareTime, s.trim)
	}
}

// copyOf returns the parcel with a batch of its own.
func (p batchPool) copyOf(original parcel) parcel {
	own := p.get(original.input)
	own.AppendRange(original.batch, 0, original.batch.Len())
	original.batch = own
	return original
}
