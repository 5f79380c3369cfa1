// Package execution runs pipelines: sources, queues and tasks, and the cuts that change them.
//
// Every window and family is a stage: one bounded inbox, and a dispatcher that deals its
// records out to the tasks a few milliseconds of work at a time. Records are routed only
// as they leave the inbox, so a cut overtakes all that is queued. Filters and maps have no
// queue: they run inside the task that feeds them.
package execution

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// DeadLetters stores dead letters, and takes back those that a resume is about to repeat.
type DeadLetters interface {
	Write([]record.DeadLetter) error
	Position(pipeline string) (sdk.Position, error)
	Sync(pipeline string) error
	Rewind(pipeline string, to sdk.Position) error
}

// MemberStarter starts one task of a family, which lasts no longer than the context.
type MemberStarter func(context.Context, spec.Member, sdk.Setup) (sdk.Algorithm, error)

// Plugins reaches the sources and sinks that a model's own programs serve.
type Plugins interface {
	Source(spec.Connector) sdk.Connector[sdk.Source]
	Sink(spec.Connector) sdk.Connector[sdk.Sink]
}

// Worker runs the pipelines of a model. Set its fields before the first call; Check needs
// only the first seven. For one pipeline, call Launch, Connect and Wait in that order.
type Worker struct {
	Model       *model.Model
	Sources     []sdk.Connector[sdk.Source]
	Sinks       []sdk.Connector[sdk.Sink]
	Plugins     Plugins
	Account     func(name string) (sdk.Account, error)
	NodesDir    string           // holds the connectors' own folders
	Checkpoints checkpoint.Store // without a folder, Check looks for none

	// CheckpointInterval is the least time between two checkpoints; 0 takes none.
	CheckpointInterval time.Duration
	// SinkPatience is how long a sink may keep failing before its pipeline does.
	SinkPatience time.Duration
	StartMember  MemberStarter
	DeadLetters  DeadLetters
	// Notify tells the policy of requests and faults. It must not block.
	Notify     func(event.Event)
	Log, Trace *slog.Logger
	Taps       Taps

	// The rest is for a cluster, in which Machine is the worker's name.
	Machine string
	// Replicate returns once the checkpoints and dead letters, as they are now, would outlast the machine.
	Replicate func(context.Context) error
	// Life may be nil. When it ends, so do the runs, as in a crash.
	Life context.Context

	// sortBytes is what a sorter holds in memory, if not the default.
	sortBytes int

	mu   sync.Mutex
	runs map[string]*run
}

// Launch starts the tasks of a pipeline that Check has passed, with the state of its last
// checkpoint. It returns the nodes as they run: as given, unless the state is another algorithm's.
func (w *Worker) Launch(deployed observe.Pipeline) ([]observe.Node, error) {
	r := newRun(w, deployed)
	if err := r.launch(); err != nil {
		return nil, errors.Join(err, r.close())
	}
	nodes := make([]observe.Node, len(r.nodes))
	for i, n := range r.nodes {
		nodes[i] = n.deployed
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.runs == nil {
		w.runs = map[string]*run{}
	}
	w.runs[deployed.Name] = r
	return nodes, nil
}

// Connect opens the sources, then the sinks, and lets records flow. If it fails, the run is over.
func (w *Worker) Connect(pipeline string) error {
	r := w.run(pipeline)
	if err := r.connect(); err != nil {
		return errors.Join(err, r.close())
	}
	return nil
}

// Wait returns once the pipeline has run to its end, been stopped or failed.
// Everything that the run held is then freed.
func (w *Worker) Wait(pipeline string) error { return w.run(pipeline).wait() }

// Stop disconnects the sources, gives the queued records a moment to come through, and takes
// a last checkpoint. No window is closed.
func (w *Worker) Stop(pipeline string) { w.run(pipeline).stop() }

// Discard frees a run that has been launched, and is not to be connected. It leaves any other alone.
func (w *Worker) Discard(pipeline string) {
	if r := w.run(pipeline); r != nil && !r.closed.Load() {
		_ = r.close() // its tasks have done nothing
	}
}

// Finished reports whether the pipeline's latest run has come to the end of its sources.
func (w *Worker) Finished(pipeline string) bool {
	last := w.run(pipeline)
	return last != nil && last.finished.Load()
}

// Change makes a running node as next says, in one respect, and returns once that is in force.
// If it fails, the node goes on as it was, or else its pipeline fails too.
func (w *Worker) Change(pipeline string, next observe.Node) error {
	r := w.run(pipeline)
	n := r.node(next.Name)
	return n.blame(r.change(n, next))
}

// CallOff makes a Change of the node fail, if it is waiting for a warm-up.
func (w *Worker) CallOff(pipeline, node string) {
	if r := w.run(pipeline); r != nil {
		if s, is := r.node(node).station.(*stage); is {
			s.callOff()
		}
	}
}

// Runs reads the meters of each pipeline's latest run, or only those of the pipelines named.
func (w *Worker) Runs(only ...string) map[string]observe.Run {
	w.mu.Lock()
	runs := maps.Clone(w.runs)
	w.mu.Unlock()
	readings := make(map[string]observe.Run, cmp.Or(len(only), len(runs)))
	for name, r := range runs {
		if len(only) > 0 && !slices.Contains(only, name) {
			continue
		}
		if reading, connected := r.read(); connected {
			readings[name] = reading
		}
	}
	return readings
}

func (w *Worker) run(pipeline string) *run {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.runs[pipeline]
}
