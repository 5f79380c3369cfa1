package scenario

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/forecast"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
	"github.com/qualimaster/qualimaster/layers/adaptation"
)

// defaultStart is where the virtual clock begins, unless a test says otherwise.
var defaultStart = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

type test struct {
	name  string
	place fault.Place
	model *model.Model
	// script, if set, is the only one of the folder that runs.
	script string
	start  time.Time
	// ticks says that ticks fall by themselves.
	ticks bool
	// stopped names the pipelines that do not run at first.
	stopped []string
	// workers is nil on one machine.
	workers  *workers
	memory   engine.Memory
	profiles profile.Book
	steps    []step
	// newTarget is nil unless it is a simulation.
	newTarget func() Target
	// histories are by source.
	histories map[string]forecast.Trace
}

func (r *runner) load(file string) ([]test, error) {
	if text := r.Edits[file]; text != nil {
		return r.parse(file, []byte(*text))
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, yamldoc.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return r.parse(file, data)
}

// parser checks a test against its model.
type parser struct {
	yamldoc.Reader
	model    *model.Model
	deployed *observe.Snapshot
	// figures has the names that a simulation gives, and is nil in any other test.
	figures []string
	// clustered says that the test names machines.
	clustered bool

	dir            string // of the test file
	readHistory    adaptation.HistoryReader
	modelHistories map[string]forecast.Trace
}

// OneOrMany takes Lua's empty table for a list.
func (p parser) OneOrMany(n *yamldoc.Node) []*yamldoc.Node {
	if n.Is(yamldoc.Null) && n.Text == yamldoc.EmptyTable {
		return nil
	}
	return p.Reader.OneOrMany(n)
}

func (r *runner) parse(file string, data []byte) (tests []test, err error) {
	p := parser{Reader: yamldoc.NewReader(), dir: filepath.Dir(file), readHistory: r.ReadHistory}
	root, err := r.document(p, file, data)
	if err != nil {
		return nil, err
	}
	if root == nil || !p.Keys(root, fileKeys.Names()...) {
		return nil, p.Faults()
	}
	seen := map[string]bool{}
	script, _ := p.Text(root.Get("script"))
	for _, n := range p.Items(root.Get("tests")) {
		if err := r.findModel(&p, file, n, root); err != nil {
			return nil, err
		}
		newTarget, err := r.readWorkload(&p, file, n.Get("simulate"))
		if err != nil {
			return nil, err
		}
		t := p.test(n)
		t.script, t.newTarget = script, newTarget
		if seen[t.name] && t.name != "" {
			p.Fail(t.place, "there is another test named %q", t.name)
		}
		seen[t.name] = true
		tests = append(tests, t)
	}
	if len(tests) == 0 && p.Count() == 0 {
		p.Fail(placeOf(file), `it holds no tests; list them under tests: in YAML, or declare them with qm.test "name" { ... } in Lua`)
	}
	return tests, p.Faults().Err()
}

// document reads YAML, or runs a Lua spec for the same tree.
func (r *runner) document(p parser, file string, data []byte) (*yamldoc.Node, error) {
	if filepath.Ext(file) != ".lua" {
		return p.Parse(file, data), nil
	}
	if r.RunSpec == nil {
		return nil, errors.New("this program runs no Lua specs")
	}
	modules, err := adaptation.Folder{Dir: filepath.Dir(file), Shipped: r.Shipped, Edits: r.Edits}.Read()
	if err != nil {
		return nil, err
	}
	tests, err := r.RunSpec(engine.Script{Name: filepath.Base(file), File: file, Text: string(data)}, modules)
	return &yamldoc.Node{Kind: yamldoc.Mapping, Children: []*yamldoc.Node{{Kind: yamldoc.List, Key: "tests", Children: tests}}}, err
}

// findModel gives the parser the model that a test names, or else the one that its file does.
func (r *runner) findModel(p *parser, file string, test, root *yamldoc.Node) error {
	named := test.Get("model")
	if named == nil {
		named = root.Get("model")
	}
	path, ok := p.Text(named)
	if !ok {
		p.Fail(test.Place, "the test names no model; give its path, such as ../qm.yaml, under model")
		return p.Faults()
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	m, err := r.model(path)
	if err != nil {
		return errors.Join(fault.At(named.Place, "the model cannot be loaded:"), err)
	}
	if m != p.model {
		p.model, p.deployed = m, m.Snapshot(observe.Started)
		p.modelHistories, err = r.ReadHistory.All(m)
	}
	return err
}

func (p parser) test(n *yamldoc.Node) test {
	before := p.Count()
	p.Keys(n, testKeys.Names()...)
	p.leaveToWorkload(n, "start", "ticks", "pipelines", "machines")
	t := test{
		place: n.Place, model: p.model, start: defaultStart, ticks: p.Bool(n.Get("ticks"), true),
		stopped: p.allBut(n.Get("pipelines")), memory: p.memory(n.Get("memory")), profiles: p.profiles(n.Get("profiles")),
	}
	if t.name, _ = p.Text(n.Get("name")); t.name == "" && p.Count() == before {
		p.Fail(n.Place, "the test has no name")
	}
	if text, ok := p.Text(n.Get("start")); ok {
		var err error
		if t.start, err = time.Parse(time.RFC3339, text); err != nil {
			p.Fail(n.Get("start").Place, "start must be a time such as 2025-03-30T01:59:00Z")
		}
	}
	t.workers = p.workers(n)
	p.clustered = t.workers != nil
	t.histories = p.histories(n.Get("history"), t.start)
	for _, item := range p.Items(n.Get("steps")) {
		t.steps = append(t.steps, p.step(item, enactment{}))
	}
	if !slices.ContainsFunc(t.steps, step.expectsAnything) && p.Count() == before {
		p.Fail(n.Place, "test %q expects nothing, so it cannot fail; give a step one of %s", t.name, strings.Join(expectationKeys.Names(), ", "))
	}
	return t
}

// allBut returns the pipelines that a list leaves out, if there is a list.
func (p parser) allBut(n *yamldoc.Node) (others []string) {
	listed := map[string]bool{}
	for _, item := range p.OneOrMany(n) {
		name, ok := p.Text(item)
		if _, err := p.deployed.Pipeline(name); ok && err != nil {
			p.Fail(item.Place, "%v", err)
		}
		listed[name] = true
	}
	for _, pipeline := range p.model.Pipelines {
		if n != nil && !listed[pipeline.Name] {
			others = append(others, pipeline.Name)
		}
	}
	return others
}
