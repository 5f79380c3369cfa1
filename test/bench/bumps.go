package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// W1 is made-up ticks → map → by symbol → map → discard. The model sets nothing for speed.
const (
	bumpsRecords = 100_000_000
	bumpsModel   = `
types:
  tick: {symbol: string, time_ms: int, price: float, volume: int}
families:
  bump: {input: tick, output: tick, key: symbol, members: {only: %s}}
pipelines:
  bumps:
    nodes:
      ids: {source: sequence, with: {count: %d, keys: 500}}
      ticks:
        from: ids
        map: {symbol: key, time_ms: id, price: 100 + id %% 1024 * 0.01, volume: id %% 512}
        keep: [symbol, time_ms, price, volume]
      raised: {from: ticks, map: {price: price * 1.0001}}
      bumped: {from: raised, family: bump%s}
      %s
`
	discarded = "out: {from: bumped, sink: discard}"
	written   = "out: {from: bumped, sink: file, with: {path: %q, format: csv}}"
)

// keyedStep is where W1's keyed map runs, and in how many tasks.
type keyedStep struct{ name, member, tasks string }

const (
	inHost   = "{pipeline: {nodes: {out: {from: in, map: {volume: volume + 1}}}}}"
	inPlugin = "{plugin: ./bump}"
)

// By default a node has one task, to which nothing need be routed. Flink has one for each core.
var (
	asFlink    = fmt.Sprint(", parallelism: ", runtime.NumCPU())
	keyedSteps = []keyedStep{
		{"W1 in the host", inHost, ""}, {"  a task a core", inHost, asFlink},
		{"W1 in a plugin", inPlugin, ""}, {"  a task a core", inPlugin, asFlink},
	}
)

// runBumps returns a result for each keyed step.
func (c contest) runBumps(records int) (results []result, err error) {
	if err := c.buildBump(); err != nil {
		return nil, err
	}
	peer, err := c.startFlink("Bumps", strconv.Itoa(runtime.NumCPU()))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, peer.close()) }()

	flinksPass := func() (time.Duration, error) {
		took, _, err := peer.bump(records, "")
		return took, err
	}
	var entrants []entrant
	for _, step := range keyedSteps {
		entrants = append(entrants, entrant{step.name, func() (measure.Cost, error) { return c.bump(step, records, discarded) }})
	}
	if results, err = c.alternate(records, peer, flinksPass, entrants...); err != nil {
		return nil, err
	}
	return results, c.compareBumps(peer, min(records, 1_000_000)) // last, so that writing plays no part in how the JVM compiles
}

func (c contest) buildBump() error {
	build := exec.Command("go", "build", "-o", c.dir, "github.com/qualimaster/qualimaster/test/bench/bump")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err := measure.Run(build)
	return err
}

// bump returns the time from Flink's first record to its last, and when the first was.
func (f *flink) bump(records int, output string) (took time.Duration, first time.Time, err error) {
	var bumped, firstMilli int64
	if err = f.ask(fmt.Sprint(records, " ", output), &bumped, &took, &firstMilli); err == nil && bumped != int64(records) {
		err = fmt.Errorf("%d of %d ticks came through Flink", bumped, records)
	}
	return took, time.UnixMilli(firstMilli), err
}

func (c contest) bumpsHost(step keyedStep, records int, sink string) (*exec.Cmd, error) {
	return c.hostOf(bumpsModel, step.member, records, step.tasks, sink)
}

func (c contest) bump(step keyedStep, records int, sink string) (measure.Cost, error) {
	host, err := c.bumpsHost(step, records, sink)
	if err != nil {
		return measure.Cost{}, err
	}
	var report bytes.Buffer
	host.Stdout = &report
	cost, err := measure.Run(host)
	if err == nil && !bytes.Contains(report.Bytes(), fmt.Appendf(nil, " %d delivered", records)) {
		err = fmt.Errorf("not all of %d ticks came through qmd:\n%s", records, &report)
	}
	return cost, err
}

// compareBumps has both programs write some ticks rather than discard them.
func (c contest) compareBumps(peer *flink, records int) error {
	ours, theirs := filepath.Join(c.dir, "bumped.csv"), filepath.Join(c.dir, "flinks-bumped")
	if _, _, err := peer.bump(records, theirs); err != nil {
		return err
	}
	for _, step := range keyedSteps {
		if _, err := c.bump(step, records, fmt.Sprintf(written, ours)); err != nil {
			return err
		}
		if err := compareOutputs(ours, theirs); err != nil {
			return fmt.Errorf("%s%s: %w", step.member, step.tasks, err)
		}
	}
	return nil
}
