package daemon

import (
	"context"
	"os"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/bus"
	"github.com/qualimaster/qualimaster/layers/cluster/keeper"
	"github.com/qualimaster/qualimaster/layers/cluster/leader"
	"github.com/qualimaster/qualimaster/layers/cluster/provision"
)

// wireClusterTarget is wireExecution for a leader. It returns once it knows what the workers run.
func (h *host) wireClusterTarget(ctx context.Context, l *links, term *keeper.Term) (err error) {
	h.remote, err = leader.Open(ctx, leader.Config{
		Model: h.model, Keeper: l.keeper, Term: term, Exchange: l.exchange, FilesOf: h.settings.FilesOf,
		Provisioner: h.provisioner(), Notify: bus.Events.Publisher(h.bus), Log: h.log,
	})
	if err != nil {
		return err
	}
	return bus.Resend.Serve(ctx, h.bus, h.remote.Resend)
}

func (h *host) provisioner() *provision.Provisioner {
	self, _ := os.Executable() // only a program that starts workers on this machine needs it
	return &provision.Provisioner{
		Program: h.settings.Provisioner, Limit: h.settings.ProvisionLimit, Dir: h.project.Dir,
		Env: append(h.settings.ForWorkers(), "QMD="+self), Log: h.log,
	}
}

func (h *host) probeDevice(ctx context.Context, device spec.Device) (observe.Device, error) {
	if h.remote == nil {
		return probeDevice(ctx, device)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*probeDeadline)
	defer cancel()
	return h.remote.Probe(ctx, device.Name)
}
