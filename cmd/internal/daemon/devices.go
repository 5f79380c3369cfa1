package daemon

import (
	"context"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/monitoring"
	"github.com/qualimaster/qualimaster/plugins/fpga/device"
)

const probeDeadline = 2 * time.Second

// watcher returns a function that watches a model's devices, in place of those before.
func watcher(ctx context.Context, devices *monitoring.Devices) func(*model.Model) {
	var mu sync.Mutex
	stop := func() {}
	return func(m *model.Model) {
		mu.Lock()
		defer mu.Unlock()
		stop()
		stop = devices.Watch(ctx, m.Devices, min(m.Tick, time.Second))
	}
}

func probeDevice(ctx context.Context, d spec.Device) (observe.Device, error) {
	status, err := device.Probe(ctx, d.Address, probeDeadline)
	return observe.Device{Engines: int(status.Engines), FreeEngines: int(status.Free), Load: float64(status.Load)}, err
}
