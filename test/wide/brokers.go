package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

const sendersToken = "wide"

func brokerJobs() []job {
	one := func(name string, usual int, run func(trial) (measure.Cost, error)) job {
		return job{group: "brokers", name: name, unit: "records", usual: usual, run: run}
	}
	return []job{
		one("nats source", 20_000, withNATS(readCore)),
		one("nats sink", 20_000, withNATS(writeCore)),
		one("jetstream source", 20_000, withNATS(readStream)),
		one("jetstream sink", 10_000, withNATS(writeStream)).slowAs("The server, on the same cores, stores and acknowledges each message on its own."),
		one("kafka source", 50_000, withKafka(3, readTopic)),
		one("the same with 250 partitions", 50_000, withKafka(250, readTopic)),
		one("kafka sink", 50_000, withKafka(3, writeTopic)),
		one("http source", 50_000, takePosts),
		one("http sink", 50_000, sendPosts),
	}
}

func event(id int) []byte {
	return fmt.Appendf(nil, `{"id":%d,"key":"k%d","time":"2025-03-07T09:30:00Z"}`, id, id%100)
}

// readFrom runs a source until it has given the trial's records. It calls feed once the host has been started.
func (t trial) readFrom(source, with string, feed func() error) (measure.Cost, error) {
	return t.runFlow(flow{
		nodes: fmt.Sprintf("in: {source: %s, type: %s, with: {%s}}", source, eventType, with) + marking,
		out:   t.size, endless: true,
		meanwhile: func() error {
			if feed != nil {
				if err := feed(); err != nil {
					return err
				}
			}
			return t.awaitMarks(t.size)
		},
	})
}

// writeTo runs a sink, and waits until the other end has received just the trial's records.
func (t trial) writeTo(sink, with string, received func() int) (measure.Cost, error) {
	cost, err := t.runFlow(flow{nodes: sequenceOf(t.size, 100) + fmt.Sprintf("out: {from: in, sink: %s, with: {%s}}", sink, with), out: t.size})
	if err != nil {
		return cost, err
	}
	return cost, eventually("the records at the other end", func() bool { return received() == t.size })
}

type natsRig struct {
	*nats.Conn
	server *server.Server
	url    string
}

func withNATS(run func(trial, natsRig) (measure.Cost, error)) func(trial) (measure.Cost, error) {
	return func(t trial) (measure.Cost, error) {
		s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.path("nats"), NoSigs: true})
		if err != nil {
			return measure.Cost{}, err
		}
		s.Start()
		defer s.WaitForShutdown()
		defer s.Shutdown()
		s.ReadyForConnections(time.Minute) // connecting tells if it is not
		conn, err := nats.Connect(s.ClientURL())
		if err != nil {
			return measure.Cost{}, err
		}
		defer conn.Close()
		return run(t, natsRig{conn, s, fmt.Sprintf("url: %q, ", s.ClientURL())})
	}
}

func (n natsRig) publish(from, to int) (err error) {
	for id := from; id < to && err == nil; id++ {
		err = n.Publish("events", event(id))
	}
	return errors.Join(err, n.Flush())
}

// stream makes one, and returns a count of its messages.
func (n natsRig) stream() (count func() int, err error) {
	js, err := n.JetStream()
	if err == nil {
		_, err = js.AddStream(&nats.StreamConfig{Name: "EVENTS", Subjects: []string{"events"}})
	}
	return func() int {
		info, err := js.StreamInfo("EVENTS")
		if err != nil {
			return -1
		}
		return int(info.State.Msgs)
	}, err
}

func readCore(t trial, n natsRig) (measure.Cost, error) {
	return t.readFrom("nats", n.url+"subject: events", func() error {
		subscribed := eventually("the subscription", func() bool { return n.server.GlobalAccount().SubscriptionInterest("events") })
		return errors.Join(subscribed, n.publish(0, t.size))
	})
}

func writeCore(t trial, n natsRig) (measure.Cost, error) {
	var received atomic.Int64
	if _, err := n.Subscribe("events", func(*nats.Msg) { received.Add(1) }); err != nil || n.Flush() != nil {
		return measure.Cost{}, errors.Join(err, n.LastError())
	}
	return t.writeTo("nats", n.url+"subject: events", func() int { return int(received.Load()) })
}

func readStream(t trial, n natsRig) (measure.Cost, error) {
	const burst = 5000 // a server drops what it cannot store in time
	count, err := n.stream()
	for sent := 0; sent < t.size && err == nil; sent += burst {
		end := min(sent+burst, t.size)
		err = errors.Join(n.publish(sent, end), eventually("the stream", func() bool { return count() == end }))
	}
	if err != nil {
		return measure.Cost{}, err
	}
	return t.readFrom("jetstream", n.url+"stream: EVENTS", nil)
}

func writeStream(t trial, n natsRig) (measure.Cost, error) {
	count, err := n.stream()
	if err != nil {
		return measure.Cost{}, err
	}
	return t.writeTo("jetstream", n.url+"subject: events", count)
}

func withKafka(partitions int32, run func(t trial, client *kgo.Client, with string) (measure.Cost, error)) func(trial) (measure.Cost, error) {
	return func(t trial) (measure.Cost, error) {
		cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, "events"))
		if err != nil {
			return measure.Cost{}, err
		}
		defer cluster.Close()
		client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("events"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
		if err != nil {
			return measure.Cost{}, err
		}
		defer client.Close()
		return run(t, client, fmt.Sprintf("brokers: %q, topic: events", cluster.ListenAddrs()[0]))
	}
}

func readTopic(t trial, client *kgo.Client, with string) (measure.Cost, error) {
	for id := range t.size {
		client.Produce(context.Background(), &kgo.Record{Key: []byte{byte(id)}, Value: event(id)}, nil)
	}
	if err := client.Flush(context.Background()); err != nil {
		return measure.Cost{}, err
	}
	return t.readFrom("kafka", with, nil)
}

func writeTopic(t trial, client *kgo.Client, with string) (measure.Cost, error) {
	received := 0
	return t.writeTo("kafka", with+", key: key", func() int {
		if received == 0 {
			client.AddConsumeTopics("events")
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		received += client.PollFetches(ctx).NumRecords()
		return received
	})
}

func takePosts(t trial) (measure.Cost, error) {
	events := make([][]byte, t.size)
	for id := range events {
		events[id] = event(id)
	}
	return t.readFrom("http", `listen: "127.0.0.1:0", account: senders`, func() error {
		var address []byte
		err := eventually("the source's address", func() bool {
			address, _ = os.ReadFile(t.path(".qm/nodes/p/in/address"))
			return bytes.HasSuffix(address, []byte("\n"))
		})
		for some := range slices.Chunk(events, 1000) {
			if err == nil {
				err = post(strings.TrimSpace(string(address)), bytes.Join(some, []byte("\n")))
			}
		}
		return err
	})
}

func post(url string, body []byte) error {
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+sendersToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if answer, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusAccepted {
		return errors.Join(err, fmt.Errorf("%s: %s", response.Status, answer))
	}
	return nil
}

func sendPosts(t trial) (measure.Cost, error) {
	var received atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var lines lineCounter
		_, _ = io.Copy(&lines, r.Body) // the count tells of a fault
		received.Add(int64(lines))
	}))
	defer receiver.Close()
	return t.writeTo("http", fmt.Sprintf("url: %q", receiver.URL), func() int { return int(received.Load()) })
}
