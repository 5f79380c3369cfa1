package keeper

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
)

// Term is one host's time as the leader. It is safe for concurrent use.
type Term struct {
	// Epoch is higher than that of every earlier term.
	Epoch int64

	keeper *Keeper
	// id begins the name of node, which is this term's among the hosts.
	id, node string
	session  int64
	lease    atomic.Pointer[lease]
	life     context.Context
	end      context.CancelCauseFunc
	gone     chan struct{}
	// turn keeps a request whose caller has given up from landing after the next.
	turn sync.Mutex
}

// lease says when a question was sent whose answer confirmed the term.
// The session lasts for a timeout from then, whenever that answer was read.
type lease struct {
	link  *link
	asked time.Time
}

// Assignment is what a leader has stored about a pipeline.
type Assignment struct {
	Data []byte
	// Stamp is what Assign returned.
	Stamp int64
}

// Done is closed once the session is known to have expired, or after Resign or Close.
func (t *Term) Done() <-chan struct{} { return t.life.Done() }

// Holds reports whether ZooKeeper is in touch, and has confirmed the term so lately that no other can have begun.
// Others see a session expire before its owner does, so a leader asks this before it acts.
func (t *Term) Holds() bool {
	lease := t.lease.Load()
	return t.life.Err() == nil && lease.link.Err() == nil && time.Since(lease.asked) < t.keeper.timeout()*2/3
}

// Resign ends the term, and lets the next host lead at once.
func (t *Term) Resign() {
	t.end(ErrDeposed)
	awaitFarewell(t.gone)
}

// confirm renews the lease, and returns nil when the term is over.
func (t *Term) confirm(l *link) error {
	for k := t.keeper; l.session == t.session; {
		asked := time.Now()
		if _, err := k.conn.Sync(t.node); err != nil {
			return err
		}
		if exists, _, err := k.conn.Exists(t.node); err != nil || !exists {
			return err
		}
		t.lease.Store(&lease{l, asked})
		if err := await(t.life, l, time.After(k.timeout()/10)); err != nil {
			return err
		}
	}
	return nil
}

// Assign stores data about a pipeline. The stamp rises with each call, also from
// term to term. It waits while ZooKeeper is away, and gives ErrDeposed once the term is over.
// After any error the data may or may not be stored, but never later than a new term has begun.
func (t *Term) Assign(ctx context.Context, pipeline string, data []byte) (stamp int64, err error) {
	if err := checkEntry(pipeline, data); err != nil {
		return 0, err
	}
	k := t.keeper
	node := k.path(assignments, nodeName(pipeline))
	return inOffice(ctx, t, func() (int64, error) {
		exists, _, err := k.conn.Exists(node)
		if err != nil {
			return 0, err
		}
		var write any = &zk.CreateRequest{Path: node, Data: data, Acl: k.acl()}
		if exists {
			write = &zk.SetDataRequest{Path: node, Data: data, Version: -1}
		}
		// Of all the writes, only the first's kind is answered with its transaction's number.
		results, err := t.fenced(&zk.SetDataRequest{Path: k.path(assignments), Version: -1}, write)
		if err != nil {
			return 0, err
		}
		return results[0].Stat.Mzxid, nil
	})
}

// Assignments returns what this leader and the earlier ones have assigned, by pipeline. It waits and fails as Assign does.
func (t *Term) Assignments(ctx context.Context) (map[string]Assignment, error) {
	k := t.keeper
	return inOffice(ctx, t, func() (map[string]Assignment, error) {
		if _, err := k.conn.Sync(k.path(assignments)); err != nil {
			return nil, err
		}
		nodes, _, err := k.conn.Children(k.path(assignments))
		if err != nil {
			return nil, err
		}
		all := make(map[string]Assignment, len(nodes))
		for _, node := range nodes {
			switch data, stat, err := k.conn.Get(k.path(assignments, node)); {
			case err == nil:
				all[givenName(node)] = Assignment{Data: data, Stamp: stat.Mzxid}
			case !overtaken(err):
				return nil, err
			}
		}
		_, err = t.fenced() // so no other leader has written meanwhile
		return all, err
	})
}

// fenced makes the writes in one transaction, if this is still the latest term and its node is still there.
func (t *Term) fenced(writes ...any) ([]zk.MultiResponse, error) {
	fence := []any{
		&zk.CheckVersionRequest{Path: t.keeper.path(epochNode), Version: int32(t.Epoch)},
		&zk.CheckVersionRequest{Path: t.node, Version: -1},
	}
	results, err := t.keeper.conn.Multi(append(fence, writes...)...)
	if err == nil {
		return results[len(fence):], nil
	}
	if len(results) >= len(fence) && (overtaken(results[0].Error) || overtaken(results[1].Error)) {
		t.end(ErrDeposed)
		return nil, ErrDeposed
	}
	return nil, fmt.Errorf("ZooKeeper: %w", err)
}

// inOffice makes a request in its turn, again after each loss of the connection, until ctx or the term ends.
func inOffice[T any](ctx context.Context, t *Term, request func() (T, error)) (T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(t.life, func() { cancel(context.Cause(t.life)) })()
	return inBackground(ctx, func() (result T, err error) {
		t.turn.Lock()
		defer t.turn.Unlock()
		err = t.keeper.persist(ctx, func(*link) (err error) {
			if err = context.Cause(t.life); err == nil {
				result, err = request()
			}
			return err
		})
		return result, err
	})
}
