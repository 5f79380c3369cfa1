package scenario_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/adaptation/scenario"
	"github.com/qualimaster/qualimaster/layers/data"
	"github.com/qualimaster/qualimaster/plugins/correlation"
	"github.com/qualimaster/qualimaster/plugins/tally"
)

var sandbox *bindings.Sandbox

func TestMain(m *testing.M) {
	bindings.ServeIfChild()
	sandbox = bindings.NewSandbox()
	defer sandbox.Close()
	m.Run()
}

const (
	script = "scripts/keep_up.lua"
	tests  = "scripts/keep_up_test.yaml"
)

// project is a copy of testdata/project, whose model leaves the shipped scripts out.
type project struct {
	t       testing.TB
	dir     string
	options scenario.Options
}

func newProject(t testing.TB) *project {
	p := &project{t: t, dir: t.TempDir()}
	if err := os.CopyFS(p.dir, os.DirFS("testdata/project")); err != nil {
		t.Fatal(err)
	}
	catalog := spec.Catalog{Families: []spec.Family{tally.Implementation().Family, correlation.Implementation().Family}}
	for _, source := range data.Sources() {
		catalog.Sources = append(catalog.Sources, source.Spec)
	}
	for _, sink := range data.Sinks() {
		catalog.Sinks = append(catalog.Sinks, sink.Spec)
	}
	p.options = scenario.Options{
		Shipped: fstest.MapFS{"shipped.lua": {Data: []byte(`error("the shipped script ran")`)}},
		LoadModel: func(path string) (*model.Model, error) {
			if !strings.HasPrefix(path, p.dir) {
				return nil, os.ErrNotExist
			}
			return model.Load(path, model.Environment{Dir: p.dir, Catalog: catalog, ReadFile: os.ReadFile})
		},
		RunSpec: sandbox.Tests,
		Compile: func(scripts []engine.Script) (adaptation.Policy, error) {
			compile := sandbox.Compile
			if p.options.Cover != scenario.CoverNone {
				compile = sandbox.CompileCovered
			}
			policy, err := compile(scripts)
			if err != nil {
				return nil, err
			}
			return policy, nil
		},
	}
	return p
}

func (p *project) write(name, text string) *project {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600); err != nil {
		p.t.Fatal(err)
	}
	return p
}

func (p *project) edit(name, from, to string) *project {
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil || !strings.Contains(string(text), from) {
		p.t.Fatalf("no %q in %s: %v", from, name, err)
	}
	return p.write(name, strings.Replace(string(text), from, to, 1))
}

// steps writes one test, whose steps begin on line 5.
func (p *project) steps(steps ...string) *project {
	return p.write(tests, "model: ../qm.yaml\ntests:\n- name: t\n  steps:\n  - {"+strings.Join(steps, "}\n  - {")+"}\n")
}

// run returns the report as text, or the error.
func (p *project) run() (text string, passed bool) {
	report, err := scenario.Run(p.t.Context(), []string{p.dir}, p.options)
	if err != nil {
		return err.Error(), false
	}
	var out strings.Builder
	if err := report.WriteText(&out); err != nil {
		p.t.Fatal(err)
	}
	if _, err := json.Marshal(report); err != nil {
		p.t.Fatal(err)
	}
	return strings.ReplaceAll(out.String(), p.dir+"/", ""), report.Passed()
}

func (p *project) passes() {
	p.t.Helper()
	if text, passed := p.run(); !passed || !strings.HasSuffix(text, "\n1 passed, 0 failed\n") {
		p.t.Fatal(text)
	}
}

func (p *project) fails(parts ...string) {
	p.t.Helper()
	text, passed := p.run()
	for _, part := range parts {
		if passed || !strings.Contains(text, part) {
			p.t.Fatalf("want a failure with %q, got:\n%s", part, text)
		}
	}
}

func TestTheManualsExamplePasses(t *testing.T) { newProject(t).passes() }

