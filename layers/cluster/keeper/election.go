package keeper

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

// Lead shows a host's card among the hosts, and waits until all that came before it are gone.
// Only that wait ends with ctx. A host whose term has ended calls it again, and is then the last in line.
func (k *Keeper) Lead(ctx context.Context, card []byte) (*Term, error) {
	if err := checkEntry("a host's card", card); err != nil {
		return nil, err
	}
	t := &Term{keeper: k, id: rand.Text() + "-", gone: make(chan struct{})}
	t.life, t.end = context.WithCancelCause(k.life)
	elected := make(chan error, 1)
	go func() {
		defer close(t.gone)
		err := k.persist(t.life, func(l *link) error { return t.campaign(l, card) })
		if elected <- err; err == nil {
			k.insist(t.life, "confirm the leadership", t.confirm)
		}
		t.end(ErrDeposed)
		_ = k.persist(k.life, t.withdraw) // if it fails, the node goes with the session
	}()
	if _, err := inBackground(ctx, func() (any, error) { return nil, <-elected }); err != nil {
		t.end(err)
		return nil, err
	}
	return t, nil
}

// bySeniority orders the hosts' nodes by the number that ZooKeeper has given them.
func bySeniority(a, b string) int {
	_, a, _ = strings.Cut(a, "-")
	_, b, _ = strings.Cut(b, "-")
	return strings.Compare(a, b)
}

// queue returns the hosts' nodes in order, and this one's place among them, or -1.
// It knows its own by their id, as the answer to their creation can be lost.
func (t *Term) queue() (nodes []string, place int, err error) {
	k := t.keeper
	if _, err := k.conn.Sync(k.path(hosts)); err != nil {
		return nil, -1, err
	}
	nodes, _, err = k.conn.Children(k.path(hosts))
	slices.SortFunc(nodes, bySeniority)
	return nodes, slices.IndexFunc(nodes, func(node string) bool { return strings.HasPrefix(node, t.id) }), err
}

func (t *Term) campaign(l *link, card []byte) error {
	k := t.keeper
	for t.life.Err() == nil {
		nodes, place, err := t.queue()
		switch {
		case err != nil:
		case place < 0:
			_, err = k.conn.Create(k.path(hosts, t.id), card, zk.FlagEphemeralSequential, k.acl())
		case place > 0:
			err = t.outwait(l, k.path(hosts, nodes[place-1]))
		default:
			if won, err := t.takeOffice(l, k.path(hosts, nodes[0])); won || err != nil {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(t.life)
}

// outwait returns when the host before this one has gone.
func (t *Term) outwait(l *link, predecessor string) error {
	_, _, changed, err := t.keeper.conn.GetW(predecessor)
	if errors.Is(err, zk.ErrNoNode) {
		return nil
	} else if err != nil {
		return err
	}
	return await(t.life, l, changed)
}

// takeOffice raises the epoch, which fences every earlier leader.
func (t *Term) takeOffice(l *link, node string) (won bool, err error) {
	k, asked := t.keeper, time.Now()
	exists, stat, err := k.conn.Exists(node)
	switch {
	case err != nil || !exists:
		return false, err
	case stat.EphemeralOwner != l.session: // left from an expired session, or made in a later one
		if err := t.withdraw(l); err != nil {
			return false, err
		}
		return false, wait(l, time.After(0))
	}
	results, err := k.conn.Multi(&zk.CheckVersionRequest{Path: node, Version: -1}, &zk.SetDataRequest{Path: k.path(epochNode), Version: -1})
	if err != nil {
		if len(results) > 0 && overtaken(results[0].Error) {
			return false, nil
		}
		return false, err
	}
	t.Epoch, t.node, t.session = int64(results[1].Stat.Version), node, l.session
	t.lease.Store(&lease{l, asked})
	return true, nil
}

func (t *Term) withdraw(*link) error {
	for {
		nodes, place, err := t.queue()
		if err != nil || place < 0 {
			return err
		}
		if err := t.keeper.conn.Delete(t.keeper.path(hosts, nodes[place]), -1); err != nil && !overtaken(err) {
			return err
		}
	}
}
