// Package host starts the tasks of families, in plugin processes or in this one.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/plugins/internal/wire"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	// DefaultDeadline is how long a plugin may stay silent during a call.
	DefaultDeadline     = time.Minute
	defaultRestartPause = 50 * time.Millisecond
	// handshakeWait is how long a program that may be no plugin at all gets to say that it is one.
	handshakeWait = 5 * time.Second
)

var errClosed = errors.New("the task is closed")

// Launcher starts tasks. It is safe for concurrent use.
type Launcher struct {
	// Shipped is what this executable passes to ServeIfChild.
	Shipped []sdk.Implementation
	// Log takes what plugins print. It may be nil.
	Log *slog.Logger
	// Deadline is how long a plugin may stay silent during a call; 0 means DefaultDeadline.
	Deadline time.Duration
	// RestartPause is the first pause between restarts that follow each other; 0 means 50 ms.
	RestartPause time.Duration
	// Verify may refuse a plugin's program each time that it is about to be run. It may be nil.
	Verify func(path string) error

	// The rest is for a worker of a cluster.
	Machine string
	// Root is the project's folder here, and Devices has the addresses here that are not the model's.
	Root    string
	Devices map[string]string
	// Reach returns a line to the Serve of the member's machine or, if that is gone, of another.
	// The line is nil for this machine.
	Reach func(context.Context, spec.Member) (line io.ReadWriteCloser, machine string, err error)
}

// Start starts one task of a member. Unless the member is inline, the task has a process of
// its own, and is an sdk.Subprocess.
//
// When ctx ends, the process is killed and a call in flight returns. A process that crashes or
// hangs is replaced within the call, of which an sdk.Supervised host hears. After an error that the
// algorithm returned the task is still usable; after an error of Emit, or once restarts have been
// given up, it is not. In each case the caller closes the task.
func (l *Launcher) Start(ctx context.Context, member spec.Member, setup sdk.Setup) (sdk.Algorithm, error) {
	setup.Member, setup.Device = member.Name, member.Device.Address
	task, err := l.start(ctx, member, setup)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", taskName(setup), err)
	}
	return task, nil
}

func (l *Launcher) start(ctx context.Context, member spec.Member, setup sdk.Setup) (sdk.Algorithm, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if member.Plugin == "" {
		families := make([]spec.Family, len(l.Shipped))
		for i, implementation := range l.Shipped {
			families[i] = implementation.Family
		}
		at, err := findFamily(families, setup)
		if err != nil {
			return nil, err
		}
		if member.Inline {
			return startInline(ctx, l.Shipped[at], l.here(member, setup))
		}
	} else if member.Inline {
		return nil, errors.New("only a shipped member can be inline; remove either inline or plugin")
	}
	return supervise(ctx, setup, cmp.Or(l.RestartPause, defaultRestartPause), func(setup sdk.Setup) (r *remote, err error) {
		for {
			if r, err = l.startProcess(ctx, &member, setup); !errors.Is(err, errCutOff) {
				return r, err
			}
			time.Sleep(defaultRestartPause)
		}
	})
}

// startProcess notes in the member where it has started one.
func (l *Launcher) startProcess(ctx context.Context, member *spec.Member, setup sdk.Setup) (*remote, error) {
	deadline := cmp.Or(l.Deadline, DefaultDeadline)
	program, err := l.programOf(member.Plugin, taskName(setup))
	var line io.ReadWriteCloser
	if err == nil && l.Reach != nil {
		line, member.Machine, err = l.Reach(ctx, *member)
	}
	if err != nil {
		return nil, err
	}
	if line != nil {
		request := tunnelRequest{Program: member.Plugin, Root: l.Root, Task: taskName(setup), Device: member.Device.Name, Deadline: deadline}
		t, err := openTunnel(ctx, line, member.Machine, request)
		if err != nil {
			return nil, err
		}
		return newRemote(t, t.far.Families, program.name, setup, deadline)
	}
	p, families, err := launch(ctx, program, l.logOf(taskName(setup)), max(deadline, handshakeWait))
	if err != nil {
		return nil, err
	}
	p.machine = l.Machine
	return newRemote(&p.tether, families, program.name, l.here(*member, setup), deadline)
}

// here returns a setup for a task on this machine.
func (l *Launcher) here(member spec.Member, setup sdk.Setup) sdk.Setup {
	setup.Device = cmp.Or(l.Devices[member.Device.Name], setup.Device)
	return setup
}

// programOf returns this program if no plugin is named.
func (l *Launcher) programOf(plugin, task string) (p program, err error) {
	if p = (program{path: plugin, name: plugin, verify: l.Verify}); plugin == "" {
		p, err = thisProgram()
	}
	p.args = []string{"plugin", task}
	return p, err
}

func (l *Launcher) logOf(task string) *slog.Logger {
	return cmp.Or(l.Log, slog.New(slog.DiscardHandler)).With("plugin", task)
}

func taskName(setup sdk.Setup) string { return setup.Family + "/" + setup.Member }

// Describe returns the families that a plugin program serves.
func Describe(plugin string) ([]spec.Family, error) {
	program := program{path: plugin, name: plugin, args: []string{"plugin"}}
	p, families, err := launch(context.Background(), program, slog.New(slog.DiscardHandler), handshakeWait)
	if err != nil {
		return nil, err
	}
	p.stop(errClosed)
	p.release()
	return families, nil
}

// ServeIfChild serves the shipped families and exits, if a Launcher started this process.
// Call it first in main and in TestMain.
func ServeIfChild(shipped ...sdk.Implementation) {
	if startedAsPlugin() {
		nameProcess()
		sdk.Serve(shipped...)
	}
}

func startedAsPlugin() bool { return os.Getenv(wire.Handshake.MagicCookieKey) != "" }

// findFamily returns the index of the family that a setup names, if it has that member and
// those records.
func findFamily(families []spec.Family, setup sdk.Setup) (int, error) {
	names := make([]string, len(families))
	for i, family := range families {
		names[i] = family.Name
	}
	at := slices.Index(names, setup.Family)
	if at < 0 {
		return 0, fmt.Errorf("no family %q is served%s", setup.Family, fault.Suggest(setup.Family, names))
	}
	family := families[at]
	_, err := family.Member(setup.Member)
	return at, cmp.Or(err, samePorts("input", family.Inputs, setup.Inputs), samePorts("output", family.Outputs, setup.Outputs))
}

func samePorts(side string, served, wanted []spec.Port) error {
	if len(served) != len(wanted) {
		return fmt.Errorf("the number of %ss is %d in the plugin but %d in the model", side, len(served), len(wanted))
	}
	for i, port := range wanted {
		if !slices.Equal(served[i].Schema, port.Schema) {
			return fmt.Errorf("%s %s is %s in the plugin but %s in the model; make them agree", side, port.Name, served[i].Schema, port.Schema)
		}
	}
	return nil
}
