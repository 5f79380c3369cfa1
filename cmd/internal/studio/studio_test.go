package studio_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/studio"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/yamldoc/splice"
	"github.com/qualimaster/qualimaster/layers/api"
)

const (
	mainFile = `# The heading.
include: more/*
types:
  item: {id: int, key: string}   # few fields
families:
  tally:
    members:
      clean: {pipeline: {nodes: {sane: {from: in, filter: id > 0}, out: {from: sane, family: tally, algorithm: fast}}}}
pipelines:
  count:
    nodes: &nodes
      src:  {source: sequence, with: {rate: 100}}
      some: {from: src, filter: id > 5}   # not the first
      work: {from: [src, some], family: tally, key: key, parallelism: 2}
      out:  {from: work, sink: discard}
  twin: {nodes: *nodes}
performance:
  pipelines: {count: {nodes: {work: {demand: 2ms}, some: {demand: 1ms}}}}
`
	includedFile = `pipelines:
  feed:
    nodes:
      src: {source: file, type: item, with: {path: ../in.csv}}
      out: {from: src, sink: http, with: {url: "http://127.0.0.1:1/in", account: partner}}
`
)

var (
	designer      = api.Holder{Name: "dee", Role: api.Designer}
	administrator = api.Holder{Name: "ad", Role: api.Administrator}
)

type desk struct {
	*testing.T
	api.Studio
	dir string
}

func newDesk(t *testing.T) desk {
	d := desk{T: t, dir: filepath.Join(t.TempDir(), "project")}
	d.write("qm.yaml", mainFile)
	d.write("more/feed.yaml", includedFile)
	p := project.Project{Dir: d.dir}
	m, err := p.Model()
	d.must(err)
	d.Studio = studio.For(p, func() *model.Model { return m }, slog.New(slog.DiscardHandler))
	return d
}

func (d desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d desk) write(name, text string) {
	d.must(os.MkdirAll(filepath.Dir(filepath.Join(d.dir, name)), 0o755))
	d.must(os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o755))
}

func (d desk) read(name string) string {
	text, err := os.ReadFile(filepath.Join(d.dir, name))
	d.must(err)
	return string(text)
}

// draft returns the saved model with replacements in the text of its files.
func (d desk) draft(pairs ...string) api.ModelDraft {
	d.Helper()
	design, err := d.Open()
	d.must(err)
	for i, file := range design.Files {
		design.Files[i].Root, err = splice.Read(file.Name, strings.NewReplacer(pairs...).Replace(d.read(file.Name)))
		d.must(err)
	}
	return design.ModelDraft
}

func TestASaveSplicesEachFileAndRefusesAStaleOrFaultyDraft(t *testing.T) {
	d := newDesk(t)
	edits := []string{"key: string}", "key: string, more: [float]}", "in.csv", "other.csv", "id > 5", "id > 6"}
	stale := d.draft("id > 5", "id > 7")
	if _, err := d.Save(d.draft("id > 5", "di > 5"), designer); err == nil || d.read("qm.yaml") != mainFile {
		t.Errorf("a faulty draft gives %v", err)
	}
	saved, err := d.Save(d.draft(edits...), designer)
	d.must(err)
	for name, before := range map[string]string{"qm.yaml": mainFile, "more/feed.yaml": includedFile} {
		if diff := cmp.Diff(strings.NewReplacer(edits...).Replace(before), d.read(name)); diff != "" || saved.InForce {
			t.Errorf("in force: %v\n%s", saved.InForce, diff)
		}
	}
	later := d.draft("id > 6", "id > 8")
	d.write("more/feed.yaml", "# By hand.\n"+includedFile)
	for _, draft := range []api.ModelDraft{stale, later} {
		if _, err := d.Save(draft, administrator); err == nil || !strings.Contains(err.Error(), "have changed") {
			t.Errorf("a stale draft gives %v", err)
		}
	}
	stray := d.draft()
	stray.Files[0].Name = "../elsewhere.yaml"
	if _, err := d.Save(stray, administrator); err == nil || !strings.Contains(err.Error(), "no file of the model") {
		t.Errorf("another file gives %v", err)
	}
}

func TestAFaultNamesItsNodeOrFlow(t *testing.T) {
	d := newDesk(t)
	for _, c := range [][3]string{
		{"id > 5", "id > key", "count/some filter []; twin/some filter []"},
		{"[src, some]", "[src, some, smoe]", "count/work from [{smoe }]; twin/work from [{smoe }]"},
		{"filter: id > 5", "map: {id: key}", "count/work from [{some }]; twin/work from [{some }]"},
		{"{sane: {from: in, filter: id > 0}, out: {from: sane", "{s!: {from: in, filter: id > 0}, out: {from: s!", "family tally/clean/s! s! []"},
		{"id > 0", "di > 0", "family tally/clean/sane filter []"},
		{"{from: src, sink: http", "{from: [], sink: http", "feed/out from []"},
		{"key: string}", "key: strnig}", "/ key []"},
	} {
		review, err := d.Review(d.draft(c[0], c[1]), designer)
		d.must(err)
		var got []string
		for _, f := range review.Faults {
			got = append(got, fmt.Sprint(f.Graph, "/", f.Node, " ", f.Path[len(f.Path)-1], " ", f.Flows))
		}
		if strings.Join(got, "; ") != c[2] || len(review.Ports["count/src"].Outputs) != 1 {
			t.Errorf("%s: got %q, want %q", c[1], got, c[2])
		}
	}
}

