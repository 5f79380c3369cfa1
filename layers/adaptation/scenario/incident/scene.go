package incident

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
)

const cluster = "cluster"

// observed is what a step says of one subject, as "name: value".
type observed struct {
	subject string
	values  []string
}

func (s *step) see(subject, name, value string) {
	if last := len(s.observe) - 1; last < 0 || s.observe[last].subject != subject {
		s.observe = append(s.observe, observed{subject: subject})
	}
	last := &s.observe[len(s.observe)-1]
	last.values = append(last.values, entry(name, value))
}

// open sets the scene: how things stood as the window opened, where that is not as in the model.
func (d *draft) open() {
	s, snapshot := &step{}, d.moments[0].Snapshot
	d.opening, d.written[""] = s, observe.Values{observe.Slots: float64(d.Model.Slots)}
	d.budget(s, snapshot)
	pins := slices.DeleteFunc(slices.Clone(d.status.Pins), func(pin engine.Pin) bool {
		return !d.includes(pin.Command.Subject) || pin.Command.Op == command.Migrate && snapshot.Cluster != nil
	})
	for _, name := range d.pipelines {
		p, err := snapshot.Pipeline(name)
		pinned := slices.ContainsFunc(pins, func(pin engine.Pin) bool { return observe.PipelineOf(pin.Command.Subject) == name })
		switch {
		case err == nil && p.State == observe.Started:
			d.running = append(d.running, name)
			d.deploy(s, p)
			continue
		case pinned: // only one that runs takes orders
			d.running = append(d.running, name)
			s.events = append(s.events, spellEvent(event.Event{Kind: event.Stopped, Subject: name}))
		}
		d.left[name] = s
	}
	for _, stops := range []bool{false, true} {
		for _, pin := range pins {
			if stops == (pin.Command.Op == command.Stop) {
				s.do = append(s.do, scalar(pin.Command.String()))
			}
		}
	}
	d.steer(s)
}

func (d *draft) deploy(s *step, p *observe.Pipeline) {
	declared := d.Model.Pipeline(p.Name).Snapshot(observe.Started)
	for _, n := range p.Nodes {
		fresh, err := declared.Node(n.Name)
		if err != nil {
			continue
		}
		subject := observe.Subject(p.Name, n.Name)
		if n.Parallelism != fresh.Parallelism {
			s.see(subject, observe.Parallelism, strconv.Itoa(n.Parallelism))
		}
		if n.Algorithm != fresh.Algorithm {
			s.see(subject, "algorithm", scalar(n.Algorithm))
		}
		var changed []string
		for _, param := range d.Model.Node(subject).Params {
			if value, set := n.Parameters[param.Name]; set && !param.Fixed && value.Text != fresh.Parameters[param.Name].Text {
				changed = append(changed, entry(param.Name, scalar(value.Text)))
			}
		}
		if len(changed) > 0 {
			s.see(subject, "parameters", mapping(changed))
		}
	}
}

// steer writes what operators have set, but for the pins.
func (d *draft) steer(s *step) {
	for _, name := range slices.Sorted(maps.Keys(d.status.Settings)) {
		s.settings = append(s.settings, entry(name, fmt.Sprint(d.status.Settings[name])))
	}
	for _, name := range slices.Sorted(maps.Keys(d.status.Weights)) {
		if weight, declared := d.Model.Weights[name]; !declared || weight != d.status.Weights[name] {
			s.weights = append(s.weights, entry(name, fmt.Sprint(d.status.Weights[name])))
		}
	}
	for _, off := range slices.Concat(d.status.Disables, d.status.Frozen) {
		var left time.Duration
		if !off.Until.IsZero() {
			left = off.Until.Sub(d.start)
		}
		switch {
		case off.Pipeline != "" && !d.includes(off.Pipeline) || !off.Until.IsZero() && left <= 0:
		case off.Name == "":
			s.do = append(s.do, spellOrder("command", string(command.Freeze), off.Pipeline, left))
		case slices.ContainsFunc(d.tactics, func(t engine.TacticStatus) bool { return t.Name == off.Name }):
			s.disable = append(s.disable, spellOrder("name", off.Name, off.Pipeline, left))
		}
	}
}

