package flink

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// watch follows the job of one pipeline, through restarts and new IDs.
type watch struct {
	declared *model.Pipeline
	client   *client
	log      *slog.Logger
	alive    context.Context
	stop     context.CancelFunc
	ended    chan struct{}

	calledOff atomic.Bool
	view      atomic.Pointer[observe.Pipeline]

	// mu is held for a whole refresh, so that views follow one another in time.
	mu     sync.Mutex
	id     string
	meters []*meter // of the run that was seen last
	// earlier holds the counts of the runs before the meters', by vertex.
	earlier map[string]observe.Counts
	cost    cost
}

func newWatch(declared *model.Pipeline, access Access, log *slog.Logger) *watch {
	w := &watch{declared: declared, client: newClient(declared.Job.Address, access), log: log, ended: make(chan struct{}), earlier: map[string]observe.Counts{}}
	w.alive, w.stop = context.WithCancel(context.Background())
	view := newView(declared)
	view.Trouble = "Flink has not answered yet"
	w.view.Store(view)
	return w
}

func (w *watch) run() {
	defer close(w.ended)
	defer w.client.http.CloseIdleConnections()
	for {
		began := time.Now()
		_, _ = w.refresh() // the view says what is wrong
		// A large job, or a slow cluster, is asked less often.
		if !w.rest(max(w.declared.Job.Poll, min(time.Since(began), requestTimeout))) {
			return
		}
	}
}

// rest reports whether the watch goes on after it.
func (w *watch) rest(d time.Duration) bool {
	select {
	case <-w.alive.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// refresh looks at the job, and publishes a view of it. It is an error unless the job runs.
func (w *watch) refresh() (sight, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s, err := look(w.alive, w.client, w.declared.Job, w.id)
	if err == nil {
		err = w.read(&s)
	}
	if w.alive.Err() != nil {
		return s, errStopped
	}
	switch err.(type) { //nolint:errorlint // look does not wrap them
	case nil:
		w.publish(w.describe(&s))
		return s, nil
	case standstill:
		w.cost.down = cmp.Or(w.cost.down, time.UnixMilli(s.Now))
	case absence:
		w.cost.down = time.Time{}
	default:
		w.cost.down, err = time.Time{}, fmt.Errorf("cannot reach Flink at %s: %w", w.declared.Job.Address, err)
	}
	for _, m := range w.meters {
		m.interrupt()
	}
	w.publish(w.unmeasured(&s, err.Error()))
	return s, err
}

// read adds the metrics of a job that runs.
func (w *watch) read(s *sight) error {
	w.follow(s)
	fresh := false
	for _, m := range slices.Backward(w.meters) { // sources last, as only they may lack a clock
		renewed, err := m.read(w.alive, w.client, s.ID, time.UnixMilli(s.Now), fresh)
		if err != nil {
			return err
		}
		fresh = fresh || renewed
	}
	return nil
}

// follow gives each vertex that has restarted a new meter.
func (w *watch) follow(s *sight) {
	old, inputs, restarted := map[string]*meter{}, s.inputs(), false
	for _, m := range w.meters {
		old[m.ID] = m
	}
	w.meters = nil
	for _, v := range s.Vertices {
		m := old[v.ID]
		if m == nil || s.ID != w.id || m.Started != v.Started || m.Parallelism != v.Parallelism {
			if m != nil {
				w.earlier[v.ID] = w.earlier[v.ID].Plus(m.counts())
			}
			m, restarted = &meter{inputs: inputs[v.ID], tasks: make([]task, v.Parallelism)}, true
		}
		m.vertex = v
		w.meters = append(w.meters, m)
	}
	if w.id = s.ID; restarted {
		w.cost.restarted()
	}
	w.cost.learn(s)
}

func (w *watch) publish(view *observe.Pipeline) {
	switch before := w.view.Swap(view); {
	case !w.cost.asked.IsZero(): // it is meant to restart, and the decision tells how that ends
	case view.Trouble != "" && view.Trouble != before.Trouble:
		w.log.Warn(view.Trouble)
	case view.Trouble == "" && (before.Trouble != "" || view.Job.ID != before.Job.ID):
		w.log.Info("the job runs", "id", view.Job.ID)
	}
}
