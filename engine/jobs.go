package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

const (
	// adviceStands is the time before the same advice is a decision again.
	adviceStands = 5 * time.Minute
	// longestUnmeasured is how long the judgement of a rescale waits for a job's observables.
	longestUnmeasured = 2 * time.Minute
)

// discover takes up the vertices that the model does not name.
func (e *Engine) discover(snapshot *observe.Snapshot) {
	for i := range snapshot.Pipelines {
		p := &snapshot.Pipelines[i]
		for j := 0; p.Job != nil && j < len(p.Nodes); j++ {
			if subject := observe.Subject(p.Name, p.Nodes[j].Name); e.nodes[subject] == nil {
				e.nodes[subject] = model.NewVertex(p.Nodes[j].Name, p.Nodes[j].Bounds)
			}
		}
	}
}

// jobOf returns nil unless the subject is, or is part of, a job.
func (s *step) jobOf(subject string) *observe.Job {
	if p, err := s.snapshot.Pipeline(observe.PipelineOf(subject)); err == nil {
		return p.Job
	}
	return nil
}

// sustained stretches a strategy's time to the longer one over which a job is measured.
func (t *trial) sustained(strategy *Strategy) time.Duration {
	if job := t.jobOf(t.subject); job != nil && strategy.Sustained > 0 {
		return max(strategy.Sustained, job.Lookback)
	}
	return strategy.Sustained
}

// awaitsMeasurement reports whether a plan has restarted a vertex that is not measured again yet.
func (s *step) awaitsMeasurement(p *settling) bool {
	if s.jobOf(p.Decision.Subject) == nil || s.now.Sub(p.Ended) > longestUnmeasured {
		return false
	}
	_, measured := s.work.observables(p.Decision.Subject)[observe.Capacity]
	return !measured
}

// advice spells commands if they will only be proposed, and is "" if they will be enacted.
func (s *step) advice(commands []command.Command) string {
	for _, c := range commands {
		if job := s.jobOf(c.Subject); job != nil && job.Advises && c.Op.ChangesNode() {
			return strings.Join(slices.Sorted(slices.Values(spell(commands))), ", ")
		}
	}
	return ""
}

// guardAdvice keeps advice that nobody follows from filling the log.
func (s *step) guardAdvice(commands []command.Command) error {
	if given, found := s.run.Advised[s.advice(commands)]; found && s.now.Sub(given) < adviceStands {
		return fmt.Errorf("its advice of %s still stands: %s", given.Format(time.TimeOnly), s.advice(commands))
	}
	return nil
}

func (s *step) noteAdvice(commands []command.Command) {
	if advice := s.advice(commands); advice != "" {
		maps.DeleteFunc(s.run.Advised, func(_ string, given time.Time) bool { return s.now.Sub(given) >= adviceStands })
		s.run.Advised[advice] = s.now
	}
}
