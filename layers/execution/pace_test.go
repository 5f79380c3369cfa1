package execution

import (
	"testing"
	"time"
)

// calls makes a thousand calls behind a full queue, and returns the records a second and the longest call of the last 900.
func calls(p *pace, perCall, perRecord time.Duration) (rate float64, longest time.Duration) {
	var records int
	var total time.Duration
	for call := range 1000 {
		rows := p.rows()
		took := perCall + time.Duration(rows)*perRecord
		if p.learn(rows, took, 0); call >= 100 {
			records, total, longest = records+rows, total+took, max(longest, took)
		}
	}
	return float64(records) / total.Seconds(), longest
}

func TestCallsThatTakeLongWhateverTheyHoldGetManyRecords(t *testing.T) {
	const perRecord = 50 * time.Microsecond
	var p pace
	for _, perCall := range []time.Duration{4 * time.Millisecond, 0, 20 * time.Millisecond, 200 * time.Millisecond} {
		rate, longest := calls(&p, perCall, perRecord)
		if limit := 1 / perRecord.Seconds(); rate < 0.4*limit || longest > 2*max(quantum, perCall) {
			t.Errorf("at %v a call: %.0f of %.0f records/s, in calls of up to %v", perCall, rate, limit, longest)
		}
	}
}

func TestSlowRecordsGoSinglyOrInPairs(t *testing.T) {
	for _, perRecord := range []time.Duration{3 * time.Millisecond, 50 * time.Millisecond, time.Minute} {
		var p pace
		p.learn(1, time.Hour, 0) // a first call that sets something up
		if _, longest := calls(&p, time.Microsecond, perRecord); longest >= 3*perRecord {
			t.Errorf("at %v a record, a call took %v", perRecord, longest)
		}
	}
}
