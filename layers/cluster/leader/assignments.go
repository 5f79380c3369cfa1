package leader

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/cluster"
)

const assignmentVersion = 1

// assignment is what ZooKeeper holds of a pipeline's latest run. Its fields' names are part of the stored format.
type assignment struct {
	Version int
	// The stamp is 0 until the assignment is stored a second time, as it is that of the first.
	cluster.Run
	Worker  string
	Running bool
	// Resumes says that the next run goes on from the checkpoints, and Finished that the sources have ended.
	Resumes, Finished bool
	// Counts is each node's, when it was last seen.
	Counts []observe.Counts `json:",omitempty"`
}

// run is a pipeline's latest.
type run struct {
	assignment
	// home is nil if the worker was not found to have it.
	home     *peer
	stopping bool
	last     observe.Run
}

func (t *Target) readAssignments() error {
	stored, err := t.Term.Assignments(t.ctx)
	t.runs = map[string]*run{}
	for pipeline, node := range stored {
		r := &run{}
		if err := json.Unmarshal(node.Data, &r.assignment); err != nil || r.Version != assignmentVersion {
			return fmt.Errorf("ZooKeeper's assignment of pipeline %s has version %d, and this program reads %d", pipeline, r.Version, assignmentVersion)
		}
		for _, counts := range r.Counts {
			r.last.Meters = append(r.last.Meters, observe.Meter{Counts: counts})
		}
		t.runs[pipeline] = r
	}
	return err
}

// assign stores a run, and gives a new one its stamp. It waits while ZooKeeper is away.
func (t *Target) assign(r *run) error {
	r.Version, r.Counts = assignmentVersion, nil
	for _, meter := range r.last.Meters {
		r.Counts = append(r.Counts, meter.Earlier.Plus(meter.Counts))
	}
	data, err := json.Marshal(r.assignment)
	if err != nil {
		return err
	}
	stamp, err := t.Term.Assign(t.ctx, r.Pipeline, data)
	if err != nil {
		return fmt.Errorf("noting where pipeline %s runs: %w", r.Pipeline, err)
	}
	r.Stamp = cmp.Or(r.Stamp, stamp)
	t.update(func() { t.runs[r.Pipeline] = new(*r) })
	return nil
}
