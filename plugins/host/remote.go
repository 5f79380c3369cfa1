package host

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/plugins/internal/wire"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

const (
	// closeWait is how long an algorithm's Close may take.
	closeWait = 2 * time.Second
	// callCost is the most that a call's own copying takes on one machine. Beyond that, it has waited for a processor.
	callCost = time.Millisecond
)

// remote is a task in a plugin process.
type remote struct {
	process         *tether
	host            sdk.Host
	name            string
	reader          *wire.Reader
	writer          *wire.Writer
	inputs, outputs []*wire.Codec
	watchdog        watchdog
	notesEnded      chan struct{}
	waited          time.Duration // for the plugin, in the latest call
	// What the program says of the member and its family.
	format     string
	replicated bool
}

// newRemote begins a task in a process that serves these families.
func newRemote(p *tether, families []spec.Family, program string, setup sdk.Setup, deadline time.Duration) (*remote, error) {
	t := &remote{
		process: p, host: setup.Host,
		name:   fmt.Sprintf("plugin %s (pid %d)", taskName(setup), p.pid),
		reader: wire.NewReader(p.calls), writer: wire.NewWriter(p.calls),
		inputs: wire.NewCodecs(setup.Inputs), outputs: wire.NewCodecs(setup.Outputs),
		notesEnded: make(chan struct{}),
	}
	if p.far != nil {
		t.name, setup.Device = t.name+" on "+p.machine, cmp.Or(p.far.DeviceAddress, setup.Device)
	}
	go t.listen(setup.Host)
	go t.watch(deadline)
	at, err := findFamily(families, setup)
	if err != nil {
		err = fmt.Errorf("plugin %s: %w", program, err)
	} else {
		member, _ := families[at].Member(setup.Member) // findFamily has found it
		t.format, t.replicated = member.State, families[at].Replicated
		err = t.callWith(wire.New, nil, wire.Setup{
			Family: setup.Family, Member: setup.Member,
			Inputs: setup.Inputs, Outputs: setup.Outputs,
			Partitions: setup.Partitions, Params: p.far.translate(setup.Params), Device: setup.Device,
		})
	}
	if err != nil {
		t.free()
		return nil, err
	}
	return t, nil
}

func (t *remote) watch(deadline time.Duration) {
	switch p := t.process; {
	case !t.watchdog.watch(p.ctx.Done(), deadline):
	case p.far.silent(deadline):
		p.stop(errCutOff)
	default:
		p.stop(fmt.Errorf("it was silent for %v and has been killed; a call that takes longer must call Host.Progress", deadline))
	}
}

func (t *remote) ended() bool { return t.process.ctx.Err() != nil }

func (t *remote) Assign(owned []sdk.Partition) error { return t.callWith(wire.Assign, nil, owned) }

func (t *remote) Process(input int, in *sdk.Batch, out sdk.Emitter) error {
	codec := t.inputs[input]
	if err := codec.Check(in); err != nil {
		return fmt.Errorf("input %d of %s: %w", input, t.name, err)
	}
	for from := 0; from < in.Len(); {
		next, err := codec.Write(t.writer, wire.Process, input, in, from)
		if err != nil {
			out.Reject(from, err)
		} else if worked, err := t.call(func(f wire.Frame) error { return t.result(f, out, from, next) }); err != nil {
			return err
		} else if t.process.far == nil {
			t.reportTransit(max(0, t.waited-time.Duration(worked)-callCost))
		}
		from = next
	}
	return nil
}

func (t *remote) Advance(watermark int64, out sdk.Emitter) (int64, error) {
	t.writer.Frame(wire.Advance, watermark, nil)
	return t.call(func(f wire.Frame) error { return t.result(f, out, 0, 0) })
}

// result hands on what the plugin gave for the rows from, up to but not including to.
func (t *remote) result(f wire.Frame, out sdk.Emitter, from, to int) error {
	switch {
	case f.Kind == wire.Emit:
		b, err := wire.ReadBatch(t.outputs, f)
		if err != nil {
			return err
		}
		return out.Emit(int(f.Number), b)
	case f.Kind == wire.Reject && 0 <= f.Number && f.Number < int64(to-from):
		out.Reject(from+int(f.Number), errors.New(f.Text()))
		return nil
	}
	return f.Unexpected()
}

