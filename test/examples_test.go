package test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// TestTheReadmesFirstCommands runs it.
func TestInitMakesAWorkingProject(t *testing.T) {
	p := newProject(t)
	p.run(0, "qmctl init demo")
	p.run(1, "qmctl init demo", "overwrites nothing")
	p.run(0, "qmctl -C demo validate", "valid")
	p.run(0, "qmctl -C demo test", "2 passed, 0 failed")
	p.run(2, "qmctl -C demo test --run misspelt", "no test matches")
	for file, kind := range map[string]string{"demo/qm.yaml": "model", "demo/scripts/keep_up_test.yaml": "test"} {
		first, _, _ := strings.Cut(p.read(file), "\n")
		schema := filepath.Join(filepath.Dir(file), strings.TrimPrefix(first, "# yaml-language-server: $schema="))
		p.expectText(p.read(schema), p.run(0, "qmctl schema "+kind))
	}
	p.run(2, "qmctl schema modle", `did you mean "model"?`)
	p.run(0, "qmctl -C demo schema -o schemas", "settings.schema.json")

	p.edit("demo/scripts/keep_up.lua", "default = 0.7", "default = 0.5")
	p.run(1, "qmctl -C demo test", "scale demo/work 4", "scale demo/work 5", "1 passed, 1 failed")
}

func copyOfExample(t *testing.T, name string) project {
	p := newProject(t)
	sources, _ := filepath.Glob(filepath.Join("../examples", name, "*.*"))
	for _, source := range sources {
		if text, err := os.ReadFile(source); err == nil { // not the folder .qm
			p.write(filepath.Base(source), string(text))
		}
	}
	return p
}

func TestBarsExample(t *testing.T) {
	p := copyOfExample(t, "bars")
	p.run(0, "qmd run")
	var want, got int
	for _, row := range p.rows("ticks.csv") {
		volume, _ := strconv.Atoi(row["volume"])
		want += volume
	}
	bars := p.rows("out/bars.csv")
	for _, row := range bars {
		volume, _ := strconv.Atoi(row["volume"])
		got += volume
	}
	if len(bars) != 3*5 || got != want {
		t.Errorf("%d bars hold a volume of %d; want five for each of three symbols, holding %d", len(bars), got, want)
	}
	p.expectText(p.read("out/correlations.jsonl"), `{"a":"ALFA","b":"BRAVO"`)
}

func TestSwitchExample(t *testing.T) {
	p := copyOfExample(t, "switch")
	scripts, err := filepath.Abs("../scripts")
	p.must(err)
	p.run(0, "qmd run --progress 2s --scripts "+scripts,
		"> 250ms", "tactic scale_out", "tactic switch_algorithm", "scripts/overload.lua:", "0 shed, 0 dead, 0 pending")
	p.expectTally("out/tally.csv", 50)
}
