package feed

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
)

// The headers of a message. One with a record has only the first.
const (
	NumberHeader = "Qm-Number"
	MissedHeader = "Qm-Missed"
	EndHeader    = "Qm-End"
)

const (
	retryPause = 100 * time.Millisecond
	// closeGrace is how long the last records get to go out.
	closeGrace = 2 * time.Second
)

// Publisher sends feeds to NATS, a record to a message. Its subjects are made of names that the
// model or a command has checked, and never of a record's text.
type Publisher struct {
	conn   *nats.Conn
	prefix string
	log    *slog.Logger

	alive context.Context
	end   context.CancelFunc
	pumps sync.WaitGroup
	// Interrupted makes the feeds that end from now on say that another publisher may go on with them.
	Interrupted atomic.Bool
}

// NewPublisher takes over a connection.
func NewPublisher(conn *nats.Conn, prefix string, log *slog.Logger) *Publisher {
	p := &Publisher{conn: conn, prefix: prefix, log: log}
	p.alive, p.end = context.WithCancel(context.Background())
	return p
}

// Results sends what a sink writes to PREFIX.results.PIPELINE.NODE.
func (p *Publisher) Results(sink string, f *Feed) {
	pipeline, node := observe.SplitSubject(sink)
	p.start(f, "results", pipeline, node)
}

// Replay sends a replay to PREFIX.replay.PIPELINE.NODE.TICKET.
func (p *Publisher) Replay(sink, ticket string, f *Feed) {
	pipeline, node := observe.SplitSubject(sink)
	p.start(f, "replay", pipeline, node, ticket)
}

func (p *Publisher) start(f *Feed, tokens ...string) {
	subject := p.prefix + "." + strings.Join(tokens, ".")
	p.pumps.Go(func() {
		defer f.Close()
		last, err := p.pump(subject, f)
		reason := "complete"
		if !errors.Is(err, io.EOF) {
			reason = strings.Join(strings.Fields(err.Error()), " ")
		} else if p.Interrupted.Load() {
			reason = "interrupted"
		}
		p.send(&nats.Msg{Subject: subject, Header: nats.Header{NumberHeader: {strconv.FormatInt(last, 10)}, EndHeader: {reason}}})
	})
}

func (p *Publisher) pump(subject string, f *Feed) (last int64, err error) {
	for p.alive.Err() == nil {
		entries, err := f.Next(p.alive)
		if err != nil {
			return last, err
		}
		for _, entry := range entries {
			if last = entry.Number; !p.send(messageOf(subject, entry)) {
				p.send(messageOf(subject, record.Entry{Number: entry.Number, Missed: 1}))
			}
		}
	}
	return last, p.alive.Err()
}

func messageOf(subject string, entry record.Entry) *nats.Msg {
	m := &nats.Msg{Subject: subject, Data: entry.JSON, Header: nats.Header{NumberHeader: {strconv.FormatInt(entry.Number, 10)}}}
	if entry.Missed > 0 {
		m.Header.Set(MissedHeader, strconv.FormatInt(entry.Missed, 10))
	}
	return m
}

// send waits while the server is away, and reports whether the message could go out.
func (p *Publisher) send(m *nats.Msg) bool {
	for p.alive.Err() == nil {
		if p.conn.IsConnected() {
			switch err := p.conn.PublishMsg(m); {
			case err == nil:
				return true
			case errors.Is(err, nats.ErrMaxPayload):
				p.log.Warn("a record is too large for the NATS server; raise its max_payload", "subject", m.Subject, "bytes", len(m.Data))
				return false
			}
		}
		select {
		case <-time.After(retryPause):
		case <-p.alive.Done():
		}
	}
	return false
}

// Close gives the feeds, which should have been ended, a moment to go out.
func (p *Publisher) Close() {
	defer time.AfterFunc(closeGrace, p.end).Stop()
	defer p.end()
	p.pumps.Wait()
	_ = p.conn.FlushTimeout(closeGrace) // a subscriber sees from the numbers what it lacks
	p.conn.Close()
}
