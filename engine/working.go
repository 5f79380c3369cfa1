package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// workingCopy is the deployment as it will be once every plan made so far is enacted.
// A pipeline is copied when first touched; after that, a command takes constant time.
type workingCopy struct {
	model     *model.Model
	snapshot  *observe.Snapshot
	declared  map[string]*model.Node
	pipelines map[string]*observe.Pipeline
	nodes     map[string]*observe.Node
	slots     map[string]int // that each copied pipeline takes when it runs
	free      int
	// busy holds the subjects of the commands in flight.
	busy map[string]bool
	// workerAsked is when a provision that is in flight was ordered.
	workerAsked time.Time
}

func (e *Engine) newWorkingCopy(s *observe.Snapshot) *workingCopy {
	if s.Cluster != nil {
		s = new(*s) // its machines follow the commands
	}
	return &workingCopy{
		model: e.model, snapshot: s, declared: e.nodes, free: s.FreeSlots(), slots: map[string]int{},
		pipelines: map[string]*observe.Pipeline{}, nodes: map[string]*observe.Node{}, busy: map[string]bool{},
	}
}

func (w *workingCopy) pipeline(name string) (*observe.Pipeline, error) {
	if p := w.pipelines[name]; p != nil {
		return p, nil
	}
	original, err := w.snapshot.Pipeline(name)
	if err != nil {
		return nil, err
	}
	p := *original
	p.Nodes = slices.Clone(p.Nodes)
	for i := range p.Nodes {
		w.nodes[observe.Subject(name, p.Nodes[i].Name)] = &p.Nodes[i]
	}
	w.pipelines[name], w.slots[name] = &p, p.Slots()
	return &p, nil
}

func (w *workingCopy) target(subject string) (command.Target, error) {
	p, err := w.pipeline(observe.PipelineOf(subject))
	if err != nil {
		return command.Target{}, err
	}
	if w.nodes[subject] == nil {
		_, _, err := w.snapshot.Node(subject)
		return command.Target{}, err
	}
	if w.declared[subject] == nil {
		return command.Target{}, fmt.Errorf("the model has no node %s", subject)
	}
	return command.Target{
		Model: w.model, Snapshot: w.snapshot, Declared: w.declared[subject], Pipeline: p, Node: w.nodes[subject], Slots: w.snapshot.Slots, FreeSlots: w.free,
	}, nil
}

// observables returns what is measured of a node, a pipeline or the cluster.
func (w *workingCopy) observables(subject string) observe.Values {
	p, err := w.pipeline(observe.PipelineOf(subject))
	switch {
	case err != nil:
		return w.snapshot.Values
	case w.nodes[subject] != nil:
		return w.nodes[subject].Values
	}
	return p.Values
}

// edit is a series of commands on the working copy that can be taken back.
type edit struct {
	work *workingCopy
	// What it has touched, as that was before.
	free, budget int
	resources    observe.Resources
	slots        map[string]int
	before       map[string]observe.Node
	// undoing holds the inverse of each command that changed something.
	undoing []command.Command
}

func (w *workingCopy) edit() *edit {
	return &edit{work: w, free: w.free, budget: w.snapshot.Slots, resources: w.snapshot.Resources, slots: map[string]int{}, before: map[string]observe.Node{}}
}

func (e *edit) apply(c command.Command) (t command.Target, changed bool, err error) {
	if c.Op.ChangesWorkers() {
		changed, err = e.changeWorkers(c)
		return t, changed, err
	}
	if t, err = e.work.target(c.Subject); err != nil {
		return t, false, err
	}
	if _, seen := e.before[c.Subject]; !seen {
		e.before[c.Subject] = *t.Node
	}
	before := *t.Node
	undo, changed, err := t.Apply(c)
	if changed {
		e.undoing = append(e.undoing, undo)
		e.work.snapshot.Follow(t.Node, &before)
	}
	if added := t.Node.Parallelism - before.Parallelism; added != 0 && t.Node.Kind == observe.Family {
		e.takeSlots(t.Pipeline, added)
	}
	return t, changed, err
}

func (e *edit) changeWorkers(c command.Command) (changed bool, err error) {
	s := e.work.snapshot
	budget := s.Slots
	change, err := command.ApplyResources(s, c)
	e.work.free += s.Slots - budget
	return change != "", err
}

func (e *edit) takeSlots(p *observe.Pipeline, added int) {
	if _, seen := e.slots[p.Name]; !seen {
		e.slots[p.Name] = e.work.slots[p.Name]
	}
	if e.work.slots[p.Name] += added; p.State.HoldsSlots() {
		e.work.free -= added
	}
}

func (e *edit) undo() {
	for subject, node := range e.before {
		*e.work.nodes[subject] = node
	}
	maps.Copy(e.work.slots, e.slots)
	e.work.free = e.free
	if s := e.work.snapshot; s.Cluster != nil {
		s.Slots, s.Resources = e.budget, e.resources
	}
}

// changed returns the pipelines that differ from how they were.
func (e *edit) changed() map[string]bool {
	pipelines := map[string]bool{}
	for subject, old := range e.before {
		if !e.work.nodes[subject].DeployedAs(&old) {
			pipelines[observe.PipelineOf(subject)] = true
		}
	}
	return pipelines
}

// enact makes commands take effect, all or none, and returns the pipelines that they changed.
func (w *workingCopy) enact(commands []command.Command) map[string]bool {
	e := w.edit()
	for _, c := range commands {
		if _, _, err := e.apply(c); err != nil {
			e.undo()
			return nil
		}
	}
	return e.changed()
}

// holds reports whether things are still as the commands left them.
func (w *workingCopy) holds(commands []command.Command) bool {
	e := w.edit()
	defer e.undo()
	for _, c := range commands {
		if _, _, err := e.apply(c); err != nil {
			return false
		}
	}
	return len(e.changed()) == 0
}

// include counts a plan in flight. The snapshot may show it already; then it changes nothing
// here, and so its revision is not counted twice.
func (w *workingCopy) include(f *flight) {
	w.reserve(f, w.enact(f.Plan.Commands))
}

// reserve marks what a plan occupies, given the pipelines that its commands changed.
func (w *workingCopy) reserve(f *flight, changed map[string]bool) {
	for name := range changed {
		w.pipelines[name].Revision++
	}
	for _, c := range f.Plan.Commands {
		w.busy[occupied(c)] = true
		if c.Op == command.Provision {
			w.workerAsked = f.Decisions[0].Time
		}
		p, err := w.pipeline(observe.PipelineOf(c.Subject))
		if err == nil && c.Op == command.Stop && p.State == observe.Started {
			p.State = observe.Stopping
		}
		for i := 0; err == nil && p.Job != nil && i < len(p.Nodes); i++ { // it restarts as a whole
			w.busy[observe.Subject(p.Name, p.Nodes[i].Name)] = true
		}
	}
	if f.Answers.Kind == event.Checking && f.Plan.Refusal == "" {
		if p, err := w.pipeline(f.Answers.Subject); err == nil && p.State == observe.Checking && p.Slots() <= w.free {
			p.State = observe.Checked
			w.free -= p.Slots()
		}
	}
}

// occupied names what a command keeps other plans from, and whose action rate it counts against.
func occupied(c command.Command) string {
	switch c.Op {
	case command.Drain:
		return "machine " + c.Name
	case command.Provision:
		return "the provisioner"
	}
	return c.Subject
}
