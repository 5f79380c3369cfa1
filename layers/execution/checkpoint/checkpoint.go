// Package checkpoint stores what a pipeline needs to go on from one point of its streams.
package checkpoint

import (
	"fmt"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Checkpoint is a pipeline at one instant. Its fields' names are part of the stored format.
type Checkpoint struct {
	Taken       time.Time
	DeadLetters sdk.Position
	Nodes       map[string]*Node
}

// Node is one node of a checkpoint.
type Node struct {
	// Shape is the facts of the model that the rest depends on, by name; nil for a filter or map.
	Shape  map[string]string
	Counts observe.Counts

	// Of a source or sink.
	Position sdk.Position
	Ended    bool
	// Anchored says that a source's position counts even if it has read nothing.
	Anchored bool
	// Outbox is how many of the first queued records a sink that commits may have delivered.
	Outbox int
	// Changed is a sink's parameters that were not the model's. The position may depend on them.
	Changed spec.Values

	// Of a window or family.
	Algorithm string
	Format    string // of the algorithm's state
	Watermark int64
	States    []sdk.State
	Weights   []int64
	// Spilled is the sorted records on the disk, in order of arrival. They came before those queued.
	Spilled []Spill

	// Queued is what had reached the node and was not handled, in order.
	Queued []Parcel
}

// Parcel is some queued records of one input, if any, then the watermark that holds after them.
type Parcel struct {
	Input     int
	Rows      int
	Packed    []byte
	Watermark int64
}

// Unpack gives its records to a batch of the input's schema.
func (p Parcel) Unpack(into *record.Batch) error {
	if !into.Unpack(p.Packed, p.Rows) {
		return fmt.Errorf("its queued records are not of %s", into.Schema)
	}
	return nil
}
