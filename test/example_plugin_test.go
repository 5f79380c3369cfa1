package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestPluginExample(t *testing.T) {
	p := copyOfExample(t, "plugin")
	module, err := filepath.Abs("../examples/plugin/highs")
	p.must(err)
	p.run(2, "qmctl validate", "has no members", "qmctl plugin add")
	p.run(0, "qmctl generate family highs plain")
	if committed, err := os.ReadFile(filepath.Join(module, "model_gen.go")); err != nil || string(committed) != p.read("plain/model_gen.go") {
		t.Errorf("the example's model_gen.go is out of date (%v); its README says how to generate it", err)
	}
	p.shell(fmt.Sprintf(`go -C %q test; go -C %[1]q build -o "$PWD/bin/highs"`, module))

	model := p.read("qm.yaml")
	const wrongType = "has the input {symbol: string, time: timestamp, price: float}, but the family has {symbol: string, time: timestamp, price: int}"
	p.edit("qm.yaml", "price: float}", "price: int}")
	p.run(2, "qmctl plugin add bin/highs", wrongType)
	p.write("qm.yaml", model+"      all: {from: ticks, sink: file, with: {path: ticks.csv}}\n")
	p.run(0, "qmctl plugin add bin/highs", "highs@1")
	p.run(0, "qmd run")
	p.edit("qm.yaml", "price: float}", "price: int}")
	p.run(2, "qmctl validate", wrongType)

	var want, got []string
	highs := map[string]float64{}
	for _, tick := range p.rows("ticks.csv") {
		price := p.number(tick["price"])
		high, seen := highs[tick["symbol"]]
		if seen && price > high*1.001 {
			want = append(want, tick["symbol"]+tick["time"]+tick["price"])
		} else if seen {
			continue
		}
		highs[tick["symbol"]] = price
	}
	for _, row := range p.rows("out/highs.csv") {
		got = append(got, row["symbol"]+row["time"]+row["price"])
	}
	slices.Sort(want)
	if slices.Sort(got); len(want) < 10 || !slices.Equal(got, want) {
		t.Errorf("got %d highs, want %d", len(got), len(want))
	}
}
