package studio

import (
	"cmp"
	"fmt"
	"time"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/layers/api"
)

// lookback is how much of the recording a prediction reads, so that it is quick.
const lookback = 10 * time.Minute

func (s *studio) predict(request api.PredictionRequest, by api.Holder) (none api.DraftPrediction, err error) {
	next, _, err := s.drafted(request.Draft, by)
	if err != nil {
		return none, err
	}
	m, err := next.sound()
	if err != nil {
		return none, err
	}
	p, err := m.FindPipeline(request.Pipeline)
	if err != nil {
		return none, err
	}
	figures, measured := m.Figures(p), s.measure(p.Name)
	borrowed := figures.Borrow(measured)
	warnings := figures.Reconcile(func(string) bool { return false })
	rate := cmp.Or(request.Rate, figures.Rate, p.SourceRate(), measured.Rate)
	if rate == 0 {
		return none, fmt.Errorf("pipeline %s has no rate of its own; give one", p.Name)
	}
	if err := petri.CheckRate(rate); err != nil {
		return none, err
	}
	prediction, err := figures.Estimate(rate)
	if err != nil {
		return none, err
	}
	if prediction.Bottleneck == "" {
		return none, fmt.Errorf("no node of %s is known to take any time; let the host run it for a few seconds, or give a node its demand", p.Name)
	}
	prediction.Warnings = append(prediction.Warnings, warnings...)
	return api.DraftPrediction{Prediction: *prediction, Measured: borrowed}, nil
}

// measure returns the figures of the pipeline that the host has under that name. They have no nodes if it has not run lately.
func (s *studio) measure(name string) *petri.Pipeline {
	m := s.inForce()
	if p := m.Pipeline(name); p != nil {
		if measured, err := project.Calibrate(m.Figures(p), s.project.Home().Dir, time.Now().Add(-lookback)); err == nil {
			return measured.Pipeline
		}
	}
	return &petri.Pipeline{}
}