func TestAChangeFailsWithAReadableDifference(t *testing.T) {
	newProject(t).edit(tests, "work 3]", "work 4]").fails(
		"FAIL  scripts/keep_up_test.yaml:7: overload adds the tasks it needs\n", "step 1 (0s to 4s): the commands differ",
		"want  scale switch/work 4\n", "got   scale switch/work 3 (at 2s)\n", "scripts/keep_up.lua:12", "load=2.4", "0 passed, 1 failed\n")
	newProject(t).edit(script, `sustained = "2s"`, `sustained = "9s"`).fails("got   no command", "has held for 3s of the 9s")
	newProject(t).edit(script, "node.load > settings", "node.laod > settings").fails("a script fails", "keep_up.lua:19", `did you mean "load"?`)
	newProject(t).edit(script, "qm.tactic", "qm.tactic =").fails("keep_up.lua:", "0 passed, 1 failed")
	newProject(t).edit(tests, "disable: add_tasks", "enable: add_tasks").fails("keep_up_test.yaml:11", "step 2 (4s to 34s)", `no command may begin with "scale"`)
	newProject(t).edit("qm.yaml", "shipped: false", "shipped: true").fails("the shipped script ran")
}

func TestARunWithNothingToCheckFails(t *testing.T) {
	p := newProject(t)
	p.options.Run = "overlaod"
	p.fails(`no test matches "overlaod"`)
	p.options.Run = "("
	p.fails("no regular expression")
	p.options.Run = "^overload"
	p.passes()

	newProject(t).steps("for: 5s, never: []").fails("keep_up_test.yaml:3", "expects nothing")
	newProject(t).write(tests, "model: ../qm.yaml\ntests: []").fails("holds no tests")
	newProject(t).edit(tests, "model: ../qm.yaml", "").fails("names no model")
	newProject(t).edit(tests, "../qm.yaml", "qm.yaml").fails("keep_up_test.yaml:1", "the model cannot be loaded")
	p.dir = t.TempDir()
	p.fails("holds no tests")
}

func TestMistakesInAStepAreNamedWithTheirLine(t *testing.T) {
	for step, want := range map[string]string{
		"expcet: []":                               `did you mean "expect"?`,
		"observe: {switch/wrok: {load: 1}}":        `did you mean "work"?`,
		"observe: {switch/work: {laod: 1}}":        `did you mean "load"?`,
		"observe: {switch/work: {load: 2ms}}":      "not a number",
		"observe: {cluster: {load: 1}}":            `unknown key "load"`,
		"observe: {switch/work: {parallelism: 9}}": "outside its parallelism",
		"for: 5":                                   "not a duration",
		"for: 9000h":                               "at most",
		"never: [sacle]":                           `did you mean "scale"?`,
		"never: [scale swtich]":                    `did you mean "switch"?`,
		"never: [switch switch/work fsat]":         `did you mean "fast"?`,
		"expect: [scale switch/work]":              "scale NODE N",
		"disable: add_task":                        `did you mean "add_tasks"?`,
		"do: scale switch/work 9":                  "is rejected",
		"do: reload":                               "give the step the new text",
		"event: {kind: craeted, subject: switch}":  `did you mean "created"?`,
		"event: {kind: fault, subject: nowhere/x}": `no pipeline "nowhere"`,
		"reload: {../x.lua: ''}":                   "not the name of a script",
		"reload: {keep_up.lua: 'local ='}":         "the reload is refused",
		"reason: something else":                   `no reason holds "something else"`,
		"reason: ''":                               "reason is empty",
	} {
		newProject(t).steps(step, "expect: []").fails("keep_up_test.yaml:5", want)
	}
}

const overload = "observe: {switch/work: {input_rate: 1200, service_time: 2ms}}"

