package simulation

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/scripts"
)

// The names of policies, beside those of the baselines.
const (
	Shipped = "shipped"
	Own     = "project" // as the project's host would run it
)

// Policy is scripts that have been found to load.
type Policy struct {
	Name     string
	scripts  []engine.Script
	settings []string
}

// NewPolicy takes scripts that the caller has checked.
func NewPolicy(name string, scripts []engine.Script) Policy {
	return Policy{Name: name, scripts: scripts}
}

// Policies finds policies by name or path.
type Policies struct {
	Model   *model.Model
	Project project.Project
	// Path resolves a name that is a path.
	Path func(string) string
}

// Find returns a named policy, a folder or file of scripts, or with "shipped+PATH" those laid over the shipped ones.
func (ps Policies) Find(name string) (Policy, error) {
	texts, err := ps.read(name)
	if err != nil {
		return Policy{}, err
	}
	loaded, err := bindings.LoadInProcess(texts)
	if err != nil {
		return Policy{}, err
	}
	p := Policy{Name: name, scripts: texts}
	for _, setting := range loaded.Manifest().Settings {
		p.settings = append(p.settings, setting.Name)
	}
	return p, adaptation.DryRun(ps.Model, loaded)
}

func (ps Policies) read(name string) ([]engine.Script, error) {
	names := append([]string{Shipped, Own}, baselines()...)
	switch at := slices.Index(names, name); {
	case name == Shipped:
		return adaptation.Folder{Shipped: scripts.FS}.Read()
	case name == Own:
		folder, _ := ps.Project.Scripts("", ps.Model.Shipped) // only a named folder can be missing
		return folder.Read()
	case at >= 0:
		texts, err := adaptation.Folder{Shipped: scripts.Baselines}.Read()
		return slices.DeleteFunc(texts, func(s engine.Script) bool { return runs(s) && s.Name != name+".lua" }), err
	}
	named, overShipped := strings.CutPrefix(name, Shipped+"+")
	if _, err := os.Stat(ps.Path(named)); err != nil {
		return nil, fmt.Errorf("no policy, file or folder %q%s", named, fault.Suggest(named, names))
	}
	folder, err := ps.Project.Scripts(ps.Path(named), true)
	if err != nil {
		return nil, err
	}
	own, err := adaptation.Folder{Dir: folder.Dir, Only: folder.Only}.Read()
	if err == nil && !slices.ContainsFunc(own, runs) && !overShipped {
		err = fmt.Errorf("%s holds no scripts; name a .lua file, or the folder that they are in", named)
	}
	if err != nil {
		return nil, err
	}
	// The shipped modules can be required either way.
	all, err := folder.Read()
	return slices.DeleteFunc(all, func(s engine.Script) bool { return !overShipped && runs(s) && !slices.Contains(own, s) }), err
}

// runs reports whether a script is run, rather than required.
func runs(s engine.Script) bool { return path.Dir(s.Name) == "." }

func baselines() []string {
	files, _ := fs.Glob(scripts.Baselines, "*.lua") // fails only for a bad pattern
	for i := range files {
		files[i] = strings.TrimSuffix(files[i], ".lua")
	}
	return files
}
