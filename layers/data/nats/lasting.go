package nats

import (
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Connect returns a connection that mends itself, for the host's own use. It takes the parameters
// url, account, tls and ca. While the server is away, publishing fails rather than waits.
func Connect(o sdk.Opening) (*nats.Conn, error) { return connectLasting(o) }

// ConnectToCluster is Connect for a cluster's own servers. It leaves one that has been silent for 3 s for another.
func ConnectToCluster(o sdk.Opening, log *slog.Logger) (*nats.Conn, error) {
	return connectLasting(o,
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(2),
		nats.FlusherTimeout(3*time.Second), nats.ReconnectOnFlusherError(), // a write that is stuck holds up the pings
		nats.ReconnectWait(100*time.Millisecond), nats.ReconnectJitter(100*time.Millisecond, 200*time.Millisecond),
		nats.IgnoreAuthErrorAbort(),
		nats.DisconnectErrHandler(func(conn *nats.Conn, err error) {
			if !conn.IsClosed() {
				log.Warn("lost a NATS server", "cause", err)
			}
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("in touch with NATS again", "server", conn.ConnectedUrlRedacted()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS reports an error", "cause", err) }),
	)
}

func connectLasting(o sdk.Opening, more ...nats.Option) (*nats.Conn, error) {
	if err := checkURL(o.With); err != nil {
		return nil, err
	}
	d, err := newDialer(o)
	if err != nil {
		return nil, err
	}
	return d.dial(append(more, nats.MaxReconnects(-1), nats.ReconnectBufSize(-1), func(options *nats.Options) error {
		options.AllowReconnect = true
		return nil
	})...)
}
