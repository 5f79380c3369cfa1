package engine

import (
	"maps"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/rule"
)

// newScene shares the engine's memory, and has a copy of the cluster's observables.
func (e *Engine) newScene(snapshot *observe.Snapshot, manifest *Manifest) *Scene {
	shown := *snapshot
	shown.Values = observe.Values{}
	maps.Copy(shown.Values, snapshot.Values)
	return &Scene{
		Snapshot: &shown, Memory: e.memory.values, Standing: e.standings(snapshot), Outlooks: e.run.Outlooks,
		Profiles: e.profiles.book, SeenOnly: e.model.SeenProfilesOnly, Climbs: e.climbs(),
		Settings: e.settingsFor(manifest), Weights: e.weightsInForce(), Interval: snapshot.Interval(e.model.Tick),
		Performance: e.model.Performance,
		Volumes:     e.volumeOutlooks(), AlarmLoads: e.alarmLoads(snapshot),
	}
}

func (e *Engine) standings(snapshot *observe.Snapshot) map[string]Standing {
	all := map[string]Standing{}
	for i := range snapshot.Pipelines {
		p := &snapshot.Pipelines[i]
		for j := range p.Nodes {
			if n := &p.Nodes[j]; n.Kind == observe.Family {
				subject := observe.Subject(p.Name, n.Name)
				if declared := e.nodes[subject]; declared != nil && len(declared.ValidWhen) > 0 {
					all[subject] = Standing{Validity: validity(declared.ValidWhen, n.Values)}
				}
			}
		}
	}
	for _, v := range e.violations() {
		standing := all[v.Subject]
		standing.Violations = append(standing.Violations, v)
		all[v.Subject] = standing
	}
	for _, pin := range e.sortedPins() {
		standing := all[pin.Command.Subject]
		standing.Pins = append(standing.Pins, pin.Command)
		all[pin.Command.Subject] = standing
	}
	for _, d := range e.disables {
		if d.Name == wholePolicy && d.Pipeline != "" {
			standing := all[d.Pipeline]
			standing.Frozen = true
			all[d.Pipeline] = standing
		}
	}
	return all
}

func validity(rules map[string]*rule.Rule, values observe.Values) map[string]rule.Verdict {
	verdicts := map[string]rule.Verdict{}
	for algorithm, valid := range rules {
		if verdict, known := valid.Judge(values); known {
			verdicts[algorithm] = verdict
		}
	}
	return verdicts
}

// evaluate runs hooks, and keeps track of those that fail.
func (s *step) evaluate(calls ...Call) []Result {
	if len(calls) == 0 {
		return nil
	}
	if s.scene == nil {
		s.scene = s.newScene(s.snapshot, s.manifest)
		s.scene.Snapshot.Values[observe.FreeSlots] = float64(s.work.free)
		s.scene.WorkerAsked = s.work.workerAsked
	}
	results := s.policy.Evaluate(s.scene, calls)
	for i := range results {
		if i == 0 || !calls[i].VoidAfter(&results[i-1]) {
			s.run.Failures.note(calls[i], &results[i], s.now)
		}
	}
	return results
}

// show lets later hooks see the free slots and the awaited worker as they are now, and keeps changes to memory.
func (s *step) show(changes Memory) {
	s.memory.write(changes)
	s.out.StateChanged = s.out.StateChanged || len(changes) > 0
	if s.scene == nil {
		return
	}
	values, free, asked := s.scene.Snapshot.Values, float64(s.work.free), s.work.workerAsked
	if len(changes) > 0 || values[observe.FreeSlots] != free || !s.scene.WorkerAsked.Equal(asked) {
		values[observe.FreeSlots], s.scene.WorkerAsked = free, asked
		s.scene.Changes = append(s.scene.Changes, SceneChange{FreeSlots: s.work.free, WorkerAsked: asked, Memory: changes})
	}
}

// sceneAge counts the changes to the scene, so that a result can be known to be out of date.
func (s *step) sceneAge() int {
	if s.scene == nil {
		return 0
	}
	return len(s.scene.Changes)
}
