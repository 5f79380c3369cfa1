package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/plugins/internal/wire"
)

// notesInterval is the least time between two frames of notes, as each costs a replicated message.
const notesInterval = 100 * time.Millisecond

// guest is a plugin's process that works for another machine.
type guest struct {
	*tether
	called atomic.Int64 // when it was last given a call, in Unix nanoseconds

	mu     sync.Mutex
	writer *wire.Writer
}

// Serve runs the task that a Launcher at the other end of a line asks for, until that closes it or
// the context ends. Restarts are left to that launcher.
func (l *Launcher) Serve(ctx context.Context, line io.ReadWriteCloser) {
	defer line.Close()
	defer context.AfterFunc(ctx, func() { _ = line.Close() })()
	g, reader := &guest{writer: wire.NewWriter(line)}, wire.NewReader(line)
	var request tunnelRequest
	if frame, err := reader.Next(); err != nil || frame.Decode(&request) != nil {
		return
	}
	err := g.start(ctx, l, request)
	if err == nil {
		err = g.serve(reader, pulseInterval(request.Deadline))
	}
	if ctx.Err() == nil { // else the line's end says that this machine is to blame
		g.sendEnd(err)
	}
}

func (g *guest) start(ctx context.Context, l *Launcher, request tunnelRequest) error {
	program, err := l.programOf(spec.Rebase(request.Program, request.Root, l.Root), request.Task)
	if err != nil {
		return err
	}
	p, families, err := launch(ctx, program, l.logOf(request.Task), max(request.Deadline, handshakeWait))
	if err != nil {
		return err
	}
	g.tether = &p.tether
	reply := tunnelReply{PID: p.pid, Families: families, Root: l.Root, DeviceAddress: l.Devices[request.Device]}
	if err := cmp.Or(g.writer.Value(tunnelOpened, reply), g.writer.Flush()); err != nil {
		g.stop(err)
	}
	return nil
}

// serve returns why the process has ended, once all that it said has been passed on.
func (g *guest) serve(reader *wire.Reader, pulse time.Duration) error {
	defer g.release()
	go func() { g.stop(g.takeCalls(reader)) }()
	var passing sync.WaitGroup
	passing.Go(func() { g.stop(g.lost(g.pass(tunnelCalls, g.calls, tunnelPiece, 0))) })
	passing.Go(func() { _ = g.pass(tunnelNotes, g.notes, wire.MaxText, min(notesInterval, pulse)) })
	for due := time.Tick(pulse); g.ctx.Err() == nil; {
		g.send(tunnelPulse, g.memory(), nil)
		select {
		case <-due:
		case <-g.ctx.Done():
		}
	}
	defer time.AfterFunc(exitWait, func() { _ = g.notes.Close() }).Stop() // a child of the plugin may hold it open
	passing.Wait()
	return context.Cause(g.ctx)
}

func (g *guest) takeCalls(reader *wire.Reader) error {
	for {
		frame, err := reader.Next()
		if err != nil {
			return errClosed
		}
		g.called.Store(time.Now().UnixNano())
		if _, err := g.calls.Write(frame.Body); err != nil {
			return g.lost(err)
		}
	}
}

// pass sends on what the plugin writes to a socket, until that fails.
func (g *guest) pass(kind wire.Kind, socket io.Reader, most int, pause time.Duration) error {
	for piece := make([]byte, most); ; time.Sleep(pause) {
		n, err := socket.Read(piece)
		if err != nil {
			return err
		}
		g.send(kind, time.Now().UnixNano()-g.called.Load(), piece[:n])
	}
}

// send drops a frame if the line is cut, which takeCalls then finds too.
func (g *guest) send(kind wire.Kind, number int64, body []byte) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.writer.Frame(kind, number, body)
	_ = g.writer.Flush()
}

func (g *guest) sendEnd(cause error) {
	var killed int64
	if errors.Is(cause, errKilled) {
		killed = 1
	}
	g.send(tunnelEnded, killed, []byte(cause.Error()))
}
