package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	ordersFile  = "in/orders.csv"
	rotateEvery = 25 * time.Second
	// advance is that of the window over the orders, which is twice as long.
	advance = 5 * time.Second
)

// orders writes the file that is followed, and works out what the windows over it must give.
type orders struct {
	host      *host
	random    *rand.Rand
	file      *os.File
	rotations int

	totals          map[window]int
	good, malformed int
}

type window struct {
	customer string
	start    int64 // in seconds since 1970
}

func newOrders(h *host) *orders {
	return &orders{host: h, random: rand.New(rand.NewPCG(1, 2)), totals: map[window]int{}}
}

// epoch is the event time at which the orders begin.
var epoch = time.Date(2025, 3, 7, 9, 0, 0, 0, time.UTC)

// write adds some orders and a malformed one. Ten customers come each second, and leave for good after ten seconds.
func (o *orders) write(_ context.Context, now moment) error {
	if now > 0 && time.Duration(now)%rotateEvery == 0 {
		if err := o.rotate(); err != nil {
			return err
		}
	}
	at := epoch.Add(time.Duration(now))
	var lines strings.Builder
	for range now.either(50, 1000) {
		customer, amount := fmt.Sprint("c", int(time.Duration(now)/(100*time.Millisecond))+o.random.IntN(100)), now.either(0, 1000)+o.random.IntN(1000)
		fmt.Fprintf(&lines, "%s,%d,%d\n", customer, at.UnixMilli(), amount)
		start := at.Truncate(advance)
		o.totals[window{customer, start.Unix()}] += amount
		o.totals[window{customer, start.Add(-advance).Unix()}] += amount
		o.good++
	}
	fmt.Fprintf(&lines, "c0,%d,much\n", at.UnixMilli())
	o.malformed++
	_, err := o.file.WriteString(lines.String())
	return err
}

// closeWindows writes an order so much later that all windows before its own close.
func (o *orders) closeWindows(end time.Duration) error {
	o.good++
	_, err := fmt.Fprintf(o.file, "last,%d,0\n", epoch.Add(end+time.Minute).UnixMilli())
	return errors.Join(err, o.file.Close())
}

// rotate renames the file and begins another, as logrotate does. It keeps ten.
func (o *orders) rotate() (err error) {
	path := o.host.path(ordersFile)
	if o.file != nil {
		o.rotations++
		if err := errors.Join(o.file.Close(), os.Rename(path, fmt.Sprint(path, ".", o.rotations))); err != nil {
			return err
		}
		if err := os.Remove(fmt.Sprint(path, ".", o.rotations-10)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if o.file, err = os.Create(path); err == nil {
		_, err = o.file.WriteString("customer,time,amount\n")
	}
	return err
}

// messages posts numbers to the http source, and receives them from the http sink.
type messages struct {
	host     *host
	receiver *httptest.Server

	sent, malformed int

	mu       sync.Mutex
	requests int
	// received is the next number that is due. A repeat is allowed, but no gap.
	received int
}

func newMessages(h *host) *messages {
	m := &messages{host: h}
	m.receiver = httptest.NewServer(m)
	return m
}

func (m *messages) post(ctx context.Context, now moment) error {
	address, err := m.host.read(".qm/nodes/messages/src/address")
	if err != nil {
		return err
	}
	var body strings.Builder
	for range now.either(40, 1000) {
		fmt.Fprintf(&body, `{"id": %d, "text": "%040[1]d"}`+"\n", m.sent)
		m.sent++
	}
	m.malformed++
	_, err = call(ctx, http.MethodPost, address, m.host.senders, body.String()+`{"id": "none"}`)
	return err
}

// ServeHTTP turns every tenth request away, to be sent again.
func (m *messages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests++; m.requests%10 == 0 {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	var message struct{ ID int }
	for body := json.NewDecoder(r.Body); body.Decode(&message) == nil; {
		if message.ID == m.received {
			m.received++
		}
	}
}

func (m *messages) allReceived() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.received != m.sent {
		return fmt.Errorf("of %d messages, the first %d came in order", m.sent, m.received)
	}
	return nil
}
