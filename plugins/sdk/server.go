package sdk

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/plugins/internal/wire"
)

// server answers the host's calls to one task.
type server struct {
	implementations []Implementation
	reader          *wire.Reader
	notifier        *notifier

	algorithm Algorithm
	cancel    context.CancelFunc
	inputs    []*wire.Codec
	answer    answer
	arriving  wire.States[State]
}

func newServer(implementations []Implementation, calls io.ReadWriter, notifier *notifier) *server {
	return &server{
		implementations: implementations,
		reader:          wire.NewReader(calls),
		notifier:        notifier,
		answer:          answer{writer: wire.NewWriter(calls), host: notifier},
	}
}

// serve returns only when the line to the host has failed.
func (s *server) serve() error {
	for {
		if err := s.next(); err != nil {
			return fmt.Errorf("lost the host: %w", err)
		}
	}
}

func (s *server) next() error {
	frame, err := s.reader.Next()
	if err != nil {
		return err
	}
	if frame.Kind == wire.State || frame.Kind == wire.MoreState {
		s.notifier.Progress()
		return s.arriving.Add(frame)
	}
	if (frame.Kind == wire.New) != (s.algorithm == nil) {
		return frame.Unexpected()
	}
	s.answer.began = time.Now()
	result, err := s.call(frame)
	return s.answer.end(result, err)
}

func (s *server) call(frame wire.Frame) (result int64, err error) {
	switch frame.Kind {
	case wire.New:
		return 0, withValue(frame, s.start)
	case wire.Assign:
		return 0, withValue(frame, s.algorithm.Assign)
	case wire.Process:
		in, err := wire.ReadBatch(s.inputs, frame)
		if err != nil {
			return 0, err
		}
		s.answer.rows = in.Len()
		err = s.algorithm.Process(int(frame.Number), in, &s.answer)
		return int64(time.Since(s.answer.began)), err
	case wire.Advance:
		return s.algorithm.Advance(frame.Number, &s.answer)
	case wire.Set:
		return 0, withValue(frame, s.algorithm.Set)
	case wire.Save:
		return 0, withValue(frame, s.save)
	case wire.Restore:
		states := s.arriving.List
		s.arriving = wire.States[State]{}
		return 0, s.algorithm.Restore(states)
	case wire.Close:
		defer s.notifier.flush()
		s.cancel()
		return 0, s.algorithm.Close()
	}
	return 0, frame.Unexpected()
}

func withValue[T any](frame wire.Frame, method func(T) error) error {
	var value T
	if err := frame.Decode(&value); err != nil {
		return err
	}
	return method(value)
}

func (s *server) start(setup wire.Setup) (err error) {
	at := slices.IndexFunc(s.implementations, func(i Implementation) bool { return i.Family.Name == setup.Family })
	if at < 0 {
		return fmt.Errorf("no family %q is served", setup.Family)
	}
	s.inputs, s.answer.outputs = wire.NewCodecs(setup.Inputs), wire.NewCodecs(setup.Outputs)
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	s.algorithm, err = s.implementations[at].New(ctx, Setup{
		Family: setup.Family, Member: setup.Member,
		Inputs: setup.Inputs, Outputs: setup.Outputs,
		Partitions: setup.Partitions, Params: setup.Params, Host: s.notifier, Device: setup.Device,
	})
	if err == nil && s.algorithm == nil {
		return fmt.Errorf("the New function of family %s returned no algorithm", setup.Family)
	}
	return err
}

func (s *server) save(partitions []Partition) error {
	states, err := s.algorithm.Save(partitions)
	if err != nil {
		return err
	}
	return wire.WriteStates(s.answer.writer, states)
}

// answer is the Emitter of a task in a plugin.
type answer struct {
	writer  *wire.Writer
	host    Host
	outputs []*wire.Codec
	began   time.Time
	rows    int   // of the batch being processed
	misuse  error // the first of this call; it fails the call even if the task ignores it
}

func (a *answer) Emit(output int, b *Batch) error {
	if output < 0 || output >= len(a.outputs) {
		return a.misused(fmt.Errorf("cannot emit to output %d: the family has %d, numbered from 0", output, len(a.outputs)))
	}
	a.showProgress()
	codec := a.outputs[output]
	err := codec.Check(b)
	for row := 0; err == nil && row < b.Len(); {
		row, err = codec.Write(a.writer, wire.Emit, output, b, row)
	}
	if err != nil {
		return a.misused(fmt.Errorf("cannot emit to output %d: %w", output, err))
	}
	return nil
}

func (a *answer) Reject(row int, cause error) {
	if row < 0 || row >= a.rows {
		_ = a.misused(fmt.Errorf("cannot reject row %d: the call has %d rows", row, a.rows))
		return
	}
	a.showProgress()
	a.writer.Text(wire.Reject, int64(row), fmt.Sprint(cause))
}

// showProgress spares a short call the note, which would wake both processes once more.
func (a *answer) showProgress() {
	if time.Since(a.began) > notifyEvery {
		a.host.Progress()
	}
}

func (a *answer) misused(err error) error {
	if a.misuse == nil {
		a.misuse = err
	}
	return err
}

// end closes the answer to a call and sends it.
func (a *answer) end(result int64, err error) error {
	if err == nil {
		err = a.misuse
	}
	if err != nil {
		a.writer.Text(wire.Failed, 0, err.Error())
	} else {
		a.writer.Frame(wire.Done, result, nil)
	}
	a.rows, a.misuse = 0, nil
	return a.writer.Flush()
}
