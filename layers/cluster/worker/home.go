package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/cluster"
	"github.com/qualimaster/qualimaster/layers/cluster/vault"
)

// Pipeline is one run of a pipeline, as in coordination's Target. Close follows the last call, or Wait.
type Pipeline interface {
	// Declared is the pipeline as this machine's copy of the model has it.
	Declared() observe.Pipeline
	Launch(fresh bool, nodes []observe.Node) ([]observe.Node, error)
	Connect() error
	Change(next observe.Node) error
	CallOff(node string)
	Stop()
	Wait() (finished bool, err error)
	Read() observe.Run
	Listen(cluster.Listening) (record.Excerpts, error)
	Resend(context.Context, record.Resend) (record.Resent, error)
	Close()
}

var errReplaced = errors.New("the pipeline has been given to another worker")

// home is a run on this worker. It is kept after its end, until a leader has noted that.
type home struct {
	cluster.Run
	dir string
	// Ending ctx aborts the run, as a crash would.
	ctx   context.Context
	abort context.CancelCauseFunc
	// over is closed once the run holds nothing any more, and then has its outcome.
	over    chan struct{}
	outcome cluster.Outcome
	// These are closed in turn: its tasks run, it is asked to connect, and it has.
	launched, connecting, flowing chan struct{}
	pipeline                      Pipeline
	folder                        *vault.Folder

	// changing is held for reading through each change, so that a new leader can wait for them.
	changing sync.RWMutex
	mu       sync.Mutex
	nodes    []observe.Node
}

// isKept leaves out the checkpoint that is being written.
func isKept(file string) bool { return !strings.HasSuffix(file, ".partial") }

// settle puts a run in the place of the pipeline's last one here, and returns once its tasks have started.
// It is aborted if the term of the leader who asks ends before it is connected.
func (w *Worker) settle(ctx, term context.Context, asked cluster.Launching) (*home, error) {
	h := &home{
		Run: asked.Run, dir: filepath.Join(w.Dir, url.PathEscape(asked.Pipeline)), over: make(chan struct{}),
		launched: make(chan struct{}), connecting: make(chan struct{}), flowing: make(chan struct{}),
	}
	h.ctx, h.abort = context.WithCancelCause(ctx)
	w.mu.Lock()
	before := w.homes[h.Pipeline]
	if before != nil && before.Stamp >= h.Stamp {
		w.mu.Unlock()
		return nil, errReplaced
	}
	w.homes[h.Pipeline] = h
	w.mu.Unlock()

	w.working.Go(func() {
		defer close(h.over)
		defer h.abort(nil)
		if before != nil {
			before.abort(errReplaced)
			<-before.over
		}
		finished, err := h.live(term, w, asked)
		if h.outcome.Finished = finished; err != nil && h.ctx.Err() == nil {
			h.outcome.Failure = err.Error()
		} else if err != nil {
			w.Log.Warn("a run has been cut short", "pipeline", h.Pipeline, "cause", context.Cause(h.ctx))
		}
	})
	select {
	case <-h.launched:
		return h, nil
	case <-h.over:
		return nil, h.failure()
	}
}

// failure is why a run that is over has not got as far as it was asked to.
func (h *home) failure() error {
	if h.outcome.Failure == "" {
		return observe.ErrMachineLost
	}
	return errors.New(h.outcome.Failure)
}

// live takes the run from its claim to its end.
func (h *home) live(term context.Context, w *Worker, asked cluster.Launching) (finished bool, err error) {
	outlastTerm := context.AfterFunc(term, func() { h.abort(errDeposed) })
	defer outlastTerm()
	if h.folder, err = w.Vault.Claim(h.ctx, cluster.Folder(h.Pipeline), h.Stamp, h.dir, isKept); err != nil {
		return false, err
	}
	// The vault has all that counts, and the next run claims it again.
	defer os.RemoveAll(h.dir)
	if h.pipeline, err = w.machine.Open(h.ctx, h.Pipeline, h.dir, h.replicate); err != nil {
		return false, err
	}
	defer h.pipeline.Close()
	if h.nodes, err = cluster.Nodes(h.pipeline.Declared(), asked.Nodes); err != nil {
		return false, err
	}
	if h.nodes, err = h.pipeline.Launch(asked.Fresh, h.nodes); err == nil {
		err = h.replicate(h.ctx)
	}
	if err != nil {
		return false, err
	}
	close(h.launched)
	select {
	case <-h.connecting:
	case <-h.ctx.Done():
		return false, context.Cause(h.ctx)
	}
	outlastTerm()
	if err = h.pipeline.Connect(); err != nil {
		return false, err
	}
	close(h.flowing)
	finished, err = h.pipeline.Wait()
	h.outcome.Last = h.pipeline.Read()
	return finished, err
}

// replicate is the run's only way to make anything last. It ends a run that has been replaced.
func (h *home) replicate(ctx context.Context) error {
	err := h.folder.Commit(ctx)
	if errors.Is(err, vault.ErrFenced) {
		h.abort(errReplaced)
	}
	return err
}

// change begins only while the term of the leader who asks lasts.
func (h *home) change(term context.Context, asked cluster.Deployment) error {
	h.changing.RLock()
	defer h.changing.RUnlock()
	if term.Err() != nil {
		return errDeposed
	}
	next, err := asked.Node(h.pipeline.Declared())
	if err == nil {
		err = h.pipeline.Change(next)
	}
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.nodes[slices.IndexFunc(h.nodes, func(n observe.Node) bool { return n.Name == next.Name })] = next
	return nil
}

func (h *home) deployments() []cluster.Deployment {
	h.mu.Lock()
	defer h.mu.Unlock()
	return cluster.Deployments(h.pipeline.Declared(), h.nodes...)
}

// handOver calls off the warm-ups that an earlier leader has begun, and waits for its other changes.
func (h *home) handOver() []cluster.Deployment {
	for due := time.Tick(100 * time.Millisecond); !h.changing.TryLock(); <-due {
		for _, n := range h.deployments() {
			h.pipeline.CallOff(n.Name)
		}
	}
	defer h.changing.Unlock()
	return h.deployments()
}

// home returns a run whose records flow, or have.
func (w *Worker) home(pipeline string) (*home, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if h := w.homes[pipeline]; h != nil && isClosed(h.flowing) {
		return h, nil
	}
	return nil, fmt.Errorf("pipeline %s does not run on worker %s", pipeline, w.Name)
}

func (w *Worker) allHomes() map[string]*home {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.homes)
}

// stopHomes gives each run that is left a last checkpoint.
func (w *Worker) stopHomes() {
	homes := w.allHomes()
	for _, h := range homes {
		if isClosed(h.flowing) {
			h.pipeline.Stop()
		} else {
			h.abort(errors.New("the worker is leaving"))
		}
	}
	for _, h := range homes {
		<-h.over
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
