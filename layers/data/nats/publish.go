package nats

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/data/broker"
)

const (
	// window is the most messages that are under way at once, and windowBytes about their size.
	window      = 2048
	windowBytes = 4 << 20
	// unchainedHeader marks a message that the server may have taken without those before it.
	unchainedHeader = "Qm-Unchained"
)

// outOfTurn are JetStream's codes for a message that does not follow the id or the sequence that it names.
var outOfTurn = []jetstream.ErrorCode{10070, 10071, 10164}

var errOvertaken = errors.New("another publisher has come between two messages")

type underWay struct {
	row int
	ack jetstream.PubAckFuture
}

// publish sends a window of messages from a row on, and returns the row after it.
//
// Each names the one before it, so that the server takes none past one that it has refused,
// and their order holds. The first names the stream's end, so that none is taken that comes late,
// from a process or a server that was paused. That cannot be had in a stream that others publish to.
func (s *streamSink) publish(ctx context.Context, row int) (next int, err error) {
	most := window
	if s.replicated && !s.shared && row == 0 {
		most = 1 // or the sequences that another has taken since the last commit would let later rows in first
	}
	sent := make([]underWay, 0, min(most, s.Len()-row))
	var previous []string
	for bytes := 0; row < s.Len() && len(sent) < most && bytes < windowBytes; row++ {
		if !fits(s.Outgoing, row, s.limit) || s.done[row] {
			continue
		}
		subject, body := s.Message(row)
		id := []string{s.idOf(row)}
		m := &nats.Msg{Subject: string(subject), Data: body, Header: nats.Header{jetstream.MsgIDHeader: id}}
		switch {
		case s.shared:
			m.Header.Set(unchainedHeader, "true")
		case s.replicated:
			// Such a stream stops for good at an id that does not match (nats-server 2.15), and refuses a wrong sequence unharmed.
			// Another's message may have the sequence that this one names, so it implies nothing about those before it.
			m.Header.Set(unchainedHeader, "true")
			m.Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(s.seen+uint64(len(sent)), 10))
		case previous != nil:
			m.Header[jetstream.ExpectedLastMsgIDHeader] = previous
		default:
			m.Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(s.seen, 10))
		}
		ack, err := s.js.PublishMsgAsync(m, jetstream.WithRetryAttempts(0))
		if err != nil {
			return 0, err
		}
		sent, previous, bytes = append(sent, underWay{row, ack}), id, bytes+len(body)
	}
	return row, s.awaitAcks(ctx, sent)
}

func (s *streamSink) awaitAcks(ctx context.Context, sent []underWay) error {
	silence := time.NewTimer(broker.Patience)
	for _, m := range sent {
		silence.Reset(broker.Patience)
		select {
		case ack := <-m.ack.Ok():
			s.done[m.row], s.seen = true, max(s.seen, ack.Sequence)
		case err := <-m.ack.Err():
			if refusal := (*jetstream.APIError)(nil); errors.As(err, &refusal) && slices.Contains(outOfTurn, refusal.ErrorCode) {
				return errOvertaken
			}
			return err
		case <-silence.C:
			return nats.ErrTimeout
		case <-s.closed:
			return nats.ErrConnectionClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
