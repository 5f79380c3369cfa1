package host

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/time/rate"
)

// memoryInterval is the least time between two looks at a process's memory, as every order and status asks for it.
const memoryInterval = time.Second / 2

// tether is the host's hold on a plugin's process, here or on another machine.
type tether struct {
	pid     int
	machine string // empty outside a cluster
	calls   io.ReadWriteCloser
	notes   io.ReadCloser
	exited  chan struct{}
	// far is nil for a process on this machine.
	far *farEnd

	measuring rate.Sometimes
	resident  atomic.Int64

	// When ctx ends the process is killed. The cause is the first reason that anyone had.
	ctx  context.Context
	stop context.CancelCauseFunc
}

// lost returns why a socket of the process failed, which is mostly that the process has ended.
func (t *tether) lost(err error) error {
	select {
	case <-t.ctx.Done():
	case <-time.After(2 * exitWait):
		t.stop(fmt.Errorf("the process hung up: %w", err))
	}
	return context.Cause(t.ctx)
}

// release waits for a stopped process and closes its sockets.
func (t *tether) release() {
	select {
	case <-t.exited:
	case <-time.After(2 * exitWait): // it is stuck in the kernel, and is reaped when it comes out
	}
	_ = t.calls.Close()
	_ = t.notes.Close()
}

// memory returns the bytes that were resident lately, or 0 if that is unknown.
func (t *tether) memory() int64 {
	if t.far != nil {
		return t.far.memory.Load()
	}
	t.measuring.Do(func() {
		if process, err := procfs.NewProc(t.pid); err == nil {
			stat, _ := process.Stat()
			t.resident.Store(int64(stat.ResidentMemory()))
		}
	})
	return t.resident.Load()
}
