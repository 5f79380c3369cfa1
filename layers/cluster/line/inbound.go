package line

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/cluster/jet"
)

const (
	// A silent line looks in the stream after firstLook, and then ever less often.
	firstLook = 250 * time.Millisecond
	lastLook  = 4 * time.Second
	// What has been read is purged at a quarter of the window, or at purgeBytes.
	purgeBytes = 2 << 20
)

var errGap = errors.New("the stream has lost messages")

// inbound reads one subject in order. The stream republishes each message as it stores it; one that
// is missed so, as when a server fails, is fetched. That takes no consumer, which would have to fail over too.
type inbound struct {
	stream   jetstream.Stream
	subject  string
	arrivals chan *nats.Msg
	asked    *atomic.Bool // something has been sent, so an answer is likely

	number, sequence uint64 // of the last message read
	behind           bool

	unpurged, unpurgedBytes int
	purgeBelow              chan uint64
}

// message is a stored message.
type message struct {
	number, sequence uint64
	data             []byte
}

func newInbound(stream jetstream.Stream, subject string) inbound {
	return inbound{stream: stream, subject: subject, arrivals: make(chan *nats.Msg, 2*window), asked: new(atomic.Bool), purgeBelow: make(chan uint64, 1)}
}

// expect may be called at any time.
func (in *inbound) expect() { in.asked.Store(true) }

// next waits for the next message.
func (in *inbound) next(ctx context.Context) ([]byte, error) {
	for {
		m, fetched, err := in.any(ctx)
		switch {
		case err != nil:
			return nil, err
		case m.number == in.number+1:
			in.number, in.sequence = m.number, m.sequence
			in.note(len(m.data))
			return m.data, nil
		case m.number <= in.number && fetched:
			in.sequence = m.sequence
			in.note(len(m.data))
		case m.number <= in.number:
		case fetched:
			return nil, errGap
		default:
			in.behind = true
		}
	}
}

// any returns a message that has arrived or, if none has, the first in the stream after the last one read.
func (in *inbound) any(ctx context.Context) (m message, fetched bool, err error) {
	for silent, due := time.Duration(0), firstLook; ; {
		if in.behind {
			if m, found := in.fetch(ctx); found {
				return m, true, nil
			}
			in.behind = false
		}
		select {
		case msg := <-in.arrivals:
			sequence, _ := strconv.ParseUint(msg.Header.Get(jetstream.SequenceHeader), 10, 64)
			return message{numberOf(msg.Header), sequence, msg.Data}, false, nil
		case <-ctx.Done():
			return m, false, ctx.Err()
		case <-time.After(firstLook):
		}
		if in.asked.Swap(false) {
			silent, due = 0, 2*firstLook
		}
		if silent += firstLook; silent >= due {
			in.behind, silent, due = true, 0, min(2*due, lastLook)
		}
	}
}

func (in *inbound) fetch(ctx context.Context) (m message, found bool) {
	ctx, cancel := context.WithTimeout(ctx, jet.Patience)
	defer cancel()
	stored, err := in.stream.GetMsg(ctx, in.sequence+1, jetstream.WithGetMsgSubject(in.subject))
	if err != nil {
		return m, false
	}
	return message{numberOf(stored.Header), stored.Sequence, stored.Data}, true
}

func numberOf(header nats.Header) uint64 {
	number, _ := strconv.ParseUint(header.Get(numberHeader), 10, 64) // 0 is never the next
	return number
}

// note counts a message as read, and now and then has the stream drop those.
func (in *inbound) note(bytes int) {
	in.unpurged, in.unpurgedBytes = in.unpurged+1, in.unpurgedBytes+bytes
	if in.unpurged >= window/4 || in.unpurgedBytes >= purgeBytes {
		in.makeRoom()
	}
}

func (in *inbound) makeRoom() {
	select {
	case <-in.purgeBelow:
	default:
	}
	in.purgeBelow <- in.sequence + 1
	in.unpurged, in.unpurgedBytes = 0, 0
}

// purge makes room for the writer until the context ends.
func (in *inbound) purge(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case below := <-in.purgeBelow:
			_ = jet.Insist(ctx, func(ctx context.Context) error {
				return in.stream.Purge(ctx, jetstream.WithPurgeSubject(in.subject), jetstream.WithPurgeSequence(below))
			})
		}
	}
}
