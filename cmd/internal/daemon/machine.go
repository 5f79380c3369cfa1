package daemon

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/repository"
	"github.com/qualimaster/qualimaster/cmd/internal/settings"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/cluster"
	"github.com/qualimaster/qualimaster/layers/cluster/worker"
	"github.com/qualimaster/qualimaster/layers/data/store"
	"github.com/qualimaster/qualimaster/layers/execution"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
	"github.com/qualimaster/qualimaster/layers/monitoring"
	pluginhost "github.com/qualimaster/qualimaster/plugins/host"
)

// machine is one run of qmd worker, and that worker's worker.Machine.
type machine struct {
	project    project.Project
	settings   settings.Settings
	log, trace *slog.Logger
	links      *links
	storage    *store.Storage
	worker     *worker.Worker
	gauge      monitoring.Gauge

	inForce, proposed fetchedModel
}

// fetchedModel is that of a folder of the vault. It is read once for each revision.
type fetchedModel struct {
	mu       sync.Mutex
	revision uint64
	model    *model.Model
}

func (f *fetchedModel) get(ctx context.Context, l *links, folder string, copied project.Project) (*model.Model, error) {
	revision, err := l.fetch(ctx, folder, copied)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.model == nil || revision > f.revision {
		f.model, err = copied.Model()
		f.revision = revision
	}
	return f.model, err
}

// published returns the model that the cluster runs now.
func (m *machine) published(ctx context.Context) (*model.Model, error) {
	return m.inForce.get(ctx, m.links, projectFolder, m.project.Published())
}

func (m *machine) launcher() *pluginhost.Launcher {
	root := m.project.Published().Dir
	return &pluginhost.Launcher{
		Shipped: project.Families(), Log: m.log, Deadline: m.settings.PluginDeadline,
		Machine: m.settings.Name, Root: root, Devices: m.settings.Devices, Reach: m.worker.Reach,
		Verify: func(path string) error {
			index, err := repository.Open(root)
			if err != nil {
				return err
			}
			return index.Verify(path)
		},
	}
}

func (m *machine) ServeTask(ctx context.Context, line io.ReadWriteCloser) {
	if _, err := m.links.fetchProject(ctx, m.project); err != nil && ctx.Err() == nil {
		m.log.Warn("cannot fetch the project; a task gets the plugins that are here", "cause", err)
	}
	m.launcher().Serve(ctx, line)
}

// newRunner returns what runs a model's pipeline with the checkpoints in a folder.
func (m *machine) newRunner(of *model.Model, launcher *pluginhost.Launcher, dir string) *execution.Worker {
	w := m.project.NewWorker(of, launcher, m.storage)
	w.Checkpoints, w.Machine = checkpoint.Store{Dir: filepath.Join(dir, "checkpoints")}, m.settings.Name
	return w
}

func (m *machine) Preview(ctx context.Context, pipeline, dir string, running worker.Pipeline) (preview cluster.Preview, err error) {
	next, err := m.proposed.get(ctx, m.links, candidateFolder, m.project.Candidate())
	if err != nil {
		return preview, err
	}
	runner := m.newRunner(next, &pluginhost.Launcher{}, dir)
	if home, runs := running.(*homed); runs {
		runner = home.runner
	}
	return cluster.Preview{Prospect: runner.Preview(next, pipeline), Faults: m.project.CheckConnectorsOf(next, []string{pipeline})}, nil
}

func (m *machine) Probe(ctx context.Context, device string) (observe.Device, error) {
	published, err := m.published(ctx)
	if err != nil {
		return observe.Device{}, err
	}
	at := slices.IndexFunc(published.Devices, func(d spec.Device) bool { return d.Name == device })
	if at < 0 {
		return observe.Device{}, fmt.Errorf("the published model has no device %s", device)
	}
	return probeDevice(ctx, spec.Device{Address: cmp.Or(m.settings.Devices[device], published.Devices[at].Address)})
}

func (m *machine) Values() observe.Values { return m.gauge.Read() }
