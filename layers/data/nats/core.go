package nats

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/nats-io/nats.go"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/broker"
	"github.com/qualimaster/qualimaster/layers/data/message"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// A subscription drops what comes while this many messages or bytes wait in it.
const (
	pendingMessages = 1 << 18
	pendingBytes    = 32 << 20
)

// coreSource subscribes anew with each connection.
type coreSource struct {
	dialer
	subject, queue string
	decoder        *message.Decoder
	watermark      int64
	number         int64
}

func openCoreSource(o sdk.Opening) (sdk.Source, error) {
	s := &coreSource{subject: o.With["subject"].Text, queue: o.With["queue"].Text, watermark: sdk.NoWatermark}
	var dialErr, decodeErr error
	s.dialer, dialErr = newDialer(o)
	s.decoder, decodeErr = message.NewDecoder(o.Records, o.With)
	return broker.NewSource(o, s.decoder, s.connect), errors.Join(dialErr, decodeErr, position.Decode(o.From, &s.watermark))
}

type coreSession struct {
	*coreSource
	conn         *nats.Conn
	subscription *nats.Subscription
	taken        atomic.Int64
	// reported counts the dropped messages that a dead letter tells of.
	reported int
	begun    bool
}

func (s *coreSource) connect(ctx context.Context) (broker.Session, error) {
	conn, err := s.dial(nats.SyncQueueLen(pendingMessages))
	if err != nil {
		return nil, err
	}
	subscription, err := conn.QueueSubscribeSync(s.subject, s.queue)
	if err == nil {
		err = errors.Join(subscription.SetPendingLimits(pendingMessages, pendingBytes), conn.FlushWithContext(ctx), conn.LastError())
	}
	if err != nil {
		defer conn.Close()
		return nil, s.explain(conn, err)
	}
	return &coreSession{coreSource: s, conn: conn, subscription: subscription}, nil
}

// Read gives a first reading at once, which shows that it has subscribed.
func (s *coreSession) Read(ctx context.Context) (sdk.Reading, int64, error) {
	if s.begun {
		if err := s.gather(ctx); err != nil && s.decoder.Len() == 0 {
			return sdk.Reading{}, 0, s.explain(s.conn, err)
		}
	}
	s.begun = true
	taken := s.taken.Add(int64(s.decoder.Len()))
	reading := s.decoder.Take(s.subject, s.watermark)
	s.watermark, reading.Position = reading.Watermark, position.Encode(reading.Watermark)
	if dropped, _ := s.subscription.Dropped(); dropped > s.reported {
		reading.Rejected = append(reading.Rejected, record.DeadLetter{File: s.subject, Cause: fmt.Sprintf(
			"%d messages were dropped, as the pipeline fell too far behind; a jetstream source would keep them", dropped-s.reported)})
		s.reported = dropped
	}
	return reading, taken, nil
}

// gather waits for a message, and adds it and those at hand.
func (s *coreSession) gather(ctx context.Context) error {
	for atHand := 1; atHand > 0 && !s.decoder.Full(); {
		m, err := s.subscription.NextMsgWithContext(ctx)
		if errors.Is(err, nats.ErrSlowConsumer) {
			return nil
		} else if err != nil {
			return err
		}
		s.number++
		s.decoder.Add(m.Data, s.number)
		if atHand--; atHand == 0 {
			atHand = pending(s.subscription)
		}
	}
	return nil
}

func pending(subscription *nats.Subscription) int {
	messages, _, _ := subscription.Pending()
	return messages
}

func (s *coreSession) Offered(ctx context.Context) (int64, error) {
	if err := s.conn.FlushWithContext(ctx); err != nil {
		return 0, s.explain(s.conn, err)
	}
	return s.taken.Load() + int64(pending(s.subscription)), nil
}

func (s *coreSession) Close() { s.conn.Close() }

// coreSink counts a message as delivered once the server has answered a ping behind it.
type coreSink struct {
	*broker.Outgoing
	dialer
	conn *nats.Conn
	// sent counts the messages of this commit that are known to have arrived.
	sent int
}

func openCoreSink(o sdk.Opening) (sdk.Sink, error) {
	subjects, err := parseTemplate(o.With["subject"].Text, o.Records.Schema)
	if err != nil {
		return nil, err
	}
	d, err := newDialer(o)
	return &coreSink{Outgoing: broker.NewOutgoing(o.Records.Schema, subjects.appendSubject), dialer: d}, err
}

func (s *coreSink) Commit(ctx context.Context) (refusals []sdk.Refusal, err error) {
	if s.conn == nil || s.conn.IsClosed() {
		if s.conn, err = s.dial(); err != nil {
			return nil, err
		}
	}
	for s.sent < s.Len() {
		end := min(s.sent+window, s.Len())
		if err := s.publish(ctx, end); err != nil {
			defer s.conn.Close()
			return nil, s.explain(s.conn, err)
		}
		s.sent = end
	}
	s.sent = 0
	return s.Finish(), nil
}

func (s *coreSink) publish(ctx context.Context, end int) error {
	limit := int(s.conn.MaxPayload())
	for row := s.sent; row < end; row++ {
		if subject, body := s.Message(row); fits(s.Outgoing, row, limit) {
			if err := s.conn.Publish(string(subject), body); err != nil {
				return err
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, broker.Patience)
	defer cancel()
	return errors.Join(s.conn.FlushWithContext(ctx), s.conn.LastError())
}

func (*coreSink) Position() sdk.Position { return nil }

func (s *coreSink) Close() error {
	s.conn.Close() // it may be nil
	return nil
}
