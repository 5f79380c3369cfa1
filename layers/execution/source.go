package execution

import (
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// source is the one task of a source node.
type source struct {
	node       *node
	gate       *gate
	connection sdk.Source
	shed       sieve
	keys       *keyCounter

	// These change in a turn at the gate, together with the inboxes ahead.
	position sdk.Position
	ended    bool
}

func (s *source) gateway() *gate { return s.gate }

func (s *source) open(from *checkpoint.Node) error {
	n := s.node
	w := n.run.worker
	opening, err := w.opening(n.run.pipeline, n.Node, n.deployed.Parameters, from.Position)
	if err != nil {
		return err
	}
	connection, err := w.sourceOf(n.run.model, n.Node).Open(opening)
	if err == nil {
		s.connection, s.position, s.ended = connection, from.Position, from.Ended
	}
	return err
}

// work reads until the source ends, or the run is stopped or fails.
func (s *source) work() {
	r, out := s.node.run, newOutlet(s.node)
	out.ahead = s.node.inboxesAhead()
	s.node.meter.beginEpoch(out.clock)
	for !s.ended && r.reading.Err() == nil {
		reading, took, err := s.read(out)
		wasAnchored := s.anchored()
		s.gate.pass(func() {
			if s.ended = errors.Is(err, io.EOF); err == nil {
				err = s.forward(reading, took, out)
			}
			if err != nil && !s.ended && !errors.Is(err, r.reading.Err()) {
				r.fail(s.node, err)
			}
		})
		if c := r.checkpoints; !wasAnchored && s.anchored() && c.enabled() {
			_ = c.take(r.reading, func() {}) // the next one does as well, or reports why not
		}
		if !r.checkpoints.enabled() {
			s.release(s.position)
		}
		out.awaitRoom(nil, r.reading.Done())
	}
	if s.ended {
		s.gate.pass(func() { s.node.announce(watermark{time: record.EndOfTime, due: time.Now()}) })
	}
}

// anchored tells whether the source has a place at a server, which a new start might not find again.
func (s *source) anchored() bool {
	_, remote := s.connection.(sdk.Remote)
	return remote && len(s.position) > 0
}

func (s *source) read(out *outlet) (reading sdk.Reading, took time.Duration, err error) {
	read := func() (err error) {
		reading, err = s.connection.Read(s.node.run.reading)
		return err
	}
	if _, paced := s.connection.Backlog(); paced {
		err = read() // mostly waiting, which is not work
	} else {
		took, err = out.clock.time(read)
	}
	return reading, took, err
}

func (s *source) forward(reading sdk.Reading, took time.Duration, out *outlet) error {
	n, rejected := s.node, len(reading.Rejected)
	n.meter.arrived(reading.Batch.Len()+rejected, reading.Batch.Size())
	s.keys.count(reading.Batch)
	if err := n.bury(reading.Rejected); err != nil {
		return err
	}
	n.meter.handled(rejected, 0, reading.Due)
	out.in = parcel{batch: s.shed.apply(n, 0, reading.Batch), due: reading.Due}
	n.finish(call{in: out.in, emitted: out.in.rows(), rejected: rejected, took: took})
	if err := out.Emit(0, out.in.batch); err != nil {
		return err
	}
	n.announce(watermark{time: reading.Watermark, due: reading.Due})
	s.position = append(s.position[:0], reading.Position...)
	return nil
}

func (s *source) change(present, next observe.Node) error {
	if maps.Equal(present.Parameters, next.Parameters) {
		return nil
	}
	return s.connection.Set(next.Parameters)
}

func (s *source) save(into *checkpoint.Node) error {
	into.Position, into.Ended, into.Anchored = slices.Clone(s.position), s.ended, s.anchored()
	return nil
}

func (s *source) describe(m *observe.Meter) {
	if s.node.run.reading.Err() != nil {
		return
	}
	backlog, paced := s.connection.Backlog()
	m.Queued, m.FlatOut, m.KeyRates = backlog, !paced, s.keys.read(time.Now())
	if remote, is := s.connection.(sdk.Remote); is {
		arrived, trouble := remote.Condition()
		m.Inherited = m.Counts.In + backlog - arrived
		if trouble != nil {
			m.Trouble = trouble.Error()
		}
	}
}

func (s *source) close() error {
	if s.connection == nil {
		return nil
	}
	return s.connection.Close()
}
