package keeper

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
)

// Membership is a worker's place in the cluster.
type Membership struct {
	keeper     *Keeper
	name, node string
	card       atomic.Pointer[[]byte]
	updated    chan struct{}
	lapsed     chan struct{}
	leave      context.CancelFunc
	gone       chan struct{}

	// holds says that the node was this session's when last seen.
	holds bool
}

// Join keeps an ephemeral node for a worker until Leave, and makes it again after an expiry. It waits for ZooKeeper,
// and for a dead process of the same name to expire; a live one gives ErrTaken. Only that wait ends with ctx.
func (k *Keeper) Join(ctx context.Context, name string, card []byte) (*Membership, error) {
	m := &Membership{
		keeper: k, name: name, node: k.path(workers, nodeName(name)),
		updated: make(chan struct{}, 1), lapsed: make(chan struct{}, 1), gone: make(chan struct{}),
	}
	if err := m.Update(card); err != nil {
		return nil, err
	}
	var life context.Context
	life, m.leave = context.WithCancel(k.life)
	joined := make(chan error, 1)
	go m.live(life, joined)
	if _, err := inBackground(ctx, func() (any, error) { return nil, <-joined }); err != nil {
		m.leave()
		return nil, err
	}
	return m, nil
}

// Update replaces the card. It does not wait for ZooKeeper, which gets the latest one when it is in touch.
func (m *Membership) Update(card []byte) error {
	if err := checkEntry(m.name, card); err != nil {
		return err
	}
	card = bytes.Clone(card)
	if old := m.card.Swap(&card); old != nil && !bytes.Equal(*old, card) {
		signal(m.updated)
	}
	return nil
}

// Lapsed has a value after each expiry: the others may have taken this worker for dead.
func (m *Membership) Lapsed() <-chan struct{} { return m.lapsed }

// Leave removes the node.
func (m *Membership) Leave() {
	m.leave()
	awaitFarewell(m.gone)
}

func (m *Membership) live(ctx context.Context, joined chan<- error) {
	defer close(m.gone)
	k := m.keeper
	err := k.persist(ctx, func(l *link) error {
		_, err := m.claim(ctx, l)
		return err
	})
	if joined <- err; errors.Is(err, ErrTaken) {
		return
	}
	if err == nil {
		k.insist(ctx, "stay in the cluster", func(l *link) error { return m.keep(ctx, l) })
	}
	_ = k.persist(k.life, m.remove) // if it fails, the node goes with the session
}

func (m *Membership) keep(ctx context.Context, l *link) error {
	for {
		changed, err := m.claim(ctx, l)
		if err != nil {
			return err
		}
		select {
		case <-changed:
		case <-m.updated:
		case <-l.Done():
			return errLost
		case <-ctx.Done():
			return nil
		}
	}
}

// claim returns, with a watch on it, once the node is this session's and has the latest card.
func (m *Membership) claim(ctx context.Context, l *link) (<-chan zk.Event, error) {
	k := m.keeper
	// A dead owner is gone after a timeout and a tick, which is at most half as long.
	overdue := time.After(2 * k.timeout())
	for ctx.Err() == nil {
		stored, stat, changed, err := k.conn.GetW(m.node)
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			return nil, err
		}
		if l.Err() != nil { // the answer may be to another session
			return nil, errLost
		}
		held, card := m.holds, *m.card.Load()
		if m.holds = err == nil && stat.EphemeralOwner == l.session; held && !m.holds {
			signal(m.lapsed)
		}
		switch {
		case err != nil:
			if _, err = k.conn.Create(m.node, card, zk.FlagEphemeral, k.acl()); errors.Is(err, zk.ErrNoNode) {
				return nil, fmt.Errorf("%s was removed from ZooKeeper", k.path(workers))
			}
		case !m.holds:
			err = m.outwait(ctx, l, changed, overdue)
		case !bytes.Equal(stored, card):
			_, err = k.conn.Set(m.node, card, stat.Version)
		default:
			return changed, nil
		}
		if err != nil && !overtaken(err) {
			return nil, err
		}
	}
	return nil, context.Cause(ctx)
}

func (m *Membership) outwait(ctx context.Context, l *link, changed <-chan zk.Event, overdue <-chan time.Time) error {
	select {
	case <-changed:
		return nil
	case <-overdue:
		return fmt.Errorf("%s: %w; stop that one, or give this one another name", m.name, ErrTaken)
	case <-l.Done():
		return errLost
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (m *Membership) remove(l *link) error {
	exists, stat, err := m.keeper.conn.Exists(m.node)
	if err != nil || !exists || stat.EphemeralOwner != l.session {
		return err
	}
	return m.keeper.conn.Delete(m.node, stat.Version)
}

// overtaken reports whether a write failed because the node had changed since it was read.
func overtaken(err error) bool {
	return errors.Is(err, zk.ErrNodeExists) || errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrBadVersion)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
