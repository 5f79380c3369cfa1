package engine

import (
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// maxProbed is how many subjects a condition is tried on out of turn.
const maxProbed = 8

// DryRun tries a policy on a snapshot, changing nothing, and returns a fault.List: of the
// misspelt fields in its hooks, or else of the first fault.
//
// It runs what a tick would if no strategy had to wait; any fault counts there. The other
// conditions are then tried out of turn, where what they rely on may be missing, so only a
// misspelt name counts. What is disabled is left out.
func (e *Engine) DryRun(p Policy, snapshot *observe.Snapshot) error {
	if err := e.checkNames(p.Manifest()); err != nil {
		return err
	}
	e.discover(snapshot)
	r := rehearsal{
		Engine: e, candidate: index(p), reached: map[string]bool{},
		scene: e.newScene(snapshot, p.Manifest()),
	}
	subjects := map[Scope][]string{EachCluster: {""}}
	var others []string
	for _, pipeline := range snapshot.Pipelines {
		if pipeline.Job != nil && len(pipeline.Nodes) == 0 {
			continue
		}
		subjects[EachPipeline] = append(subjects[EachPipeline], pipeline.Name)
		for _, node := range pipeline.Nodes {
			if subject := observe.Subject(pipeline.Name, node.Name); node.Kind == observe.Family {
				subjects[EachNode] = append(subjects[EachNode], subject)
			} else {
				others = append(others, subject)
			}
		}
	}
	subjects[EachNode] = append(subjects[EachNode], others...)

	for _, strategy := range r.candidate.manifest.Strategies {
		if slices.Contains(strategy.On, event.Tick) {
			r.run(strategy.Name, subjects[strategy.Each], map[string]bool{})
		}
	}
	for _, strategy := range r.candidate.manifest.Strategies {
		if len(strategy.On) > 0 {
			r.probe(strategy.Name, strategy.On[0], subjects[strategy.Each], map[string]bool{})
		}
	}
	return r.faults.Err()
}

func (e *Engine) checkNames(manifest *Manifest) error {
	if len(manifest.StrangeNames) == 0 {
		return nil
	}
	var faults fault.List
	reported := e.model.Weighable()
	for _, strange := range manifest.StrangeNames {
		if !strange.OfSubject || !slices.Contains(reported, strange.Name) {
			faults = append(faults, strange.Fault)
		}
	}
	return faults.Err()
}

type rehearsal struct {
	*Engine
	candidate rules
	scene     *Scene
	reached   map[string]bool
	faults    fault.List
}

func (r *rehearsal) run(name string, subjects []string, seen map[string]bool) {
	if seen[name] {
		return
	}
	seen[name] = true
	subjects = slices.DeleteFunc(r.ofItsKinds(name, subjects), func(subject string) bool {
		_, off := r.disabled(name, observe.PipelineOf(subject))
		return off
	})
	r.reached[name] = r.reached[name] || len(subjects) > 0
	holding := r.ask(WhenHook, name, subjects)
	if strategy := r.candidate.strategies[name]; strategy != nil {
		for _, next := range strategy.Tactics {
			r.run(next, holding, seen)
		}
	} else {
		r.ask(PlanHook, name, holding)
	}
}

// ofItsKinds returns a copy of the subjects, without the nodes that a strategy is not for.
func (r *rehearsal) ofItsKinds(name string, subjects []string) []string {
	return slices.DeleteFunc(slices.Clone(subjects), func(subject string) bool {
		_, foreign := r.foreignKind(r.candidate.strategies[name], subject)
		return foreign
	})
}

// ask returns the subjects for which a hook holds. Its batches start small, as a script that
// runs into its deadline does so in each call.
func (r *rehearsal) ask(hook Hook, name string, subjects []string) (holding []string) {
	for size := 1; len(subjects) > 0 && r.faults == nil; size *= 2 {
		calls := make([]Call, min(size, len(subjects)))
		for i := range calls {
			calls[i] = Call{Hook: hook, Name: name, Subject: subjects[i], Event: event.Event{Kind: event.Tick}}
		}
		for i, result := range r.candidate.policy.Evaluate(r.scene, calls) {
			switch {
			case result.Fault != nil:
				r.faults = fault.List{*result.Fault}
				return nil
			case result.Holds && result.Unknown == "":
				holding = append(holding, subjects[i])
			}
		}
		subjects = subjects[len(calls):]
	}
	return holding
}

func (r *rehearsal) probe(name string, kind event.Kind, subjects []string, seen map[string]bool) {
	if _, off := r.disabled(name, ""); off || seen[name] || r.faults != nil {
		return
	}
	seen[name] = true
	subjects = r.ofItsKinds(name, subjects)
	for i := 0; i < min(len(subjects), maxProbed) && !r.reached[name]; i++ {
		call := Call{Hook: WhenHook, Name: name, Subject: subjects[i], Event: event.Event{Kind: kind}}
		if failed := r.candidate.policy.Evaluate(r.scene, []Call{call})[0].Fault; failed != nil {
			if strings.Contains(failed.Message, "; did you mean ") {
				r.faults = fault.List{*failed}
			}
			break
		}
	}
	if strategy := r.candidate.strategies[name]; strategy != nil {
		for _, next := range strategy.Tactics {
			r.probe(next, kind, subjects, seen)
		}
	}
}
