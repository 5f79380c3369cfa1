package execution

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
	"github.com/qualimaster/qualimaster/layers/execution/shed"
)

// node is a node of a running pipeline.
type node struct {
	*model.Node
	run     *run
	station station // nil for a filter or map
	inbox   *inbox  // nil also for a source
	cycle   *cycle
	readers []reader
	meter   *meter
	transit transit
	taps    []*tap // of each output; a sink has one

	changing sync.Mutex // held through a change
	deployed observe.Node
	standby  standby
	shedder  atomic.Pointer[shed.Shedder]
	tracing  atomic.Bool

	mu        sync.Mutex
	flowMarks []int64
}

// station is a node that moves records by itself: a source, a stage or a sink.
type station interface {
	// open makes it ready to go on from a checkpoint's node, which is empty for a fresh start.
	open(from *checkpoint.Node) error
	// change gives it the algorithm, size and parameters of next.
	change(present, next observe.Node) error
	gateway() *gate
	// save is called in a cut.
	save(into *checkpoint.Node) error
	describe(*observe.Meter)
	close() error
}

func newNode(r *run, declared *model.Node, deployed observe.Node, onCycle *cycle) *node {
	n := &node{Node: declared, run: r, deployed: deployed, cycle: onCycle, meter: newMeter(len(declared.Flows))}
	switch n.Kind {
	case observe.Source:
		n.station = &source{node: n, gate: newGate(nil), keys: newKeyCounter(n.Volume, n.Outputs[0].Schema, time.Now())}
	case observe.Sink:
		n.inbox = newInbox(n)
		n.station = &sink{node: n, gate: newGate(nil)}
	case observe.Window, observe.Family:
		n.inbox = newInbox(n)
		n.station = newStage(n)
	}
	if onCycle != nil && n.inbox != nil {
		onCycle.inboxes = append(onCycle.inboxes, n.inbox)
	}
	return n
}

func (n *node) subject() string { return observe.Subject(n.run.pipeline, n.Name) }

// blame names the node in an error, if there is one.
func (n *node) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", n.subject(), err)
}

// warn reports a fault that the node gets over.
func (n *node) warn(what string, cause error) {
	n.run.worker.Log.Warn(what, "node", n.subject(), "cause", cause)
	n.run.worker.Notify(event.Event{Kind: event.Fault, Subject: n.subject(), Reason: cause.Error()})
}

// change returns how the node was before. It is all or nothing: what could fail comes first.
func (n *node) change(next observe.Node) (present observe.Node, err error) {
	n.changing.Lock()
	defer n.changing.Unlock()
	asked, present, shedder := time.Now(), n.deployed, n.shedder.Load()
	if n.run.dealing.Err() != nil {
		return present, errEnded
	}
	if next.Shedding != present.Shedding {
		if shedder, err = shed.New(n.run.declared, n.Node, next.Shedding); err != nil {
			return present, err
		}
	}
	if n.meter.beginChange(); n.station != nil {
		if err := n.station.change(present, next); err != nil {
			return present, err
		}
	}
	n.deployed = next
	n.shedder.Store(shedder)
	n.tracing.Store(next.Tracing)
	n.meter.changed(time.Since(asked))
	n.standby.stock(n)
	return present, nil
}

// open prepares the node as it is deployed.
func (n *node) open(from *checkpoint.Node) error {
	shedder, err := shed.New(n.run.declared, n.Node, n.deployed.Shedding)
	if err != nil {
		return err
	}
	n.shedder.Store(shedder)
	n.tracing.Store(n.deployed.Tracing)
	n.meter.resume(from.Counts)
	n.openTaps(from.Counts.Out)
	if n.station == nil {
		return nil
	}
	if n.inbox != nil {
		if err := n.inbox.restore(from.Queued); err != nil {
			return err
		}
	}
	return n.station.open(from)
}

// deadLetter describes one rejected row.
func deadLetter(b *record.Batch, row int, cause error) record.DeadLetter {
	one := record.NewBatch(b.Schema)
	one.AppendRange(b, row, row+1)
	return record.DeadLetter{Record: one, Cause: cause.Error()}
}

// rejection describes a rejected row of an input, which can be sent to it again.
func (n *node) rejection(input int, b *record.Batch, row int, cause error) record.DeadLetter {
	letter := deadLetter(b, row, cause)
	letter.Input = n.Inputs[input].Name
	return letter
}

func (n *node) bury(letters []record.DeadLetter) error {
	if len(letters) == 0 {
		return nil
	}
	for i := range letters {
		letters[i].Pipeline, letters[i].Node = n.run.pipeline, n.Name
	}
	if err := n.run.worker.DeadLetters.Write(letters); err != nil {
		return fmt.Errorf("storing dead letters: %w", err)
	}
	n.meter.buried(len(letters))
	return nil
}

func (n *node) read() observe.Meter {
	reading := n.meter.read()
	if n.inbox != nil {
		reading.Queued = reading.Counts.Pending
	}
	if n.station != nil {
		n.station.describe(&reading)
	}
	return reading
}
