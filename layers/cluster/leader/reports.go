package leader

import (
	"context"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/cluster"
)

// reportPatience is how long a sample waits for a worker.
const reportPatience = 500 * time.Millisecond

// Runs asks all workers at once. A run whose home does not answer in time is as it was last seen, and stale.
func (t *Target) Runs(...string) map[string]observe.Run {
	var awaited []chan struct{}
	t.update(func() {
		for _, r := range t.runs {
			r.last.Stale = r.Running
		}
		for _, p := range t.peers {
			// One that still owes a report is not waited for again.
			if p.present() && p.reporting == nil {
				p.reporting = make(chan struct{})
				awaited = append(awaited, p.reporting)
				go t.askForReport(p, t.machines)
			}
		}
	})
	patience, cancel := context.WithTimeout(t.ctx, reportPatience)
	defer cancel()
	for _, reported := range awaited {
		select {
		case <-reported:
		case <-patience.Done():
		}
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	runs := map[string]observe.Run{}
	for name, r := range t.runs {
		if p := t.Model.Pipeline(name); p != nil && len(p.Nodes) == len(r.last.Meters) {
			reading := r.last
			if reading.Stale {
				reading.Trouble = "its home, worker " + r.Worker + ", does not answer"
			}
			runs[name] = reading
		}
	}
	return runs
}

func (t *Target) askForReport(p *peer, machines []observe.Machine) {
	asked := time.Now()
	var report cluster.Report
	err := p.call("Report", machines, &report)
	took := time.Since(asked)
	t.update(func() {
		close(p.reporting)
		if p.reporting, p.values = nil, report.Values; err != nil {
			return
		}
		if p.ahead == nil && took < reportPatience {
			p.ahead = new(clockAhead(report.Now, asked, took))
		}
		for name, reading := range report.Runs {
			if r := t.runs[name]; r != nil && r.Running && r.home == p && p.ahead != nil {
				r.last = inOurTime(reading, *p.ahead)
				r.last.Stale = took >= reportPatience
			}
		}
	})
}

// clockAhead returns by how much a time that was read during a call lies outside it.
func clockAhead(theirs, asked time.Time, took time.Duration) time.Duration {
	since := theirs.Sub(asked)
	return since - min(max(since, 0), took)
}

// inOurTime keeps a worker's clock from distorting the rates of a run that has just begun.
func inOurTime(run observe.Run, ahead time.Duration) observe.Run {
	run.Began = run.Began.Add(-ahead)
	for i := range run.Meters {
		run.Meters[i].Epoch.Began = run.Meters[i].Epoch.Began.Add(-ahead)
	}
	return run
}