func TestADesignerGainsNothingOfTheAdministrators(t *testing.T) {
	d := newDesk(t)
	d.write("bin/marker", "#!/bin/sh\ntouch \"$0.ran\"\n")
	d.write("../outside/secret.csv", "hidden,words\n1,2\n")
	d.must(os.Symlink("../outside", filepath.Join(d.dir, "link")))
	d.must(os.Symlink("../outside/secret.csv", filepath.Join(d.dir, "linked.csv")))
	d.must(os.Symlink("../outside/new.csv", filepath.Join(d.dir, "dangling.csv")))
	sink := func(to string) [2]string {
		return [2]string{"account: partner}}", "account: partner}}\n      more: {from: src, " + to + "}"}
	}
	writes := func(path string) [2]string { return sink("sink: file, with: {format: csv, path: '" + path + "'}") }
	for _, c := range [][2]string{
		{"      clean:", "      mine: {plugin: bin/marker}\n      clean:"},
		{"types:", "sinks: {mine: {plugin: bin/marker}}\ntypes:"},
		{"      clean:", "      fast: {profile: ../outside/secret.csv}\n      clean:"},
		{"more/*", "[more/*, ../outside/*]"},
		{"types:", "resources: {slots: 99}\ntypes:"},
		{"types:", "adaptation: {weights: {load: 1}}\ntypes:"},
		{"  twin: {", "  twin: {target: flink, "},
		{"../in.csv", "../../outside/secret.csv"}, {"../in.csv", "../link/secret.csv"}, {"../in.csv", "../link*.csv"}, {"../in.csv", "../*/secret.csv"},
		{"../in.csv", "../.qm/token"}, {"../in.csv", "../host.key"}, {"../in.csv", "'-'"},
		{"type: item,", "type: item, volume: {history: ../linked.csv},"},
		{":1/in", ":1/elsewhere"}, {"account: partner", "account: other"}, {"account: partner", "account: partner, batch: 1"},
		sink("sink: nats, with: {url: 'nats://127.0.0.1:1', subject: s}"),
		writes("../scripts/x.csv"), writes("../qmd.yaml"), writes("x.csv"), writes("../dangling.csv"), writes("../link/new/x.csv"), writes("../.qm/x.csv"),
	} {
		draft := d.draft(c[0], c[1])
		review, err := d.Review(draft, designer)
		d.must(err)
		told := fmt.Sprint(review.Faults, review.Warnings)
		if _, err := d.Save(draft, designer); err == nil || !strings.Contains(told, "only the administrator") || strings.Contains(told, "words") {
			t.Errorf("%s: %v, with %s", c[1], err, told)
		}
	}
	if _, err := os.Stat(filepath.Join(d.dir, "bin/marker.ran")); err == nil {
		t.Error("a designer's draft has run a program")
	}

	outside := d.draft("../in.csv", "../../outside/secret.csv")
	if _, err := d.Save(outside, designer); !errors.Is(err, api.ErrReserved) {
		t.Errorf("got %v", err)
	}
	_, err := d.Save(outside, administrator)
	d.must(err)
	// What has been granted stays usable, under any name.
	_, err = d.Save(d.draft("  feed:", "  renamed:", "    nodes:\n      src: {source: file", "    nodes:\n      copy: {from: src, sink: file, with: {path: ../out/copy.csv}}\n      src: {source: file"), designer)
	d.must(err)
}

func TestStatisticsAndPrediction(t *testing.T) {
	d := newDesk(t)
	review, err := d.Review(d.draft(), designer)
	d.must(err)
	want := model.PipelineSize{
		Name: "count", Nodes: 4, Kinds: map[observe.Kind]int{"source": 1, "filter": 1, "family": 1, "sink": 1}, Flows: 4, Depth: 4,
		Parameters: 6, Slots: observe.Bounds{Min: 2, Desired: 2, Max: 2}, Variants: 3,
	}
	if s := review.Statistics; s.Files != 2 || s.Lines != 23 || s.Types != 1 || s.Families != 1 || s.SubPipelines != 1 || !cmp.Equal(s.Pipelines[0], want) {
		t.Errorf("statistics %+v", s)
	}
	if len(review.Warnings) != 2 || review.Warnings[0].Node != "src" {
		t.Errorf("the missing file and account give %v", review.Warnings)
	}

	// work gets each record twice, at 2 ms, and has as many tasks as the draft says.
	for tasks, load := range map[string]float64{"2": 0.6, "1": 1.2} {
		p, err := d.Predict(api.PredictionRequest{Draft: d.draft("parallelism: 2", "parallelism: "+tasks), Pipeline: "count", Rate: 300}, designer)
		if err != nil || p.Bottleneck != "work" || math.Abs(p.Load-load) > 1e-9 {
			t.Errorf("%s tasks: %+v, %v", tasks, p.Prediction, err)
		}
	}
	if _, err := d.Predict(api.PredictionRequest{Draft: d.draft(), Pipeline: "twin"}, designer); err == nil || !strings.Contains(err.Error(), "demand") {
		t.Errorf("without figures: %v", err)
	}
}
