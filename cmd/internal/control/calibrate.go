package control

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
)

const (
	savedDir     = "performance"
	savedHeading = "# Measured by qmctl predict --save, which overwrites this file.\n"
)

// calibration holds the flags that ask for measured figures.
type calibration struct {
	calibrate, save  bool
	recording, since string
}

// basis is what a prediction starts from.
type basis struct {
	project  project.Project
	declared *model.Pipeline
	figures  *petri.Pipeline
	origin   report.Origin
	// ran is the pipeline as the run that was measured left it, or nil.
	ran *observe.Pipeline
}

func (f *predictFlags) basis(pipeline string) (b basis, err error) {
	if b.project, err = f.project(); err != nil {
		return b, err
	}
	m, err := b.project.SeenModel(f.path(f.recording))
	if err != nil {
		return b, err
	}
	if b.declared, err = choosePipeline(m, pipeline); err != nil {
		return b, err
	}
	if err = b.declared.CheckNodes(); err != nil {
		return b, err
	}
	b.figures, b.origin.Figures = m.Figures(b.declared), "model"
	b.figures.Rate = cmp.Or(b.figures.Rate, b.declared.SourceRate())
	if asked := f.calibration != (calibration{}); asked || !b.figures.HasDemands() && f.demands == nil {
		measured, err := f.measure(b.figures)
		if err != nil && !asked {
			err = fmt.Errorf("pipeline %s has no performance figures, and %w.\nEither let qmd run it and ask again, or state them in %s, as in\n"+
				"performance: {pipelines: {%[1]s: {nodes: {%[4]s: {demand: 2ms}}}}}",
				b.declared.Name, err, project.ModelFile, b.declared.Nodes[len(b.declared.Nodes)/2].Name)
		}
		b.figures, b.ran, b.origin = measured.Pipeline, measured.Last, report.Origin{Figures: "recording", From: measured.From, To: measured.To}
		return b, err
	}
	return b, nil
}

// choosePipeline takes the only one, or the only one with figures, if none is named.
func choosePipeline(m *model.Model, name string) (*model.Pipeline, error) {
	var all []string
	for _, p := range m.Pipelines {
		all = append(all, p.Name)
	}
	switch stated := slices.Collect(maps.Keys(m.Performance)); {
	case name != "":
	case len(all) == 1:
		name = all[0]
	case len(stated) == 1:
		name = stated[0]
	default:
		return nil, fmt.Errorf("the model has %d pipelines; name one, as in qmctl predict %s", len(all), all[0])
	}
	return m.FindPipeline(name)
}

func (f *predictFlags) measure(stated *petri.Pipeline) (none petri.Calibrated, err error) {
	since, err := parseSince(f.since, time.Now())
	if err != nil {
		return none, err
	}
	return project.Calibrate(stated, f.path(f.recording), since)
}

// reconcile moves each node to an algorithm that has a figure, unless the case names one, and
// says where the figures depart from the model or the run.
func (b basis) reconcile(figures *petri.Pipeline, c whatIfCase) (warnings []string) {
	warnings = figures.Reconcile(func(node string) bool { return c.sets("algorithm", node) })
	for i, declared := range b.declared.Nodes {
		n := &figures.Nodes[i]
		if n.Tasks > declared.Partitions {
			warnings = append(warnings, fmt.Sprintf("%s cannot really have %d tasks: this %s has at most %d", n.Name, n.Tasks, n.Kind, declared.Partitions))
		}
		if b.ran != nil && b.ran.Nodes[i].Parallelism > n.Tasks && !c.sets("parallelism", n.Name) {
			warnings = append(warnings, fmt.Sprintf("%s is taken as the model starts it, but the run ended with more tasks; for that, add --parallelism %[1]s=%d",
				n.Name, b.ran.Nodes[i].Parallelism))
		}
	}
	return warnings
}

// save writes the figures into a file of their own, and has the model include that.
func (b basis) save() (name string, err error) {
	name = filepath.Join(savedDir, b.declared.Name+".yaml")
	path := filepath.Join(b.project.Dir, name)
	if old, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) && !bytes.HasPrefix(old, []byte(savedHeading)) {
		return "", fmt.Errorf("%s exists, and --save did not write it; move it away", name)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	if err := renameio.WriteFile(path, []byte(savedHeading+model.SpellFigures(b.figures)), 0o666); err != nil {
		return "", err
	}
	pattern := savedDir + "/*.yaml"
	if err := b.project.Include(path, pattern); err != nil {
		return "", fmt.Errorf("wrote %s, but %w; add %s to include in %s", name, err, pattern, project.ModelFile)
	}
	return name, nil
}
