package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

const ourOutput = "bars.csv"

// The model sets nothing for speed: monitoring and the shipped policy are on.
const modelText = `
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
      out: {from: minute, sink: file, with: {path: %s}}
`

func writeModel(dir, input string) error {
	return os.WriteFile(filepath.Join(dir, "qm.yaml"), fmt.Appendf(nil, modelText, input, ourOutput), 0o644)
}

// runHost times the whole process, and adds up the peak memory of it and its children.
func runHost(qmd, dir string, flags ...string) (took time.Duration, memory uint64, err error) {
	cost, err := measure.Run(exec.Command(qmd, append([]string{"run", dir}, flags...)...))
	return cost.Wall, cost.Memory, err
}
