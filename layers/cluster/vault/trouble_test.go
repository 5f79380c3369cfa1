package vault_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"pgregory.net/rapid"

	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
	"github.com/qualimaster/qualimaster/layers/cluster/vault"
)

// tapped is a connection that shows what it sends, and can lose the next acknowledgement.
type tapped struct {
	net.Conn
	sending atomic.Pointer[func([]byte)]
	loseAck atomic.Bool
}

func (c *tapped) InProcessConn() (net.Conn, error) { return c, nil }

func (c *tapped) Write(data []byte) (int, error) {
	if see := c.sending.Load(); see != nil {
		(*see)(data)
	}
	return c.Conn.Write(data)
}

func (c *tapped) Read(buffer []byte) (int, error) {
	for {
		n, err := c.Conn.Read(buffer)
		if !bytes.Contains(buffer[:n], []byte(`{"stream":"qm~vault","seq"`)) || !c.loseAck.Swap(false) {
			return n, err
		}
	}
}

// before has something happen once, just before a message is sent whose subject has that part.
func (c *tapped) before(part string, happen func()) {
	happen = sync.OnceFunc(happen)
	c.sending.Store(new(func(data []byte) {
		if bytes.Contains(data, []byte(part)) {
			happen()
		}
	}))
}

func (r rig) tap() (rig, *tapped) {
	c := &tapped{Conn: must(r.server.InProcessConn())}
	r.conn = must(nats.Connect("", nats.InProcessServer(c)))
	r.Cleanup(r.conn.Close)
	r.Vault = must(vault.Open(r.Context(), r.conn, "qm", 1))
	return r, c
}

