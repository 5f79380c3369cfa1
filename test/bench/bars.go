package main

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
	"github.com/qualimaster/qualimaster/test/internal/ticks"
)

// barsWorkload is ticks → filter → one-minute count, volume and VWAP by symbol → CSV.
type barsWorkload struct {
	name    string
	input   string
	records int
}

var barsWorkloads = []barsWorkload{
	{name: "W2", input: "ticks.csv", records: 10_000_000},
	{name: "W3", input: "ticks.jsonl", records: 3_000_000},
}

// The model sets nothing for speed: monitoring and the shipped policy are on.
const barsModel = `
types:
  tick: {symbol: string, time_ms: timestamp, price: float, volume: int}
pipelines:
  bars:
    nodes:
      ticks: {source: file, type: tick, time: time_ms, with: {path: %s, time_format: unix_ms}}
      traded: {from: ticks, filter: volume > 0}
      minute:
        from: traded
        key: symbol
        window: 1m
        aggregate: {trades: count(), volume: sum(volume), vwap: sum(price * volume) / sum(volume)}
      out: {from: minute, sink: file, with: {path: bars.csv}}
`

// runBars compares the programs' bars after each round.
func (c contest) runBars(w barsWorkload) (results []result, err error) {
	input, flinksBars := filepath.Join(c.dir, w.input), filepath.Join(c.dir, "flinks-bars")
	if err := ticks.Write(input, w.records); err != nil {
		return nil, err
	}
	peer, err := c.startFlink("Peer", input, strconv.Itoa(runtime.NumCPU()))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, peer.close()) }()

	flinksPass := func() (took time.Duration, err error) {
		if err = os.RemoveAll(flinksBars); err == nil {
			err = peer.ask(flinksBars, &took)
		}
		return took, err
	}
	return c.alternate(w.records, peer, flinksPass, entrant{w.name, func() (cost measure.Cost, err error) {
		host, err := c.hostOf(barsModel, w.input)
		if err == nil {
			cost, err = measure.Run(host)
		}
		if err == nil {
			err = compareOutputs(filepath.Join(c.dir, "bars.csv"), flinksBars)
		}
		return cost, err
	}})
}
