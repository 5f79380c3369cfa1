package model

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/rule"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// Environment is all that the loader knows of the world outside the model.
type Environment struct {
	// Dir is absolute. Places in faults are spelt relative to it.
	Dir      string
	Catalog  spec.Catalog
	ReadFile func(path string) ([]byte, error)
	// Glob expands a pattern under include, as filepath.Glob does. It may be nil.
	Glob func(pattern string) ([]string, error)
	// Locate says where a file of the project is that the model names, other than those that it is
	// read from and those of file connectors. If it is nil, each is where it is named.
	Locate func(path string) string
	// Describe returns what a plugin program says it serves. If it is nil, plugin members go
	// unchecked and count as stateless and exact: such a model is not fit to run records through.
	Describe func(plugin string) ([]spec.Family, error)
	// DescribeConnectors returns the sources and sinks of a plugin program. If it is nil, a model can have none.
	DescribeConnectors func(plugin string) (spec.Catalog, error)
	// Added is what the project's plugin repository holds.
	Added []Added
}

// Load reads the model at path, which is absolute or relative to env.Dir, and the files that it
// includes. The error is a fault.List in order of writing, without faults that follow from others.
func Load(path string, env Environment) (*Model, error) {
	return newLoader(env).load(path)
}

func (l *loader) load(path string) (*Model, error) {
	env := l.env
	l.readRoot(resolve(env.Dir, path))
	l.loadTypes()
	own := l.loadConnectors()
	l.loadDevices()
	l.loadFamilies()
	l.requireEngines()
	l.loadBlueprints()
	l.constraints = readConstraints(l.About("constraints"), l.section("constraints"), observe.Names(observe.OfPipeline))
	m := &Model{Dir: env.Dir, PathUsers: l.pathUsers, Connectors: own, Pipelines: l.loadPipelines(), Text: l.text, root: path, env: env}
	l.loadResources(m)
	l.loadPerformance(m)
	l.loadSettings(m)
	l.checkVolumeSteps(m.Tick)
	l.checkPaths()
	if err := l.Faults(l.fileNames...).Err(); err != nil {
		return nil, err
	}
	return m, nil
}

// Parse loads a model that is held in a string, as if from the file name, which is taken from the
// root if it is relative. The model cannot include files, and its plugins go unchecked.
func Parse(name, text string, catalog spec.Catalog) (*Model, error) {
	file := resolve("/", name)
	return Load(file, Environment{Dir: filepath.Dir(file), Catalog: catalog, ReadFile: func(path string) ([]byte, error) {
		if path != file {
			return nil, errors.New("this model is not in a folder")
		}
		return []byte(text), nil
	}})
}

// loader carries on after a fault, to find the rest. What a fault leaves unknown is nil or
// empty, and every check that would depend on it is skipped.
type loader struct {
	yamldoc.Reader
	env Environment

	text      Text
	fileNames []string // in order of reading
	roots     []*yamldoc.Node
	// partial says that some of the model could not be read, so an unknown name may be defined there.
	partial bool
	// withoutMembers leaves the members of families unread.
	withoutMembers bool

	types     map[string]record.Schema
	families  map[string]*spec.Family
	plugins   map[string]description
	pathUsers map[string]string // what reads or writes each file

	sourcePaths, sinkPaths []nodePath
	faultyConnectors       []string
	devices                []spec.Device

	constraints []Constraint                     // for all pipelines
	validWhen   map[string]map[string]*rule.Rule // by family and member
	profiles    map[string]*profile.Profile      // by family
	blueprints  []*blueprint
	drafts      []*draft
	volumes     []*draft // the sources that name volume
}

func newLoader(env Environment) *loader {
	return &loader{
		Reader: yamldoc.NewReader(), env: env, text: Text{},
		types: map[string]record.Schema{}, families: map[string]*spec.Family{},
		plugins: map[string]description{}, pathUsers: map[string]string{},
		validWhen: map[string]map[string]*rule.Rule{}, profiles: map[string]*profile.Profile{},
	}
}

func (l *loader) loadSettings(m *Model) {
	r, adaptation := l.About("adaptation"), l.section("adaptation")
	r.Keys(adaptation, adaptationKeys.Names()...)
	m.Shipped = r.Bool(adaptation.Get("shipped"), true)
	m.Tick = r.Duration(adaptation.Get("tick"), time.Millisecond, time.Second)
	m.ActionsPerMinute = r.Int(adaptation.Get("max_actions_per_minute"), 1, 1_000_000, 20)
	m.TestGate = r.Bool(adaptation.Get("test_gate"), false)
	m.SeenProfilesOnly = !r.Bool(adaptation.Get("interpolate_profiles"), true)
	m.Weights = readWeights(r, adaptation.Get("weights"), m)
}

// maxSuggested keeps a large model with a fault on every line from taking quadratic time.
const maxSuggested = 200

// suggest is fault.Suggest for names of which a model may have thousands.
func suggest[V any](r yamldoc.Reader, name string, known map[string]V) string {
	if r.Count() > maxSuggested {
		return ""
	}
	return fault.Suggest(name, slices.Collect(maps.Keys(known)))
}
