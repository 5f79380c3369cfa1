package daemon

import (
	"context"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// sample adds to the coordinator's who leads.
func (h *host) sample(_ context.Context, only ...string) (observe.Sample, error) {
	sample := h.coordinator.Sample(only...)
	if h.office != nil {
		sample.Deployed.Cluster = h.office.describe(sample.Deployed.Cluster)
	}
	return sample, nil
}

// observe asks the monitor, and gives up when ctx ends. So a probe can tell of a layer that is stuck.
func (h *host) observe(ctx context.Context, only ...string) (*observe.Snapshot, error) {
	var snapshot *observe.Snapshot
	var err error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		snapshot, err = h.monitor.Observe(ctx, only...)
	}()
	select {
	case <-answered:
		return snapshot, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
