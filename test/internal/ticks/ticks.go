// Package ticks makes the input of the benchmarks.
package ticks

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write writes one tick a millisecond for 500 symbols. One in twenty has no volume.
func Write(path string, records int) error {
	const start = 1_700_000_040_000
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	row := `{"symbol":"S%03d","time_ms":%d,"price":%d.%02d,"volume":%d}` + "\n"
	if filepath.Ext(path) == ".csv" {
		row = "S%03d,%d,%d.%02d,%d\n"
		fmt.Fprintln(w, "symbol,time_ms,price,volume")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range records {
		cents, volume := 1000+random.IntN(49_000), 1+random.IntN(1000)
		if random.IntN(20) == 0 {
			volume = 0
		}
		fmt.Fprintf(w, row, random.IntN(500), start+i, cents/100, cents%100, volume)
	}
	// Synced, so that writing it back does not disturb the first rounds.
	return errors.Join(w.Flush(), file.Sync(), file.Close())
}
