package scenario

import (
	"errors"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// enactment is how plans fare.
type enactment struct {
	takes time.Duration
	// fail is the reason for which they fail, if they do.
	fail string
}

// flight is a plan that has been given, and takes effect when it is due.
type flight struct {
	plan command.Plan
	fail string
	due  time.Time
}

// launch enacts a plan, or puts it in flight. As in a host, it waits for those before it in its pipelines.
func (w *world) launch(plan command.Plan) {
	f := flight{plan: plan, fail: w.enactment.fail, due: w.now}
	w.launched[plan.ID] = w.now
	if plan.Answers != "" || len(plan.Commands) > 0 && plan.Commands[0].Op.ChangesResources() && !plan.Commands[0].Op.ChangesWorkers() {
		w.finish(f)
		return
	}
	waits := w.enactment.takes > 0
	for _, earlier := range w.flights {
		if sharePipeline(earlier.plan, plan) {
			f.due, waits = earlier.due, true
		}
	}
	if !waits {
		w.finish(f)
		return
	}
	f.due = f.due.Add(w.enactment.takes)
	w.fly(f)
}

func (w *world) fly(f flight) {
	w.flights = append(w.flights, f)
	slices.SortStableFunc(w.flights, func(a, b flight) int { return a.due.Compare(b.due) })
}

func sharePipeline(a, b command.Plan) bool {
	pipelines := map[string]bool{}
	for _, c := range a.Commands {
		pipelines[observe.PipelineOf(c.Subject)] = true
	}
	return slices.ContainsFunc(b.Commands, func(c command.Command) bool { return pipelines[observe.PipelineOf(c.Subject)] })
}

// nextLanding returns when the next plan is due, if that is no later than a time; else that time.
func (w *world) nextLanding(by time.Time) (at time.Time, lands bool) {
	if len(w.flights) == 0 || w.flights[0].due.After(by) {
		return by, false
	}
	return w.flights[0].due, true
}

func (w *world) land() {
	f := w.flights[0]
	w.flights = w.flights[1:]
	w.finish(f)
}

func (w *world) finish(f flight) {
	if f.fail == "" || len(f.plan.Commands) == 0 {
		w.enact(f.plan)
		return
	}
	w.failed[f.plan.ID] = true
	w.end(f.plan.ID, errors.New(f.fail))
	w.answer(f.plan)
}

// interrupt ends the next plan now. Unless it is applied, it changes nothing.
func (w *world) interrupt(outcome command.Outcome) error {
	if len(w.flights) == 0 {
		return errors.New("no plan is in flight for this to be the outcome of; keep one there with takes")
	}
	if outcome.Result == command.Applied {
		w.land()
		return nil
	}
	outcome.Plan, w.flights = w.flights[0].plan.ID, w.flights[1:]
	w.failed[outcome.Plan] = true
	w.report(outcome)
	return nil
}
