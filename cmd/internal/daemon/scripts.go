package daemon

import (
	"github.com/qualimaster/qualimaster/cmd/internal/workbench"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/bus"
)

// workbenches gives each request about the scripts the host as it stands then.
func (h *host) workbenches() func(api.Holder) (api.Workbench, error) {
	shared := workbench.NewShared()
	return func(holder api.Holder) (api.Workbench, error) {
		return &workbench.Workbench{
			Shared: shared, Holder: holder, Project: h.project, Model: h.coordinator.Model(), Scripts: h.scripts, Write: h.writeScripts,
			Observe: bus.Observe.Asker(h.bus), Policy: bus.Policy.Asker(h.bus), Order: bus.Orders.Asker(h.bus),
		}, nil
	}
}
