package model

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/engine/rule"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// nodeFigures reads the performance figures of one node.
type nodeFigures struct {
	yamldoc.Reader
	declared *Node
	node     *petri.Node
	pipeline *petri.Pipeline
}

var (
	flowFigures     = []string{"weight", "share", "grouping", "probabilities"}
	nodeFigureNames = append([]string{"demand", "host", "inputs", "from"}, flowFigures...)
)

func (f nodeFigures) read(n *yamldoc.Node) {
	if n.Is(yamldoc.Scalar) {
		f.Fail(n.Place, "a node's figures are a mapping; write {demand: %s}", n.Text)
		return
	}
	if f.declared.Kind == observe.Source {
		f.Keys(n, "demand", "host", "weight", "share")
	} else {
		f.Keys(n, nodeFigureNames...)
	}
	f.readDemands(n.Get("demand"))
	f.node.Host = readHost(f.Reader, n.Get("host"), f.pipeline, f.node.Host)
	if inputs, ok := f.Value(n.Get("inputs"), spec.Param{Type: spec.StringParam, OneOf: []string{"any", "all"}}); ok {
		f.node.WaitsForAll = inputs.Text == "all"
	}
	senders := map[string][]*petri.Flow{}
	var all []*petri.Flow
	for i := range f.node.Flows {
		all = append(all, &f.node.Flows[i])
		if f.declared.Kind != observe.Source {
			name := f.declared.Flows[i].From.Name
			senders[name] = append(senders[name], all[i])
		}
	}
	f.readFlows(n, all)
	for _, entry := range f.Entries(n.Get("from")) {
		if senders[entry.Key] == nil {
			f.Fail(entry.KeyPlace, "it does not read from %q%s", entry.Key, suggest(f.Reader, entry.Key, senders))
		} else if f.Keys(entry, flowFigures...) {
			f.readFlows(entry, senders[entry.Key])
		}
	}
}

// readDemands takes one for all algorithms, or a mapping by algorithm.
func (f nodeFigures) readDemands(n *yamldoc.Node) {
	if !n.Is(yamldoc.Mapping) || f.declared.Family == nil {
		if demand, ok := f.formula(n, ParseDemand); ok {
			f.node.Demand, f.node.Demands = demand, nil
			f.node.SetDemand(demand)
		}
		return
	}
	if f.node.Demands == nil {
		f.node.Demands = map[string]rule.Formula{}
	}
	for _, entry := range n.Children {
		if _, err := f.declared.Family.Member(entry.Key); err != nil {
			f.Fail(entry.KeyPlace, "%v", err)
		} else if demand, ok := f.formula(entry, ParseDemand); ok {
			f.node.Demands[entry.Key] = demand
		}
	}
}

func (f nodeFigures) formula(n *yamldoc.Node, parse func(string) (rule.Formula, error)) (rule.Formula, bool) {
	text, ok := f.Text(n)
	if !ok {
		return rule.Formula{}, false
	}
	formula, err := parse(text)
	if err != nil {
		f.Fail(n.Place, "%v", err)
	}
	return formula, err == nil
}

// ParseDemand reads a time, which may depend on the rate.
func ParseDemand(text string) (rule.Formula, error) {
	const example = "write it as in 2ms, or 11.5ms * rate + 24.8ms"
	f, err := rule.ParseFormula(text)
	switch {
	case err != nil:
		return f, fmt.Errorf("demand %q: %w; %s", text, err, example)
	case !rule.HasTime(text) && (f.Text != "" || f.Value != 0):
		return f, fmt.Errorf("demand %q needs a unit; %s", text, example)
	case !(f.Value >= 0 && f.Value <= petri.MaxDemand):
		return f, fmt.Errorf("demand %q must be from 0 to %.0f seconds", text, petri.MaxDemand)
	}
	return f, nil
}

func parseWeight(text string) (rule.Formula, error) {
	const meaning = "it is the input records for each output, as in 10, 1 / 3.5 or 4 * rate + 3"
	f, err := rule.ParseFormula(text)
	switch {
	case err != nil:
		return f, fmt.Errorf("weight %q: %w; %s", text, err, meaning)
	case rule.HasTime(text):
		return f, fmt.Errorf("weight %q is no time; %s", text, meaning)
	case f.Text == "" && !(f.Value >= petri.MinWeight && f.Value <= petri.MaxWeight):
		return f, fmt.Errorf("weight %q must be from %g to %g; %s", text, petri.MinWeight, petri.MaxWeight, meaning)
	}
	return f, nil
}

var probability = spec.Param{Type: spec.FloatParam, Min: "0", Max: "1"}

func (f nodeFigures) readFlows(n *yamldoc.Node, flows []*petri.Flow) {
	weight, hasWeight := f.formula(n.Get("weight"), parseWeight)
	share, hasShare := f.Value(n.Get("share"), probability)
	name, hasGrouping := f.Text(n.Get("grouping"))
	grouping, probabilities := netGroupings[name], f.probabilities(n.Get("probabilities"))
	switch {
	case hasGrouping && grouping == "":
		f.Fail(n.Get("grouping").Place, "no grouping %q%s", name, fault.Suggest(name, slices.Collect(maps.Keys(netGroupings))))
	case probabilities != nil && hasGrouping && grouping != petri.Key:
		f.Fail(n.Get("probabilities").KeyPlace, "only the grouping key takes probabilities; leave them out")
	case probabilities != nil:
		grouping = petri.Key
	}
	for _, flow := range flows {
		if hasWeight {
			flow.Weight = weight
		}
		if hasShare {
			flow.Share = share.Float()
		}
		if grouping != "" {
			flow.Grouping, flow.Probabilities = grouping, probabilities
		}
	}
}

func (f nodeFigures) probabilities(n *yamldoc.Node) (all []float64) {
	before, total := f.Count(), 0.0
	for _, item := range f.Items(n) {
		p, _ := f.Value(item, probability)
		all, total = append(all, p.Float()), total+p.Float()
	}
	if n != nil && f.Count() == before && math.Abs(total-1) > 0.0101 {
		f.Fail(n.Place, "the probabilities add up to %.4g, not 1; give each task's share of the records", total)
	}
	return all
}
