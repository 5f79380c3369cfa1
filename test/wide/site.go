package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// sitePatience is how long a site may take to get into a state.
const sitePatience = 2 * time.Minute

// site is the project that a group's commands and calls are about, with its host while one runs.
type site struct {
	bin, dir string
	size     int
	// runs counts the requests that have been timed.
	runs int

	hostPID  int
	host     *exec.Cmd // unless a cluster has started it
	cleanups []func()
}

// siteOf returns the group's site at the trial's size. The first job furnishes it.
func siteOf(t trial, furnish func(*site) error) (*site, error) {
	if t.shared.held != nil {
		return t.shared.held.(*site), nil
	}
	s := &site{bin: t.bin, dir: filepath.Join(t.shared.dir, "project"), size: t.size}
	if err := furnish(s); err != nil {
		return nil, errors.Join(err, s.Close(), os.RemoveAll(s.dir))
	}
	t.shared.held = s
	return s, nil
}

func (s *site) Close() error {
	err := s.stop()
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	return err
}

func (s *site) later(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(s.path(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(s.path(name), []byte(text), 0o644)
}

// read returns no text for a file that is not there.
func (s *site) read(name string) string {
	text, _ := os.ReadFile(s.path(name))
	return strings.TrimSpace(string(text))
}

func (s *site) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.bin, program), args...)
	command.Dir, command.Env = s.dir, append(os.Environ(), "QM_KEY_FILE="+s.path("../key"))
	return command
}

// serve writes a model, and returns once a host has started its pipelines.
func (s *site) serve(model string) error {
	if err := s.write("qm.yaml", model); err != nil {
		return err
	}
	return s.start()
}

// start returns once each pipeline runs or has run to its end.
func (s *site) start(flags ...string) error {
	if s.host != nil {
		return nil
	}
	log, err := os.Create(s.path("host.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	host := s.command("qmd", append([]string{"run", "--stay"}, flags...)...)
	host.Stdout, host.Stderr = log, log
	if err := host.Start(); err != nil {
		return err
	}
	s.host, s.hostPID = host, host.Process.Pid
	return s.awaitReady()
}

func (s *site) awaitReady() error {
	var unready error
	err := s.await("the host is ready", func() bool {
		_, _, unready = s.send(request{line: "GET /readyz"})
		return unready == nil || strings.Contains(unready.Error(), string(observe.Failed))
	})
	return errors.Join(err, unready)
}

// stop returns once the host has ended in good order, with or without dead letters.
func (s *site) stop() error {
	host := s.host
	if host == nil {
		return nil
	}
	s.host, s.hostPID = nil, 0
	if err := errors.Join(host.Process.Signal(syscall.SIGTERM), host.Wait()); err != nil && host.ProcessState.ExitCode() != 3 {
		return fmt.Errorf("qmd: %w\n%.2000s", err, s.read("host.log"))
	}
	return nil
}

// await asks less and less often, so that the asking costs the host little.
func (s *site) await(what string, holds func() bool) error {
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond + time.Since(began)/10) {
		if time.Since(began) > sitePatience || s.host != nil && measure.PeakMemory(s.hostPID) == 0 {
			return fmt.Errorf("waited in vain until %s\n%.2000s", what, s.read("host.log"))
		}
	}
	return nil
}

func (s *site) status() (api.Status, error) {
	host, err := measure.ClientOf(s.dir)
	if err != nil {
		return api.Status{}, err
	}
	return host.Status(context.Background())
}

func (s *site) awaitPipeline(name, what string, holds func(api.PipelineStatus) bool) error {
	return s.await(name+" "+what, func() bool {
		status, err := s.status()
		return err == nil && holds(status.Pipelines[name])
	})
}

func (s *site) awaitEnd(pipeline string) error {
	return s.awaitPipeline(pipeline, "has ended", func(p api.PipelineStatus) bool { return p.State == observe.Stopped })
}

// numbered repeats a format, which is given the numbers from 1 to n.
func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}
