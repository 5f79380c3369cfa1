package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	// messageBytes is the most records in a message, unless one alone is larger. It suits a server's default limit.
	messageBytes = 512 << 10
	// envelopeBytes is more than all the headers of a message.
	envelopeBytes = 1 << 10
	// storedAt is the field that is added to records without an event time. No model can name it.
	storedAt = "stored at"
)

// sinkPosition is the number of a writer's next record.
type sinkPosition struct {
	Writer uint64
	Next   int64
}

// sink is an sdk.Committer. The newest message says how far its records got, so none is stored twice.
type sink struct {
	shelf
	js         jetstream.JetStream
	subject    string
	layout     layout
	layoutJSON []byte
	maxBytes   int // of one record

	at      sinkPosition
	last    *message        // nil when the server has to be asked
	pending []*record.Batch // each makes a message
	spare   []*record.Batch
	buffer  []byte
}

func (s *Storage) openSink(o sdk.Opening) (sdk.Sink, error) {
	ctx := context.Background()
	js, err := s.connect()
	if err != nil {
		return nil, err
	}
	k := &sink{js: js, shelf: shelf{name: observe.Subject(o.Pipeline, o.Node)}, layout: layout{Schema: o.Records.Schema, Time: o.Records.Time}}
	if k.layout.Time == "" {
		k.layout = layout{Schema: append(slices.Clone(k.layout.Schema), record.Field{Name: storedAt, Type: record.Timestamp}), Time: storedAt}
	}
	k.layoutJSON, _ = json.Marshal(k.layout) // it is plain text
	var stream string
	stream, k.subject = s.names(k.name)
	maxSize, _ := parseSize(o.With["max_size"].Text) // the model has checked it
	k.maxBytes = int(min(js.Conn().MaxPayload(), maxSize)) - envelopeBytes - len(k.layoutJSON)
	if k.stream, err = s.declare(ctx, js, stream, k.subject, o.With["max_age"].Duration(), maxSize); err != nil {
		return nil, fmt.Errorf("making the stream %s: %w", stream, err)
	}
	if o.From != nil {
		return k, position.DecodeFixed(o.From, &k.at)
	}
	if o.With["afresh"].Text == replace {
		if err := k.stream.Purge(ctx); err != nil {
			return nil, err
		}
	}
	_, last, err := k.extent(ctx)
	if last.Rows > 0 {
		o.Log.Info("the store keeps the records of earlier runs, and this run adds to them; `afresh: replace` would empty it first")
	}
	k.at = sinkPosition{Writer: rand.Uint64(), Next: last.end()}
	return k, err
}

// declare leaves alone what else an administrator has set on a stream, such as its replicas.
func (s *Storage) declare(ctx context.Context, js jetstream.JetStream, name, subject string, maxAge time.Duration, maxSize int64) (jetstream.Stream, error) {
	config := jetstream.StreamConfig{Name: name, Subjects: []string{subject}, Storage: jetstream.FileStorage, AllowDirect: true, Replicas: s.Replicas}
	if stream, err := js.Stream(ctx, name); err == nil {
		config = stream.CachedInfo().Config
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, err
	}
	config.MaxAge, config.MaxBytes, config.Discard, config.Duplicates = maxAge, maxSize, jetstream.DiscardOld, 0
	return js.CreateOrUpdateStream(ctx, config)
}

func (k *sink) Write(b *sdk.Batch) error {
	if k.layout.Time == storedAt {
		times := record.Column{Type: record.Timestamp, Ints: slices.Repeat([]int64{time.Now().UnixNano()}, b.Len())}
		b = &record.Batch{Schema: k.layout.Schema, Columns: append(slices.Clone(b.Columns), times)}
	}
	k.gather(b)
	return nil
}

func (k *sink) gather(b *record.Batch) {
	room := min(messageBytes, k.maxBytes)
	if rows := b.Len(); b.Size() > room && rows > 1 {
		k.gather(part(b, 0, rows/2))
		k.gather(part(b, rows/2, rows))
		return
	}
	if n := len(k.pending); n == 0 || k.pending[n-1].Size()+b.Size() > room {
		if len(k.spare) == 0 {
			k.spare = append(k.spare, record.NewBatch(k.layout.Schema))
		}
		k.pending, k.spare = append(k.pending, k.spare[0]), k.spare[1:]
	}
	k.pending[len(k.pending)-1].AppendRange(b, 0, b.Len())
}

func part(b *record.Batch, from, to int) *record.Batch {
	piece := record.NewBatch(b.Schema)
	piece.AppendRange(b, from, to)
	return piece
}

func (k *sink) Commit(ctx context.Context) (refusals []sdk.Refusal, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	next := k.at.Next
	for _, b := range k.pending {
		if b.Size() > k.maxBytes {
			cause := fmt.Errorf("the record has %d bytes, and the store takes %d; raise max_size, or the server's max_payload", b.Size(), k.maxBytes)
			refusals = append(refusals, sdk.Refusal{Row: int(next - k.at.Next), Cause: cause})
		} else if err := k.publish(ctx, next, b); err != nil {
			k.last = nil
			return nil, away(err)
		}
		next += int64(b.Len())
	}
	for _, b := range k.pending {
		b.Reset()
	}
	k.at.Next, k.spare, k.pending = next, append(k.spare, k.pending...), k.pending[:0]
	return refusals, nil
}

// publish stores those records of a batch that the store does not have, given the number of its first.
func (k *sink) publish(ctx context.Context, first int64, b *record.Batch) error {
	if k.last == nil {
		_, last, err := k.extent(ctx)
		if err != nil {
			return err
		}
		k.last = &last
	}
	switch stored := k.last.end() - first; {
	case stored <= 0:
	case k.last.Writer != k.at.Writer:
		return fmt.Errorf("another host writes to the store %s; give each its own nats_prefix", k.name)
	case stored >= int64(b.Len()):
		return nil
	default:
		first, b = first+stored, part(b, int(stored), b.Len())
	}
	h := k.last.then(k.at.Writer, first, b.Column(k.layout.Time).Ints)
	k.buffer = appendMessage(k.buffer[:0], h, k.layoutJSON, b)
	// A try that was given up may still arrive; then this one is refused.
	ack, err := k.js.Publish(ctx, k.subject, k.buffer, jetstream.WithExpectLastSequence(k.last.seq))
	if err == nil {
		k.last = &message{header: h, seq: ack.Sequence}
	}
	return err
}

func (k *sink) Position() sdk.Position { return position.AppendFixed(nil, k.at) }
func (*sink) Sync() error              { return nil }
func (*sink) Set(sdk.Values) error     { return nil }
func (*sink) Close() error             { return nil }
