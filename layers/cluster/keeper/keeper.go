// Package keeper keeps a cluster's leadership, membership and assignments in ZooKeeper:
//
//	ROOT                   names the format
//	ROOT/epoch             its version is the latest leader's epoch
//	ROOT/hosts/ID-N        a host's card, ephemeral; the lowest N leads
//	ROOT/workers/NAME      a worker's card, ephemeral
//	ROOT/assignments/NAME  where a pipeline runs
//
// The client's calls take no context, and can block for as long as a server is silent. So they are
// all made in the background, and it is only the wait for them that a context ends.
package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
)

// The errors that trying again does not mend.
var (
	ErrClosed  = errors.New("the connection to ZooKeeper is closed")
	ErrRefused = errors.New("ZooKeeper refuses access")
	ErrTaken   = errors.New("a running worker has that name")
	ErrDeposed = errors.New("this host no longer leads")
)

// MaxData is the most that a card or an assignment may hold.
// ZooKeeper answers more than 1 MB by dropping the connection.
const MaxData = 512 << 10

// farewell is how long leaving waits for ZooKeeper. The node goes later, if that is away.
const farewell = 2 * time.Second

// Config says where a cluster's nodes are.
type Config struct {
	// Servers are HOST or HOST:PORT.
	Servers []string
	// Root is the node under which all others lie, with or without its first slash.
	Root string
	// SessionTimeout is how long a silent host or worker keeps its place; 10 s if zero.
	// The servers may grant another.
	SessionTimeout time.Duration
	// With a User, only those who sign in alike can read or change the nodes.
	User, Password string
	Log            *slog.Logger
}

// Keeper is one session with ZooKeeper after another. It is safe for concurrent use.
type Keeper struct {
	config Config
	conn   *zk.Conn
	life   context.Context
	end    context.CancelCauseFunc
	// granted is the session timeout in force.
	granted atomic.Int64

	mu sync.Mutex
	// link is the connection that is up, or else the next.
	link *link
}

// Connect does not wait for a server.
func Connect(config Config) (*Keeper, error) {
	config.Root = path.Join("/", config.Root)
	config.SessionTimeout = cmp.Or(config.SessionTimeout, 10*time.Second)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	servers, err := addresses(config.Servers)
	switch {
	case err != nil:
		return nil, err
	case config.Root == "/" || config.Root == "/zookeeper":
		return nil, fmt.Errorf("the node %s is ZooKeeper's own; choose another root", config.Root)
	case strings.Contains(config.User, ":") || (config.User == "") != (config.Password == ""):
		return nil, errors.New("an account for ZooKeeper needs a user, without a colon, and a password")
	}
	k := &Keeper{config: config}
	k.life, k.end = context.WithCancelCause(context.Background())
	k.granted.Store(int64(config.SessionTimeout))
	k.link = k.newLink()
	k.conn, _, err = zk.Connect(servers, config.SessionTimeout,
		zk.WithHostProvider(&rota{}), zk.WithDialer(k.dial), zk.WithLogger(clientLog{k}), zk.WithEventCallback(k.notice))
	if err != nil {
		k.end(ErrClosed)
		return nil, err
	}
	go k.tend()
	return k, nil
}

// Close ends the session, and with it every membership and term.
func (k *Keeper) Close() {
	k.end(ErrClosed)
	k.conn.Close()
}

func (k *Keeper) timeout() time.Duration { return time.Duration(k.granted.Load()) }

// The nodes under the root.
const (
	epochNode   = "epoch"
	hosts       = "hosts"
	workers     = "workers"
	assignments = "assignments"
)

func (k *Keeper) path(names ...string) string { return k.config.Root + "/" + strings.Join(names, "/") }

// nodeName and givenName let a worker or a pipeline have any name.
func nodeName(given string) string { return strings.ReplaceAll(url.PathEscape(given), ".", "%2E") }

func givenName(node string) string {
	given, _ := url.PathUnescape(node)
	return cmp.Or(given, node)
}

func checkEntry(name string, data []byte) error {
	switch {
	case name == "":
		return errors.New("an entry in ZooKeeper needs a name")
	case len(name)+len(data) > MaxData:
		return fmt.Errorf("%.64s: %d bytes are too many for ZooKeeper; the limit is %d", name, len(name)+len(data), MaxData)
	}
	return nil
}

// inBackground returns what work does, or as soon as ctx ends.
func inBackground[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	failed := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		failed <- err
	}()
	select {
	case err := <-failed:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func awaitFarewell(gone <-chan struct{}) {
	select {
	case <-gone:
	case <-time.After(farewell):
	}
}
