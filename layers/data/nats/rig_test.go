package nats

import (
	"encoding/json"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	bt "github.com/qualimaster/qualimaster/layers/data/broker/brokertest"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

var (
	coreIn, streamIn   = Sources()[0], Sources()[1]
	coreOut, streamOut = Sinks()[0], Sinks()[1]
)

// duplicateWindow is the shortest that a server allows.
const duplicateWindow = 100 * time.Millisecond

// rig is a server with the stream S, which takes the subjects s.>.
type rig struct {
	testing.TB
	options server.Options
	server  *server.Server
	url     string
	conn    *nats.Conn
	js      jetstream.JetStream
	stream  jetstream.Stream
}

func newRig(t testing.TB, config jetstream.StreamConfig) *rig {
	r := &rig{TB: t, options: server.Options{Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir()}}
	r.start()
	r.create(config)
	return r
}

func serve(t testing.TB, options server.Options) *server.Server {
	options.Host, options.NoSigs = "127.0.0.1", true
	s, err := server.NewServer(&options)
	bt.Must(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	bt.Await(t, "the server is ready", func() bool { return s.ReadyForConnections(time.Second) })
	return s
}

func (r *rig) start() {
	r.server = serve(r, r.options)
	r.options.Port, r.url = r.server.Addr().(*net.TCPAddr).Port, r.server.ClientURL()
	r.connect()
}

func (r *rig) connect() {
	var err error
	r.conn, err = nats.Connect(r.url, nats.NoReconnect())
	bt.Must(r, err)
	r.Cleanup(r.conn.Close)
	r.js, err = jetstream.New(r.conn)
	bt.Must(r, err)
	r.stream, _ = r.js.Stream(r.Context(), "S")
}

func (r *rig) create(config jetstream.StreamConfig) {
	if config.Name, config.Duplicates = "S", duplicateWindow; config.Subjects == nil {
		config.Subjects = []string{"s.>"}
	}
	var err error
	r.stream, err = r.js.CreateOrUpdateStream(r.Context(), config)
	bt.Must(r, err)
}

func (r *rig) publish(subject string, ids []int64) {
	for _, id := range ids {
		_, err := r.js.PublishAsync(subject, bt.Body(id), jetstream.WithStallWait(time.Minute))
		bt.Must(r, err)
	}
	<-r.js.PublishAsyncComplete()
}

// forgetIDs waits until the server has forgotten an id that is newer than all others.
func (r *rig) forgetIDs() {
	taken := 0
	bt.Await(r, "ids are forgotten", func() bool {
		ack, err := r.js.Publish(r.Context(), "s.out.of.band", nil, jetstream.WithMsgID("probe"))
		if bt.Must(r, err); !ack.Duplicate {
			taken++
		}
		return taken == 2
	})
}

// stored returns the ids on the subjects s.out.*.
func (r *rig) stored() (ids []int64) {
	for next := uint64(1); ; next++ {
		m, err := r.stream.GetMsg(r.Context(), next, jetstream.WithGetMsgSubject("s.out.*"))
		if err != nil {
			bt.ExpectError(r, err, "message not found")
			return ids
		}
		var record struct{ ID int64 }
		bt.Must(r, json.Unmarshal(m.Data, &record))
		ids, next = append(ids, record.ID), m.Sequence
	}
}

func (r *rig) source(from sdk.Position, with ...string) sdk.Source {
	return bt.Open(r, streamIn, from, nil, append(with, "url", r.url, "stream", "S")...)
}

func (r *rig) sink(from sdk.Position) sdk.Sink {
	return bt.Open(r, streamOut, from, nil, "url", r.url, "subject", "s.out.{key}")
}
