package test

import (
	"flag"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

var streamBacklog = flag.Int("streams.backlog", 0, "measure the stream connectors and the store with this many records, then 10 and 100 times as many")

func backlogs() []int { return []int{*streamBacklog, 10 * *streamBacklog, 100 * *streamBacklog} }

func TestStreamFigures(t *testing.T) {
	if *streamBacklog == 0 {
		t.Skip("it measures, when given -streams.backlog")
	}
	t.Run("jetstream", func(t *testing.T) {
		s := newStreaming(t)
		s.edit("qm.yaml", "algorithm: slow", "algorithm: fast")
		measureStream(s.project, s.publish, &s.sent)
	})
	t.Run("kafka", func(t *testing.T) {
		k := newTopics(t)
		k.client.PauseFetchTopics("counts")
		measureStream(k.project, k.publish, &k.sent)
	})
	t.Run("store", func(t *testing.T) {
		p := newProject(t)
		for _, count := range backlogs() {
			p.Logf("%d records: at most %d MiB to write, %d MiB to read", count,
				p.peakOfRun(fmt.Sprintf("{source: sequence, with: {count: %d}}", count), "sink: store, with: {afresh: replace}"),
				p.peakOfRun("{source: store, type: {id: int, key: string, time: timestamp}, with: {of: counts/out}}", "sink: discard"))
		}
	})
}

// peakOfRun runs a source into a sink.
func (p project) peakOfRun(source, sink string) uint64 {
	p.write("qm.yaml", fmt.Sprintf("pipelines: {counts: {nodes: {in: %s, out: {from: in, %s}}}}", source, sink))
	h := p.launch("--stay")
	defer h.end(syscall.SIGTERM, 0)
	p.awaitEnd("counts")
	return h.peakMiB()
}

func (h *host) peakMiB() uint64 { return measure.PeakMemory(h.cmd.Process.Pid) >> 20 }

func measureStream(p project, publish func(int), sent *int) {
	for _, count := range backlogs() {
		publish(count)
		began, h := time.Now(), p.launch("")
		for out := int64(0); out < int64(*sent); {
			out = p.awaitNodes("the backlog shrinks", func(nodes map[string]api.NodeStatus) bool { return nodes["out"].Out > out })["out"].Out
		}
		rate := float64(count) / time.Since(began).Seconds()
		peak := h.peakMiB()
		h.end(syscall.SIGTERM, 0)
		spent := h.cmd.ProcessState.UserTime() + h.cmd.ProcessState.SystemTime()
		p.Logf("%d records: %.0f a second, %v of processor time each, at most %d MiB", count, rate, spent/time.Duration(count), peak)
	}
	h, ticks := p.launch(""), time.Tick(10*time.Millisecond)
	for range 500 {
		<-ticks
		publish(10)
	}
	latest := p.status().Pipelines["counts"].Observables
	p.Logf("at 1,000 a second: latency %.0f ms, p99 %.0f ms", 1000*latest["latency"], 1000*latest["latency_p99"])
	h.end(syscall.SIGTERM, 0)
}
