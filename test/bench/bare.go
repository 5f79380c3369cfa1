package main

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

// bare is a publisher and a consumer that use JetStream directly, each on a connection of its own.
type bare struct {
	conns               [2]*nats.Conn
	publisher, consumer jetstream.JetStream
}

func openBare(servers *clustertest.NATS) (b *bare, err error) {
	b = &bare{}
	for i, js := range []*jetstream.JetStream{&b.publisher, &b.consumer} {
		if b.conns[i], err = servers.Connect(); err != nil {
			return nil, err
		}
		if *js, err = jetstream.New(b.conns[i], jetstream.WithPublishAsyncMaxPending(128), jetstream.WithPublishAsyncTimeout(10*time.Second)); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *bare) close() {
	b.conns[0].Close()
	b.conns[1].Close()
}

// rate returns the messages a second that reach the consumer, through a stream in memory with three replicas.
func (b *bare) rate(bytes int, over time.Duration) (float64, error) {
	ctx := context.Background()
	config := jetstream.StreamConfig{Name: "bare", Storage: jetstream.MemoryStorage, Replicas: 3, MaxBytes: 128 << 20}
	if _, err := b.publisher.CreateStream(ctx, config); err != nil {
		return 0, err
	}
	defer func() { _ = b.publisher.DeleteStream(ctx, "bare") }() // the next round fails if it stays
	consumer, err := b.consumer.OrderedConsumer(ctx, "bare", jetstream.OrderedConsumerConfig{})
	if err != nil {
		return 0, err
	}
	var received atomic.Int64
	consuming, err := consumer.Consume(func(jetstream.Msg) { received.Add(1) })
	if err != nil {
		return 0, err
	}
	defer consuming.Stop()

	data := make([]byte, bytes)
	publishFor := func(span time.Duration) (err error) {
		for end := time.Now().Add(span); err == nil && time.Now().Before(end); {
			_, err = b.publisher.PublishAsync("bare", data, jetstream.WithStallWait(10*time.Second))
		}
		return err
	}
	warmUpErr := publishFor(time.Second)
	before, began := received.Load(), time.Now()
	err = publishFor(over)
	rate := float64(received.Load()-before) / time.Since(began).Seconds()
	<-b.publisher.PublishAsyncComplete()
	return rate, errors.Join(warmUpErr, err)
}

// lanes returns the messages that each of the cluster's streams for flows has ever stored.
func (b *bare) lanes() map[string]uint64 {
	stored := map[string]uint64{}
	for info := range b.consumer.ListStreams(context.Background()).Info() {
		if strings.Contains(info.Config.Name, "_flows_") {
			stored[info.Config.Name] = info.State.LastSeq
		}
	}
	return stored
}

func (b *bare) flowMessages() (messages uint64) {
	for _, stored := range b.lanes() {
		messages += stored
	}
	return messages
}

// busiestLane returns the stream that carries the most now.
func busiestLane(servers *clustertest.NATS) (busiest string) {
	b, err := openBare(servers)
	if err != nil {
		return ""
	}
	defer b.close()
	before := b.lanes()
	time.Sleep(time.Second)
	var most uint64
	for lane, stored := range b.lanes() {
		if stored-before[lane] >= most {
			busiest, most = lane, stored-before[lane]
		}
	}
	return busiest
}
