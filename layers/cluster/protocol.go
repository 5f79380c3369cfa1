// Package cluster is what the leader and the workers of a cluster say to each other.
//
// Each pipeline has a home: the worker that runs its sources, queues and sinks, and takes its
// checkpoints. Its tasks are processes on any worker. The leader calls each worker over one line.
package cluster

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// The services of a worker, for which it takes lines.
const (
	// Control is net/rpc in JSON, whose first call is Greet.
	Control = "control"
	Task    = "task"
	// Tap takes a Listening, and then gives record.Excerpt values, all in gob.
	Tap = "tap"
)

// Folder names a pipeline's folder in the vault.
func Folder(pipeline string) string { return "pipeline/" + pipeline }

// Nothing is the argument or result of a call that has none.
type Nothing = struct{}

// Run names one run of a pipeline. The stamp rises from each to the next, and fences the earlier ones.
type Run struct {
	Pipeline string
	Stamp    int64
}

// Greeting begins a leader's calls, and ends those of any earlier leader.
type Greeting struct {
	Epoch int64
	// Expected is the runs that the worker may keep. It ends any other.
	Expected []Run
}

// Welcome is the answer to a Greeting.
type Welcome struct {
	// Kept has the nodes of the expected runs that the worker does have, by pipeline.
	Kept map[string][]Deployment
}

// Launching starts the tasks of a run.
type Launching struct {
	Run
	// Fresh forgets the pipeline's checkpoints first.
	Fresh bool
	Nodes []Deployment
}

// Change is about one node of a run.
type Change struct {
	Run
	Node Deployment
}

// Outcome is how a run has ended.
type Outcome struct {
	// Finished says that its sources have ended. A run that has neither finished nor failed can go on.
	Finished bool
	Failure  string
	Last     observe.Run
}

// Report is a worker's answer when the leader tells it of the cluster's machines.
type Report struct {
	Now    time.Time
	Values observe.Values
	Runs   map[string]observe.Run
}

// Previewing asks what the candidate for the next model would make of a pipeline.
type Previewing struct {
	Pipeline string
	Resumes  bool
}

// Preview is the answer to that. Faults would keep the pipeline from starting even afresh.
type Preview struct {
	model.Prospect
	Faults fault.List
}

// Listening asks for the records of an output, after the one with a number, or with 0 for the next.
type Listening struct {
	Subject string
	Output  int
	After   int64
}
