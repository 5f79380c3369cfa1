package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/settings"
	"github.com/qualimaster/qualimaster/layers/cluster/keeper"
	"github.com/qualimaster/qualimaster/layers/cluster/line"
	"github.com/qualimaster/qualimaster/layers/cluster/vault"
	"github.com/qualimaster/qualimaster/layers/data/nats"
	"github.com/qualimaster/qualimaster/layers/data/store"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// The folders of the vault, but for those of the pipelines.
const (
	leaderFolder    = "leader"
	projectFolder   = "project"
	candidateFolder = "candidate"
)

const (
	redialPause = 250 * time.Millisecond
	// quietWait is how long JetStream may take at the start before the log says so.
	quietWait = 5 * time.Second
)

// links is what ties a host or a worker into its cluster.
type links struct {
	keeper   *keeper.Keeper
	conn     store.Conn
	vault    *vault.Vault
	exchange *line.Exchange

	fetching sync.Mutex
}

// connectCluster waits for NATS until ctx ends, but not for ZooKeeper. The caller owes a close.
func connectCluster(ctx context.Context, p project.Project, s settings.Settings, log *slog.Logger) (_ *links, err error) {
	l := &links{}
	if err := p.State().SetClustered(true); err != nil {
		return nil, err
	}
	if l.keeper, err = connectKeeper(p.State(), s, log); err != nil {
		return nil, exit.With(exit.WrongUsage, err)
	}
	if l.conn, err = awaitNATS(ctx, p.State(), s, log); err != nil {
		l.keeper.Close()
		return nil, fmt.Errorf("nats_url: %w", err)
	}
	defer time.AfterFunc(quietWait, func() {
		log.Warn("waiting for JetStream, which needs as many servers as there are replicas to make a stream, and most of them to use one", "replicas", s.Replicas)
	}).Stop()
	if l.vault, err = vault.Open(ctx, l.conn, s.NATSPrefix, s.Replicas); err == nil {
		l.exchange, err = line.Open(ctx, l.conn, s.NATSPrefix, s.Replicas, s.Name+"-"+rand.Text()[:10])
	}
	if err != nil {
		l.conn.Close()
		l.keeper.Close()
		return nil, fmt.Errorf("nats_url, with replicas %d: %w", s.Replicas, err)
	}
	return l, nil
}

func connectKeeper(state project.State, s settings.Settings, log *slog.Logger) (*keeper.Keeper, error) {
	config := keeper.Config{Servers: s.ZooKeeper, Root: s.NATSPrefix, SessionTimeout: s.SessionTimeout, Log: log}
	if s.ZooKeeperAccount != "" {
		account, err := state.Accounts().Get(s.ZooKeeperAccount)
		if err != nil {
			return nil, fmt.Errorf("zookeeper_account: %w", err)
		}
		if config.User, config.Password = account["user"].Reveal(), account["password"].Reveal(); config.User == "" {
			return nil, fmt.Errorf("zookeeper_account: %s has no user; give it a user and a password with qmctl account set", s.ZooKeeperAccount)
		}
	}
	return keeper.Connect(config)
}

// awaitNATS waits for servers that are away, and not for one that refuses.
func awaitNATS(ctx context.Context, state project.State, s settings.Settings, log *slog.Logger) (store.Conn, error) {
	opening, err := natsOpening(state, s, "nats_url", s.NATSURL)
	if err != nil {
		return nil, exit.With(exit.WrongUsage, err)
	}
	var conn store.Conn
	tell := sync.OnceFunc(func() { log.Warn("waiting for NATS", "cause", err) })
	answered := poll(ctx, func() bool {
		if conn, err = nats.ConnectToCluster(opening, log); errors.Is(err, sdk.ErrUnreachable) {
			tell()
			return false
		}
		return true
	})
	if !answered && conn == nil {
		return nil, ctx.Err()
	}
	return conn, exit.With(exit.WrongUsage, err)
}

// awaitCutOff returns true once no NATS server has been in reach for so long, and also holds.
func (l *links) awaitCutOff(ctx context.Context, long time.Duration, also func() bool) bool {
	reached := time.Now()
	return poll(ctx, func() bool {
		if l.conn.IsConnected() {
			reached = time.Now()
		}
		return time.Since(reached) > long && also()
	})
}

// poll returns true once a condition holds, and false if ctx ends first.
func poll(ctx context.Context, holds func() bool) bool {
	for due := time.Tick(redialPause); ctx.Err() == nil && !holds(); {
		select {
		case <-ctx.Done():
		case <-due:
		}
	}
	return ctx.Err() == nil
}

func (l *links) close() {
	l.exchange.Close()
	l.keeper.Close()
	l.conn.Close()
}

// storage returns the project's stores. On the cluster's own servers they use its connection.
func (l *links) storage(p project.Project, s settings.Settings) *store.Storage {
	storage := newStorage(p.State(), s, nil)
	if s.StoreURL == s.NATSURL {
		storage.Dial = func() (store.Conn, func(), error) { return l.conn, func() {}, nil }
	}
	return storage
}

// fetchProject brings p.Published up to date. The revision is 0 while nothing is published.
func (l *links) fetchProject(ctx context.Context, p project.Project) (revision uint64, err error) {
	return l.fetch(ctx, projectFolder, p.Published())
}

func (l *links) fetch(ctx context.Context, folder string, into project.Project) (uint64, error) {
	l.fetching.Lock()
	defer l.fetching.Unlock()
	return l.vault.Fetch(ctx, folder, into.Dir, nil)
}
