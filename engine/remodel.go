package engine

import (
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Remodel puts another model, with the same tick, in force. It forgets the pins and what it has
// learned of all that the model no longer has, and keeps everything else.
func (e *Engine) Remodel(m *model.Model) {
	learned := e.profiles.Learned()
	e.take(m)
	e.profiles.Teach(learned)
	maps.DeleteFunc(e.pins, func(a aspect, _ Pin) bool { return !e.knows(a.subject) })
	e.run.Alarms = slices.DeleteFunc(e.run.Alarms, func(a standingAlarm) bool { return e.run.Volumes[a.Subject] == nil })
	keepKnown(e, e.run.Outlooks)
	keepKnown(e, e.run.Histories)
	keepKnown(e, e.run.Learners)
	keepKnown(e, e.run.Climbs)
}

func (e *Engine) take(m *model.Model) {
	e.model, e.nodes, e.profiles = m, map[string]*model.Node{}, NewProfiles(m)
	for _, pipeline := range m.Pipelines {
		for _, node := range pipeline.Nodes {
			e.nodes[observe.Subject(pipeline.Name, node.Name)] = node
		}
	}
	e.fitVolumes()
}

// Model returns the model in force.
func (e *Engine) Model() *model.Model { return e.model }

// knows reports whether the subject is the cluster, or a pipeline or node of the model. A job may have any node.
func (e *Engine) knows(subject string) bool {
	p := e.model.Pipeline(observe.PipelineOf(subject))
	return subject == "" || e.nodes[subject] != nil || p != nil && (p.Name == subject || p.Job != nil)
}

func keepKnown[V any](e *Engine, bySubject map[string]V) {
	maps.DeleteFunc(bySubject, func(subject string, _ V) bool { return !e.knows(subject) })
}
