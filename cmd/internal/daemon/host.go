package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/cmd/internal/settings"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/bus"
	"github.com/qualimaster/qualimaster/layers/cluster/leader"
	"github.com/qualimaster/qualimaster/layers/coordination"
	"github.com/qualimaster/qualimaster/layers/data/feed"
	"github.com/qualimaster/qualimaster/layers/data/store"
	"github.com/qualimaster/qualimaster/layers/execution"
	"github.com/qualimaster/qualimaster/layers/monitoring"
)

// host is one run of qmd.
type host struct {
	project  project.Project
	settings settings.Settings
	fresh    bool
	isBatch  bool
	model    *model.Model // at the start; the coordinator has the one in force
	scripts  adaptation.Folder
	log      *slog.Logger

	printing sync.Mutex
	out      io.Writer

	bus          *bus.Bus
	worker       *execution.Worker // on one machine
	office       *office           // in a cluster
	remote       *leader.Target    // in a cluster
	coordinator  *coordination.Coordinator
	monitor      *monitoring.Monitor
	loop         *adaptation.Loop
	server       *api.Server
	storage      *store.Storage
	replays      *feed.Desk
	watchDevices func(*model.Model)
	plugins      pluginVersions
	cleanups     []func()
	interrupted  bool // by a signal
}

// run returns once the pipelines are done or, after an interrupt, have stopped.
func (h *host) run(interrupted context.Context) error {
	defer h.cleanUp()
	// The layers outlive the interrupt: they are needed to stop in good order.
	alive, end := context.WithCancel(context.WithoutCancel(interrupted))
	defer end()
	if err := h.wire(alive); err != nil {
		return err
	}
	h.print(fmt.Sprintf("listening on %s; policy revision %s", h.server.URL(), h.loop.Status().Revision))

	// First, so that no status shows a pipeline as stopped before it has started.
	h.coordinator.StartAll()
	var layers errgroup.Group
	layers.Go(h.server.Serve)
	layers.Go(func() error { return h.loop.Run(alive) })
	layers.Go(func() error { h.monitor.Run(alive, h.model.Tick, h.loop.Tick); return nil })
	layers.Go(func() error { h.showProgress(alive); return nil })

	context.AfterFunc(interrupted, h.coordinator.Shutdown)
	if h.settings.Stay {
		<-interrupted.Done()
	}
	h.coordinator.WaitUntilDone()
	h.coordinator.Shutdown()

	h.endFeeds()
	h.server.Close()
	last, err := h.monitor.Observe(alive)
	err = errors.Join(err, h.bus.Settle())
	end()
	if err = errors.Join(err, layers.Wait(), h.bus.Settle()); last == nil {
		return err
	}
	h.print(report.Closing(last, h.worker.Resumes))
	return errors.Join(err, verdict(last, h.project.State()))
}

func (h *host) showProgress(ctx context.Context) {
	began := time.Now()
	for due := time.Tick(h.settings.Progress); ; { // never, if the interval is 0
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
		if snapshot, err := h.monitor.Observe(ctx); err == nil {
			for _, line := range report.Progress(snapshot, time.Since(began)) {
				h.print(line)
			}
		}
	}
}

func (h *host) print(text string) {
	h.printing.Lock()
	defer h.printing.Unlock()
	fmt.Fprintln(h.out, report.Printable(text))
}

func (h *host) later(cleanup func()) { h.cleanups = append(h.cleanups, cleanup) }

func (h *host) cleanUp() {
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
}
