package manual

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/spf13/pflag"

	"github.com/qualimaster/qualimaster/cmd/internal/control"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/settings"
)

// schema is what `qmctl schema` prints. Compiling also holds it to the draft that it names.
type schema struct{ *jsonschema.Schema }

func printedSchema(t *testing.T, kind string) schema {
	var printed bytes.Buffer
	qmctl, compiler := control.Command(), jsonschema.NewCompiler()
	qmctl.SetArgs([]string{"schema", kind})
	qmctl.SetOut(&printed)
	if err := qmctl.Execute(); err != nil {
		t.Fatal(err)
	}
	if err := compiler.AddResource(kind, must(jsonschema.UnmarshalJSON(&printed))); err != nil {
		t.Fatal(err)
	}
	return schema{must(compiler.Compile(kind))}
}

func (s schema) check(text string) error {
	var value any
	if err := yaml.UnmarshalWithOptions([]byte(text), &value, yaml.AllowDuplicateMapKey()); err != nil { // as a key may replace a merged one
		return err
	}
	return s.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(value))))))
}

// kindOf tells a file by its top-level keys.
func kindOf(text string) string {
	begins := func(keys ...string) bool {
		return regexp.MustCompile(`(?m)^(` + strings.Join(keys, "|") + `):`).MatchString(text)
	}
	switch {
	case begins("tests"):
		return "test"
	case begins("types", "families", "resources", "adaptation", "performance"), begins("pipelines") && strings.Contains(text, "nodes:") && !begins("nodes", "load"):
		return "model"
	case begins("listen", "zookeeper", "store_url", "checkpoint_interval"):
		return "settings"
	}
	return ""
}

func TestEveryShippedFileAndEveryOneInTheManualMeetsItsSchema(t *testing.T) {
	var all []excerpt
	for _, path := range files(t, "*.yaml") {
		all = append(all, excerpt{path, "yaml", string(must(os.ReadFile(path)))})
	}
	for _, p := range pages(t) {
		all = append(all, p.blocks...)
	}
	for kind, least := range map[string]int{"model": 50, "test": 20, "settings": 1} {
		s, checked := printedSchema(t, kind), 0
		for _, e := range all {
			if e.language == "yaml" && kindOf(e.text) == kind {
				checked++
				if err := s.check(e.text); err != nil {
					t.Errorf("%s: %v", e.place, err)
				}
			}
		}
		expectAtLeast(t, least, checked)
	}
}

// load reads a model or settings as the programs do.
func load(t *testing.T, kind, text string) (err error) {
	dir := t.TempDir()
	path := filepath.Join(dir, map[string]string{"model": "qm.yaml", "settings": "qmd.yaml"}[kind])
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if kind == "model" {
		_, err = project.LoadModel(path)
		return err
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.AddFlags(flags)
	_, err = settings.Load(dir, flags)
	return err
}

func TestEveryCompleteModelAndAllSettingsInTheManualAreValid(t *testing.T) {
	checked := 0
	for _, p := range pages(t) {
		for _, block := range p.blocks {
			has := func(text string) bool { return strings.Contains(block.text, text) }
			// The tests of plugins.md and sdk.md build the plugins that their models need.
			complete := has("pipelines:") && (has("source:") && has("sink:") || has("target:")) && !has("plugin:")
			if kind := kindOf(block.text); block.language == "yaml" && (kind == "settings" || kind == "model" && complete) {
				checked++
				if err := load(t, kind, block.text); err != nil {
					t.Errorf("%s: %v", block.place, err)
				}
			}
		}
	}
	expectAtLeast(t, 5, checked)
}

var sound = map[string]string{
	"model": `
types: {tick: {symbol: string, time: timestamp, prices: [float]}}
resources: {slots: "8", reserve: 0.1}
pipelines:
  p:
    objectives: {latency_p99: 1.5s}
    scaling: free
    nodes:
      ticks: {source: file, type: tick, format: jsonl, with: {path: 2025}}
      bars:  {from: ticks, window: 1m, aggregate: {n: count()}}
      src:   {source: sequence, with: {rate: 10}}
      work:  {from: src, family: tally, key: key, with: {delay: 0}, parallelism: {max: 4}}
      out:   {from: work, sink: discard}
      more:  {from: [bars], sink: file, with: {path: bars.csv}}`,
	"settings": `{stay: true, log_level: warn, checkpoint_interval: 5s, replicas: 3, devices: [a, b]}`,
	"test": `
model: ../qm.yaml
tests:
  - name: one
    simulate: {nodes: {p/work: {service_time: 2ms}}}
    steps:
      - {observe: {p/work: {load: 2}}, for: 3s, expect: [scale p/work 2], event: {kind: fault, subject: p/work}}
      - {repeat: 2, steps: [{disable: {name: grow, for: 1m}, never: scale}]}`,
}

func TestTheSchemasCatchTypicalMistakes(t *testing.T) {
	for kind, mistakes := range map[string][]string{
		"model": {
			"pipelines>pipeline", "objectives>objective", "latency_p99>latency_p95", "1.5s>250", "free>freely", "timestamp>datetime", "0.1>1.5", `"8">many`,
			"format: jsonl>format: xml", "{path: 2025}>{}", ", with: {path: bars.csv}>", "rate: 10>rat: 10", "rate: 10>rate: fast", "with: {rate: 10}>rate: 10",
			"delay: 0>delay: 2", "max: 4>max: 0", "max: 4>most: 4", "window: 1m>window: 1 minute", "sink: discard>sink: discard, filter: x", "from: src>form: src",
		},
		"settings": {"stay>stays", "true>sure", "warn>warning", "5s>5", "3>7"},
		"test": {
			"tests>test", "name: one>title: one", "expect>expects", "3s>3", "kind: fault>kind: crash", ", subject: p/work>", "repeat: 2>repeat: 0",
			"never>nevre", "name: grow>tactic: grow", "{load: 2}>2", "service_time>servicetime",
		},
	} {
		s := printedSchema(t, kind)
		if err := s.check(sound[kind]); err != nil {
			t.Fatal(err)
		}
		if kind != "test" {
			if err := load(t, kind, sound[kind]); err != nil {
				t.Fatal(err)
			}
		}
		for _, mistake := range mistakes {
			right, wrong, _ := strings.Cut(mistake, ">")
			text := strings.Replace(sound[kind], right, wrong, 1)
			if s.check(text) == nil || kind != "test" && load(t, kind, text) == nil {
				t.Errorf("%s: the schema or the program takes %q for %q", kind, wrong, right)
			}
		}
	}
}
