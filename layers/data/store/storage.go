// Package store keeps records on JetStream, and reads them again by event time. Each store sink
// has a stream of its own, whose messages are whole batches.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const requestTimeout = 10 * time.Second

// Conn is a connection to a NATS server.
type Conn = *nats.Conn

// Dialer returns a connection, and what frees it.
type Dialer func() (conn Conn, release func(), err error)

// Storage is a project's stores. It connects when the first is used.
type Storage struct {
	// Prefix sets the project's streams and subjects apart from others on the server.
	Prefix string
	Dial   Dialer
	// Replicas is how many servers keep a new store; one if it is 0.
	Replicas int

	mu      sync.Mutex
	js      jetstream.JetStream
	release func()
}

// Connect does at once what the first use of a store would.
func (s *Storage) Connect() error {
	_, err := s.connect()
	return err
}

func (s *Storage) connect() (jetstream.JetStream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.js != nil {
		return s.js, nil
	}
	conn, release, err := s.Dial()
	if err != nil {
		return nil, fmt.Errorf("opening the storage: %w", err)
	}
	s.release = release
	s.js, err = jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	return s.js, err
}

// Close frees the connection, if there is one.
func (s *Storage) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.release != nil {
		s.release()
	}
}

// names returns the stream and subject of the store sink spelt pipeline/node. No name in a model
// has a tilde, or any character that NATS gives a meaning.
func (s *Storage) names(store string) (stream, subject string) {
	pipeline, node := observe.SplitSubject(store)
	return strings.Join([]string{s.Prefix, pipeline, node}, "~"), strings.Join([]string{s.Prefix, "store", pipeline, node}, ".")
}

// shelf is the stream of one store. Its messages have no gaps, as only the oldest are ever removed.
type shelf struct {
	name   string // pipeline/node
	stream jetstream.Stream
}

// message is a stored batch that is not decoded yet.
type message struct {
	header
	seq  uint64
	body []byte
}

// errGone says that retention has removed a message.
var errGone = jetstream.ErrMsgNotFound

func (s shelf) get(ctx context.Context, seq uint64) (m message, err error) {
	raw, err := s.stream.GetMsg(ctx, seq)
	if err != nil {
		return m, err
	}
	m.seq = seq
	m.body, err = decodeVersioned(raw.Data, &m.header)
	return m, s.blame(seq, err)
}

func (s shelf) blame(seq uint64, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("message %d of the store %s: %w", seq, s.name, err)
}

// extent returns the number of the oldest message, and the newest. That has no rows if the store is empty.
func (s shelf) extent(ctx context.Context) (first uint64, last message, err error) {
	info, err := s.stream.Info(ctx)
	if err != nil {
		return 0, last, err
	}
	if info.State.Msgs > 0 {
		if last, err = s.get(ctx, info.State.LastSeq); !errors.Is(err, errGone) {
			return info.State.FirstSeq, last, err
		}
	}
	return info.State.LastSeq + 1, message{seq: info.State.LastSeq, header: header{Latest: sdk.NoWatermark}}, nil
}

// away marks the errors of a server that does not answer.
func away(err error) error {
	for _, sign := range []error{context.DeadlineExceeded, nats.ErrNoResponders, nats.ErrReconnectBufExceeded, nats.ErrDisconnected, jetstream.ErrNoStreamResponse} {
		if errors.Is(err, sign) {
			return fmt.Errorf("%w: %w", sdk.ErrUnreachable, err)
		}
	}
	return err
}
