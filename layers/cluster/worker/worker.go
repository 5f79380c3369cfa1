// Package worker is one member of a cluster: the home of some pipelines, and a place for the tasks of any.
package worker

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/cluster"
	"github.com/qualimaster/qualimaster/layers/cluster/keeper"
	"github.com/qualimaster/qualimaster/layers/cluster/line"
	"github.com/qualimaster/qualimaster/layers/cluster/vault"
)

const (
	// drainPatience is how long a worker that is to stop waits for a leader to move its work away.
	drainPatience = time.Minute
	// maxEvents wait for a leader. Later ones are dropped, as they are while nobody leads.
	maxEvents = 1024
)

// Config is what a worker is made of.
type Config struct {
	Name     string
	Slots    int
	Devices  []string
	Keeper   *keeper.Keeper
	Exchange *line.Exchange
	Vault    *vault.Vault
	// Dir holds a copy of the vault's folder of each pipeline whose home this is.
	Dir string
	Log *slog.Logger
	// Joined is called once the worker is a member.
	Joined func()
}

// Machine is what a worker asks of the other layers.
type Machine interface {
	// Open returns a pipeline of the published model, whose checkpoints and dead letters are in dir.
	// Its run is aborted when the context ends.
	Open(ctx context.Context, pipeline, dir string, replicate func(context.Context) error) (Pipeline, error)
	// Preview judges a pipeline under the candidate for the next model: as it runs, or if that is nil by what is in dir.
	Preview(ctx context.Context, pipeline, dir string, running Pipeline) (cluster.Preview, error)
	// ServeTask runs a task for another worker.
	ServeTask(ctx context.Context, line io.ReadWriteCloser)
	Probe(ctx context.Context, device string) (observe.Device, error)
	Values() observe.Values
}

// Worker is safe for concurrent use.
type Worker struct {
	Config
	machine   Machine
	events    chan event.Event
	dismissed context.Context
	dismiss   context.CancelFunc
	working   sync.WaitGroup
	places    places

	mu     sync.Mutex
	homes  map[string]*home
	leader *service
	hosts  int // in the cluster, as last seen
}

// New returns a worker that has not joined yet.
func New(config Config) *Worker {
	w := &Worker{Config: config, events: make(chan event.Event, maxEvents), homes: map[string]*home{}}
	w.dismissed, w.dismiss = context.WithCancel(context.Background())
	w.places.current, w.places.outdate = context.WithCancel(context.Background())
	w.places.learn(nil)
	return w
}

// Notify passes an event on to the leader. It never waits.
func (w *Worker) Notify(e event.Event) {
	select {
	case w.events <- e:
	default:
	}
}

// Run works until the leader has drained the worker, which it asks for once interrupted ends.
func (w *Worker) Run(interrupted context.Context, machine Machine) error {
	w.machine = machine
	alive, end := context.WithCancel(context.WithoutCancel(interrupted))
	defer w.working.Wait()
	defer end()
	w.serve(alive, cluster.Control, w.serveLeader)
	w.serve(alive, cluster.Task, func(ctx context.Context, conn net.Conn) { machine.ServeTask(ctx, conn) })
	w.serve(alive, cluster.Tap, w.serveTap)

	card := cluster.Card{Process: w.Exchange.ID, Slots: w.Slots, Devices: w.Devices}
	membership, err := w.Keeper.Join(interrupted, w.Name, card.Encode())
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	defer membership.Leave()
	w.Joined()
	w.working.Go(func() { w.Keeper.WatchWorkers(alive, w.seeWorkers) })
	w.working.Go(func() { w.Keeper.WatchHosts(alive, w.seeHosts) })
	w.working.Go(func() { w.heedLapses(alive, membership) })

	select {
	case <-w.dismissed.Done():
	case <-interrupted.Done():
		card.Leaving = true
		err = membership.Update(card.Encode())
		w.awaitDrain()
	}
	w.stopHomes()
	return err
}

func (w *Worker) serve(ctx context.Context, service string, handle func(context.Context, net.Conn)) {
	listener := w.Exchange.Listen(service)
	context.AfterFunc(ctx, func() { _ = listener.Close() }) // it cannot fail
	w.working.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			w.working.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				handle(ctx, conn)
			})
		}
	})
}

func (w *Worker) seeHosts(cards [][]byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.hosts = len(cards); w.hosts == 0 {
		w.Log.Warn("no host leads this cluster; start qmd run with the same zookeeper and nats_prefix")
	}
}

// heedLapses starts over with every line, as the others may have given theirs up. The pipelines go on until a leader or the vault says no.
func (w *Worker) heedLapses(ctx context.Context, membership *keeper.Membership) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-membership.Lapsed():
			w.Log.Warn("the session with ZooKeeper has expired, so others may have taken over this worker's tasks")
			w.Exchange.HangUp(func(string) bool { return true })
		}
	}
}

// awaitDrain gives up at once where there is no host, or nowhere for the work to go.
func (w *Worker) awaitDrain() {
	patience, cancel := context.WithTimeout(w.dismissed, drainPatience)
	defer cancel()
	for due := time.Tick(100 * time.Millisecond); patience.Err() == nil; <-due {
		w.mu.Lock()
		hosts := w.hosts
		w.mu.Unlock()
		if hosts == 0 || !w.places.anyStays() {
			return
		}
	}
	if w.dismissed.Err() == nil {
		w.Log.Warn("no leader has drained this worker, which leaves anyway", "after", drainPatience)
	}
}