func TestSteps(t *testing.T) {
	for name, steps := range map[string][]string{
		"a step is one tick": {overload + ", expect: []", "expect: []", "expect: scale switch/work 3"},
		"unknown breaks sustained": {
			overload + ", for: 2s", "observe: {switch/work: {service_time: unknown}}, reason: switch/work.load is unknown",
			overload + ", for: 2s, expect: []", "expect: [scale switch/work 3]",
		},
		"never matches whole words": {"observe: {switch/work: {load: 2}}, for: 3s, never: [scale bars, scale switch/work 30]"},
		"a disable runs out": {
			overload + ", disable: {name: keep_up, pipeline: switch, for: 10s}, for: 12s, expect: []", "expect: [scale switch/work 3]",
		},
		"a failed enactment changes nothing": {
			overload + ", fail: no room, for: 7s, expect: [scale switch/work 3], reason: no room", "expect: [scale switch/work 3]",
		},
		"slots run short":                {"observe: {cluster: {free_slots: 1}, switch/work: {load: 2}}, for: 3s, expect: [], reason: need 2 more slots"},
		"a stopped pipeline is not seen": {overload + ", event: {kind: stopped, subject: switch}, for: 9s, expect: []", "do: start switch, for: 3s, expect: [scale switch/work 3]"},
		"a start that does not fit":      {"do: stop switch", "observe: {cluster: {free_slots: 0}}, do: start switch, reason: it needs 1 slot"},
		"a request that no one accepts":  {"event: {kind: request, request: set switch/work delay=1ms}, reason: no strategy accepts"},
		"a refused reload keeps the policy": {
			overload + ", reload: {keep_up.lua: 'local ='}, reason: 'keep_up.lua:1', for: 3s, expect: [scale switch/work 3]",
		},
	} {
		t.Run(name, func(t *testing.T) { newProject(t).steps(steps...).passes() })
	}
}

func TestAReloadedScriptSeesEvents(t *testing.T) {
	reload := func(on, plan string) string {
		return `reload: {more.lua: 'local qm = require "qm" qm.tactic "t" { plan = function(plan, node, event) ` + plan + ` end }` +
			` qm.strategy "s" { on = "` + on + `", each = "node", tactics = {"t"}, when = function(node) return node.name == "work" end }'}`
	}
	newProject(t).steps(
		reload("fault", `plan:switch(node, "fast") return event.reason`)+", expect: []",
		"event: {kind: fault, subject: switch/work, reason: it crashed}, expect: [switch switch/work fast], reason: it crashed",
		reload("created", `plan:scale(node, 2)`)+", do: [stop switch, start switch], expect: [scale switch/work 2]",
		reload("checking", `plan:reject("closed")`)+", do: [stop switch, start switch], reason: closed",
	).passes()
	newProject(t).steps(
		reload("outcome", `plan:scale(node, 3 - node.parallelism)`) + ", do: switch switch/work fast, reason: action rate",
	).passes()
}

func TestSustainedFiresOnceAtTheSameSecondOnAnyDate(t *testing.T) {
	for _, start := range []string{"1969-12-31T23:55:00Z", "2025-03-30T01:55:00+01:00"} {
		newProject(t).edit(script, "node.load > settings.high", "node.input_rate > 1000").edit(script, `"2s"`, `"300s"`).steps(
			"observe: {switch/work: {input_rate: 1500, service_time: 1ms}}, for: 295s, expect: []",
			"observe: {switch/work: {input_rate: 500}}, for: 10s, expect: []",
			"observe: {switch/work: {input_rate: 1500}}, for: 300s, expect: []",
			"expect: [scale switch/work 2]",
			"for: 60s, expect: []",
		).edit(tests, "  steps:", "  start: "+start+"\n  steps:").passes()
	}
}

// Any file gives a report or an error. The filter selects no test, as one may last for days.
func FuzzFile(f *testing.F) {
	p := newProject(f)
	text, _ := os.ReadFile(filepath.Join(p.dir, tests))
	f.Add(string(text))
	f.Add("model: ../qm.yaml\ntests: [{name: t, steps: [{do: [set switch/work delay=1 s], event: [{kind: request, request: reload}, 1], disable: [{}], never: set}, ~]}]")
	p.options.Run = "$^."
	f.Fuzz(func(t *testing.T, text string) {
		p.t = t
		if report, passed := p.write(tests, text).run(); passed || report == "" {
			t.Fatalf("passed %v with %q", passed, report)
		}
	})
}

func TestAScriptStandsForItsTestsOfAnyEnding(t *testing.T) {
	p := newProject(t).steps("expect: []")
	if err := os.Rename(filepath.Join(p.dir, tests), filepath.Join(p.dir, "scripts/keep_up_test.yml")); err != nil {
		t.Fatal(err)
	}
	if report, err := scenario.Run(t.Context(), []string{filepath.Join(p.dir, script)}, p.options); err != nil || report.Passes != 1 {
		t.Errorf("got %+v and %v", report, err)
	}
}
