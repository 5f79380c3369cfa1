package record_test

import (
	"math/rand/v2"
	"testing"

	"github.com/qualimaster/qualimaster/engine/record"
)

// Many keys differ only in trailing zeros, and there are more than can be remembered.
func TestKeyGrouperAgreesWithKeyGroup(t *testing.T) {
	const partitions = 1000
	random, grouper := rand.New(rand.NewPCG(1, 2)), record.NewKeyGrouper(partitions)
	var groups []int32
	for range 100 {
		keys := record.NewColumn(record.Bytes)
		for range random.IntN(2 * record.BatchRows) {
			key := make([]byte, random.IntN(11))
			for i := range key {
				key[i] = byte(random.IntN(4) * random.IntN(2))
			}
			keys.AppendText(key)
		}
		if groups = grouper.Groups(&keys, groups); len(groups) != keys.Len() {
			t.Fatalf("%d groups for %d keys", len(groups), keys.Len())
		}
		for row, got := range groups {
			if want := record.KeyGroup(keys.Text(row), partitions); record.Partition(got) != want {
				t.Fatalf("%q is in %d, not %d", keys.Text(row), want, got)
			}
		}
	}
}
