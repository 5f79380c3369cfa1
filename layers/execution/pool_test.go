package execution

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
)

func TestAPoolKeepsOnlyTheBatchesInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		schema := record.Schema{{Name: "n", Type: record.Int}}
		pool := newBatchPool([]spec.Port{{Schema: schema}})
		var latest *record.Batch
		for range 100 {
			latest = record.NewBatch(schema)
			pool.put(0, latest)
		}
		for range 25 {
			if pool.get(0) != latest {
				t.Fatal("it gave another than the latest")
			}
			pool.put(0, latest)
			time.Sleep(spareTime / 9)
		}
		held := func() (batches int, trimming bool) {
			pool[0].mu.Lock()
			defer pool[0].mu.Unlock()
			return len(pool[0].batches), pool[0].trimming
		}
		if kept, _ := held(); kept != 1 {
			t.Errorf("it keeps %d for one in use", kept)
		}
		time.Sleep(3 * spareTime)
		if kept, trimming := held(); kept > 0 || trimming {
			t.Error("it is not at rest")
		}
	})
}