func TestACommitKnowsItsOwnWriteWhoseAcknowledgementWasLost(t *testing.T) {
	t.Parallel()
	r, conn := newRig(t).tap()
	folder, dir := r.claim(1)
	write(dir, "state", "first")
	conn.before(".manifest", func() { conn.loseAck.Store(true) })
	check(folder.Commit(t.Context()))
	if revision := must(r.Fetch(t.Context(), "pipeline/a b", t.TempDir(), nil)); revision != 1 || conn.loseAck.Load() {
		t.Errorf("the revision is %d, and an acknowledgement was lost: %v", revision, !conn.loseAck.Load())
	}

	// This time the caller gives up, and the files go back to what was last acknowledged.
	ctx, giveUp := context.WithCancel(t.Context())
	conn.before(".manifest", func() { conn.loseAck.Store(true); giveUp() })
	write(dir, "state", "second")
	if err := folder.Commit(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	write(dir, "state", "first")
	check(folder.Commit(t.Context()))
	if got := r.fetch()["state"]; got != "first" {
		t.Errorf("the folder holds %q", got)
	}
}

func TestALateSweepSparesWhatTheNextOwnerHasStoredAgain(t *testing.T) {
	r := newRig(t)
	slow, conn := r.tap()
	old, dir := slow.claim(1)
	write(dir, "state", "comes back")
	check(old.Commit(t.Context()))

	write(dir, "state", "in between")
	swept := false
	conn.before("STREAM.PURGE", func() {
		next, dir := r.claim(2)
		write(dir, "state", "comes back")
		check(next.Commit(t.Context()))
		swept = true
	})
	check(old.Commit(t.Context()))
	if got := r.fetch()["state"]; got != "comes back" || !swept {
		t.Errorf("the folder holds %q, and the sweep was held up: %v", got, swept)
	}
}

func TestAFetchThatACommitOvertakesGetsTheLaterFiles(t *testing.T) {
	r := newRig(t)
	folder, dir := r.claim(1)
	write(dir, "state", "first")
	check(folder.Commit(t.Context()))
	reader, conn := r.tap()
	conn.before(".chunk.", func() {
		write(dir, "state", "second")
		check(folder.Commit(t.Context()))
	})
	if got := reader.fetch(); !maps.Equal(got, contents(dir)) || got["state"] != "second" {
		t.Errorf("got %q", got)
	}
}

func TestAFileThatIsRewrittenWhileItIsReadIsNotStoredAsAMixture(t *testing.T) {
	r, conn := newRig(t).tap()
	folder, dir := r.claim(1)
	write(dir, "log", noise(1, 14*chunk)) // more than is read ahead
	write(dir, "latest", "checkpoint")
	write(dir, "spill", "goes away")
	conn.before(".chunk.", func() {
		write(dir, "log", noise(2, 13*chunk+7))
		check(os.Rename(filepath.Join(dir, "spill"), filepath.Join(dir, "another")))
	})
	check(folder.Commit(t.Context()))
	if !maps.Equal(r.fetch(), contents(dir)) {
		t.Error("the copy differs")
	}
}

func TestAFullStreamRefusesACommitAndKeepsTheLast(t *testing.T) {
	r := newRig(t)
	config := r.stream().CachedInfo().Config
	config.MaxBytes = 3 * chunk
	must(must(jetstream.New(r.conn)).UpdateStream(t.Context(), config))
	folder, dir := r.claim(1)
	write(dir, "state", noise(1, chunk))
	check(folder.Commit(t.Context()))
	write(dir, "state", noise(2, 4*chunk))
	if err := folder.Commit(t.Context()); err == nil || !strings.Contains(err.Error(), "maximum bytes") {
		t.Errorf("got %v", err)
	}
	if r.fetch()["state"] != noise(1, chunk) {
		t.Error("the last commit is gone")
	}
	write(dir, "state", noise(3, chunk))
	if err := folder.Commit(t.Context()); err != nil {
		t.Errorf("what the refused commit left is in the way of one that fits: %v", err)
	}
}

func TestTheCopyFollowsAnyEdits(t *testing.T) {
	r, epoch := newRig(t), int64(0)
	rapid.Check(t, func(t *rapid.T) {
		epoch++
		folder, dir := r.claim(epoch)
		copied := r.TempDir()
		name := rapid.Map(rapid.SampledFrom([]string{"a", "b", "c"}), func(name string) string { return filepath.Join(dir, name) })
		for range rapid.IntRange(1, 4).Draw(t, "commits") {
			switch path := name.Draw(t, "file"); rapid.IntRange(0, 3).Draw(t, "edit") {
			case 0:
				_ = os.Remove(path)
			case 1:
				_ = os.Rename(path, name.Draw(t, "to"))
			default: // often of the same size, and within one tick of the file system's clock
				check(os.WriteFile(path, []byte(rapid.StringMatching("[xy]{0,2}").Draw(t, "text")), 0o600))
			}
			check(folder.Commit(r.Context()))
			must(r.Fetch(r.Context(), "pipeline/a b", copied, nil))
			if !maps.Equal(contents(copied), contents(dir)) {
				t.Fatalf("the copy is %q, and the folder %q", contents(copied), contents(dir))
			}
		}
	})
}

func TestACommitOutlastsTheStreamsLeader(t *testing.T) {
	t.Parallel()
	servers := clustertest.NewNATS(t)
	conn := must(servers.Connect())
	defer conn.Close()
	r := rig{T: t, Vault: must(vault.Open(t.Context(), conn, "qm", 3)), conn: conn}
	folder, dir := r.claim(1)
	for round, strike := range []func(*clustertest.Process){(*clustertest.Process).Pause, (*clustertest.Process).Kill} {
		leader := must(servers.Leader("qm~vault"))
		write(dir, "latest", noise(byte(round), 12*chunk))
		committed, before := make(chan error), conn.Stats().OutBytes
		go func() { committed <- folder.Commit(t.Context()) }()
		for conn.Stats().OutBytes < before+2*chunk {
			time.Sleep(time.Millisecond)
		}
		strike(leader)
		check(<-committed)
		if !maps.Equal(r.fetch(), contents(dir)) {
			t.Errorf("round %d: the copy differs", round)
		}
		if round == 0 {
			leader.Continue()
			check(servers.Restart())
		}
	}
	check(folder.Commit(t.Context()))
	if left := r.stream().CachedInfo().State.Msgs; left != 12+1 {
		t.Errorf("the stream has %d messages", left)
	}
}
