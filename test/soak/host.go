package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/qualimaster/qualimaster/layers/api"
)

// patience is how long any one thing may take, even on a busy machine.
const patience = time.Minute

// host is a qmd with default settings. Its folder is the project's, and has its binaries and its temporary folder too.
type host struct {
	dir string
	cmd *exec.Cmd
	*api.Client
	address, token string
	// senders is the token of the http source.
	senders string
}

func (h *host) path(name string) string { return filepath.Join(h.dir, name) }

func (h *host) write(name, text string) error { return os.WriteFile(h.path(name), []byte(text), 0o644) }

func (h *host) read(name string) (string, error) {
	text, err := os.ReadFile(h.path(name))
	return strings.TrimSpace(string(text)), err
}

// install copies the binaries, so that a build in the meantime changes nothing.
func (h *host) install(binaries string) error {
	for _, folder := range []string{"bin", "tmp", "in", "scripts", "letters"} {
		if err := os.Mkdir(h.path(folder), 0o755); err != nil {
			return err
		}
	}
	for _, name := range []string{"qmd", "qmctl"} {
		program, err := os.ReadFile(filepath.Join(binaries, name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(h.path("bin/"+name), program, 0o755); err != nil {
			return err
		}
	}
	return nil
}

func (h *host) command(ctx context.Context, line string) *exec.Cmd {
	words := strings.Fields(line)
	cmd := exec.CommandContext(ctx, h.path("bin/"+words[0]), words[1:]...)
	cmd.Dir, cmd.Env = h.dir, append(os.Environ(), "TMPDIR="+h.path("tmp"), "QM_ACCOUNT_SENDERS_TOKEN="+h.senders)
	return cmd
}

// qmctl runs commands in turn, each of which must succeed.
func (h *host) qmctl(ctx context.Context, lines ...string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, line := range lines {
		if output, err := h.command(ctx, "qmctl "+line).CombinedOutput(); err != nil {
			return fmt.Errorf("qmctl %s: %w\n%s", line, err, output)
		}
	}
	return nil
}

// start returns once all pipelines run.
func (h *host) start(ctx context.Context) error {
	log, err := os.Create(h.path("qmd.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	h.senders = rand.Text()
	h.cmd = h.command(ctx, "qmd run")
	h.cmd.Stdout, h.cmd.Stderr = log, log
	if err := h.cmd.Start(); err != nil {
		return err
	}
	if err := eventually(ctx, func() error { return h.connect(ctx) }); err != nil {
		h.kill()
		return fmt.Errorf("the host has not started: %w", err)
	}
	return nil
}

func (h *host) connect(ctx context.Context) (err error) {
	var noAddress, noToken error
	h.address, noAddress = h.read(".qm/address")
	h.token, noToken = h.read(".qm/token")
	if err := cmp.Or(noAddress, noToken); err != nil {
		return err
	}
	if h.Client, err = api.NewClient(h.address, h.token); err == nil {
		_, err = h.get(ctx, "/readyz")
	}
	return err
}

// stop wants the exit status of a run that had dead letters, or of one that had none.
func (h *host) stop() error {
	defer time.AfterFunc(patience, func() { _ = h.cmd.Process.Kill() }).Stop()
	if err := errors.Join(h.cmd.Process.Signal(syscall.SIGTERM), h.cmd.Wait()); err != nil && h.cmd.ProcessState.ExitCode() != 3 {
		return fmt.Errorf("qmd: %w", err)
	}
	return nil
}

// kill does nothing to a host that has stopped.
func (h *host) kill() {
	_ = h.cmd.Process.Kill()
	_ = h.cmd.Wait()
}

func (h *host) get(ctx context.Context, path string) ([]byte, error) {
	return call(ctx, http.MethodGet, h.address+path, h.token, "")
}

// call uses a connection of its own, so that the host sees many come and go.
func call(ctx context.Context, method, url, token, body string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Close = true
	request.Header.Set("Accept-Encoding", "identity") // or the sampling itself would stir the heap, by a MiB
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, reply)
	}
	return reply, err
}

// eventually tries until it succeeds or patience ends.
func eventually(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		if err := try(); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}
