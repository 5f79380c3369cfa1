package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

func numbered(n int64) *Checkpoint {
	b := record.NewBatch(record.Schema{{Name: "text", Type: record.String}, {Name: "x", Type: record.Float}})
	b.AppendRow("\xff", math.NaN())
	b.AppendRow("", math.Inf(-1))
	return &Checkpoint{Taken: time.Unix(n, 1), DeadLetters: sdk.Position("dead"), Nodes: map[string]*Node{"work": {
		Shape: map[string]string{"kind": "\xff"}, Counts: observe.Counts{In: n, Pending: 2}, Watermark: record.NoWatermark,
		States: []sdk.State{{Partition: sdk.Shared, Data: []byte{1}}},
		Queued: []Parcel{{Rows: b.Len(), Packed: b.Pack(nil), Watermark: record.EndOfTime}},
	}}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storeOfTwo returns a store with the checkpoints 1 and 2 of "p", and the latter's bytes.
func storeOfTwo(t testing.TB) (Store, []byte) {
	s := Store{Dir: t.TempDir() + "/checkpoints"}
	must(t, s.Write("p", numbered(1)))
	must(t, s.Write("p", numbered(2)))
	latest, err := os.ReadFile(s.latest("p"))
	must(t, err)
	return s, latest
}

func expect(t *testing.T, s Store, n int64, skips bool) {
	t.Helper()
	got, skipped, err := s.Read("p")
	must(t, err)
	if diff := cmp.Diff(numbered(n), got, cmpopts.EquateNaNs()); diff != "" || (skipped != nil) != skips {
		t.Fatalf("skipped: %v\n%s", skipped, diff)
	}
}

func TestLatestIsReadUntilItIsForgotten(t *testing.T) {
	s, _ := storeOfTwo(t)
	expect(t, s, 2, false)
	if info, err := os.Stat(s.latest("p")); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the checkpoint is not private: %v", err)
	}
	must(t, s.MarkEnded("p"))
	must(t, s.Forget("p"))
	if left, _ := os.ReadDir(s.Dir); len(left) > 0 || s.Has("p") || s.Ended("p") {
		t.Errorf("%v are left", left)
	}
}

func TestAnyDamageGivesThePreviousCheckpoint(t *testing.T) {
	s, sound := storeOfTwo(t)
	for at := range sound {
		flipped := bytes.Clone(sound)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, sound[:at]} {
			must(t, os.WriteFile(s.latest("p"), damaged, 0o600))
			expect(t, s, 1, true)
		}
	}
	must(t, os.WriteFile(s.previous("p"), nil, 0o600))
	if c, _, err := s.Read("p"); c != nil || !errors.Is(err, errDamaged) {
		t.Errorf("with both damaged, got %v and %v", c, err)
	}
}

func sealed(content []byte) []byte {
	return binary.BigEndian.AppendUint32(bytes.Clone(content), crc32.Checksum(content, castagnoli))
}

func TestNewerVersionIsRefusedAndNotSkipped(t *testing.T) {
	s, _ := storeOfTwo(t)
	must(t, os.WriteFile(s.latest("p"), sealed([]byte("qualimaster checkpoint 2\nanything")), 0o600))
	if _, _, err := s.Read("p"); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v, want the version named", err)
	}
}

func TestFullDiskLeavesTheEarlierCheckpoints(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	s, _ := storeOfTwo(t)
	must(t, os.Symlink("/dev/full", s.partial("p")))
	if err := s.Write("p", numbered(3)); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v, want %v", err, syscall.ENOSPC)
	}
	expect(t, s, 2, false)
	must(t, s.DropLatest("p"))
	expect(t, s, 1, false)
}

func FuzzDecode(f *testing.F) {
	_, sound := storeOfTwo(f)
	f.Add(sound[:len(sound)-crc32.Size])
	f.Fuzz(func(t *testing.T, content []byte) {
		if c, err := decode(sealed(content)); err == nil && (c == nil || !bytes.HasPrefix(content, []byte("qualimaster"))) {
			t.Errorf("%q was read as %v", content, c)
		}
	})
}
