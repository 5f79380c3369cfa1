package execution

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
)

const (
	// listenerBytes is how far a listener may fall behind before it misses records.
	listenerBytes = 4 << 20
	maxListeners  = 64 // of one output
)

// Taps lets listeners see what nodes give, and what sinks have written. It outlasts the runs of
// pipelines. The zero value is ready.
type Taps struct {
	mu     sync.Mutex
	taps   map[tapPlace]*tap
	closed bool
	model  *model.Model // once it has been changed
}

type tapPlace struct {
	subject string
	output  int
}

// tap is one output of a node. While nobody listens, it only counts.
type tap struct {
	mu        sync.Mutex
	shown     int64
	listeners []*Listener
}

func (t *Taps) at(subject string, output int) *tap {
	t.mu.Lock()
	defer t.mu.Unlock()
	place := tapPlace{subject, output}
	if t.taps == nil {
		t.taps = map[tapPlace]*tap{}
	}
	if t.taps[place] == nil {
		t.taps[place] = &tap{}
	}
	return t.taps[place]
}

// Listen begins with the next records of an output. A listener that has had some, up to the one
// numbered after, is first told how many have passed since; any other gives 0.
func (t *Taps) Listen(subject string, output int, schema record.Schema, after int64) (*Listener, error) {
	at := t.at(subject, output)
	t.mu.Lock()
	defer t.mu.Unlock()
	at.mu.Lock()
	defer at.mu.Unlock()
	switch {
	case t.closed:
		return nil, errors.New("the host is shutting down")
	case !t.gives(tapPlace{subject, output}, schema):
		return nil, fmt.Errorf("%s has just been changed; try again", subject)
	case len(at.listeners) == maxListeners:
		return nil, fmt.Errorf("%s is at its limit of %d listeners; serve more through NATS", subject, maxListeners)
	}
	l := &Listener{tap: at, schema: schema, news: newSignal(), held: record.NewBatch(schema), lent: record.NewBatch(schema), before: at.shown}
	if after > 0 {
		l.missedBefore = max(0, at.shown-after)
	}
	at.listeners = append(at.listeners, l)
	return l, nil
}

// gives reports whether an output has those fields. The caller holds the lock.
func (t *Taps) gives(place tapPlace, schema record.Schema) bool {
	if t.model == nil {
		return true
	}
	n := t.model.Node(place.subject)
	if n == nil {
		return false
	}
	ports := n.Outputs
	if n.Kind == observe.Sink {
		ports = n.Inputs
	}
	return place.output < len(ports) && slices.Equal(ports[place.output].Schema, schema)
}

// Close lets each listener end, once it has taken what it holds.
func (t *Taps) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	for _, at := range t.taps {
		at.mu.Lock()
		for _, l := range at.listeners {
			l.end()
		}
		at.mu.Unlock()
	}
}

// openTaps numbers a node's only output from the count of the runs that this one resumes.
func (n *node) openTaps(given int64) {
	n.taps = make([]*tap, max(1, len(n.Outputs)))
	for i := range n.taps {
		n.taps[i] = n.run.worker.Taps.at(n.subject(), i)
	}
	if only := n.taps[0]; len(n.taps) == 1 {
		only.mu.Lock()
		defer only.mu.Unlock()
		only.shown = given
	}
}

func (t *tap) show(b *record.Batch) { t.showRange(b, 0, b.Len()) }

// showRange never waits for a listener: one that has no room misses the records.
func (t *tap) showRange(b *record.Batch, from, to int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows := to - from
	for _, l := range t.listeners {
		if l.held.Len() == 0 {
			l.before = t.shown
		}
		if l.held.Size() < listenerBytes {
			l.held.AppendRange(b, from, to)
		} else {
			l.missedAfter += int64(rows)
		}
		l.news.raise()
	}
	t.shown += int64(rows)
}

// Listener is a copy of one output for one goroutine.
type Listener struct {
	tap    *tap
	schema record.Schema
	news   signal
	lent   *record.Batch

	// These change under the tap's lock.
	held                      *record.Batch
	before                    int64
	missedBefore, missedAfter int64 // on either side of held
	ended                     bool
}

func (l *Listener) end() {
	l.ended = true
	l.news.raise()
}

// Next waits for records or a gap, which are valid until the next call. It gives io.EOF once the taps are closed.
func (l *Listener) Next(ctx context.Context) (record.Excerpt, error) {
	for {
		excerpt, ended := l.take()
		switch {
		case excerpt.Missed > 0 || excerpt.Batch.Len() > 0:
			return excerpt, nil
		case ended:
			return record.Excerpt{}, io.EOF
		}
		select {
		case <-l.news:
		case <-ctx.Done():
			return record.Excerpt{}, ctx.Err()
		}
	}
}

func (l *Listener) take() (excerpt record.Excerpt, ended bool) {
	l.tap.mu.Lock()
	defer l.tap.mu.Unlock()
	excerpt = record.Excerpt{Missed: l.missedBefore, Before: l.before, Batch: l.held}
	l.held, l.lent = l.lent, l.held
	l.held.Reset()
	l.before, l.missedBefore, l.missedAfter = l.tap.shown, l.missedAfter, 0
	return excerpt, l.ended
}

// Close ends the copying.
func (l *Listener) Close() {
	l.tap.mu.Lock()
	defer l.tap.mu.Unlock()
	l.tap.listeners = slices.DeleteFunc(l.tap.listeners, func(other *Listener) bool { return other == l })
}
