package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/plugins/internal/wire"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// errCutOff is the cause when a process's machine, or the way there, is lost. That is no fault of the plugin.
var errCutOff = errors.New("its worker is out of reach")

// farEnd is what is known of a process on another machine.
type farEnd struct {
	tunnelReply
	ourRoot string
	memory  atomic.Int64
	// heard is when a frame last came, and called when one last went, in Unix nanoseconds.
	heard, called atomic.Int64
	// transit is how long the latest call and its answer were under way.
	transit atomic.Int64
}

// openTunnel has the machine at the other end of a line start a program. It closes the line when that ends.
func openTunnel(ctx context.Context, line io.ReadWriteCloser, machine string, request tunnelRequest) (*tether, error) {
	far, reader, writer := &farEnd{ourRoot: request.Root}, wire.NewReader(line), wire.NewWriter(line)
	calls, answers := io.Pipe()
	notes, noted := io.Pipe()
	t := &tether{machine: machine, far: far, calls: &farCalls{calls, writer, far}, notes: notes, exited: make(chan struct{})}
	t.ctx, t.stop = context.WithCancelCause(ctx)
	context.AfterFunc(t.ctx, func() {
		_, _, _ = line.Close(), answers.Close(), noted.Close()
		close(t.exited)
	})

	if err := far.open(reader, writer, request); err != nil {
		t.stop(err)
		return nil, fmt.Errorf("on %s: %w", machine, context.Cause(t.ctx))
	}
	t.pid = far.PID
	go func() { t.stop(far.listen(reader, answers, noted)) }()
	return t, nil
}

func (far *farEnd) open(reader *wire.Reader, writer *wire.Writer, request tunnelRequest) error {
	if err := writer.Value(tunnelOpen, request); err != nil {
		return err
	}
	_ = writer.Flush() // if the line is cut, reading shows that too
	frame, err := reader.Next()
	switch {
	case err != nil:
		return errCutOff
	case frame.Kind != tunnelOpened:
		return endOf(frame)
	}
	far.heard.Store(time.Now().UnixNano())
	return frame.Decode(&far.tunnelReply)
}

// listen returns why the process has ended.
func (far *farEnd) listen(reader *wire.Reader, answers, notes io.Writer) error {
	for err := error(nil); err == nil; {
		var frame wire.Frame
		if frame, err = reader.Next(); err != nil {
			break
		}
		now := time.Now().UnixNano()
		far.heard.Store(now)
		switch frame.Kind {
		case tunnelCalls:
			far.transit.Store(max(0, now-far.called.Load()-frame.Number))
			_, err = answers.Write(frame.Body)
		case tunnelNotes:
			_, err = notes.Write(frame.Body)
		case tunnelPulse:
			far.memory.Store(frame.Number)
		default:
			return endOf(frame)
		}
	}
	return errCutOff
}

func endOf(frame wire.Frame) error {
	switch {
	case frame.Kind != tunnelEnded:
		return frame.Unexpected()
	case frame.Number == 1:
		return errKilled
	}
	return errors.New(frame.Text())
}

// silent reports whether not even the other machine has been heard lately.
func (far *farEnd) silent(deadline time.Duration) bool {
	return far != nil && time.Since(time.Unix(0, far.heard.Load())) > 2*pulseInterval(deadline)
}

// translate gives parameters the paths that the project's files have on the other machine.
func (far *farEnd) translate(params sdk.Values) sdk.Values {
	if far == nil {
		return params
	}
	params = maps.Clone(params)
	for name, value := range params {
		if value.Type == spec.PathParam {
			value.Text = spec.Rebase(value.Text, far.ourRoot, far.Root)
			params[name] = value
		}
	}
	return params
}

// farCalls is the socket for calls of a process on another machine.
type farCalls struct {
	io.ReadCloser
	writer *wire.Writer
	far    *farEnd
}

func (c *farCalls) Write(data []byte) (int, error) {
	c.far.called.Store(time.Now().UnixNano())
	for piece := range slices.Chunk(data, tunnelPiece) {
		c.writer.Frame(tunnelCalls, 0, piece)
	}
	return len(data), c.writer.Flush()
}
