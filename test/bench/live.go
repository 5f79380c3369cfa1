package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// The sink writes CSV to a pipe, so that its stalls are seen from outside.
const liveModel = `
pipelines:
  p:
    nodes:
      src: {source: sequence, with: {rate: %d, keys: %d}}
      work: {from: src, family: tally, algorithm: slow, with: {delay: %s}, parallelism: {min: 1, max: 2}}
      out: {from: work, sink: file, with: {path: out.csv}}
`

// liveHost is a qmd that runs until it is closed, with its policy frozen.
type liveHost struct {
	process *exec.Cmd
	output  bytes.Buffer
	client  *api.Client
	// rows counts the lines of output, and longestGap is the most nanoseconds between two reads of it.
	rows, longestGap atomic.Int64
}

func startLive(qmd string, rate, keys int, delay time.Duration) (h *liveHost, err error) {
	dir, err := os.MkdirTemp("", "qm-bench")
	if err != nil {
		return nil, err
	}
	pipe := filepath.Join(dir, "out.csv")
	h = &liveHost{process: exec.Command(qmd, "run", "--checkpoint-interval", "1s")}
	h.process.Dir, h.process.Stdout, h.process.Stderr = dir, &h.output, &h.output
	err = errors.Join(os.WriteFile(filepath.Join(dir, "qm.yaml"), fmt.Appendf(nil, liveModel, rate, keys, delay), 0o644), syscall.Mkfifo(pipe, 0o600))
	if err = errors.Join(err, h.process.Start()); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	go h.read(pipe)
	for deadline := time.Now().Add(time.Minute); h.rows.Load() <= int64(keys); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return nil, errors.Join(errors.New("qmd gives no output"), h.close())
		}
	}
	if h.client, err = measure.ClientOf(dir); err == nil {
		_, err = h.order("freeze")
	}
	if err != nil {
		return nil, errors.Join(err, h.close())
	}
	return h, nil
}

func (h *liveHost) read(pipe string) {
	file, err := os.Open(pipe)
	if err != nil {
		return
	}
	defer file.Close()
	buffer, last := make([]byte, 1<<20), time.Now()
	for {
		n, err := file.Read(buffer)
		if err != nil {
			return
		}
		now := time.Now()
		h.longestGap.Store(max(h.longestGap.Load(), int64(now.Sub(last))))
		h.rows.Add(int64(bytes.Count(buffer[:n], []byte("\n"))))
		last = now
	}
}

// order returns how long a command took to come into force.
func (h *liveHost) order(text string) (time.Duration, error) {
	began := time.Now()
	_, err := h.client.Command(context.Background(), api.CommandRequest{Command: strings.Fields(text)})
	return time.Since(began), err
}

func (h *liveHost) close() error {
	err := errors.Join(h.process.Process.Signal(syscall.SIGTERM), h.process.Wait(), os.RemoveAll(h.process.Dir))
	if err != nil {
		return fmt.Errorf("qmd: %w\n%s", err, &h.output)
	}
	return nil
}
