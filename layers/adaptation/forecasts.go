package adaptation

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/forecast"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

const (
	forecastsFile = "forecasts.json"
	// What the forecasters have learned is saved this often, and as the host stops.
	saveForecastsEvery = 10 * time.Minute
)

type storedForecasts struct {
	versioned
	engine.Forecasters
}

// HistoryReader reads the history of a source.
type HistoryReader func(forecast.File) (forecast.Trace, error)

// All returns the histories that a model names, by subject. The error is a fault.List.
func (read HistoryReader) All(m *model.Model) (map[string]forecast.Trace, error) {
	all := map[string]forecast.Trace{}
	var faults fault.List
	for _, p := range m.Pipelines {
		for _, n := range p.Nodes {
			if n.Volume == nil || n.Volume.History.Path == "" || read == nil {
				continue
			}
			subject := observe.Subject(p.Name, n.Name)
			trace, err := read(n.Volume.History)
			if all[subject] = trace; err != nil {
				faults = append(faults, fault.At(n.Place, "%s: its history cannot be read: %v", subject, err))
			}
		}
	}
	return all, faults.Err()
}

// recallForecasters gives the engine what earlier runs have learned, and the sources' histories.
func (l *Loop) recallForecasters() error {
	stored, err := load[storedForecasts](filepath.Join(l.config.StateDir, forecastsFile), "delete it to learn the forecasts anew")
	if err != nil {
		return err
	}
	l.savedForecasts = learnedFile{
		every: saveForecastsEvery, write: l.saveForecasters, writeFault: writeFault{log: l.config.Log, meaning: "forecasts cannot be saved"},
	}
	l.engine.Recall(stored.Forecasters)
	histories, err := l.config.ReadHistory.All(l.config.Model)
	if err != nil {
		return err
	}
	for subject, history := range histories {
		l.engine.Train(subject, history, time.Now())
	}
	return nil
}

func (l *Loop) saveForecasters() error {
	learned := l.engine.Forecasters()
	if len(learned.Nodes)+len(learned.Sources) == 0 {
		return nil
	}
	return save(filepath.Join(l.config.StateDir, forecastsFile), storedForecasts{versioned{storedVersion}, learned})
}

// Forecasts answers between two steps.
func (l *Loop) Forecasts(ctx context.Context, q engine.ForecastQuery) ([]engine.SourceForecast, error) {
	var forecasts []engine.SourceForecast
	var only []string
	if q.Subject != "" {
		only = []string{observe.PipelineOf(q.Subject)}
	}
	err := l.between(ctx, func() error {
		snapshot, err := l.observe(ctx, only...)
		if err == nil {
			forecasts = l.engine.Forecasts(snapshot, q)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("no forecast: %w", err)
	}
	return forecasts, nil
}