func (t *remote) Set(params sdk.Values) error {
	return t.callWith(wire.Set, nil, t.process.far.translate(params))
}

func (t *remote) Save(partitions []sdk.Partition) ([]sdk.State, error) {
	due := make(map[sdk.Partition]bool, len(partitions))
	for _, partition := range partitions {
		due[partition] = true
	}
	var states wire.States[sdk.State]
	err := t.callWith(wire.Save, func(f wire.Frame) error {
		if partition := sdk.Partition(f.Number); f.Kind == wire.State {
			if !due[partition] {
				return fmt.Errorf("it saved partition %d twice or unasked", partition)
			}
			delete(due, partition)
		}
		return states.Add(f)
	}, partitions)
	if err != nil {
		return nil, err
	}
	return states.List, nil
}

func (t *remote) Restore(states []sdk.State) error {
	// Writing so much waits for the plugin to read.
	t.watchdog.hear()
	t.watchdog.resume()
	err := wire.WriteStates(t.writer, states)
	t.watchdog.pause()
	if err != nil {
		return err
	}
	t.writer.Frame(wire.Restore, 0, nil)
	_, err = t.call(nil)
	return err
}

// Close returns the error of the algorithm's Close, or that it had to be killed. A process
// that had already been given up is only tidied away.
func (t *remote) Close() error {
	defer t.free()
	if t.ended() {
		return nil
	}
	overdue := time.AfterFunc(closeWait, func() {
		if t.process.far != nil { // it is killed when the line's end gets there
			t.process.stop(errCutOff)
		}
		t.process.stop(fmt.Errorf("it did not close within %v and has been killed", closeWait))
	})
	defer overdue.Stop()
	t.writer.Frame(wire.Close, 0, nil)
	_, err := t.call(nil)
	return err
}

func (t *remote) free() {
	t.process.stop(errClosed)
	select {
	case <-t.notesEnded:
	case <-time.After(exitWait):
	}
	t.process.release()
}

func (t *remote) callWith(kind wire.Kind, take func(wire.Frame) error, value any) error {
	if err := t.writer.Value(kind, value); err != nil {
		return err
	}
	_, err := t.call(take)
	return err
}

// call sends the frames gathered and reads the answer. It passes each frame before the last to
// take, which may be nil; an error of take leaves the answer half read, and so ends the process.
func (t *remote) call(take func(wire.Frame) error) (int64, error) {
	t.watchdog.hear()
	t.watchdog.resume()
	defer t.watchdog.pause()
	since := time.Now()
	if err := t.writer.Flush(); err != nil || t.ended() {
		return 0, t.failure(err)
	}
	for t.waited = 0; ; since = time.Now() {
		frame, err := t.reader.Next()
		t.waited += time.Since(since)
		switch {
		case err != nil:
			return 0, t.failure(err)
		case frame.Kind == wire.Done:
			if far := t.process.far; far != nil {
				t.reportTransit(time.Duration(far.transit.Load()))
			}
			return frame.Number, nil
		case frame.Kind == wire.Failed:
			return 0, errors.New(frame.Text())
		case take == nil:
			return 0, t.failure(frame.Unexpected())
		}
		t.watchdog.hear()
		t.watchdog.pause()
		err = take(frame)
		t.watchdog.resume()
		if err != nil {
			t.process.stop(err)
			return 0, fmt.Errorf("%s: %w", t.name, err)
		}
	}
}

func (t *remote) reportTransit(took time.Duration) {
	if host, hears := t.host.(sdk.Distant); hears {
		host.InTransit(took)
	}
}

// failure gives the process up and returns the reason.
func (t *remote) failure(err error) error {
	if errors.Is(err, wire.ErrMalformed) {
		t.process.stop(err)
	}
	return fmt.Errorf("%s: %w", t.name, t.process.lost(err))
}
