package nats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/broker"
	"github.com/qualimaster/qualimaster/layers/data/message"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// readPosition is a source's place in a stream.
type readPosition struct {
	Stream, Subject string
	// Created tells the stream from a later one of its name. It is 0 until the server has been reached.
	Created int64
	// Last is the sequence up to which every message has been read, passed over or reported missing.
	Last      uint64
	Watermark int64
}

// streamSource keeps its place itself, so it needs no durable consumer and acknowledges nothing.
type streamSource struct {
	dialer
	decoder   *message.Decoder
	startsNew bool
	at        readPosition
}

func openStreamSource(o sdk.Opening) (sdk.Source, error) {
	s := &streamSource{
		startsNew: broker.StartsAtNew(o.With),
		at:        readPosition{Stream: o.With["stream"].Text, Subject: o.With["subject"].Text, Watermark: sdk.NoWatermark},
	}
	if err := position.Decode(o.From, &s.at); err != nil {
		return nil, err
	}
	var dialErr, decodeErr error
	s.dialer, dialErr = newDialer(o)
	s.decoder, decodeErr = message.NewDecoder(o.Records, o.With)
	return broker.NewSource(o, s.decoder, s.connect), errors.Join(dialErr, decodeErr,
		broker.Unchanged(o.With, "stream", s.at.Stream), broker.Unchanged(o.With, "subject", s.at.Subject))
}

type streamSession struct {
	*streamSource
	conn   *nats.Conn
	stream jetstream.Stream
	puller *puller
	// missing tells of the gaps before and among the messages at hand.
	missing []record.DeadLetter
	begun   bool
}

func (s *streamSource) connect(ctx context.Context) (broker.Session, error) {
	conn, err := s.dial()
	if err != nil {
		return nil, err
	}
	session := &streamSession{streamSource: s, conn: conn}
	if err := session.begin(ctx); err != nil {
		defer conn.Close()
		return nil, s.explain(conn, err)
	}
	return session, nil
}

func (s *streamSession) begin(ctx context.Context) error {
	js, err := jetstream.New(s.conn)
	if err != nil {
		return err
	}
	if s.stream, err = js.Stream(ctx, s.at.Stream); errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("there is no stream %s: it has been deleted, or is yet to be created", s.at.Stream)
	} else if err != nil {
		return err
	}
	info := s.stream.CachedInfo()
	if info.Config.Retention != jetstream.LimitsPolicy {
		return fmt.Errorf("stream %s drops messages once they are consumed, so a resume could not read them again; "+
			"read a stream with limits retention, which may take this one as its source", s.at.Stream)
	}
	if s.at.Created == 0 {
		s.at.Created, s.at.Last = info.Created.UnixNano(), max(info.State.FirstSeq, 1)-1
		if s.startsNew {
			s.at.Last = info.State.LastSeq
		}
	}
	if err := s.recognise(info); err != nil {
		return err
	}
	s.puller, err = newPuller(ctx, s.conn, s.stream, s.at.Subject, s.at.Last+1)
	return err
}

func (s *streamSession) recognise(info *jetstream.StreamInfo) error {
	switch {
	case info.Created.UnixNano() != s.at.Created:
		return fmt.Errorf("stream %s has been deleted and created again since message %d of it was read; %w", s.at.Stream, s.at.Last, broker.ErrLostPlace)
	case info.State.LastSeq < s.at.Last:
		return fmt.Errorf("stream %s ends at message %d, but %d had been read: its server has lost messages; %w",
			s.at.Stream, info.State.LastSeq, s.at.Last, broker.ErrLostPlace)
	}
	return nil
}

// Read gives a first reading at once, for its position.
func (s *streamSession) Read(ctx context.Context) (sdk.Reading, int64, error) {
	var messages []delivery
	var err error
	if s.begun {
		messages, err = s.puller.next(ctx)
	}
	s.begun, s.missing = true, s.missing[:0]
	if err == nil {
		err = s.advance(ctx, messages)
	}
	if err != nil {
		return sdk.Reading{}, 0, s.explain(s.conn, err)
	}
	var due time.Time
	for i, m := range messages {
		if s.decoder.Add(m.body, int64(m.sequence)); i == 0 {
			due = m.stored
		}
	}
	reading := s.decoder.Take(s.at.Stream, s.at.Watermark)
	s.at.Watermark = reading.Watermark
	reading.Due, reading.Rejected, reading.Position = due, append(reading.Rejected, s.missing...), position.Encode(&s.at)
	return reading, s.puller.taken, nil
}

// advance moves the position past the messages, and notes what is missing before them.
// It changes nothing if it fails.
func (s *streamSession) advance(ctx context.Context, messages []delivery) error {
	if s.at.Subject == "" && len(messages) > 0 {
		for _, m := range messages {
			s.skipTo(m.sequence)
			s.at.Last = m.sequence
		}
		return nil
	}
	// Other subjects leave gaps too, so only the stream's own start shows a loss.
	ctx, cancel := context.WithTimeout(ctx, broker.Patience)
	defer cancel()
	info, err := s.stream.Info(ctx)
	if err != nil {
		return err
	}
	if err := s.recognise(info); err != nil {
		return err
	}
	if len(messages) > 0 {
		s.skipTo(min(info.State.FirstSeq, messages[0].sequence))
		s.at.Last = messages[len(messages)-1].sequence
		return nil
	}
	if drained, err := s.puller.drained(ctx); err != nil || !drained {
		return err
	}
	if s.skipTo(info.State.FirstSeq); s.at.Subject != "" {
		s.at.Last = info.State.LastSeq
	}
	return nil
}

// skipTo reports the messages between the position and a sequence as missing.
func (s *streamSession) skipTo(next uint64) {
	first := s.at.Last + 1
	if next <= first {
		return
	}
	cause := fmt.Sprintf("missing: %d messages, %d to %d, left the stream before they were read", next-first, first, next-1)
	if s.at.Subject != "" {
		cause += ", and may have been on " + s.at.Subject
	}
	s.missing = append(s.missing, record.DeadLetter{File: s.at.Stream, Line: int(first), Cause: cause + "; let the stream keep more"})
	s.at.Last = next - 1
}

func (s *streamSession) Offered(ctx context.Context) (int64, error) {
	offered, err := s.puller.offered(ctx)
	return offered, s.explain(s.conn, err)
}

func (s *streamSession) Close() {
	s.puller.close()
	s.conn.Close()
}
