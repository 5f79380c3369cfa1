package vault_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
	"github.com/qualimaster/qualimaster/layers/cluster/vault"
)

// BenchmarkCommit stores one checkpoint after another on three servers, each wholly new.
func BenchmarkCommit(b *testing.B) {
	conn := must(clustertest.NewNATS(b).Connect())
	defer conn.Close()
	v := must(vault.Open(b.Context(), conn, "qm", 3))
	for name, size := range map[string]int{"4KiB": 4 << 10, "128MiB": 128 << 20} {
		b.Run(name, func(b *testing.B) {
			dir := b.TempDir()
			folder := must(v.Claim(b.Context(), name, 1, dir, nil))
			b.SetBytes(int64(size))
			for round := byte(0); b.Loop(); round++ {
				b.StopTimer()
				_ = os.Rename(filepath.Join(dir, "latest"), filepath.Join(dir, "previous")) // at first there is none
				write(dir, "latest", noise(round, size))
				b.StartTimer()
				check(folder.Commit(b.Context()))
			}
		})
	}
}
