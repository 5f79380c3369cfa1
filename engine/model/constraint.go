package model

import (
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/rule"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// Constraint is a rule that a node or pipeline should keep.
type Constraint struct {
	Name string
	Kind observe.ConstraintKind
	Rule *rule.Rule
}

// RulesFor returns the constraints that hold for the node while it runs an algorithm.
func (n *Node) RulesFor(algorithm string) []Constraint {
	if valid := n.ValidWhen[algorithm]; valid != nil {
		return append(slices.Clip(n.Constraints), Constraint{Name: algorithm, Kind: observe.ValidWhen, Rule: valid})
	}
	return n.Constraints
}

// AllRules returns the constraints that hold for the node with any of its algorithms.
func (n *Node) AllRules() []Constraint {
	rules := slices.Clip(n.Constraints)
	for _, algorithm := range slices.Sorted(maps.Keys(n.ValidWhen)) {
		rules = append(rules, n.RulesFor(algorithm)[len(n.Constraints):]...)
	}
	return rules
}

// readConstraints reads rules by name, or a list of rules that are their own names.
func readConstraints(r yamldoc.Reader, n *yamldoc.Node, observables []string) (constraints []Constraint) {
	entries := r.OneOrMany(n)
	if n.Is(yamldoc.Mapping) {
		entries = n.Children
	}
	for _, entry := range entries {
		c := Constraint{Name: entry.Text, Kind: observe.OwnRule, Rule: readRule(r, entry, observables)}
		if n.Is(yamldoc.Mapping) {
			c.Name = entry.Key
		}
		if c.Rule != nil {
			constraints = append(constraints, c)
		}
	}
	return constraints
}

func readRule(r yamldoc.Reader, n *yamldoc.Node, observables []string) *rule.Rule {
	text, ok := r.Text(n)
	if !ok {
		return nil
	}
	compiled, err := rule.Compile(text, observables)
	if err != nil {
		r.Fail(n.Place, "%v", err)
	}
	return compiled
}

// observablesOf names what is observed of a node of the family, which may be nil.
func observablesOf(family *spec.Family) []string {
	names := observe.Names(observe.OfNode)
	if family != nil {
		for _, member := range family.Members {
			names = append(names, member.Reports...)
		}
	}
	return names
}

// pipelineConstraints returns the objectives, the rules for all pipelines, and the pipeline's
// own, which replace those of the same name.
func (l *loader) pipelineConstraints(r yamldoc.Reader, n *yamldoc.Node, objectives observe.Values) (all []Constraint) {
	for _, o := range observe.OfPipeline {
		if bound, set := objectives[o.Name]; set {
			all = append(all, Constraint{Name: o.Name, Kind: observe.Objective, Rule: rule.AtMost(o, bound)})
		}
	}
	own := readConstraints(r, n, observe.Names(observe.OfPipeline))
	for _, c := range l.constraints {
		if !slices.ContainsFunc(own, func(other Constraint) bool { return other.Name == c.Name }) {
			all = append(all, c)
		}
	}
	return append(all, own...)
}

// constrain gives a built node its own rules, and those of its family's members.
func (d *draft) constrain() {
	d.node.Constraints = readConstraints(d.Reader, d.yaml.Get("constraints"), observablesOf(d.node.Family))
	if d.node.Family != nil {
		d.node.ValidWhen = d.loader.validWhen[d.node.Family.Name]
	}
}

func (d *declaration) readValidWhen(members []*yamldoc.Node) {
	rules := map[string]*rule.Rule{}
	for _, member := range members {
		if compiled := readRule(d.Reader, member.Get("valid_when"), observablesOf(d.family)); compiled != nil {
			rules[member.Key] = compiled
		}
	}
	d.loader.validWhen[d.family.Name] = rules
}

// Weighable names the observables that can have a weight: those of nodes, and what algorithms report.
func (m *Model) Weighable() []string {
	names := map[string]bool{}
	for _, o := range slices.Concat(observe.OfNode, observe.Qualities) {
		names[o.Name] = true
	}
	for _, p := range m.Pipelines {
		for _, n := range p.Nodes {
			if n.Family != nil {
				for _, name := range observablesOf(n.Family) {
					names[name] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func readWeights(r yamldoc.Reader, n *yamldoc.Node, m *Model) map[string]float64 {
	weights := map[string]float64{}
	entries := r.Entries(n)
	if len(entries) == 0 {
		return weights
	}
	known := m.Weighable()
	for _, entry := range entries {
		if !slices.Contains(known, entry.Key) {
			r.Fail(entry.KeyPlace, "no observable %q to weigh%s", entry.Key, fault.Suggest(entry.Key, known))
		}
		value, _ := r.Value(entry, spec.Param{Type: spec.FloatParam})
		weights[entry.Key] = value.Float()
	}
	return weights
}
