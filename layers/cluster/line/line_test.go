package line_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
	"github.com/qualimaster/qualimaster/layers/cluster/line"
)

func oneServer(t *testing.T) string {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true})
	must(t, err)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return s.ClientURL()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t testing.TB, url string) *nats.Conn {
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond), nats.PingInterval(time.Second))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func open(t testing.TB, url, id string, replicas int) *line.Exchange {
	e, err := line.Open(t.Context(), connect(t, url), "qm", replicas, id)
	must(t, err)
	t.Cleanup(e.Close)
	return e
}

func pair(t testing.TB, a, b *line.Exchange) (dialled, taken net.Conn) {
	listener := b.Listen("test")
	defer listener.Close()
	dialled, err := a.Dial(t.Context(), b.ID, "test")
	must(t, err)
	taken, err = listener.Accept()
	must(t, err)
	return dialled, taken
}

func stored(t *testing.T, url string) (messages uint64) {
	conn := connect(t, url)
	defer conn.Close()
	js, _ := jetstream.New(conn)
	for info := range js.ListStreams(t.Context()).Info() {
		messages += info.State.Msgs
	}
	return messages
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came to this: %s", what)
		}
	}
}

// echoes writes pieces of random sizes while more says so, and wants the same bytes back.
func echoes(t *testing.T, dialled, taken net.Conn, largest int, more func(pieces int) bool) {
	go func() {
		_, _ = io.Copy(taken, taken)
		_ = taken.Close()
	}()
	source := rand.NewChaCha8([32]byte{1})
	random, want, got := rand.New(source), sha256.New(), sha256.New()
	for pieces := 0; more(pieces); pieces++ {
		piece := make([]byte, 1+random.IntN(largest)>>random.IntN(16))
		_, _ = source.Read(piece)
		want.Write(piece)
		go func() { _, _ = dialled.Write(piece) }()
		_, err := io.CopyN(got, dialled, int64(len(piece)))
		must(t, err)
	}
	if !bytes.Equal(got.Sum(nil), want.Sum(nil)) {
		t.Error("other bytes came back")
	}
	must(t, dialled.Close())
}

func TestALineCarriesItsBytesAndLeavesNothing(t *testing.T) {
	t.Parallel()
	url := oneServer(t)
	dialled, taken := pair(t, open(t, url, "a", 1), open(t, url, "b", 1))
	echoes(t, dialled, taken, 2<<20, func(pieces int) bool { return pieces < 100 })
	eventually(t, "the streams are empty", func() bool { return stored(t, url) == 0 })
}

func TestAReaderThatWaitsHoldsTheWriterBackAndMissesNothing(t *testing.T) {
	t.Parallel()
	url := oneServer(t)
	dialled, taken := pair(t, open(t, url, "a", 1), open(t, url, "b", 1))
	want := make([]byte, 250)
	go func() {
		for i := range want {
			_, _ = dialled.Write([]byte{byte(i)})
		}
		_ = dialled.Close()
	}()
	eventually(t, "the window is full", func() bool { return stored(t, url) == 64 })
	got, err := io.ReadAll(taken)
	must(t, err)
	for i := range want {
		want[i] = byte(i)
	}
	if !bytes.Equal(got, want) {
		t.Errorf("read %v", got)
	}
}

func TestHangingUpEndsBothEnds(t *testing.T) {
	t.Parallel()
	url := oneServer(t)
	a, b := open(t, url, "a", 1), open(t, url, "b", 1)
	dialled, taken := pair(t, a, b)
	kept, keptEnd := pair(t, a, open(t, url, "c", 1))
	a.HangUp(func(peer string) bool { return peer == "b" })
	for _, end := range []net.Conn{dialled, taken} {
		if rest, err := io.ReadAll(end); len(rest) > 0 || err != nil {
			t.Errorf("read %q, %v", rest, err)
		}
	}
	echoes(t, kept, keptEnd, 100, func(pieces int) bool { return pieces < 3 })
}

func TestADialWaitsForItsPeerUntilTheContextEnds(t *testing.T) {
	t.Parallel()
	url := oneServer(t)
	a := open(t, url, "a", 1)
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := a.Dial(brief, "b", "test"); err == nil || !strings.Contains(err.Error(), "cannot reach b") {
		t.Errorf("dialling nobody gave %v", err)
	}
	dialled := make(chan error)
	go func() {
		_, err := a.Dial(t.Context(), "b", "test")
		dialled <- err
	}()
	open(t, url, "b", 1).Listen("test")
	must(t, <-dialled)
}

func TestOneServerCannotHaveThreeReplicas(t *testing.T) {
	t.Parallel()
	if _, err := line.Open(t.Context(), connect(t, oneServer(t)), "qm", 3, "a"); err == nil || !strings.Contains(err.Error(), "3 replicas") {
		t.Errorf("got %v", err)
	}
}

func TestALineOutlastsAKilledAndAPausedServer(t *testing.T) {
	t.Parallel()
	servers := clustertest.NewNATS(t)
	dialled, taken := pair(t, open(t, servers.URL, "a", 3), open(t, servers.URL, "b", 3))
	var faults sync.WaitGroup
	defer faults.Wait()
	leader := func() *clustertest.Process {
		leader, err := servers.Leader(busiest(t, servers.URL))
		must(t, err)
		return leader
	}
	var paused *clustertest.Process
	echoes(t, dialled, taken, 1<<20, func(pieces int) bool {
		switch pieces {
		case 20:
			faults.Go(leader().Kill)
		case 60:
			faults.Wait()
			must(t, servers.Restart())
			paused = leader()
			faults.Go(paused.Pause)
		case 100:
			paused.Continue()
		}
		return pieces < 120
	})
}

func busiest(t *testing.T, url string) (stream string) {
	eventually(t, "the line's stream is found", func() bool {
		js, _ := jetstream.New(connect(t, url))
		for info := range js.ListStreams(t.Context()).Info() {
			if info.State.LastSeq > 0 {
				stream = info.Config.Name
			}
		}
		return stream != ""
	})
	return stream
}
