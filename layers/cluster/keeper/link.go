package keeper

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	// rejoining is how long the others may need to come back after ZooKeeper has.
	rejoining = 3 * time.Second
	// breath lets the client renew its watches first. An answer that overtakes them makes it skip their events.
	breath = 50 * time.Millisecond
)

// link is one connection to a server. A session may last through several.
type link struct {
	// The context ends when the connection does.
	context.Context
	lose      context.CancelFunc
	connected chan struct{}

	// ready is closed once the rest is set.
	ready   chan struct{}
	session int64
	refusal error
	// settled is from when a worker that is missing can be taken for gone.
	settled time.Time
}

func (k *Keeper) newLink() *link {
	l := &link{connected: make(chan struct{}), ready: make(chan struct{})}
	l.Context, l.lose = context.WithCancel(k.life)
	return l
}

func (k *Keeper) current() *link {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.link
}

// notice is the client's callback, which unlike its channel drops no event. It must not block.
func (k *Keeper) notice(event zk.Event) {
	if event.Type != zk.EventSession {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch event.State {
	case zk.StateHasSession:
		close(k.link.connected)
	case zk.StateDisconnected:
		k.link.lose()
		k.link = k.newLink()
	}
}

// tend makes each link ready, and logs what becomes of them.
func (k *Keeper) tend() {
	log := k.config.Log.With("servers", strings.Join(k.config.Servers, ","))
	var session int64
	silence := time.AfterFunc(k.timeout(), func() { log.Warn("ZooKeeper does not answer; still trying") })
	defer silence.Stop()
	for signedIn := false; k.life.Err() == nil; {
		l := k.current()
		if wait(l, l.connected) != nil || wait(l, time.After(breath)) != nil {
			continue
		}
		silence.Stop()
		l.session, l.refusal = k.conn.SessionID(), k.prepare(&signedIn)
		if passing(l.refusal) {
			<-l.Done()
			continue
		}
		if session != 0 {
			l.settled = time.Now().Add(rejoining)
			log.Info("ZooKeeper is back", "session_expired", session != l.session)
		}
		session = l.session
		close(l.ready)
		if <-l.Done(); k.life.Err() == nil {
			log.Warn("ZooKeeper is out of touch")
		}
	}
}

// errLost ends the work on a link that is gone.
var errLost = errors.New("the connection was lost")

// passing reports whether an error is one of the connection, after which a request may or may not have taken effect.
func passing(err error) bool {
	losses := []error{errLost, zk.ErrConnectionClosed, zk.ErrNoServer, zk.ErrSessionExpired, zk.ErrSessionMoved, zk.ErrClosing}
	return errors.As(err, new(*net.OpError)) || slices.ContainsFunc(losses, func(loss error) bool { return errors.Is(err, loss) })
}

// persist does work on one link after another, until it ends for a better reason than the loss of one.
func (k *Keeper) persist(ctx context.Context, work func(*link) error) error {
	for ctx.Err() == nil && k.life.Err() == nil {
		l := k.current()
		if await(ctx, l, l.ready) != nil {
			continue
		}
		err := l.refusal
		if err == nil {
			err = k.explain(work(l))
		}
		if !passing(err) {
			return err
		}
		_ = await(ctx, l, time.After(time.Second))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return ErrClosed
}

// insist is persist for work that has no caller to tell: it logs a fault, and tries again later.
func (k *Keeper) insist(ctx context.Context, what string, work func(*link) error) {
	for {
		err := k.persist(ctx, work)
		if err == nil || ctx.Err() != nil || k.life.Err() != nil {
			return
		}
		k.config.Log.Error("cannot "+what, "error", err)
		_ = await(ctx, k.current(), time.After(k.timeout()))
	}
}

// await waits for a channel, but no longer than ctx and the link last.
func await[T any](ctx context.Context, l *link, c <-chan T) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-l.Done():
	case <-c:
	}
	if l.Err() != nil {
		return errLost
	}
	return nil
}

func wait[T any](l *link, c <-chan T) error { return await(context.Background(), l, c) }
