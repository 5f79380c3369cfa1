package scenario

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// The words of observe that are not observables.
const (
	cluster    = "cluster"
	unknown    = "unknown"
	algorithm  = "algorithm"
	parameters = "parameters"
	flatOut    = "flat_out"
	keys       = "keys"
	machines   = "machines"
	// ofMachine comes before the name of a machine.
	ofMachine = "machine "
)

// most limits a number of tasks or slots.
const most = 1 << 30

// observation is one change to what the world shows.
type observation struct {
	subject string // empty for the cluster
	place   fault.Place
	apply   func(*world) error
}

func (p parser) observations(n *yamldoc.Node) (all []observation) {
	for _, entry := range p.Entries(n) {
		subject, known, err := p.observablesOf(entry.Key)
		switch {
		case err != nil:
			p.Fail(entry.KeyPlace, "%v", err)
		case entry.Is(yamldoc.Scalar) && entry.Text == unknown && !strings.HasPrefix(subject, ofMachine):
			all = append(all, observation{subject, entry.Place, func(w *world) error {
				delete(w.observed, subject)
				delete(w.keyRates, subject)
				return nil
			}})
		case p.Keys(entry, observe.Names(known)...):
			for _, value := range p.Entries(entry) {
				at := slices.IndexFunc(known, func(o observe.Observable) bool { return o.Name == value.Key })
				all = append(all, observation{subject, value.Place, p.change(subject, known[at], value)})
			}
		}
	}
	return all
}

// observablesOf returns what a test can say of a node, a pipeline or the cluster.
func (p parser) observablesOf(name string) (subject string, known []observe.Observable, err error) {
	switch {
	case name == cluster && p.model.Pipeline(name) == nil:
		return "", without(observe.OfCluster, observe.Available), nil
	case strings.HasPrefix(name, ofMachine) && p.clustered:
		return name, without(observe.OfMachine, observe.FreeSlots), nil
	case !strings.Contains(name, "/"):
		_, err = p.deployed.Pipeline(name)
		known = without(slices.Concat(observe.OfPipeline, observe.LearnedOfPipeline), observe.Slots)
		return name, append(known, observe.Observable{Name: flatOut}), err
	}
	_, node, err := p.deployed.Node(name)
	if err != nil {
		return "", nil, err
	}
	known = append(slices.Concat(observe.OfNode, observe.LearnedOfNode), observe.Observable{Name: algorithm}, observe.Observable{Name: parameters})
	if v := p.model.Node(name).Volume; v != nil && v.Key != "" {
		known = append(known, observe.Observable{Name: keys})
	}
	if p.clustered && node.Kind == observe.Family {
		known = append(known, observe.Observable{Name: machines})
	}
	for _, member := range node.Algorithms {
		for _, quality := range member.Reports {
			known = append(known, observe.Observable{Name: quality})
		}
	}
	return name, known, nil
}

// without leaves out an observable that follows from the deployment.
func without(all []observe.Observable, name string) []observe.Observable {
	return slices.DeleteFunc(slices.Clone(all), func(o observe.Observable) bool { return o.Name == name })
}

// change reads one value. Sizes, algorithms, parameters and slots change the deployment, and pin nothing.
func (p parser) change(subject string, o observe.Observable, n *yamldoc.Node) func(*world) error {
	if name, is := strings.CutPrefix(subject, ofMachine); is {
		return p.changeMachine(name, o, n)
	}
	switch o.Name {
	case machines:
		names := p.names(n)
		return func(w *world) error { return w.put(subject, names) }
	case algorithm:
		name, _ := p.Text(n)
		return func(w *world) error {
			return w.redeploy(command.Command{Op: command.Switch, Subject: subject, Name: name})
		}
	case parameters:
		var sets []command.Command
		for _, entry := range p.Entries(n) {
			value, _ := p.Text(entry)
			sets = append(sets, command.Command{Op: command.Set, Subject: subject, Name: entry.Key, Value: value})
		}
		return func(w *world) (err error) {
			for _, c := range sets {
				err = cmp.Or(err, w.redeploy(c))
			}
			return err
		}
	case observe.Parallelism:
		tasks := p.Int(n, 1, most, 1)
		return func(w *world) error {
			return w.redeploy(command.Command{Op: command.Scale, Subject: subject, Tasks: tasks})
		}
	case keys:
		return p.keyRates(subject, n)
	case flatOut:
		is := p.Bool(n, false)
		return func(w *world) error {
			w.pipeline(subject).FlatOut = is
			return nil
		}
	case observe.Slots, observe.FreeSlots:
		slots := p.Int(n, 0, most, 0)
		if p.clustered {
			p.Fail(n.KeyPlace, "a cluster's slots are those of its machines; use join or leave, or observe machine NAME")
		}
		return func(w *world) error {
			if o.Name == observe.FreeSlots {
				w.deployed.Provide(w.deployed.Slots + slots - w.deployed.FreeSlots())
			} else if slots != w.deployed.Slots {
				w.deployed.Provide(slots)
			}
			return nil
		}
	}
	value, known := p.measurement(o, n)
	return func(w *world) error {
		if w.observed[subject] == nil {
			w.observed[subject] = observe.Values{}
		}
		if w.observed[subject][o.Name] = value; !known {
			delete(w.observed[subject], o.Name)
		}
		return nil
	}
}

func (p parser) measurement(o observe.Observable, n *yamldoc.Node) (value float64, known bool) {
	if n.Text == unknown {
		return 0, false
	}
	if d, err := time.ParseDuration(n.Text); err == nil && o.Seconds {
		return d.Seconds(), true
	}
	number, _ := p.Value(n, spec.Param{Type: spec.FloatParam})
	return number.Float(), true
}
