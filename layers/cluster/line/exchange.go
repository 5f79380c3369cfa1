// Package line connects the processes of a cluster. A line is a net.Conn whose bytes are messages in a
// replicated JetStream stream, so it loses and repeats nothing when a NATS server fails.
package line

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/qualimaster/qualimaster/layers/cluster/jet"
)

// version changes whenever an older process would misunderstand a newer.
const version = 1

// ErrRefused says that dialling that peer again cannot help.
var ErrRefused = errors.New("it refuses")

// Exchange is one process's end of all its lines.
type Exchange struct {
	// ID is what others dial. No two processes ever have the same.
	ID string

	conn   *nats.Conn
	js     jetstream.JetStream
	prefix string
	lanes  [laneCount]jetstream.Stream

	ctx           context.Context
	end           context.CancelFunc
	subscriptions []*nats.Subscription
	working       sync.WaitGroup

	mu        sync.Mutex
	lines     map[string]*line
	listeners map[string]*listener
	closing   bool
}

// knock asks a process to take a line.
type knock struct {
	Version int    `json:"version"`
	From    string `json:"from"`
	Line    string `json:"line"`
	Service string `json:"service"`
}

// Open makes the streams if they are missing, and waits for JetStream until the context ends. The id must be one word of a subject.
func Open(ctx context.Context, conn *nats.Conn, prefix string, replicas int, id string) (*Exchange, error) {
	e := &Exchange{ID: id, conn: conn, prefix: prefix, lines: map[string]*line{}, listeners: map[string]*listener{}}
	var err error
	if e.js, err = jetstream.New(conn); err != nil {
		return nil, err
	}
	if err := e.openLanes(ctx, replicas); err != nil {
		return nil, err
	}
	e.ctx, e.end = context.WithCancel(context.Background())
	for subject, handle := range map[string]nats.MsgHandler{e.door(id): e.answer, prefix + ".arrived.*." + id + ".*": e.arrive} {
		subscription, err := conn.Subscribe(subject, handle)
		if err != nil {
			e.Close()
			return nil, err
		}
		e.subscriptions = append(e.subscriptions, subscription)
	}
	return e, nil
}

func (e *Exchange) door(id string) string { return e.prefix + ".door." + id }

// Dial waits until the peer takes a line for one of its services, or the context ends.
func (e *Exchange) Dial(ctx context.Context, peer, service string) (net.Conn, error) {
	l, _ := e.add(rand.Text(), peer)
	if l == nil {
		return nil, net.ErrClosed
	}
	question, _ := json.Marshal(knock{Version: version, From: e.ID, Line: l.id, Service: service}) // of plain strings
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	var refusal []byte
	err := jet.Insist(ctx, func(ctx context.Context) error {
		reply, err := e.conn.RequestWithContext(ctx, e.door(peer), question)
		if err == nil {
			refusal = reply.Data
		}
		return err
	})
	if err == nil && len(refusal) > 0 {
		err = fmt.Errorf("%w: %s", ErrRefused, refusal)
	}
	if err != nil {
		l.hangUp()
		return nil, fmt.Errorf("cannot reach %s: %w", peer, err)
	}
	return l.outside, nil
}

// answer takes a line once, however often the caller knocks.
func (e *Exchange) answer(msg *nats.Msg) {
	var k knock
	if err := json.Unmarshal(msg.Data, &k); err != nil || k.Version != version {
		_ = msg.Respond(fmt.Appendf(nil, "it speaks version %d of the cluster's protocol; run one release everywhere", version))
		return
	}
	e.mu.Lock()
	taker := e.listeners[k.Service]
	e.mu.Unlock()
	if taker == nil {
		return // it may be about to listen, and the caller knocks again
	}
	if l, isNew := e.add(k.Line, k.From); isNew {
		go taker.offer(l.outside)
	}
	_ = msg.Respond(nil) // as above
}

// add returns nil once the exchange is closed.
func (e *Exchange) add(id, peer string) (l *line, isNew bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.lines[id] != nil || e.closing {
		return e.lines[id], false
	}
	lane := int(crc32.ChecksumIEEE([]byte(id)) % laneCount)
	l = newLine(e, id, peer, lane)
	e.lines[id] = l
	e.working.Go(func() {
		l.carry()
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.lines, id)
	})
	return l, true
}

// arrive never waits. A message that it drops is still in the stream.
func (e *Exchange) arrive(msg *nats.Msg) {
	e.mu.Lock()
	l := e.lines[msg.Subject[strings.LastIndexByte(msg.Subject, '.')+1:]]
	e.mu.Unlock()
	if l != nil {
		select {
		case l.in.arrivals <- msg:
		default:
		}
	}
}

// HangUp cuts the lines to the peers that are gone, with whatever is under way on them.
func (e *Exchange) HangUp(gone func(peer string) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, l := range e.lines {
		if gone(l.peer) {
			l.hangUp()
		}
	}
}

// Close cuts every line, and gives NATS a moment to tell the peers.
func (e *Exchange) Close() {
	defer time.AfterFunc(jet.Patience, e.end).Stop()
	for _, subscription := range e.subscriptions {
		_ = subscription.Unsubscribe() // it fails only if the connection is closed
	}
	e.mu.Lock()
	e.closing = true
	e.mu.Unlock()
	e.HangUp(func(string) bool { return true })
	e.working.Wait()
	e.end()
}