// remembered leaves out the keys that name other pipelines and none of the scenario's.
func (d *draft) remembered() (entries []string) {
	for _, key := range slices.Sorted(maps.Keys(d.memory)) {
		named := func(name string) bool { return mentions(key, name) }
		if slices.ContainsFunc(d.pipelines, named) || !slices.ContainsFunc(d.Incident.pipelines(true), named) {
			entries = append(entries, entry(key, string(d.memory[key])))
		}
	}
	return entries
}

// budget gives the scenario the slots that the pipelines outside it have left.
func (d *draft) budget(s *step, snapshot *observe.Snapshot) {
	slots := snapshot.Slots
	for i := range snapshot.Pipelines {
		if p := &snapshot.Pipelines[i]; p.State.HoldsSlots() && !d.includes(p.Name) {
			slots -= p.Slots()
		}
	}
	if slots = max(0, slots); float64(slots) != d.written[""][observe.Slots] {
		d.written[""][observe.Slots] = float64(slots)
		if !s.changesBudget {
			s.see(cluster, observe.Slots, strconv.Itoa(slots))
		}
	}
}

// measure writes the observables that matter and have changed.
func (d *draft) measure(s *step, snapshot *observe.Snapshot) {
	d.budget(s, snapshot)
	d.compare(s, "", snapshot.Values, nil)
	for _, name := range d.pipelines {
		p, err := snapshot.Pipeline(name)
		if err != nil || p.State != observe.Started {
			continue
		}
		if p.FlatOut != d.flatOut[name] {
			d.flatOut[name] = p.FlatOut
			s.see(name, "flat_out", strconv.FormatBool(p.FlatOut))
		}
		d.compare(s, name, p.Values, d.Model.Pipeline(name).Constraints)
		for _, n := range p.Nodes {
			subject := observe.Subject(name, n.Name)
			if declared := d.Model.Node(subject); declared != nil {
				d.compare(s, subject, n.Values, declared.AllRules())
			}
		}
	}
}

// deployed holds the observables that follow from the deployment.
var deployed = []string{observe.Parallelism, observe.Slots, observe.FreeSlots, observe.Available}

// vitals are written for the decision's node even if nothing has read them, for scripts to come.
var vitals = []string{observe.InputRate, observe.ServiceTime, observe.Load, observe.Backlog}

func (d *draft) compare(s *step, subject string, values observe.Values, rules []model.Constraint) {
	if d.written[subject] == nil {
		d.written[subject] = observe.Values{}
	}
	written, shown := d.written[subject], cmp.Or(subject, cluster)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(values)), maps.Keys(written))))) {
		matters := d.everyObservable || d.read[engine.Reading{Subject: subject, Name: name}] ||
			subject == d.Decision.Subject && slices.Contains(vitals, name) ||
			slices.ContainsFunc(rules, func(c model.Constraint) bool { return mentions(c.Rule.Text, name) })
		value, known := values[name]
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', d.digits, 64), 64)
		switch last, was := written[name]; {
		case !matters || slices.Contains(deployed, name):
		case !known:
			delete(written, name)
			s.see(shown, name, "unknown")
		case !was || math.Abs(value-last) > d.tolerance*max(math.Abs(last), small[name]):
			written[name] = value
			s.see(shown, name, d.number(name, value))
		}
	}
}

// small gives the sizes below which an observable's ups and downs are held against that size instead.
var small = observe.Values{
	observe.Backlog: 500, observe.Load: 0.5, observe.Capacity: 0.5, observe.Blocked: 0.5, observe.CPU: 1,
	observe.Latency: 0.05, observe.LatencyP99: 0.05, observe.ServiceTime: 0.0005,
}

func (d *draft) number(name string, value float64) string {
	if profile.IsTime(name) && d.digits > 0 && value >= 1e-6 && value < 1e6 {
		return duration(time.Duration(math.Round(value * float64(time.Second))))
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
