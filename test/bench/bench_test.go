package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/qualimaster/qualimaster/test/flinkrun"
)

func TestBothProgramsDoTheSameWork(t *testing.T) {
	c := contest{qmd: filepath.Join(t.TempDir(), "qmd"), flinkLib: flinkrun.Need(t), rounds: 1, dir: t.TempDir()}
	if output, err := exec.Command("go", "build", "-o", c.qmd, "../../cmd/qmd").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if _, err := c.runBumps(20_000); err != nil {
		t.Errorf("W1: %v", err)
	}
	for _, w := range barsWorkloads {
		w.records = 200_000
		if _, err := c.runBars(w); err != nil {
			t.Errorf("%s: %v", w.name, err)
		}
	}
	flink, err := c.rescaleFlink(1000, 50)
	scaled, switched, ourErr := c.changeHost(1000, 50)
	if err != nil || ourErr != nil || flink.stalls[0] <= 0 || scaled.stalls[0] <= 0 || switched.stalls[0] <= 0 {
		t.Errorf("W4: %v, %v, %v, %v, %v", err, ourErr, flink, scaled, switched)
	}
}

func TestComparisonNoticesEveryKindOfDifference(t *testing.T) {
	const ours = "symbol,window_start,trades,volume,vwap\nA,1970-01-01T00:01:00Z,2,30,1.5\n"
	for theirs, agrees := range map[string]bool{
		"A,60000,2,30,1.5\n":                   true,
		"A,60000,2,30,1.5001\n":                false,
		"A,60000,2,30,NaN\n":                   false,
		"A,60000,3,30,1.5\n":                   false,
		"A,0,2,30,1.5\n":                       false,
		"A,60000,2,30,1.5\nA,60000,2,30,1.5\n": false,
		"":                                     false,
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{"bars.csv": ours, "part-0": theirs} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if err := compareOutputs(filepath.Join(dir, "bars.csv"), dir); (err == nil) != agrees {
			t.Errorf("against %q: %v", theirs, err)
		}
	}
}

func TestThePairwiseImplementationAgreesWithExact(t *testing.T) {
	load := tickLoad{symbols: 100, density: 50}
	_, want, err := load.timeMember("exact", 1, 1)
	if _, disagreement := load.timePairwise(want, 1); err != nil || disagreement != nil {
		t.Fatal(err, disagreement)
	}
	want[3] += 1e-6
	if _, err := load.timePairwise(want, 1); err == nil {
		t.Error("a wrong result went unnoticed")
	}
}
