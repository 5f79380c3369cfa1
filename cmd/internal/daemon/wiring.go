package daemon

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/studio"
	"github.com/qualimaster/qualimaster/cmd/internal/version"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/bus"
	"github.com/qualimaster/qualimaster/layers/coordination"
	"github.com/qualimaster/qualimaster/layers/data"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
	"github.com/qualimaster/qualimaster/layers/monitoring"
	pluginhost "github.com/qualimaster/qualimaster/plugins/host"
)

// traceMiB is the size at which the trace is begun anew. One older file is kept.
const traceMiB = 64

// wire makes each layer and connects it to the bus. Nothing flows yet, and no output is touched.
func (h *host) wire(ctx context.Context) error {
	if err := h.project.CheckConnectors(h.model).Err(); err != nil {
		return err
	}
	release, err := h.project.State().Claim()
	if err != nil {
		return err
	}
	h.later(release)
	if err := h.project.State().SetClustered(false); err != nil {
		return err
	}
	return h.wireLayers(ctx, h.wireExecution)
}

func (h *host) wireLayers(ctx context.Context, wireTarget func(context.Context) error) (err error) {
	h.later(h.storage.Close)
	if err := h.checkStorage(); err != nil {
		return err
	}
	if h.bus, err = bus.Open(h.log); err != nil {
		return err
	}
	h.later(h.bus.Close)

	for _, wire := range []func(context.Context) error{wireTarget, h.wireCoordination, h.wireRecords, h.wireMonitoring, h.wireAdaptation, h.wireAPI} {
		if err := wire(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (h *host) wireExecution(ctx context.Context) error {
	state := h.project.State()
	deadLetters := data.NewDeadLetters(state.DeadLetters())
	h.later(func() { _ = deadLetters.Close() }) // each write has reported its own error
	launcher := &pluginhost.Launcher{Shipped: project.Families(), Log: h.log, Deadline: h.settings.PluginDeadline}
	if err := h.plugins.open(h.project.Dir, launcher); err != nil {
		return err
	}

	trace, closeTrace := openTrace(state)
	h.later(closeTrace)

	w := h.project.NewWorker(h.model, launcher, h.storage)
	w.Checkpoints, w.CheckpointInterval = checkpoint.Store{Dir: state.Checkpoints()}, h.settings.Checkpoints
	w.StartMember, w.DeadLetters, w.SinkPatience = h.plugins.start, deadLetters, h.settings.SinkPatience
	w.Notify, w.Log, w.Trace = bus.Events.Publisher(h.bus), h.log, trace
	h.worker = w
	if err := w.Prepare(h.fresh); err != nil {
		return err
	}
	var refusals fault.List
	for _, p := range h.model.Pipelines {
		if w.Resumes(p.Name) {
			refusals = append(refusals, w.Check(p.Name)...)
		}
	}
	if len(refusals) > 0 {
		return refusals.Err()
	}
	return bus.Resend.Serve(ctx, h.bus, h.resender(deadLetters))
}

func openTrace(state project.State) (trace *slog.Logger, closeTrace func()) {
	file := &lumberjack.Logger{Filename: state.Trace(), MaxSize: traceMiB, MaxBackups: 1}
	return slog.New(slog.NewJSONHandler(file, nil)), func() { _ = file.Close() } // it buffers nothing
}

func (h *host) wireCoordination(context.Context) error {
	file := h.project.State().Journal()
	if h.fresh {
		if err := os.RemoveAll(file); err != nil {
			return err
		}
	}
	journal, err := coordination.OpenJournal(file, h.log)
	if err != nil {
		return exit.With(exit.WrongUsage, err)
	}
	var target coordination.Target = h.worker
	if h.office != nil {
		target, journal.Tenure = h.remote, h.office
	}
	routed := h.route(target)
	h.coordinator = coordination.New(h.model, routed, journal, bus.Events.Publisher(h.bus))
	h.coordinator.Jobs = routed.jobs
	return bus.Plans.Subscribe(h.bus, h.coordinator.Enact)
}

func (h *host) wireMonitoring(ctx context.Context) error {
	devices := &monitoring.Devices{Probe: h.probeDevice, Notify: bus.Events.Publisher(h.bus), Log: h.log}
	h.watchDevices = watcher(ctx, devices)
	h.watchDevices(h.model)
	h.later(func() { h.watchDevices(&model.Model{}) })
	h.monitor = &monitoring.Monitor{Sample: h.sample, Devices: devices, Log: h.log}
	return bus.Past.Serve(ctx, h.bus, h.monitor.Past)
}

func (h *host) wireAdaptation(ctx context.Context) (err error) {
	sandbox := bindings.NewSandbox()
	h.later(func() { _ = sandbox.Close() }) // it keeps nothing
	h.loop, err = adaptation.New(adaptation.Config{
		Model: h.model, Scripts: h.scripts, StateDir: h.project.State().Dir, Compile: project.Compiler(sandbox),
		Observe: h.observe, Enact: bus.Plans.Publisher(h.bus),
		Decided: bus.Decided.Publisher(h.bus), Test: project.Tester(h.scripts), ReadHistory: data.ReadHistory, Log: h.log,
	})
	if err != nil {
		return err
	}
	return errors.Join(
		bus.Decided.Subscribe(h.bus, func(d engine.Decision) { h.print(d.String()) }),
		bus.Events.Subscribe(h.bus, h.loop.Notify),
		bus.Orders.Serve(ctx, h.bus, binding(h.office, h.loop.Order)),
		bus.Requests.Serve(ctx, h.bus, binding(h.office, h.loop.Request)),
		bus.Profile.Serve(ctx, h.bus, func(_ context.Context, subject string) (*profile.Profile, error) { return h.loop.Profile(subject), nil }),
		bus.Teach.Serve(ctx, h.bus, binding(h.office, func(ctx context.Context, lessons profile.Book) (struct{}, error) {
			return struct{}{}, h.loop.Teach(ctx, lessons)
		})),
		bus.Forecasts.Serve(ctx, h.bus, h.loop.Forecasts),
		bus.Policy.Serve(ctx, h.bus, always(h.loop.Status)),
		bus.Details.Serve(ctx, h.bus, always(h.loop.Details)),
		bus.Tactics.Serve(ctx, h.bus, always(h.loop.Tactics)),
		bus.Decisions.Serve(ctx, h.bus, func(_ context.Context, q engine.DecisionQuery) ([]engine.Decision, error) {
			return h.loop.Decisions(q), nil
		}),
	)
}

func (h *host) wireAPI(context.Context) error {
	decided := api.NewDecisionCounter()
	if err := bus.Decided.Subscribe(h.bus, decided.Count); err != nil {
		return err
	}
	serve := h.openAPI
	if h.office != nil {
		serve = h.offerAPI
	}
	return serve(api.Backend{
		Version:   version.String(),
		Past:      bus.Past.Asker(h.bus),
		Studio:    studio.For(h.project, h.coordinator.Model, h.log),
		UsePlugin: h.usePlugin, Apply: h.applyFolder, Workbench: h.workbenches(),
		Model: h.coordinator.Model, Request: bus.Requests.Asker(h.bus), Forecasts: bus.Forecasts.Asker(h.bus),
		Listen:     func(asked api.Listening) (api.Feed, error) { return h.listen(asked) },
		ReadReplay: func(subject, ticket string) (api.Feed, error) { return h.replays.Open(subject, ticket) },
		Observe:    h.observe, Policy: bus.Policy.Asker(h.bus), Details: bus.Details.Asker(h.bus),
		Dead: h.listDead, Resend: bus.Resend.Asker(h.bus), Profile: bus.Profile.Asker(h.bus), Teach: bus.Teach.Asker(h.bus),
		Tactics: bus.Tactics.Asker(h.bus), Decisions: bus.Decisions.Asker(h.bus), Order: bus.Orders.Asker(h.bus), Decided: decided,
	})
}

func (h *host) openAPI(backend api.Backend) error {
	access, err := h.access()
	if err != nil {
		return err
	}
	if h.server, err = h.listenWithConsole(access, backend); err != nil {
		return exit.With(exit.WrongUsage, err)
	}
	h.later(h.server.Close)
	return h.project.State().PublishAddress(h.server.URL())
}

// always adapts a function that cannot fail to a query on the bus.
func always[A any](answer func() A) func(context.Context) (A, error) {
	return func(context.Context) (A, error) { return answer(), nil }
}
