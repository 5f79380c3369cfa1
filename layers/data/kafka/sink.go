package kafka

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/qualimaster/qualimaster/layers/data/broker"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	// A batch of messages fits Kafka's default limit, and maxMessage leaves room for its framing.
	maxBatch   = 1_000_000
	maxMessage = maxBatch - 1000
	// commitPatience is how long a transaction may take.
	commitPatience = 20 * time.Second
)

type sinkPosition struct {
	broker.Progress
	Topic string
	ID    [16]byte
}

// sink makes each commit a transaction, which also stores the number of records so far.
// After any doubt, it asks for that number.
type sink struct {
	*broker.Outgoing
	dialer
	log   *slog.Logger
	keyed bool
	at    sinkPosition

	client *kgo.Client
	// stored is the number of records that the brokers are known to have.
	stored int64
}

func openSink(o sdk.Opening) (sdk.Sink, error) {
	key, err := keyOf(o.Records.Schema, o.With)
	if err != nil {
		return nil, err
	}
	s := &sink{
		Outgoing: broker.NewOutgoing(o.Records.Schema, key), log: o.Log, keyed: o.With["key"].Text != "",
		at: sinkPosition{Progress: broker.NewProgress(), Topic: o.With["topic"].Text},
	}
	if err := position.Decode(o.From, &s.at); err != nil {
		return nil, err
	}
	s.dialer, err = newDialer(o)
	return s, errors.Join(err, broker.Unchanged(o.With, "topic", s.at.Topic))
}

func (s *sink) Commit(ctx context.Context) ([]sdk.Refusal, error) {
	ctx, cancel := context.WithTimeout(ctx, commitPatience)
	defer cancel()
	if err := s.deliver(ctx); err != nil {
		return nil, errors.Join(s.explain(err), s.Close())
	}
	s.at.Committed += int64(s.Len())
	return s.Finish(), nil
}

func (s *sink) deliver(ctx context.Context) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	total := s.at.Committed + int64(s.Len())
	if s.stored > total {
		return broker.ErrAhead
	}
	rows := s.sendable(int(s.stored - s.at.Committed))
	if len(rows) == 0 {
		return nil
	}
	if err := s.client.BeginTransaction(); err != nil {
		return err
	}
	if err := s.produce(ctx, rows); err != nil {
		return err
	}
	if err := s.ledger().store(ctx, total); err != nil {
		return err
	}
	s.stored = total
	return s.client.EndTransaction(ctx, kgo.TryCommit)
}

// connect looks at the topic before each commit, as a producer would wait in silence for one that is away.
func (s *sink) connect(ctx context.Context) (err error) {
	known := s.client != nil
	if !known {
		if s.client, err = s.dial(s.producerOptions()...); err != nil {
			return err
		}
	}
	topic, err := s.describe(ctx, s.client)
	if err != nil {
		return err
	}
	if s.at.ID != (kadm.TopicID{}) && s.at.ID != topic.ID {
		s.log.Error("the topic has been replaced, and lacks the records that were written to the old one", "topic", s.topic, "records", s.at.Committed)
	}
	if s.at.ID = topic.ID; !known {
		s.stored, err = s.ledger().load(ctx)
	}
	s.stored = max(s.stored, s.at.Committed)
	return err
}

func (s *sink) producerOptions() []kgo.Opt {
	partitioner := kgo.ManualPartitioner()
	if s.keyed {
		partitioner = kgo.StickyKeyPartitioner(nil)
	}
	return []kgo.Opt{
		kgo.TransactionalID(s.ledger().name), kgo.DefaultProduceTopic(s.topic), kgo.RecordPartitioner(partitioner),
		kgo.ProducerBatchMaxBytes(maxBatch), kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.MaxVersions(kversion.V3_7_0()), // later ones end transactions in another way than the ledger knows
	}
}

func (s *sink) ledger() ledger {
	return ledger{client: s.client, name: "qualimaster-" + s.at.Run, topic: s.topic}
}

// sendable returns the rows from one on, and refuses all those that are too large.
func (s *sink) sendable(from int) (rows []int32) {
	for row := range s.Len() {
		key, body := s.Message(row)
		if size := len(key) + len(body); size > maxMessage {
			s.Refuse(row, broker.TooLarge(size, maxMessage))
		} else if row >= from {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func (s *sink) produce(ctx context.Context, rows []int32) error {
	var mu sync.Mutex
	var failure error
	note := func(_ *kgo.Record, err error) {
		if err != nil {
			mu.Lock()
			defer mu.Unlock()
			failure = cmp.Or(failure, err)
		}
	}
	// Each is made only when the client has room, as it takes several times the memory of its message.
	for _, row := range rows {
		key, body := s.Message(int(row))
		if !s.keyed {
			key = nil
		}
		s.client.Produce(ctx, &kgo.Record{Key: key, Value: body}, note)
	}
	note(nil, s.client.Flush(ctx))
	mu.Lock()
	defer mu.Unlock()
	return failure
}

func (s *sink) Position() sdk.Position { return position.Encode(&s.at) }

func (s *sink) Close() error {
	if s.client != nil {
		s.client.Close()
		s.client = nil
	}
	return nil
}
