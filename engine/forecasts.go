package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/forecast"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/volume"
)

// listedKeys is how many of a source's keys are shown unless they are asked for by name.
const listedKeys = 50

// ForecastQuery asks for the forecasts of the sources.
type ForecastQuery struct {
	// Subject is a pipeline or a source, or empty for all.
	Subject string             `json:"subject,omitempty"`
	Keys    []string           `json:"keys,omitempty"`
	Ahead   []forecast.Horizon `json:"ahead"`
}

// SourceForecast is what a source is expected to give.
type SourceForecast struct {
	Source string `json:"source"`
	// Step is in seconds: that of its volume, or else the tick.
	Step  float64       `json:"step"`
	Total KeyForecast   `json:"total"`
	Keys  []KeyForecast `json:"keys"`
	// Unlisted counts the keys that are known, but not among Keys.
	Unlisted int             `json:"unlisted"`
	Alarms   []observe.Alarm `json:"alarms"`
}

// KeyForecast is what one key is expected to give, or all together.
type KeyForecast struct {
	Key        string `json:"key,omitempty"`
	Subscribed bool   `json:"subscribed"`
	// Now is the measured rate, if there is one.
	Now   *float64      `json:"now"`
	Ahead []Expectation `json:"ahead"`
}

// Expectation is a rate some seconds from now, with its mean absolute error. Both are nil if the basis is nothing.
type Expectation struct {
	Seconds float64      `json:"seconds"`
	Rate    *float64     `json:"rate"`
	Error   *float64     `json:"error"`
	Basis   volume.Basis `json:"basis"`
}

// Forecasts answers a query as of a snapshot.
func (e *Engine) Forecasts(snapshot *observe.Snapshot, q ForecastQuery) []SourceForecast {
	all := []SourceForecast{}
	for _, subject := range slices.Sorted(maps.Keys(e.nodes)) {
		if !slices.Contains([]string{"", subject, observe.PipelineOf(subject)}, q.Subject) {
			continue
		}
		if _, n, err := snapshot.Node(subject); err == nil && n.IsSource() {
			all = append(all, e.forecastOf(subject, n, snapshot.Time, q))
		}
	}
	return all
}

func (e *Engine) forecastOf(subject string, n *observe.Node, now time.Time, q ForecastQuery) SourceForecast {
	step, outlook := e.model.Tick, &volume.Outlook{}
	if spec := e.nodes[subject].Volume; spec != nil {
		step, outlook = spec.Step, e.run.Volumes[subject].Outlook(spec)
	}
	subscribed := volume.SubscriptionIn(n.Parameters, outlook.Subscription)
	describe := func(key string, measured observe.Values, name string) KeyForecast {
		f := KeyForecast{Key: key, Subscribed: subscribed.Has(key)}
		if rate, known := measured[name]; known {
			f.Now = &rate
		}
		for _, horizon := range q.Ahead {
			by := time.Duration(horizon.In(step)) * step
			expected, basis := outlook.Expect(key, now, by)
			if ticks := e.run.Outlooks[subject]; key == volume.Total && basis == volume.Nothing && f.Now != nil && ticks != nil {
				if byTicks, known := ticks.Rates.Ahead(by); known {
					expected, basis = byTicks, volume.Recent
				}
			}
			x := Expectation{Seconds: by.Seconds(), Basis: basis}
			if basis != volume.Nothing {
				x.Rate, x.Error = &expected.Rate, &expected.Error
			}
			f.Ahead = append(f.Ahead, x)
		}
		return f
	}
	f := SourceForecast{
		Source: subject, Step: step.Seconds(), Total: describe(volume.Total, n.Values, observe.InputRate),
		Keys: []KeyForecast{}, Alarms: []observe.Alarm{},
	}
	keys := q.Keys
	if len(keys) == 0 {
		known := outlook.Keys(now)
		keys = known[:min(len(known), listedKeys)]
		f.Unlisted = len(known) - len(keys)
	}
	for _, key := range keys {
		f.Keys = append(f.Keys, describe(key, n.KeyRates, key))
	}
	for _, a := range e.run.Alarms {
		if a.Subject == subject {
			f.Alarms = append(f.Alarms, a.Alarm)
		}
	}
	return f
}
