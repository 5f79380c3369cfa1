package workbench

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine/forecast"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/target/simulated"
)

// fence limits the files that a draft's tests may name. A fault quotes the file that it is in, and
// a model starts programs, so without it whoever may write a test could do all that the host can.
type fence struct {
	// open lets every file pass.
	open    bool
	project project.Project
	scripts string
	// histories are those that the models name themselves.
	histories []string
	// crossed is the first refusal.
	crossed error
}

func (w *Workbench) fence() *fence {
	return &fence{open: w.Holder.Role == api.Administrator, project: w.Project, scripts: w.Scripts.Dir}
}

// admit lets the files beside pass, and those in the scripts folder that no draft can have written.
func (f *fence) admit(path string, beside ...string) error {
	path, err := filepath.Abs(path)
	if f.open || slices.Contains(beside, path) {
		return err
	}
	name, err := filepath.Rel(f.scripts, path)
	name = strings.ToLower(name)               // some file systems tell no difference
	hidden := strings.Contains("/"+name, "/.") // as is the way up
	if err == nil && !hidden && !adaptation.IsScript(name) && !adaptation.IsTest(name) {
		return nil
	}
	err = fmt.Errorf("only an administrator's tests may name %s; name %s, or a file in testdata in the scripts folder", path, project.ModelFile)
	if f.crossed == nil {
		f.crossed = err
	}
	return err
}

// enclose has tests read their files through the fence.
func (f *fence) enclose(options *scenario.Options) {
	loadModel, readHistory := options.LoadModel, options.ReadHistory
	options.LoadModel = func(path string) (*model.Model, error) {
		if err := f.admit(path, filepath.Join(f.project.Dir, project.ModelFile)); err != nil {
			return nil, err
		}
		m, err := loadModel(path)
		if err == nil {
			f.noteHistories(m)
		}
		return m, err
	}
	options.ReadHistory = func(file forecast.File) (forecast.Trace, error) {
		if err := f.admit(file.Path, f.histories...); err != nil {
			return nil, err
		}
		return readHistory(file)
	}
	options.ReadWorkload = project.WorkloadReader(f.environment)
}

func (f *fence) noteHistories(m *model.Model) {
	for _, p := range m.Pipelines {
		for _, n := range p.Nodes {
			if n.Volume != nil {
				f.histories = append(f.histories, n.Volume.History.Path)
			}
		}
	}
}

func (f *fence) environment(dir string) simulated.Environment {
	env := project.WorkloadEnvironment(dir)
	readTrace, readRecording := env.ReadTrace, env.ReadRecording
	env.ReadTrace = func(path, timeColumn, valueColumn, timeFormat string) ([]time.Time, []float64, error) {
		if err := f.admit(path); err != nil {
			return nil, nil, err
		}
		return readTrace(path, timeColumn, valueColumn, timeFormat)
	}
	env.ReadRecording = func(path string) iter.Seq2[*observe.Snapshot, error] {
		if err := f.admit(path, f.project.Dir, f.project.State().Dir); err != nil {
			return func(yield func(*observe.Snapshot, error) bool) { yield(nil, err) }
		}
		return readRecording(path)
	}
	return env
}
