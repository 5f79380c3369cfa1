package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/forecast"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/volume"
)

// TraceForecast is what qmctl forecast makes of a trace.
type TraceForecast struct {
	// Rows counts the times that have a value, and Missing those between them that have none.
	Rows      int                 `json:"rows"`
	Missing   int                 `json:"missing"`
	Step      float64             `json:"step"` // in seconds
	Last      time.Time           `json:"last"`
	LastValue float64             `json:"last_value"`
	Horizons  []forecast.Backtest `json:"horizons"`
}

// Backtests shows a trace's forecasts, and their errors beside those of the baselines.
func Backtests(f TraceForecast) string {
	rows := table{{"AHEAD", "TIME", "FORECAST", "ERROR", "LAST VALUE", "YESTERDAY", "RATIO", "ORIGINS"}}
	for _, b := range f.Horizons {
		rows.add(b.Ahead, b.Time.Format(time.DateTime), observe.Number(b.Forecast), orUnknown(b.Error, observe.Number),
			orUnknown(b.LastValue, observe.Number), orUnknown(b.Yesterday, observe.Number), orUnknown(b.Ratio, ratio), b.Origins)
	}
	return fmt.Sprintf("%d rows, %s apart, with %d missing; the last is %s at %s\n%s\n%s",
		f.Rows, exactly(f.Step), f.Missing, observe.Number(f.LastValue), f.Last.Format(time.DateTime), rows.indented(""),
		"ERROR, LAST VALUE and YESTERDAY are mean absolute errors on the trace's own past; RATIO is ERROR over the lower of the others.")
}

// Forecasts shows what each source and its keys are expected to give.
func Forecasts(sources []engine.SourceForecast) string {
	var parts []string
	for _, source := range sources {
		rows := table{{"KEY", "NOW"}}
		for _, x := range source.Total.Ahead {
			rows[0] = append(rows[0], "IN "+exactly(x.Seconds))
		}
		rows.add(forecastCells("(all)", source.Total)...)
		for _, key := range source.Keys {
			rows.add(forecastCells(key.Key, key)...)
		}
		lines := []string{source.Source, rows.indented("  ")}
		if source.Unlisted > 0 {
			lines = append(lines, fmt.Sprintf("  and %d quieter keys; ask for one with --key", source.Unlisted))
		}
		for _, alarm := range source.Alarms {
			lines = append(lines, "  alarm: "+alarm.String())
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	return strings.Join(parts, "\n\n")
}

func forecastCells(name string, f engine.KeyForecast) []any {
	cells := []any{name, orUnknown(f.Now, perSecond)}
	if !f.Subscribed {
		cells[1] = "not subscribed"
	}
	for _, x := range f.Ahead {
		text := orUnknown(x.Rate, perSecond)
		if x.Error != nil {
			text += " ± " + strings.TrimSuffix(perSecond(*x.Error), "/s")
		}
		if x.Basis == volume.History {
			text += " (usual)"
		}
		cells = append(cells, text)
	}
	return cells
}

func orUnknown(value *float64, format func(float64) string) string {
	if value == nil {
		return unknown
	}
	return format(*value)
}

func exactly(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Microsecond).String()
}
