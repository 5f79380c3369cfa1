// Package monitoring turns samples of counters into snapshots of observables.
package monitoring

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// Monitor keeps the last few samples. Set its fields before the first call.
type Monitor struct {
	// Sample reads the counters now.
	Sample func(context.Context) (observe.Sample, error)
	// Devices may be nil.
	Devices *Devices
	Log     *slog.Logger

	// Archive has the snapshots of the ticks.
	Archive

	mu      sync.Mutex
	history []reading // oldest first
	// retime is shown every snapshot, so that a new interval need not wait for the old one to pass.
	retime func(*observe.Snapshot)
}

// reading is a sample with the state of the machine at that time.
type reading struct {
	observe.Sample
	machine machine
}

func (r *reading) time() time.Time { return r.Deployed.Time }

// Run publishes a snapshot every tick, or as often as the pipelines ask, until the context ends.
func (m *Monitor) Run(ctx context.Context, tick time.Duration, publish func(*observe.Snapshot)) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	interval := tick
	m.mu.Lock()
	m.retime = func(s *observe.Snapshot) {
		if asked := s.Interval(tick); asked != interval {
			interval = asked
			ticker.Reset(asked)
		}
	}
	m.mu.Unlock()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch snapshot, err := m.observe(ctx, true); {
		case err == nil:
			publish(snapshot)
			m.Add(snapshot)
		case ctx.Err() == nil:
			m.Log.Warn("a tick has no snapshot", "cause", err)
		}
	}
}

// Observe returns a snapshot of this instant.
func (m *Monitor) Observe(ctx context.Context) (*observe.Snapshot, error) {
	return m.observe(ctx, false)
}

func (m *Monitor) observe(ctx context.Context, keep bool) (*observe.Snapshot, error) {
	// Samples are taken one at a time, so that each is later than all of the history.
	m.mu.Lock()
	defer m.mu.Unlock()
	sample, err := m.Sample(ctx)
	if err != nil {
		return nil, err
	}
	now := reading{Sample: sample, machine: readMachine()}
	for len(m.history) > 1 && nearer(now.time().Add(-observe.Lookback), m.history[1].time(), m.history[0].time()) {
		m.history[0] = reading{}
		m.history = m.history[1:]
	}
	snapshot := snapshotOf(now, m.history)
	m.Devices.describe(snapshot)
	if m.retime != nil {
		m.retime(snapshot)
	}
	if keep {
		m.history = append(m.history, now)
	}
	return snapshot, nil
}

// nearer reports whether a is nearer to the target than b is.
func nearer(target, a, b time.Time) bool { return a.Sub(target).Abs() < b.Sub(target).Abs() }

func snapshotOf(now reading, history []reading) *observe.Snapshot {
	snapshot := now.Deployed.Clone()
	for i := range snapshot.Pipelines {
		p := &snapshot.Pipelines[i]
		run, hasRun := now.Runs[p.Name]
		if !hasRun || p.Job != nil || !p.State.HasRecords() {
			continue
		}
		p.Checkpoint, p.Trouble = run.Checkpoint, run.Trouble
		for j, meter := range run.Meters {
			n := &p.Nodes[j]
			n.Counts, n.PIDs, n.Machines, n.Trouble = meter.Earlier.Plus(meter.Counts), meter.PIDs, meter.Machines, meter.Trouble
		}
		if !p.State.AtRest() && !run.Stale {
			measure(p, spansOf(p.Name, now, history))
		}
	}
	if len(history) > 0 && snapshot.Cluster == nil {
		snapshot.Values = now.machine.since(history[0].machine)
	}
	snapshot.Derive()
	return snapshot
}
