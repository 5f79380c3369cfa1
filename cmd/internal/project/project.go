// Package project finds a project's files, and puts the shipped components behind them.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/cmd/internal/repository"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/plugins/host"
	"github.com/qualimaster/qualimaster/scripts"
)

// The names in a project's folder.
const (
	ModelFile  = "qm.yaml"
	ScriptsDir = "scripts"
)

// Project is a folder with a model and, optionally, scripts.
type Project struct {
	Dir string // absolute
	// home is the folder of the host or worker, if Dir is its copy of a published project.
	home string
	// drafted lays the draft of the model over that copy.
	drafted bool
}

// At returns the project in a folder. It reads nothing yet.
func At(dir string) (Project, error) {
	absolute, err := filepath.Abs(dir)
	if info, statErr := os.Stat(absolute); statErr == nil && !info.IsDir() {
		return Project{}, fmt.Errorf("%s is a file; name the project's folder, which holds %s", dir, ModelFile)
	}
	return Project{Dir: absolute}, err
}

// Exists is an error if the folder has no model.
func (p Project) Exists() error {
	if _, err := os.Stat(filepath.Join(p.Dir, ModelFile)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s in %s; name the project's folder, or make one with qmctl init", ModelFile, p.Dir)
	}
	return nil
}

// Model reads and validates the project's model.
func (p Project) Model() (*model.Model, error) { return p.modelIn(func(*model.Environment) {}) }

func (p Project) modelIn(adapt func(*model.Environment)) (*model.Model, error) {
	if err := p.Exists(); err != nil {
		return nil, err
	}
	env, err := p.Environment()
	if err != nil {
		return nil, err
	}
	adapt(&env)
	return model.Load(ModelFile, env)
}

// LoadModel reads and validates a model file. Its faults come back as a fault.List.
func LoadModel(path string) (*model.Model, error) { return loadModel(path, os.ReadFile) }

func loadModel(path string, readFile func(string) ([]byte, error)) (*model.Model, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	plugins, err := repository.Open(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	return model.Load(path, environment(filepath.Dir(path), readFile, plugins))
}

// Environment returns what the project's model is loaded in.
func (p Project) Environment() (model.Environment, error) {
	plugins, err := repository.Open(p.Dir)
	if err != nil {
		return model.Environment{}, err
	}
	return p.environment(plugins), nil
}

func environment(dir string, readFile func(string) ([]byte, error), plugins *repository.Repository) model.Environment {
	return model.Environment{
		Dir: dir, Catalog: catalog(), ReadFile: readFile, Glob: filepath.Glob, Added: plugins.Added(),
		Describe: verified(plugins, host.Describe), DescribeConnectors: verified(plugins, host.DescribeConnectors),
	}
}

// Scripts returns where the policy comes from: the project's own folder, or else the folder
// or the one script named, laid over the shipped scripts if they are wanted.
func (p Project) Scripts(instead string, shipped bool) (adaptation.Folder, error) {
	folder := adaptation.Folder{Dir: filepath.Join(p.Dir, ScriptsDir), Shown: ScriptsDir}
	if instead != "" {
		switch info, err := os.Stat(instead); {
		case err == nil && info.IsDir():
			folder = adaptation.Folder{Dir: instead}
		case err == nil && adaptation.IsScript(info.Name()):
			folder = adaptation.Folder{Dir: filepath.Dir(instead), Only: info.Name()}
		default:
			return folder, fmt.Errorf("there is no folder of scripts at %s", instead)
		}
	}
	if shipped {
		folder.Shipped = scripts.FS
	}
	return folder, nil
}

// Compiler compiles scripts in the sandbox.
func Compiler(sandbox *bindings.Sandbox) adaptation.Compiler { return compiler(sandbox.Compile) }

func compiler(compile func([]engine.Script) (*bindings.Policy, error)) adaptation.Compiler {
	return func(texts []engine.Script) (adaptation.Policy, error) {
		policy, err := compile(texts)
		if err != nil {
			return nil, err
		}
		return policy, nil
	}
}
