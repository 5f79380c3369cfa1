package nats

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/data/broker"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// headerRoom is more than the headers of a message take.
const headerRoom = 128

const maxOvertaken = 3

// writePosition is a sink's place in a stream.
type writePosition struct {
	broker.Progress
	Subject string
	// Created tells the stream from any other. It is 0 until the server has been reached.
	Created int64
	// Last is a sequence after which lie all the stream's records from Committed on.
	Last uint64
}

// streamSink gives each message the id RUN-NUMBER. After any doubt, it reads back which of them
// the stream has, and so does not depend on how long the server remembers ids.
type streamSink struct {
	*broker.Outgoing
	dialer
	log    *slog.Logger
	filter string
	at     writePosition

	conn   *nats.Conn
	closed chan nats.Status
	js     jetstream.JetStream
	limit  int // of a body

	replicated bool
	// overtaken counts how often another publisher has come between two messages, since the last commit without that.
	// At first it may be a run that this one has replaced; at maxOvertaken, the stream is taken to be shared.
	// With replicas that would be noticed too late, so there it is enough that the stream has room for others.
	overtaken int
	shared    bool

	// done marks the rows of this commit that the stream has, up to its sequence seen.
	done []bool
	seen uint64
}

func openStreamSink(o sdk.Opening) (sdk.Sink, error) {
	subjects, err := parseTemplate(o.With["subject"].Text, o.Records.Schema)
	if err != nil {
		return nil, err
	}
	s := &streamSink{
		Outgoing: broker.NewOutgoing(o.Records.Schema, subjects.appendSubject), log: o.Log, filter: subjects.filter,
		at: writePosition{Progress: broker.NewProgress(), Subject: o.With["subject"].Text},
	}
	if err := position.Decode(o.From, &s.at); err != nil {
		return nil, err
	}
	s.seen = s.at.Last
	s.dialer, err = newDialer(o)
	return s, errors.Join(err, broker.Unchanged(o.With, "subject", s.at.Subject))
}

func (s *streamSink) Commit(ctx context.Context) ([]sdk.Refusal, error) {
	s.done = append(s.done, make([]bool, s.Len()-len(s.done))...)
	err := s.deliver(ctx)
	if err == nil {
		s.overtaken = 0
	}
	for errors.Is(err, errOvertaken) && !s.shared {
		s.overtaken++
		s.shared = s.overtaken == maxOvertaken
		err = s.deliver(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.at.Committed, s.at.Last, s.done = s.at.Committed+int64(s.Len()), s.seen, s.done[:0]
	return s.Finish(), nil
}

// deliver hangs up after an error, so the next try begins by reading back.
func (s *streamSink) deliver(ctx context.Context) (err error) {
	if s.conn == nil || s.conn.IsClosed() {
		if s.conn, err = s.dial(); err != nil {
			return err
		}
		err = s.begin(ctx)
	}
	for next := 0; err == nil && next < s.Len(); {
		next, err = s.publish(ctx, next)
	}
	if err = s.explain(s.conn, err); err != nil {
		s.conn.Close()
	}
	return err
}

func (s *streamSink) begin(ctx context.Context) (err error) {
	s.closed = s.conn.StatusChanged(nats.CLOSED)
	if s.js, err = jetstream.New(s.conn); err != nil {
		return err
	}
	stream, err := s.findStream(ctx)
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	if s.limit = int(s.conn.MaxPayload()) - headerRoom; info.Config.MaxMsgSize > 0 {
		s.limit = min(s.limit, int(info.Config.MaxMsgSize)-headerRoom)
	}
	if s.replicated = info.Config.Replicas > 1; s.replicated && hasRoomForOthers(info.Config.Subjects, s.filter) {
		s.shared = true
	}
	s.recognise(info)
	return s.readBack(ctx, stream)
}

func (s *streamSink) findStream(ctx context.Context) (jetstream.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, broker.Patience)
	defer cancel()
	name, err := s.js.StreamNameBySubject(ctx, s.filter)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, fmt.Errorf("no stream takes the subject %s; create one that does", s.filter)
	} else if err != nil {
		return nil, err
	}
	stream, err := s.js.Stream(ctx, name)
	if err != nil {
		return nil, err
	}
	config := stream.CachedInfo().Config
	if config.SubjectTransform != nil || !slices.ContainsFunc(config.Subjects, func(taken string) bool { return covers(taken, s.filter) }) {
		return nil, fmt.Errorf("stream %s does not keep every subject of %s as it is; name subjects that it does", name, s.filter)
	}
	return stream, nil
}

// recognise goes on in a stream that has lost records, as nothing would bring them back.
func (s *streamSink) recognise(info *jetstream.StreamInfo) {
	switch created := info.Created.UnixNano(); {
	case s.at.Created == 0 && s.Len() == 0:
		s.seen = info.State.LastSeq
	case s.at.Created != 0 && s.at.Created != created:
		s.log.Error("the stream has been replaced, and lacks the records that were published to the old one",
			"stream", info.Config.Name, "records", s.at.Committed)
		s.seen = 0
		clear(s.done)
	case info.State.LastSeq < s.seen:
		s.log.Error("the server has lost messages that it had acknowledged", "stream", info.Config.Name, "messages", s.seen-info.State.LastSeq)
		s.seen = min(s.at.Last, info.State.LastSeq)
		clear(s.done)
	}
	s.at.Created = info.Created.UnixNano()
}

// readBack finds the messages of this commit that the stream has taken without the sink's knowing.
func (s *streamSink) readBack(ctx context.Context, stream jetstream.Stream) error {
	state := stream.CachedInfo().State
	// It may have dropped some of them already. Those came before one that it still has.
	dropped, implied := state.FirstSeq > s.seen+1, int64(0)
	for s.seen < state.LastSeq {
		m, err := s.nextMessage(ctx, stream)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			s.seen = state.LastSeq
			break
		} else if err != nil {
			return err
		}
		if row := s.rowOf(m.Header.Get(jetstream.MsgIDHeader)); row >= int64(s.Len()) {
			return broker.ErrAhead
		} else if row >= 0 {
			for ; implied < row && (dropped || m.Header.Get(unchainedHeader) == ""); implied++ {
				s.done[implied] = true
			}
			s.done[row], dropped = true, false
		}
		s.seen = m.Sequence
	}
	return nil
}

func (s *streamSink) nextMessage(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
	ctx, cancel := context.WithTimeout(ctx, broker.Patience)
	defer cancel()
	return stream.GetMsg(ctx, s.seen+1, jetstream.WithGetMsgSubject(s.filter))
}

func (s *streamSink) idOf(row int) string {
	return s.at.Run + "-" + strconv.FormatInt(s.at.Committed+int64(row), 10)
}

// rowOf is negative for the id of any other message.
func (s *streamSink) rowOf(id string) int64 {
	digits, ours := strings.CutPrefix(id, s.at.Run+"-")
	number, err := strconv.ParseInt(digits, 10, 64)
	if !ours || err != nil {
		return -1
	}
	return number - s.at.Committed
}

func (s *streamSink) Position() sdk.Position { return position.Encode(&s.at) }

func (s *streamSink) Close() error {
	s.conn.Close() // it may be nil
	return nil
}
