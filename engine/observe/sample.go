package observe

import "time"

const (
	// Lookback is how far back observables look, where ticks are at least that frequent. A condition that is
	// sustained for as long is judged on what came after it began.
	Lookback = 2 * time.Second
	// ShortestSpan is the least time over which a rate says anything.
	ShortestSpan = 200 * time.Millisecond
)

// Sample is the raw material of a snapshot: what is deployed, and the counters of each node.
type Sample struct {
	Deployed *Snapshot `json:"deployed"`
	// Runs holds the latest run of each pipeline that has had one.
	Runs map[string]Run `json:"runs"`
}

// Run is one run of a pipeline, from when its sources were connected.
type Run struct {
	Began  time.Time `json:"began"`
	Meters []Meter   `json:"meters"` // in the order of the pipeline's nodes
	// Checkpoint and Trouble are as in Pipeline.
	Checkpoint time.Time `json:"checkpoint,omitzero"`
	Trouble    string    `json:"trouble,omitempty"`
	// Stale says that the meters are as they were some time ago, so nothing is known of rates.
	Stale bool `json:"stale,omitempty"`
}

// Meter holds a node's counters. They count from the start of the run, unless they say otherwise.
type Meter struct {
	Counts Counts `json:"counts"`
	// Earlier is what had been handled in the runs that this one resumes.
	Earlier  Counts `json:"earlier,omitzero"`
	Restarts int64  `json:"restarts,omitempty"`
	// Received splits Counts.In by flow, in the order of Node.From.
	Received []int64   `json:"received,omitempty"`
	Bytes    int64     `json:"bytes"`
	Latency  Histogram `json:"latency"`
	Epoch    Epoch     `json:"epoch"`

	// Inherited is the part of a source's read and queued records that was there before it connected.
	Inherited int64 `json:"inherited,omitempty"`
	// Queued is the records that wait for the node now; at a source, those due but not read.
	Queued  int64  `json:"queued"`
	FlatOut bool   `json:"flat_out,omitempty"`
	Trouble string `json:"trouble,omitempty"`
	PIDs    []int  `json:"pids,omitempty"`
	Gauges  Values `json:"gauges,omitempty"` // observables that need no window
	// Machines is as in Node.
	Machines []string `json:"machines,omitempty"`
	// KeyRates holds the records a second that a source has lately read of its busiest keys.
	KeyRates Values `json:"key_rates,omitempty"`
}

// Handled returns the records that the node has finished with.
func (m *Meter) Handled() int64 { return m.Counts.In - m.Counts.Pending }

// Epoch measures a node's work since its last change, as earlier work says nothing about it now.
type Epoch struct {
	Began time.Time `json:"began"`
	// Busy is the time that the finished Records took, over all tasks.
	Records int64         `json:"records"`
	Busy    time.Duration `json:"busy_ns"`
	Tasks   []TaskTime    `json:"tasks,omitempty"`
}

// TaskTime is how one task spent its time, including the call that it is in now.
type TaskTime struct {
	Busy    time.Duration `json:"busy_ns"`
	Blocked time.Duration `json:"blocked_ns"`
}
