package vault_test

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/cluster/vault"
)

const chunk = 512 << 10

// rig is a vault on a server in the test's process.
type rig struct {
	*testing.T
	*vault.Vault
	server *server.Server
	conn   *nats.Conn
}

func newRig(t *testing.T) rig {
	s := must(server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: t.TempDir()}))
	if s.Start(); !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	conn := must(nats.Connect("", nats.InProcessServer(s)))
	t.Cleanup(conn.Close)
	return rig{t, must(vault.Open(t.Context(), conn, "qm", 1)), s, conn}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (r rig) claim(epoch int64) (*vault.Folder, string) {
	dir := r.TempDir()
	return must(r.Claim(r.Context(), "pipeline/a b", epoch, dir, nil)), dir
}

func (r rig) fetch() map[string]string {
	dir := r.TempDir()
	must(r.Fetch(r.Context(), "pipeline/a b", dir, nil))
	return contents(dir)
}

func (r rig) stream() jetstream.Stream {
	return must(must(jetstream.New(r.conn)).Stream(r.Context(), "qm~vault"))
}

func write(dir, name, text string) {
	check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func contents(dir string) map[string]string {
	found := map[string]string{}
	check(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[path] = string(must(os.ReadFile(filepath.Join(dir, path))))
		}
		return err
	}))
	return found
}

func noise(seed byte, size int) string {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return string(data)
}

func TestAClaimGetsTheKeptFilesAndLeavesOthersAlone(t *testing.T) {
	r := newRig(t)
	folder, dir := r.claim(1)
	want := map[string]string{"empty": "", "deep/er/big": noise(1, 2*chunk+1), "program": "#!/bin/sh"}
	for name, text := range want {
		write(dir, name, text)
	}
	check(os.Chmod(filepath.Join(dir, "program"), 0o755))
	check(folder.Commit(t.Context()))

	next := t.TempDir()
	for _, name := range []string{"stale", "program", "empty/was a folder", "token"} {
		write(next, name, "old")
	}
	must(r.Claim(t.Context(), "pipeline/a b", 2, next, func(path string) bool { return path != "token" }))
	copied := t.TempDir()
	if must(r.Fetch(t.Context(), "pipeline/a b", copied, nil)); !maps.Equal(contents(copied), want) {
		t.Errorf("the folder holds %q", slices.Sorted(maps.Keys(contents(copied))))
	}
	if want["token"] = "old"; !maps.Equal(contents(next), want) {
		t.Errorf("got the files %q", slices.Sorted(maps.Keys(contents(next))))
	}
	if mode := must(os.Stat(filepath.Join(next, "program"))).Mode(); mode != 0o700 {
		t.Errorf("the program has the mode %v", mode)
	}
}

func TestAReplacedOwnerCannotCommit(t *testing.T) {
	r := newRig(t)
	old, oldDir := r.claim(5)
	write(oldDir, "state", "first")
	check(old.Commit(t.Context()))
	twin, _ := r.claim(6)
	r.claim(6)

	write(oldDir, "state", "late")
	_, claimErr := r.Claim(t.Context(), "pipeline/a b", 5, t.TempDir(), nil)
	for what, err := range map[string]error{
		"commit": old.Commit(t.Context()), "commit of nothing new": twin.Commit(t.Context()), "claim": claimErr,
	} {
		if !errors.Is(err, vault.ErrFenced) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	if got := r.fetch()["state"]; got != "first" {
		t.Errorf("the folder holds %q", got)
	}

	last, lastDir := r.claim(7)
	check(os.Remove(filepath.Join(lastDir, "state")))
	check(last.Commit(t.Context()))
	if _, err := r.Claim(t.Context(), "pipeline/a b", 6, t.TempDir(), nil); !errors.Is(err, vault.ErrFenced) {
		t.Errorf("claim after the removal: got %v", err)
	}
	if left := r.stream().CachedInfo().State.Msgs; left != 1 || len(r.fetch()) > 0 {
		t.Errorf("%d messages are left, and only the manifest should be", left)
	}
}

func TestOnlyWhatIsNewTravelsAndNoGarbageStays(t *testing.T) {
	r := newRig(t)
	folder, dir := r.claim(1)
	for round := range byte(4) {
		if round > 0 {
			check(os.Rename(filepath.Join(dir, "latest"), filepath.Join(dir, "previous")))
		}
		write(dir, "latest", noise(round, 2*chunk))
		write(dir, "log", noise(9, 3*chunk)+strings.Repeat("line\n", int(round)+1))
		before := r.conn.Stats().OutBytes
		check(folder.Commit(t.Context()))
		if sent := r.conn.Stats().OutBytes - before; round > 0 && sent > 2*chunk+4096 {
			t.Errorf("round %d sent %d bytes", round, sent)
		}
	}
	if got, want := r.stream().CachedInfo().State.Msgs, uint64(2+2+4+1); got != want {
		t.Errorf("the stream has %d messages, want %d", got, want)
	}
	if !maps.Equal(r.fetch(), contents(dir)) {
		t.Error("the copy differs")
	}
}
