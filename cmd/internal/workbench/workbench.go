// Package workbench lets the API's callers read a host's scripts, and try and save drafts of them.
// A draft's Lua runs only in a sandbox of its own, never in the host or beside the policy in force.
package workbench

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/api"
)

const (
	atOnce = 2 // in each lane
	// patience is how long a draft waits for its turn.
	patience  = 2 * time.Second
	checkTime = 20 * time.Second
	runTime   = time.Minute
)

// Workbench implements api.Workbench for one request.
type Workbench struct {
	*Shared
	Holder  api.Holder
	Project project.Project
	Model   *model.Model
	Scripts adaptation.Folder

	Observe func(ctx context.Context, only ...string) (*observe.Snapshot, error)
	Policy  func(context.Context) (engine.PolicyStatus, error)
	Order   func(context.Context, command.Order) (command.Outcome, error)
	// Write puts edits in the scripts folder.
	Write func(context.Context, []api.ScriptEdit) error
}

// Shared is what the workbenches of a host have in common.
type Shared struct {
	// Checks have a lane of their own, so that an editor need not wait for another's tests.
	checks, runs      lane
	saving, shadowing sync.Mutex
}

// NewShared returns the Shared of one host.
func NewShared() *Shared {
	return &Shared{checks: lane{semaphore.NewWeighted(atOnce), checkTime}, runs: lane{semaphore.NewWeighted(atOnce), runTime}}
}

// lane limits how many drafts are tried at once, and for how long.
type lane struct {
	turns *semaphore.Weighted
	limit time.Duration
}

// trial is a draft that has its turn.
type trial struct {
	*Workbench
	draft   adaptation.Folder
	sandbox *bindings.Sandbox
}

// try gives work a draft, and a sandbox that is closed when the time is up or the caller has left.
func (w *Workbench) try(ctx context.Context, l lane, draft api.ScriptDraft, work func(context.Context, trial) error) error {
	folder, err := w.folderAfter(draft)
	if err != nil {
		return err
	}
	waiting, stopWaiting := context.WithTimeout(ctx, patience)
	defer stopWaiting()
	if l.turns.Acquire(waiting, 1) != nil {
		return api.ErrBusy
	}
	defer l.turns.Release(1)

	ctx, cancel := context.WithTimeoutCause(ctx, l.limit, refusal("the draft has run for %s, which is the limit here; qmctl has none", l.limit))
	defer cancel()
	sandbox := bindings.NewSandbox()
	defer sandbox.Close()
	defer context.AfterFunc(ctx, func() { _ = sandbox.Close() })() // it keeps nothing
	if err = work(ctx, trial{w, folder, sandbox}); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Vocabulary implements api.Workbench.
func (*Workbench) Vocabulary() (words []api.ScriptWord) {
	for _, word := range bindings.Vocabulary() {
		words = append(words, api.ScriptWord(word))
	}
	return words
}

// refusal is a fault of a draft that has no place in a file.
func refusal(format string, args ...any) error {
	return fault.List{{Message: fmt.Sprintf(format, args...)}}
}
