package execution

import (
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
)

const (
	// quantum is the work that a task is given at a time.
	quantum = 5 * time.Millisecond
	// maxParcelRows lets a task that has fallen behind take several batches in one call.
	maxParcelRows = 2 * record.BatchRows

	// A task on another machine gets so much more work that it waits for one part in transitShare.
	transitShare     = 10
	maxFarParcelRows = 8 * record.BatchRows
	// longestTransit keeps an outage from counting as the usual.
	longestTransit = 50 * time.Millisecond
)

// pace is the number of records that a task handles in a quantum. It starts at one, as a
// record may take any time, and at most doubles with each call.
type pace struct{ learnt atomic.Int64 }

func (p *pace) rows() int { return max(1, int(p.learnt.Load())) }

func (p *pace) learn(rows int, took, slack time.Duration) {
	if took == unmeasured {
		return
	}
	most := int64(maxParcelRows)
	if slack > 0 {
		most = maxFarParcelRows
	}
	fit := int64(quantum+slack) * int64(rows) / max(1, int64(took))
	p.learnt.Store(min(fit, 2*int64(p.rows()), most))
}

// transit is how long a node's calls to other machines have lately been under way.
type transit struct{ mean atomic.Int64 }

func (t *transit) learn(took time.Duration) {
	mean := t.mean.Load()
	t.mean.Store(mean + (int64(min(took, longestTransit))-mean)/8)
}

// slack is what is added to the quantum.
func (t *transit) slack() time.Duration { return transitShare * time.Duration(t.mean.Load()) }
