package nats

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
	"github.com/qualimaster/qualimaster/layers/data/broker"
	bt "github.com/qualimaster/qualimaster/layers/data/broker/brokertest"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

func TestResumedSinkRepeatsNothingAfterTheServerHasForgottenIDs(t *testing.T) {
	r := newRig(t, jetstream.StreamConfig{})
	bt.Deliver(t, r.sink(nil), bt.IDs(0, 3)) // an earlier run
	crashed := r.sink(nil)
	bt.Deliver(t, crashed, nil)
	bt.Deliver(t, crashed, bt.IDs(3, 10))
	checkpoint := crashed.Position()
	bt.Deliver(t, crashed, bt.IDs(10, 60))
	r.forgetIDs()
	if _, err := bt.Commit(t, r.sink(checkpoint), bt.Batch(bt.IDs(10, 20))); !errors.Is(err, broker.ErrAhead) {
		t.Errorf("a checkpoint that is not the latest gives %v", err)
	}
	bt.Deliver(t, r.sink(checkpoint), bt.IDs(10, 100))
	bt.ExpectIDs(t, r.stored(), bt.IDs(0, 100))
}

// Such a stream stops for good if a message names an id that does not match.
func TestReplicatedStreamOutlastsASinkThatIsOvertaken(t *testing.T) {
	servers, err := clustertest.StartNATS(t.TempDir(), nil)
	bt.Must(t, err)
	defer servers.Close()
	for subjects, overtake := range map[string]func(*testing.T, *rig){"s.out.>": replaceSink, "s.>": shareStream} {
		t.Run(subjects, func(t *testing.T) {
			r := &rig{TB: t, url: strings.Split(servers.URL, ",")[0]}
			r.connect()
			r.create(jetstream.StreamConfig{Subjects: []string{subjects}, Replicas: 3, Storage: jetstream.MemoryStorage})
			defer func() { bt.Must(t, r.js.DeleteStream(t.Context(), "S")) }()
			bt.Await(t, "this server has heard of the stream", func() bool {
				_, err := r.js.Publish(t.Context(), "s.out.of.band", nil)
				return err == nil
			})
			overtake(t, r)
		})
	}
}

func TestReplacedSinkRepeatsNothingAfterTheServerHasForgottenIDs(t *testing.T) {
	replaceSink(t, newRig(t, jetstream.StreamConfig{}))
}

func replaceSink(t *testing.T, r *rig) {
	paused := r.sink(nil)
	bt.Deliver(t, paused, bt.IDs(0, 10))
	successor := r.sink(paused.Position())
	bt.Deliver(t, successor, bt.IDs(10, 30))
	r.forgetIDs()
	if _, err := bt.Commit(t, paused, bt.Batch(bt.IDs(10, 20))); !errors.Is(err, broker.ErrAhead) {
		t.Errorf("the commit that it had begun gives %v", err)
	}
	bt.Deliver(t, successor, bt.IDs(30, 40))
	bt.ExpectIDs(t, r.stored(), bt.IDs(0, 40))
}

func TestResumedSinkDoesNotBringBackWhatTheStreamHasDropped(t *testing.T) {
	r := newRig(t, jetstream.StreamConfig{MaxMsgsPerSubject: 1})
	crashed := r.sink(nil)
	bt.Deliver(t, crashed, nil)
	checkpoint := crashed.Position()
	ids := []int64{0, 1, 8, 15}
	bt.Deliver(t, crashed, ids)
	r.forgetIDs()
	bt.Deliver(t, r.sink(checkpoint), ids)
	bt.ExpectIDs(t, r.stored(), []int64{0, 15})
}

func TestNoMessageOvertakesOneThatIsRefused(t *testing.T) {
	r := newRig(t, jetstream.StreamConfig{MaxMsgsPerSubject: 1, Discard: jetstream.DiscardNew, DiscardNewPerSubject: true})
	sink, ids := r.sink(nil), []int64{0, 7, 1, 2}
	if _, err := bt.Commit(t, sink, bt.Batch(ids)); err == nil || errors.Is(err, sdk.ErrUnreachable) {
		t.Fatalf("a full subject gives %v", err)
	}
	r.create(jetstream.StreamConfig{})
	bt.Deliver(t, sink, nil)
	bt.ExpectIDs(t, r.stored(), ids)
}

func TestSinkSharesAStreamWithOtherPublishers(t *testing.T) {
	shareStream(t, newRig(t, jetstream.StreamConfig{}))
}

func shareStream(t *testing.T, r *rig) {
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			default:
				_, _ = r.js.Publish(t.Context(), "s.other", nil)
			}
		}
	}()
	sink, sent := r.sink(nil), 0
	for ; sent == 0 || !sink.(*streamSink).shared; sent += 500 {
		bt.Deliver(t, sink, bt.IDs(sent, sent+500))
	}
	close(stop)
	<-stopped
	checkpoint := sink.Position()
	bt.Deliver(t, sink, bt.IDs(sent, sent+10))
	r.forgetIDs()
	bt.Deliver(t, r.sink(checkpoint), bt.IDs(sent, sent+20))
	bt.ExpectIDs(t, r.stored(), bt.IDs(0, sent+20))
}

func TestSinkWaitsForItsServerAndItsStream(t *testing.T) {
	r := newRig(t, jetstream.StreamConfig{})
	sink := r.sink(nil)
	bt.Deliver(t, sink, bt.IDs(0, 5))
	r.server.Shutdown()
	if _, err := bt.Commit(t, sink, bt.Batch(bt.IDs(5, 10))); !errors.Is(err, sdk.ErrUnreachable) {
		t.Fatalf("an outage gives %v", err)
	}
	r.start()
	bt.Deliver(t, sink, nil)
	bt.ExpectIDs(t, r.stored(), bt.IDs(0, 10))

	_, err := bt.Commit(t, bt.Open(t, streamOut, nil, nil, "url", r.url, "subject", "t.{key}"))
	bt.ExpectError(t, err, "no stream takes the subject t.*")
}

func TestRecordsThatCannotFitAreRefused(t *testing.T) {
	r := newRig(t, jetstream.StreamConfig{MaxMsgSize: 500})
	b := bt.Batch(bt.IDs(0, 1))
	for _, key := range []string{strings.Repeat("x", 400), strings.Repeat(".", 400), "k"} {
		b.AppendRow(int64(b.Len()), key, time.Unix(0, 0))
	}
	refusals, err := bt.Commit(t, r.sink(nil), b)
	if bt.Must(t, err); len(refusals) != 2 || refusals[0].Row != 1 || refusals[1].Row != 2 {
		t.Fatal(refusals)
	}
	bt.ExpectError(t, refusals[0].Cause, "its message has")
	bt.ExpectError(t, refusals[1].Cause, "its subject has")
	bt.ExpectIDs(t, r.stored(), []int64{0, 3})
}
