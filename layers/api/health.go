package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

const probeTimeout = 5 * time.Second

// probe answers a supervisor's check. It needs no token, so it names nothing of the project.
type probe struct {
	path, doc string
	check     func(context.Context) (wrong string)
}

func (b Backend) probes() []probe {
	health, readiness := b.health, b.readiness
	if b.Relay != nil {
		health, readiness = b.Relay.health, b.Relay.readiness
	}
	return []probe{{"/healthz", "Whether the host is alive", health}, {"/readyz", "Whether the host is ready", readiness}}
}

func (p probe) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	if wrong := p.check(ctx); wrong != "" {
		http.Error(w, wrong, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// health fails only for what a restart could mend, which a broken script or pipeline is not.
func (b Backend) health(ctx context.Context) (wrong string) {
	var one []string
	if all := b.Model().Pipelines; len(all) > 0 {
		one = []string{all[0].Name}
	}
	if _, err := b.Observe(ctx, one...); err != nil {
		return "monitoring does not answer"
	}
	if _, err := b.Policy(ctx); err != nil {
		return "adaptation does not answer"
	}
	return ""
}

// readiness holds once every pipeline runs, or has been stopped or run to its end.
func (b Backend) readiness(ctx context.Context) (wrong string) {
	snapshot, err := b.Observe(ctx)
	if err != nil {
		return "monitoring does not answer"
	}
	for _, p := range snapshot.Pipelines {
		if p.State != observe.Started && p.State != observe.Stopped {
			return "a pipeline is in state " + string(p.State)
		}
	}
	return ""
}
