package test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/qualimaster/qualimaster/layers/api"
)

const kafkaModel = `
types:
  event: {id: int, key: string, time: timestamp}
pipelines:
  counts:
    nodes:
      in: {source: kafka, type: event, with: {brokers: "%s", topic: events}}
      work: {from: in, family: tally, key: key, algorithm: fast, parallelism: 2}
      out: {from: work, sink: kafka, with: {brokers: "%[1]s", topic: counts, key: key}}
`

// topics is a project between two topics of an imitated cluster.
type topics struct {
	project
	client *kgo.Client
	sent   int
}

func newTopics(t *testing.T) *topics {
	p := newProject(t)
	cluster, err := kfake.NewCluster(kfake.SeedTopics(3, "events", "counts"))
	p.must(err)
	t.Cleanup(cluster.Close)
	p.write("qm.yaml", fmt.Sprintf(kafkaModel, cluster.ListenAddrs()[0]))
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ConsumeTopics("counts"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	p.must(err)
	t.Cleanup(client.Close)
	return &topics{project: p, client: client}
}

func (k *topics) publish(count int) {
	for end := k.sent + count; k.sent < end; k.sent++ {
		k.client.Produce(k.Context(), &kgo.Record{Topic: "events", Key: []byte{byte(k.sent % streamKeys)}, Value: streamEvent(k.sent)}, nil)
	}
	k.must(k.client.Flush(k.Context()))
}

func TestKafkaToKafkaOutlivesKills(t *testing.T) {
	k := newTopics(t)
	var counts streamCounts
	received := 0
	receive := func(until int) {
		for received < until {
			k.client.PollFetches(k.Context()).EachRecord(func(m *kgo.Record) {
				counts.expectNext(k.project, m.Value)
				received++
			})
		}
	}
	for range 3 {
		h := k.launch("")
		k.publish(4000)
		receive(k.sent - 3999)
		h.end(syscall.SIGKILL, -1)
	}
	h := k.launch("")
	k.publish(streamKeys) // which come behind any result that is repeated
	k.awaitNodes("all is committed", func(nodes map[string]api.NodeStatus) bool { return nodes["out"].Out == int64(k.sent) })
	receive(k.sent)
	h.end(syscall.SIGTERM, 0)
}
