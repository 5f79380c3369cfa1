package feed

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/store"
)

// readerPatience is how long a replay waits for its reader to come.
const readerPatience = time.Minute

// Why a replay ends before its last record.
var (
	errCancelled = errors.New("the replay was cancelled")
	errLeft      = errors.New("its reader has left")
	errUnread    = errors.New("nobody came to read it")
	errShutdown  = errors.New("the host is shutting down")
)

// Desk keeps a host's replays. Set its fields before the first call.
type Desk struct {
	Model   func() *model.Model // in force
	Storage *store.Storage
	// Publisher is nil if the host has no NATS server for results.
	Publisher *Publisher
	Log       *slog.Logger

	mu      sync.Mutex
	replays map[string]map[string]*replay // by node and ticket
}

// Enact carries out a replay command, and returns the one that undoes it.
func (d *Desk) Enact(c command.Command) (undo command.Command, changed bool, err error) {
	declared, err := d.Model().Find(c.Subject)
	if err != nil {
		return undo, false, err
	}
	// Commands for one pipeline come one at a time, so a replay can only end meanwhile.
	if undo, changed, err = command.ApplyReplay(declared, &observe.Node{Replays: d.list(c.Subject)}, c); !changed {
		return undo, false, err
	}
	switch r := d.find(c.Subject, c.Name); {
	case c.BeginsReplay():
		err = d.begin(c, declared.Inputs[0].Schema)
	case r == nil:
	case c.Value == command.Cancel:
		r.end(errCancelled)
	default:
		r.setPaused(c.Value == command.Pause)
	}
	return undo, err == nil, err
}

func (d *Desk) begin(c command.Command, schema record.Schema) (err error) {
	r := &replay{words: c.Value, schema: schema, out: record.NewBatch(schema)}
	if r.request, err = command.ParseReplay(c.Value, schema); err != nil {
		return err
	}
	if r.request.ViaNATS && d.Publisher == nil {
		return errors.New("via=nats needs a server; give the host the setting results_url")
	}
	if r.reader, err = d.Storage.Read(context.Background(), c.Subject, schema, r.request.Period); err != nil {
		return err
	}
	r.query = newSelector(r.request.Query)
	r.alive, r.end = context.WithCancelCause(context.Background())
	r.setPaused(false)
	if r.request.ViaNATS {
		r.claimed.Store(true)
		d.Publisher.Replay(c.Subject, c.Name, New(r, schema, nil))
	}
	expiry := time.AfterFunc(readerPatience, func() {
		if r.claimed.CompareAndSwap(false, true) {
			d.Log.Warn("a replay is dropped", "node", c.Subject, "ticket", c.Name, "cause", errUnread)
			r.end(errUnread)
		}
	})
	context.AfterFunc(r.alive, func() { expiry.Stop() })
	d.add(c.Subject, c.Name, r)
	return nil
}

func (d *Desk) add(subject, ticket string, r *replay) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.replays == nil {
		d.replays = map[string]map[string]*replay{}
	}
	if d.replays[subject] == nil {
		d.replays[subject] = map[string]*replay{}
	}
	d.replays[subject][ticket] = r
}

// running forgets a node's replays that have ended, and returns the others. The caller holds the lock.
func (d *Desk) running(subject string) map[string]*replay {
	maps.DeleteFunc(d.replays[subject], func(_ string, r *replay) bool { return r.alive.Err() != nil })
	return d.replays[subject]
}

func (d *Desk) find(subject, ticket string) *replay {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.running(subject)[ticket]
}

func (d *Desk) list(subject string) (list []observe.Replay) {
	d.mu.Lock()
	defer d.mu.Unlock()
	replays := d.running(subject)
	for _, ticket := range slices.Sorted(maps.Keys(replays)) {
		r := replays[ticket]
		paused, _ := r.state()
		list = append(list, observe.Replay{Ticket: ticket, Request: r.words, Paused: paused, Sent: r.sent.Load()})
	}
	return list
}

func (d *Desk) subjects() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Keys(d.replays))
}

// Describe adds the replays to their nodes.
func (d *Desk) Describe(s *observe.Snapshot) {
	for _, subject := range d.subjects() {
		if _, n, err := s.Node(subject); err == nil {
			n.Replays = d.list(subject)
		}
	}
}

// Open gives a replay its one reader. The replay ends when the feed is closed.
func (d *Desk) Open(subject, ticket string) (*Feed, error) {
	switch r := d.find(subject, ticket); {
	case r == nil:
		return nil, fmt.Errorf("%s has no replay with the ticket %.80q; begin one first", subject, ticket)
	case !r.claimed.CompareAndSwap(false, true):
		return nil, fmt.Errorf("the replay %s has a reader already; begin another, with a ticket of your own", ticket)
	default:
		return New(r, r.schema, nil), nil
	}
}

// Close ends every replay.
func (d *Desk) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, replays := range d.replays {
		for _, r := range replays {
			r.end(errShutdown)
		}
	}
}
