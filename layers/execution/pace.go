package execution

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
)

const (
	// quantum is the work that a task is given at a time.
	quantum = 5 * time.Millisecond
	// maxParcelRows lets a task that has fallen behind take several batches in one call.
	maxParcelRows = 4 * record.BatchRows
	// pairEvery is the number of single records after which two are tried.
	pairEvery = 8

	// A task that calls are slow to reach gets so much more work that it waits for one part in
	// transitShare, but no more than twice maxParcelRows.
	transitShare = 10
	// longestTransit keeps an outage from counting as the usual.
	longestTransit = 50 * time.Millisecond
)

// pace is the number of records that a task handles in a quantum. It starts at one, as a
// record may take any time, and at most doubles with each call.
//
// A call may also take long whatever it holds, as one to a database does. So parcels grow for as
// long as they take little more than a single record, and single records are tried in pairs.
type pace struct {
	mu       sync.Mutex
	learnt   int64
	quickest time.Duration // since the last single record, and with it
	singles  int
}

func (p *pace) rows() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(1, int(p.learnt))
}

func (p *pace) learn(rows int, took, slack time.Duration) {
	if took == unmeasured {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	least, most := int64(1), maxParcelRows*int64(quantum+min(slack, quantum))/int64(quantum)
	if p.quickest = min(p.quickest, took); rows == 1 {
		p.quickest = took
		if p.singles++; p.singles%pairEvery == 0 {
			least = 2
		}
	}
	fit := int64(max(quantum+slack, p.quickest*7/4)) * int64(rows) / max(1, int64(took))
	p.learnt = min(max(least, fit), 2*max(1, p.learnt), most)
}

func (p *pace) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.learnt, p.quickest = 0, 0
}

// transit is how long a node's calls have lately been under way, to another machine or on a busy one.
type transit struct{ mean atomic.Int64 }

func (t *transit) learn(took time.Duration) {
	mean := t.mean.Load()
	t.mean.Store(mean + (int64(min(took, longestTransit))-mean)/8)
}

// slack is what is added to the quantum.
func (t *transit) slack() time.Duration { return transitShare * time.Duration(t.mean.Load()) }
