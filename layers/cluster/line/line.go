package line

import (
	"context"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/cluster/jet"
)

const (
	// numberHeader counts a line's messages from 1, as a publish that is tried again may be stored twice.
	numberHeader = "Qm-Number"
	// linger is how long a closed line waits for its peer to close too.
	linger = time.Minute
)

// line moves bytes between a pipe and two subjects. An empty message ends a direction.
type line struct {
	exchange *Exchange
	id, peer string
	stream   jetstream.Stream
	// outside is the user's end of the pipe.
	outside, inside net.Conn
	in              inbound
	out             string // the subject
	sent            uint64

	ctx    context.Context
	hangUp context.CancelFunc
}

func newLine(e *Exchange, id, peer string, lane int) *line {
	l := &line{exchange: e, id: id, peer: peer, stream: e.lanes[lane], out: e.subject(lane, peer, id)}
	l.in = newInbound(l.stream, e.subject(lane, e.ID, id))
	l.outside, l.inside = net.Pipe()
	l.ctx, l.hangUp = context.WithCancel(e.ctx)
	return l
}

// carry returns once both ends have closed or this one has hung up, and nothing of the line is left in the stream.
func (l *line) carry() {
	defer l.hangUp()
	context.AfterFunc(l.ctx, func() { _ = l.inside.Close() })
	var receiving sync.WaitGroup
	receiving.Go(l.receive)
	closed := l.send()
	defer time.AfterFunc(linger, l.hangUp).Stop()
	closed = closed && l.publish(l.ctx, nil) == nil
	receiving.Wait()

	tidying, cancel := context.WithTimeout(l.exchange.ctx, linger)
	defer cancel()
	if !closed || l.ctx.Err() != nil {
		// A peer that comes back finds a gap, and so learns of the end.
		l.purge(tidying, l.out)
		_ = l.publish(tidying, nil)
	}
	l.purge(tidying, l.in.subject)
}

// send reports whether all that was written has been stored.
func (l *line) send() bool {
	for piece := make([]byte, 16<<10); ; {
		n, err := l.inside.Read(piece)
		if err != nil {
			return l.ctx.Err() == nil
		}
		if n > 0 && l.publish(l.ctx, piece[:n]) != nil {
			return false
		}
		if n == len(piece) && n < maxPiece {
			piece = make([]byte, maxPiece)
		}
		l.in.expect()
	}
}

// publish stores one message at a time, which keeps them in order.
func (l *line) publish(ctx context.Context, data []byte) error {
	l.sent++
	header := nats.Header{numberHeader: {strconv.FormatUint(l.sent, 10)}}
	return jet.Insist(ctx, func(ctx context.Context) error {
		_, err := l.exchange.js.PublishMsg(ctx, &nats.Msg{Subject: l.out, Header: header, Data: data}, jetstream.WithRetryAttempts(0))
		return err
	})
}

// receive reads on after the user has closed, so that the peer is never held back for good.
func (l *line) receive() {
	defer l.inside.Close()
	reading, done := context.WithCancel(l.ctx)
	defer done()
	go l.in.purge(reading)
	for {
		data, err := l.in.next(l.ctx)
		if err != nil {
			l.hangUp()
		}
		if len(data) == 0 {
			return
		}
		_, _ = l.inside.Write(data)
	}
}

func (l *line) purge(ctx context.Context, subject string) {
	_ = jet.Insist(ctx, func(ctx context.Context) error { // or else it is forgotten in time
		return l.stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
	})
}
