// Package adaptation feeds the engine, reloads its scripts, and keeps its state and its decisions.
package adaptation

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
)

// ErrStopped is the error of an order that the loop did not see to its end.
var ErrStopped = errors.New("the host is stopping")

// Config connects a loop to its host. Its functions are called from Run's goroutine.
type Config struct {
	Model       *model.Model // to begin with
	Scripts     Folder
	StateDir    string
	Compile     Compiler
	ReadHistory HistoryReader
	// Observe returns a fresh snapshot, which shows every outcome notified before the call. If pipelines are named, it need have no others.
	Observe func(ctx context.Context, only ...string) (*observe.Snapshot, error)
	// Enact must not block. The plan's outcome comes back through Notify.
	Enact func(command.Plan)
	// Decided, if set, is called for each real decision once its outcome is known.
	Decided func(engine.Decision)
	// Test, if set, runs the tests in the scripts folder, and returns nil if there are none.
	// It alone is called from other goroutines.
	Test func(context.Context) *engine.TestStatus
	Log  *slog.Logger
}

// Loop runs the engine. Its methods are safe for concurrent use.
type Loop struct {
	config Config
	wake   chan struct{}
	done   chan struct{}

	testGate atomic.Bool

	// asking holds, by its ID, where the reply to a request goes.
	asking sync.Map

	// mu is never held while a script runs or a file is written.
	mu       sync.Mutex
	inbox    inbox
	status   engine.PolicyStatus
	details  engine.PolicyDetails
	tactics  []engine.TacticStatus
	profiles profile.Book
	// history is of the policy in force, and proposals of the shadow.
	history, proposals history

	// The rest belongs to Run.
	background sync.WaitGroup
	engine     *engine.Engine
	policy     Policy
	scripts    []engine.Script
	latest     *observe.Snapshot
	waiting    map[int64]chan<- reply // by decision
	// deeds and swapped are for the next step: what to log, and that another policy is in force.
	deeds   []engine.Decision
	swapped bool

	first                         reading // of the scripts folder
	onDisk                        string  // the revision last read there
	revisions                     *revisions
	tester                        tester
	shadow                        *shadow
	log                           *logFile
	recorder                      *recording.Writer
	savedProfiles, savedForecasts learnedFile
	// refusal is why the scripts on disk are not in force.
	refusal                                  error
	unsaved, unlogged, unrevised, unrecorded writeFault
}

// inbox is what has come since the last step.
type inbox struct {
	tick        *observe.Snapshot
	events      []event.Event
	orders      []request
	lessons     []lesson
	questions   []func() // about the engine
	saved       *reading
	tested      *tested
	shadowSaved *shadowSave
}

type request struct {
	order command.Order
	// reading is for an order to reload.
	reading reading
	reply   chan<- reply
}

type reply struct {
	outcome command.Outcome
	err     error
}

// New reads the saved state and compiles the scripts, whose faults come back as a fault.List.
// The caller owes a call of Run, which closes the policy.
func New(config Config) (*Loop, error) {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if err := os.MkdirAll(config.StateDir, 0o700); err != nil {
		return nil, err
	}
	state, err := LoadState(config.StateDir)
	if err != nil {
		return nil, err
	}
	learned, err := LoadProfiles(config.StateDir)
	if err != nil {
		return nil, err
	}
	log, past, err := openLog(config.StateDir, config.Log)
	if err != nil {
		return nil, err
	}
	l := &Loop{
		config: config, wake: make(chan struct{}, 1), done: make(chan struct{}), history: newHistory(), proposals: newHistory(),
		log: log, recorder: recording.NewWriter(filepath.Join(config.StateDir, recording.Dir)),
		latest: unmeasured(config.Model), waiting: map[int64]chan<- reply{},
		unsaved:    writeFault{log: config.Log, meaning: "disables, pins, settings and memory cannot be saved"},
		unlogged:   writeFault{log: config.Log, meaning: "decisions cannot be logged"},
		unrevised:  writeFault{log: config.Log, meaning: "revisions cannot be kept"},
		unrecorded: writeFault{log: config.Log, meaning: "nothing can be recorded for replay"},
	}
	l.testGate.Store(config.Model.TestGate)
	if err := l.compileFirst(); err != nil {
		return nil, err
	}
	var lastID int64
	for _, d := range past {
		lastID = max(lastID, d.ID)
	}
	l.engine = engine.New(config.Model, l.policy, state, lastID)
	l.recallProfiles(learned)
	if err := l.recallForecasters(); err != nil {
		return nil, errors.Join(err, l.policy.Close())
	}
	l.publish(engine.Output{Decisions: past})
	return l, nil
}

// compileFirst takes the folder's scripts, unless a rollback from those still stands.
func (l *Loop) compileFirst() (err error) {
	if l.revisions, err = openRevisions(l.config.StateDir); err != nil {
		return err
	}
	if l.first = read(l.config.Scripts); l.first.err != nil {
		return l.first.err
	}
	l.scripts, l.onDisk = l.first.scripts, engine.Revision(l.first.scripts)
	rolledBack := l.revisions.RolledBackFrom == l.onDisk
	if rolledBack {
		l.config.Log.Warn("a rollback keeps the scripts folder out of force, until a save or qmctl reload", "revision", l.revisions.RolledBackTo)
		if l.scripts, err = l.revisions.scripts(l.revisions.RolledBackTo); err != nil {
			return err
		}
	}
	if l.policy, err = l.config.Compile(l.scripts); err == nil && !rolledBack {
		l.unrevised.note(l.revisions.add(l.scripts, l.revisions.latest()))
	}
	return err
}

// Tick asks for the regular evaluation, on a snapshot that the caller no longer changes.
// It never blocks; of ticks that pile up only the last is evaluated.
func (l *Loop) Tick(s *observe.Snapshot) { l.post(func(in *inbox) { in.tick = s }) }

// Notify passes on an event. It never blocks, and loses none.
func (l *Loop) Notify(e event.Event) { l.post(func(in *inbox) { in.events = append(in.events, e) }) }

// Order returns once the order is in force and saved, or with an outcome that says why it is not.
// An error means that the outcome is not known, or could not be saved.
func (l *Loop) Order(ctx context.Context, order command.Order) (command.Outcome, error) {
	replies := make(chan reply, 1)
	asked := request{order: order, reply: replies}
	if order.Command.Op == command.Reload {
		if asked.reading = l.gated(ctx, read(l.config.Scripts)); ctx.Err() != nil {
			return command.Outcome{}, ctx.Err()
		}
	}
	l.post(func(in *inbox) { in.orders = append(in.orders, asked) })
	return l.await(ctx, replies)
}

func (l *Loop) await(ctx context.Context, replies <-chan reply) (command.Outcome, error) {
	select {
	case r := <-replies:
		return r.outcome, r.err
	case <-ctx.Done():
		return command.Outcome{}, ctx.Err()
	case <-l.done:
	}
	select {
	case r := <-replies:
		return r.outcome, r.err
	default:
		return command.Outcome{}, ErrStopped
	}
}

func (l *Loop) post(put func(*inbox)) {
	l.mu.Lock()
	put(&l.inbox)
	l.mu.Unlock()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *Loop) take() (in inbox) {
	l.mu.Lock()
	defer l.mu.Unlock()
	in, l.inbox = l.inbox, inbox{}
	return in
}
