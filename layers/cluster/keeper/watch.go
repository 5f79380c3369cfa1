package keeper

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/go-zookeeper/zk"
)

// WatchWorkers calls seen with all the cards by name, at first and after every change, and returns when ctx ends.
// Changes in quick succession may come as one. It is silent while ZooKeeper is away, and for a moment after,
// in which the workers whose sessions have expired join again.
func (k *Keeper) WatchWorkers(ctx context.Context, seen func(map[string][]byte)) {
	k.watch(ctx, workers, func(nodes map[string][]byte) {
		cards := make(map[string][]byte, len(nodes))
		for node, card := range nodes {
			cards[givenName(node)] = card
		}
		seen(cards)
	})
}

// WatchHosts is WatchWorkers for the hosts' cards: the leader's first, and the others in the order of succession.
func (k *Keeper) WatchHosts(ctx context.Context, seen func(cards [][]byte)) {
	k.watch(ctx, hosts, func(nodes map[string][]byte) {
		var cards [][]byte
		for _, node := range slices.SortedFunc(maps.Keys(nodes), bySeniority) {
			cards = append(cards, nodes[node])
		}
		seen(cards)
	})
}

func (k *Keeper) watch(ctx context.Context, folder string, seen func(map[string][]byte)) {
	views := make(chan map[string][]byte)
	go k.insist(ctx, "watch the "+folder, func(l *link) error {
		if folder == workers {
			if err := await(ctx, l, time.After(time.Until(l.settled))); err != nil {
				return err
			}
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		m := mirror{conn: k.conn, folder: k.path(folder), cards: map[string][]byte{}, stale: make(chan string)}
		return m.follow(ctx, l, views)
	})
	for {
		select {
		case view := <-views:
			seen(view)
		case <-ctx.Done():
			return
		case <-k.life.Done():
			return
		}
	}
}

// mirror is a copy of a node's children. It reads again only what a watch has called stale,
// as the client keeps every watch until it fires.
type mirror struct {
	conn   *zk.Conn
	folder string
	listed bool
	names  []string
	cards  map[string][]byte
	// stale has the name of a child that has changed, or "" for the list of them.
	stale chan string
}

func (m *mirror) follow(ctx context.Context, l *link, views chan<- map[string][]byte) error {
	for offer := views; ; {
		if err := m.refresh(ctx); err != nil {
			return err
		}
		if l.Err() != nil {
			return errLost
		}
		select {
		case offer <- maps.Clone(m.cards):
			offer = nil
		case name := <-m.stale:
			delete(m.cards, name)
			m.listed, offer = m.listed && name != "", views
		case <-l.Done():
			return errLost
		case <-ctx.Done():
			return nil
		}
	}
}

func (m *mirror) refresh(ctx context.Context) error {
	if !m.listed {
		names, _, changed, err := m.conn.ChildrenW(m.folder)
		if err != nil {
			return err
		}
		m.names, m.listed = names, true
		go m.report(ctx, "", changed)
	}
	for _, name := range m.names {
		if _, known := m.cards[name]; known {
			continue
		}
		card, _, changed, err := m.conn.GetW(m.folder + "/" + name)
		if errors.Is(err, zk.ErrNoNode) {
			continue
		} else if err != nil {
			return err
		}
		m.cards[name] = card
		go m.report(ctx, name, changed)
	}
	return nil
}

func (m *mirror) report(ctx context.Context, name string, changed <-chan zk.Event) {
	select {
	case <-changed:
	case <-ctx.Done():
	}
	select {
	case m.stale <- name:
	case <-ctx.Done():
	}
}
