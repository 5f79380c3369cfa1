package monitoring

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// Devices keeps asking the model's devices how they are, so that no snapshot waits for one.
type Devices struct {
	// Probe returns a device's engines and load, within a deadline of its own.
	Probe  func(context.Context, spec.Device) (observe.Device, error)
	Notify func(event.Event)
	Log    *slog.Logger

	mu     sync.Mutex
	latest []observe.Device
}

// Watch returns once each device has been asked. It goes on asking until the context ends or stop is called,
// after which it may be called again.
func (d *Devices) Watch(ctx context.Context, devices []spec.Device, interval time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	d.mu.Lock()
	d.latest = make([]observe.Device, len(devices))
	for i, device := range devices {
		d.latest[i].Device = device
	}
	d.mu.Unlock()
	var asked, watching sync.WaitGroup
	asked.Add(len(devices))
	for i, device := range devices {
		watching.Go(func() {
			d.ask(ctx, i, device, true)
			asked.Done()
			for due := time.Tick(interval); ; {
				select {
				case <-ctx.Done():
					return
				case <-due:
					d.ask(ctx, i, device, false)
				}
			}
		})
	}
	asked.Wait()
	return func() { cancel(); watching.Wait() }
}

func (d *Devices) ask(ctx context.Context, i int, device spec.Device, first bool) {
	now, err := d.Probe(ctx, device)
	if ctx.Err() != nil {
		return
	}
	level, change := slog.LevelInfo, fmt.Sprintf("device %s is available, with %d engines", device.Name, now.Engines)
	if err != nil {
		now = observe.Device{Trouble: err.Error()}
		level, change = slog.LevelWarn, fmt.Sprintf("device %s is away: %v", device.Name, err)
	}
	now.Device, now.Available = device, err == nil

	d.mu.Lock()
	before := d.latest[i]
	d.latest[i] = now
	d.mu.Unlock()
	if first || now.Available != before.Available || now.Engines != before.Engines {
		d.Log.Log(ctx, level, change)
		if !first {
			d.Notify(event.Event{Kind: event.ResourceChanged, Device: device.Name, Reason: change})
		}
	}
}

// describe gives a snapshot the devices, and each node that could use one the engines that it lacks.
func (d *Devices) describe(s *observe.Snapshot) {
	if d == nil {
		return
	}
	d.mu.Lock()
	s.Devices = slices.Clone(d.latest)
	d.mu.Unlock()
	for i := range s.Pipelines {
		for j := range s.Pipelines[i].Nodes {
			n := &s.Pipelines[i].Nodes[j]
			for _, device := range s.Devices {
				if slices.ContainsFunc(n.Algorithms, func(m spec.Member) bool { return m.Device == device.Device }) {
					n.Values[observe.MissingEngines] = missingEngines(n, device)
				}
			}
		}
	}
}

func missingEngines(n *observe.Node, device observe.Device) float64 {
	tasks := float64(n.Parallelism)
	if !device.Available {
		return tasks
	}
	held := math.Round(tasks * n.Values[spec.OnDevice])
	return max(0, tasks-held-float64(device.FreeEngines))
}
