package daemon

import (
	"net"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/console"
)

// listenWithConsole opens the API's port. If any free one will do, it first tries the one on which
// a browser may be waiting for the host to come back.
func (h *host) listenWithConsole(access api.Access, backend api.Backend) (*api.Server, error) {
	state := h.project.State()
	backend.Console = api.Console{Pages: console.Pages(), CockpitFile: state.Cockpits(), Linked: func() {
		if err := state.KeepConsolePort(h.server.URL()); err != nil {
			h.log.Warn("the console may not find the host after a restart", "cause", err)
		}
	}}
	if host, port, _ := net.SplitHostPort(h.settings.Listen); port == "0" {
		if last, err := state.ConsolePort(); err == nil {
			if server, err := api.Listen(net.JoinHostPort(host, last), access, backend); err == nil {
				return server, nil
			}
		}
	}
	return api.Listen(h.settings.Listen, access, backend)
}
