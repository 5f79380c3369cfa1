package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
)

const profiledModel = `
pipelines:
  p:
    nodes:
      src: {source: sequence}
      work: {from: src, family: tally, parallelism: 1}
      out: {from: work, sink: discard}
`

// profiles predicts each member's service time at rates that it has not seen, and then measures it there.
// It uses the qmctl beside the host.
func (c contest) profiles() error {
	const seen, unseen = "100,200,400,800,1600,3200", "140,280,560,1100,2300,4000"
	if err := os.WriteFile(filepath.Join(c.dir, "qm.yaml"), []byte(profiledModel), 0o644); err != nil {
		return err
	}
	ask := func(answer any, flags ...string) error {
		qmctl := exec.Command(filepath.Join(filepath.Dir(c.qmd), "qmctl"), append([]string{"-C", c.dir, "--json", "profile", "p/work"}, flags...)...)
		qmctl.Stderr = os.Stderr
		text, err := qmctl.Output()
		if err != nil {
			return err
		}
		return json.Unmarshal(text, answer)
	}
	var predicted []profile.Prediction
	var measured profile.Profile
	if err := ask(new(profile.Profile), "--rates", seen, "--for", "3s"); err != nil {
		return err
	}
	if err := ask(&predicted, "--predict", unseen); err != nil {
		return err
	}
	if err := ask(&measured, "--rates", unseen, "--for", "3s"); err != nil {
		return err
	}
	fmt.Printf("%-8s %9s %13s %12s %8s\n", "profiles", "records/s", "predicted µs", "measured µs", "off %")
	for i, point := range measured.Points[len(measured.Points)-len(predicted):] {
		want, _ := point.Value(observe.ServiceTime)
		got := predicted[i].Values[observe.ServiceTime]
		fmt.Printf("%-8s %9.0f %13.1f %12.1f %8.1f\n", point.Algorithm, point.Rate, 1e6*got, 1e6*want, 100*math.Abs(got/want-1))
	}
	return nil
}
