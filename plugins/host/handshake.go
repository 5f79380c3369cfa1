package host

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"golang.org/x/sync/semaphore"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/plugins/internal/wire"
)

// greetingPattern matches go-plugin's first line, and captures the version of our protocol.
var greetingPattern = regexp.MustCompile(`^\d+\|(\d+)\|\w+\|`)

// launching limits the handshakes under way. go-plugin gives each 5 s, which hundreds at once would outlast.
var launching = semaphore.NewWeighted(32)

// launch starts a program, shakes hands and asks what it serves.
func launch(ctx context.Context, program program, log *slog.Logger, wait time.Duration) (*process, []spec.Family, error) {
	if launching.Acquire(ctx, 1) != nil {
		return nil, nil, context.Cause(ctx)
	}
	defer launching.Release(1)
	if program.verify != nil {
		if err := program.verify(program.path); err != nil {
			return nil, nil, err
		}
	}
	folder, err := newSocketFolder()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make a folder for a plugin's socket: %w", err)
	}
	h := &handshake{parent: ctx, program: program, log: log, wait: wait, folder: folder, greeting: make(chan string, 1)}
	defer h.tidy()
	families, err := h.shake()
	if err == nil {
		return &h.process, families, nil
	}
	if !h.started {
		return nil, nil, err
	}
	h.stop(err)
	h.release()
	switch cause := context.Cause(h.ctx); {
	case ctx.Err() != nil:
		return nil, nil, context.Cause(ctx)
	case h.greeted:
		return nil, nil, fmt.Errorf("plugin %s: %w", program.name, cause)
	default:
		return nil, nil, fmt.Errorf("%s is not a working plugin, whose main function calls sdk.Serve: %w", program.name, cause)
	}
}

// handshake is go-plugin's runner. It keeps the process in our hands, as go-plugin's own way
// of ending one waits for ever if it is stopped. go-plugin's goroutines end with the process.
type handshake struct {
	process
	parent  context.Context
	program program
	log     *slog.Logger
	wait    time.Duration

	env      []string
	folder   string
	socketIn string // go-plugin's folder within ours
	timeout  *time.Timer
	started  bool
	greeting chan string
	claimed  bool
	greeted  bool
	line     string
}

func (h *handshake) shake() ([]spec.Family, error) {
	client, err := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  wire.Handshake,
		Plugins:          plugin.PluginSet{wire.ControlName: &wire.Control{}, wire.ConnectorName: &wire.Connector{}},
		Logger:           hclog.NewNullLogger(),
		SkipHostEnv:      true,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: h.folder},
		RunnerFunc: func(_ hclog.Logger, cmd *exec.Cmd, folder string) (runner.Runner, error) {
			h.env, h.socketIn = cmd.Env, folder
			return h, nil
		},
	}).Client()
	if err != nil {
		return nil, err
	}
	// The socket is connected and needs no name, so a killed host leaves nothing behind.
	_ = os.RemoveAll(h.folder)
	h.plugins = client
	control, err := client.Dispense(wire.ControlName)
	if err != nil {
		return nil, err
	}
	return wire.Families(control.(*rpc.Client))
}

func (h *handshake) tidy() {
	if h.timeout != nil {
		h.timeout.Stop()
	}
	_ = os.RemoveAll(h.folder)
}

// Start runs the program and waits for its greeting.
func (h *handshake) Start(context.Context) error {
	if err := h.start(h.parent, h.program, h.env, h.log, h.claim); err != nil {
		return err
	}
	h.started = true
	h.timeout = time.AfterFunc(h.wait, func() { h.stop(fmt.Errorf("it gave no handshake within %v", h.wait)) })
	select {
	case h.line = <-h.greeting:
	case <-h.ctx.Done():
		return context.Cause(h.ctx)
	}
	h.greeted = true
	if version := greetingPattern.FindStringSubmatch(h.line)[1]; version != strconv.Itoa(wire.Version) {
		return fmt.Errorf("it speaks version %s of the plugin protocol, and this host version %d; build it with the SDK of this release",
			version, wire.Version)
	}
	return nil
}

// claim picks the greeting out of whatever else the program prints as it starts.
func (h *handshake) claim(line string) bool {
	if h.claimed || !greetingPattern.MatchString(line) {
		return false
	}
	h.claimed = true
	h.greeting <- line
	return true
}

func (h *handshake) Stdout() io.ReadCloser { return io.NopCloser(strings.NewReader(h.line)) }

func (*handshake) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }

func (h *handshake) Wait(context.Context) error {
	<-h.exited
	return nil
}

// Kill is asked for only after an error, on which launch stops the process with that as the cause.
func (*handshake) Kill(context.Context) error { return nil }

func (h *handshake) Name() string { return h.program.name }

func (h *handshake) ID() string { return strconv.Itoa(h.cmd.Process.Pid) }

func (*handshake) Diagnose(context.Context) string { return "" }

func (h *handshake) PluginToHost(network, address string) (string, string, error) {
	if network != "unix" || filepath.Dir(address) != filepath.Clean(h.socketIn) {
		return "", "", fmt.Errorf("it listens at %s, outside the folder that it was given", address)
	}
	return network, address, nil
}

func (*handshake) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
