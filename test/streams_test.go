package test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/api"
)

// With this variable set to a port, the test binary is a NATS server that keeps its streams in its folder.
const natsPortVariable = "QM_TEST_NATS_PORT"

func init() {
	if port, err := strconv.Atoi(os.Getenv(natsPortVariable)); err == nil {
		s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: port, JetStream: true, StoreDir: "."})
		if err != nil {
			panic(err)
		}
		s.Start()
		s.WaitForShutdown()
		os.Exit(0)
	}
}

const (
	streamKeys      = 40
	duplicateWindow = 100 * time.Millisecond
)

// streaming is the manual's project, with a server process of its own.
type streaming struct {
	project
	port   string
	server *exec.Cmd
	js     jetstream.JetStream
	sent   int
}

func newStreaming(t *testing.T) *streaming {
	s := &streaming{project: newProject(t)}
	model := s.follow("docs/streams.md").block("yaml")
	if lines := strings.Count(model, "\n"); lines >= 30 {
		t.Fatalf("the manual's model has %d lines", lines)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	_, s.port, _ = net.SplitHostPort(free.Addr().String())
	s.must(free.Close())
	s.write("qm.yaml", strings.ReplaceAll(model, "4222", s.port))
	s.startServer()
	for name, subject := range map[string]string{"EVENTS": "events", "COUNTS": "counts.>"} {
		_, err := s.js.CreateStream(s.Context(), jetstream.StreamConfig{Name: name, Subjects: []string{subject}, Duplicates: duplicateWindow})
		s.must(err)
	}
	return s
}

func (s *streaming) startServer() {
	self, err := os.Executable()
	s.must(err)
	process := exec.CommandContext(s.Context(), self)
	process.Dir, process.Env = s.dir, append(os.Environ(), natsPortVariable+"="+s.port)
	s.must(process.Start())
	s.Cleanup(func() { _ = process.Wait() })
	var conn *nats.Conn
	s.await("the server answers", func() bool {
		conn, err = nats.Connect("127.0.0.1:"+s.port, nats.NoReconnect())
		return err == nil
	})
	s.Cleanup(conn.Close)
	s.server = process
	s.js, err = jetstream.New(conn)
	s.must(err)
}

func (s *streaming) killServer() {
	s.must(s.server.Process.Kill())
	_ = s.server.Wait()
}

func streamEvent(id int) []byte {
	return fmt.Appendf(nil, `{"id":%d,"key":"k.%d","time":"2025-03-07T09:30:00Z"}`, id, id%streamKeys)
}

// streamCounts holds the results seen of each key.
type streamCounts [streamKeys]int

// expectNext wants a result to be the next of its key, and rightly counted. It returns the key.
func (c *streamCounts) expectNext(p project, body []byte) (key int) {
	var result struct{ ID, N int }
	p.must(json.Unmarshal(body, &result))
	key = result.ID % streamKeys
	if c[key]++; result.N != c[key] || result.ID/streamKeys+1 != result.N {
		p.Fatalf("result %d of its key is %s", c[key], body)
	}
	return key
}

func (s *streaming) publish(count int) {
	for end := s.sent + count; s.sent < end; s.sent++ {
		_, err := s.js.PublishAsync("events", streamEvent(s.sent), jetstream.WithStallWait(time.Minute))
		s.must(err)
	}
	<-s.js.PublishAsyncComplete()
}

func (s *streaming) results() int {
	stream, err := s.js.Stream(s.Context(), "COUNTS")
	s.must(err)
	return int(stream.CachedInfo().State.Msgs)
}

func (s *streaming) awaitMoreResults() {
	before := s.results()
	s.await("more results come", func() bool { return s.results() > before || before >= s.sent })
}

func (p project) awaitNodes(what string, holds func(nodes map[string]api.NodeStatus) bool) map[string]api.NodeStatus {
	p.Helper()
	return p.awaitStatus(what, func(status api.Status) bool { return holds(status.Pipelines["counts"].Nodes) }).Pipelines["counts"].Nodes
}

// expectCounts wants each event once, in order and rightly counted within its key, on that key's subject.
func (s *streaming) expectCounts() {
	s.awaitNodes("all is published", func(nodes map[string]api.NodeStatus) bool { return nodes["out"].Out >= int64(s.sent) })
	if got := s.results(); got != s.sent {
		s.Fatalf("there are %d results of %d events", got, s.sent)
	}
	consumer, err := s.js.OrderedConsumer(s.Context(), "COUNTS", jetstream.OrderedConsumerConfig{})
	s.must(err)
	messages, err := consumer.Messages()
	s.must(err)
	defer messages.Stop()
	var counts streamCounts
	for range s.sent {
		m, err := messages.Next()
		s.must(err)
		if key := counts.expectNext(s.project, m.Data()); m.Subject() != fmt.Sprint("counts.k%2E", key) {
			s.Fatalf("%s is on %s", m.Data(), m.Subject())
		}
	}
}

func TestManualsStreamScalesAndOutlivesKills(t *testing.T) {
	s := newStreaming(t)
	s.publish(20_000)
	h := s.launch("")
	tasks := s.awaitNodes("the policy adds tasks", func(nodes map[string]api.NodeStatus) bool {
		if rate := nodes["work"].Observables["input_rate"]; rate > 1 {
			t.Fatalf("the backlog passes for %.0f records a second", rate)
		}
		return nodes["work"].Parallelism > 1
	})["work"].Parallelism
	for range 2 {
		s.awaitMoreResults()
		h.end(syscall.SIGKILL, -1)
		h = s.launch("")
		s.awaitMoreResults()
		s.killServer()
		killed := time.Now()
		s.awaitNodes("both ends show the outage, and ids are forgotten", func(nodes map[string]api.NodeStatus) bool {
			return nodes["in"].Trouble != "" && nodes["out"].Trouble != "" && time.Since(killed) > 2*duplicateWindow
		})
		s.startServer()
		s.publish(500)
	}
	if work := s.status().Pipelines["counts"].Nodes["work"]; work.Parallelism < tasks && work.Observables["backlog"] > 0 {
		t.Errorf("it went from %d tasks to %d with a backlog", tasks, work.Parallelism)
	}
	s.run(0, "qmctl switch counts/work fast")
	s.awaitMoreResults()
	h.end(syscall.SIGKILL, -1)
	h = s.launch("")
	s.expectCounts()
	h.end(syscall.SIGTERM, 0)
}

func TestStreamKeepsItsPlaceThroughStopsAndTheEndOfOtherSources(t *testing.T) {
	s := newStreaming(t)
	s.edit("qm.yaml", "stream: EVENTS", "stream: EVENTS, start: new")
	s.edit("qm.yaml", "    nodes:\n", "    nodes:\n      few: {source: sequence, with: {count: 1}}\n      void: {from: few, sink: discard}\n")
	_, err := s.js.Publish(s.Context(), "events", []byte("from before the start"))
	s.must(err)
	s.killServer()
	h := s.launch("")
	s.awaitNodes("both ends miss the server", func(nodes map[string]api.NodeStatus) bool {
		return strings.Contains(nodes["in"].Trouble, "cannot reach") && strings.Contains(nodes["out"].Trouble, "cannot reach")
	})
	s.startServer()
	s.awaitNodes("both ends find it", func(nodes map[string]api.NodeStatus) bool { return nodes["in"].Trouble+nodes["out"].Trouble == "" })
	s.run(0, "qmctl stop counts")
	s.publish(100)
	s.run(0, "qmctl start counts")
	s.expectCounts()
	h.end(syscall.SIGINT, 0)
	s.publish(100)
	h = s.launch("")
	s.expectCounts()

	s.must(s.js.DeleteStream(s.Context(), "EVENTS"))
	s.awaitNodes("the stream is missed", func(nodes map[string]api.NodeStatus) bool {
		return strings.Contains(nodes["in"].Trouble, "there is no stream EVENTS")
	})
	_, err = s.js.CreateStream(s.Context(), jetstream.StreamConfig{Name: "EVENTS"})
	s.must(err)
	s.expectText(h.end(0, 1), "EVENTS has been deleted and created again since message 201", "--fresh")
}
