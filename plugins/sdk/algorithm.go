// Package sdk is all that the author of an algorithm imports. The same Algorithm runs in
// a plugin process or, if it is shipped, in the host.
package sdk

import (
	"context"
	"time"
)

// Implementation is a family together with the code of its members.
type Implementation struct {
	Family Family
	// New starts one task of setup.Member. The context ends if the host gives the task up.
	New func(ctx context.Context, setup Setup) (Algorithm, error)
}

// Setup is what a task knows from its start.
type Setup struct {
	Family string
	Member string
	// Inputs and Outputs are the family's, in its order, with the node's key filled in.
	Inputs  []Port
	Outputs []Port
	// Partitions is the number that all of the node's tasks own together.
	Partitions int
	Params     Values
	Host       Host
	// Device is the address of the device that the model gives a member which is a Bridge.
	Device string
}

// Algorithm is one task of a node. The host calls its methods one at a time.
//
// To switch, scale or checkpoint, the host cuts the stream: every task of the node has then
// seen the input up to the same record and watermark. It calls Save on the old owners of
// partitions, then Assign and Restore on the new owners, then Assign on the old. Large state
// moves a few partitions at a time, so each call should cost only what those partitions hold.
type Algorithm interface {
	// Assign names all the partitions that the task owns from now on, in rising order.
	// It forgets the state of any other. It is called before the first record.
	Assign(owned []Partition) error
	// Process handles records from the input with that index in Setup.Inputs.
	// It must not change in, nor keep it after it returns: the host reuses its columns.
	Process(input int, in *Batch, out Emitter) error
	// Advance says that no record earlier than the watermark will follow; it is EndOfTime
	// when the input has ended. It returns the earliest event time that the task may still emit.
	Advance(watermark int64, out Emitter) (int64, error)
	// Set gives all the parameters after one has changed. On error the old ones stay in force.
	Set(params Values) error
	// Save returns the state of the given partitions and keeps it. It may leave empty ones out.
	Save(partitions []Partition) ([]State, error)
	// Restore takes over saved state, for partitions that Assign has just added.
	Restore(states []State) error
	// Close frees what the task holds. It emits nothing.
	Close() error
}

// Shared stands for the state that every task of a replicated family holds alike.
// The host saves it from one task and restores it, first in the list, into each new one.
const Shared Partition = -1

// State is the saved state of one partition, in the format that Member.State names.
// Once Save has returned it or Restore has been given it, nobody changes its Data.
type State struct {
	Partition Partition
	Data      []byte
}

// Emitter takes a task's results, during the call that it was passed to.
type Emitter interface {
	// Emit sends records to the output with that index in Setup.Outputs. It may wait for room
	// downstream. The batch stays the caller's, to reset and fill again.
	Emit(output int, b *Batch) error
	// Reject makes a dead letter of a row of the batch being processed. Every task of a
	// replicated family must reject the same rows; the host counts each once.
	Reject(row int, cause error)
}

// Host is a task's line to the host. Its methods are safe to call from any goroutine.
type Host interface {
	// Report gives the present value of a quality that Member.Reports names.
	Report(quality string, value float64)
	// Request asks the policy for a change. If it agrees, the change arrives like any other.
	Request(request Request)
	// Progress says that a long call is getting on. A plugin that stays silent past the
	// host's deadline is taken to have hung.
	Progress()
}

// Request is a wish to change a parameter or, if Algorithm is set, the algorithm.
type Request struct {
	// Node is in the same pipeline; empty for the task's own.
	Node      string
	Param     string
	Value     string
	Algorithm string
	Reason    string
	// Subscribe asks instead for the source that the node steers, if any, to give the keys in
	// Value beside those of the model. It replaces the last such request, and may be repeated freely.
	Subscribe bool
}

// Supervised is a Host that wants to hear of restarts. Only the plugin host calls it.
type Supervised interface {
	// Restarting says that the task's process has died or hung, and is being replaced. The call
	// in progress, if any, goes on in the new process, so its time says nothing about its records.
	Restarting(cause error)
}

// Distant is a Host that wants to know how much of a call's time was not the algorithm's. Only the plugin host calls it.
type Distant interface {
	// InTransit says how long the call that is ending has been on its way: to another machine and back,
	// or waiting for a processor.
	InTransit(time.Duration)
}

// Subprocess is a task that the plugin host runs in a process of its own. Its methods are about the
// latest such process, and may be called at any time.
type Subprocess interface {
	PID() int
	// Memory is 0 if it is unknown.
	Memory() int64
	// Machine is empty outside a cluster.
	Machine() string
}
