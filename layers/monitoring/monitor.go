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
	// Sample reads the counters now, of all pipelines or of those named. What it returns is the monitor's.
	Sample func(ctx context.Context, only ...string) (observe.Sample, error)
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
	time    time.Time
	runs    map[string]observe.Run
	machine machine
}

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
			m.Add(snapshot)
			publish(snapshot)
		case ctx.Err() == nil:
			m.Log.Warn("a tick has no snapshot", "cause", err)
		}
	}
}

// Observe returns a snapshot of this instant. If pipelines are named, it may lack the others, and says nothing of the whole.
func (m *Monitor) Observe(ctx context.Context, only ...string) (*observe.Snapshot, error) {
	return m.observe(ctx, false, only...)
}

func (m *Monitor) observe(ctx context.Context, keep bool, only ...string) (*observe.Snapshot, error) {
	// Samples are taken one at a time, so that each is later than all of the history.
	m.mu.Lock()
	defer m.mu.Unlock()
	sample, err := m.Sample(ctx, only...)
	if err != nil {
		return nil, err
	}
	now := reading{time: sample.Deployed.Time, runs: sample.Runs, machine: readMachine()}
	for len(m.history) > 1 && nearer(now.time.Add(-observe.Lookback), m.history[1].time, m.history[0].time) {
		m.history[0] = reading{}
		m.history = m.history[1:]
	}
	snapshot := sample.Deployed
	snapshot.Time = now.time.Round(0) // the policy is to reckon with the clock that a recording has
	fill(snapshot, now, m.history)
	m.Devices.describe(snapshot)
	if m.retime != nil && len(only) == 0 {
		m.retime(snapshot)
	}
	if keep {
		m.history = append(m.history, now)
	}
	return snapshot, nil
}

// nearer reports whether a is nearer to the target than b is.
func nearer(target, a, b time.Time) bool { return a.Sub(target).Abs() < b.Sub(target).Abs() }

// fill gives what is deployed its counts and observables.
func fill(snapshot *observe.Snapshot, now reading, history []reading) {
	for i := range snapshot.Pipelines {
		p := &snapshot.Pipelines[i]
		run, hasRun := now.runs[p.Name]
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
}
