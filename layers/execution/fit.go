package execution

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/execution/checkpoint"
)

// shapeOf lists the facts of a node that its part of a checkpoint depends on. Whether a
// position still fits is for its connector to say.
func shapeOf(n *model.Node) map[string]string {
	if n.Kind == observe.Filter || n.Kind == observe.Map {
		return nil
	}
	shape := map[string]string{"kind": strings.TrimSpace(string(n.Kind) + " " + n.Connector)}
	for i, input := range n.Inputs {
		shape["input "+input.Name] = input.Schema.String()
		if n.Kind != observe.Sink {
			shape["key of "+input.Name] = fmt.Sprint(input.Key, " in ", n.Partitions, " partitions, ", n.Groupings[i])
			shape["event time of "+input.Name] = input.Time
		}
	}
	switch n.Kind {
	case observe.Window:
		shape["window"] = n.Window.String()
		for _, aggregate := range n.Window.Aggregation.Aggregates {
			shape["aggregates"] += fmt.Sprintf("%.4x", aggregate.ID)
		}
	case observe.Family:
		shape["family"] = n.Family.Name
		for _, param := range n.Params {
			text := n.With[param.Name].Text
			if param.Type == spec.PathParam && text != "" {
				text = filepath.Base(text) // the project may be in another folder, or on another machine
			}
			if param.Fixed {
				shape["parameter "+param.Name] = text
			}
		}
	}
	return shape
}

// misfit says why a node cannot go on from its part of a checkpoint, which may be nil.
func misfit(n *model.Node, saved *checkpoint.Node) error {
	shape := shapeOf(n)
	if saved == nil || saved.Shape == nil {
		if shape == nil {
			return nil
		}
		return errors.New("the checkpoint does not have it")
	}
	facts := slices.Concat([]string{"kind", "family"}, slices.Sorted(maps.Keys(saved.Shape)), slices.Sorted(maps.Keys(shape)))
	for _, fact := range facts {
		if was, is := saved.Shape[fact], shape[fact]; was != is {
			if fact == "aggregates" {
				return errors.New("its aggregates have changed since the checkpoint")
			}
			return fmt.Errorf("its %s was %q at the checkpoint, and is now %q", fact, was, is)
		}
	}
	if len(saved.Spilled) > 0 && !n.Family.Ordered {
		return errors.New("it was sorting records at the checkpoint, and its family is no longer ordered")
	}
	if saved.Format == "" {
		return nil
	}
	member, err := n.Family.Member(saved.Algorithm)
	if err != nil {
		return fmt.Errorf("its state is that of an algorithm that is gone: %w", err)
	}
	if member.State != saved.Format {
		return fmt.Errorf("its state has the format %q, and %s now has %q", saved.Format, member.Name, member.State)
	}
	return nil
}

// parametersAt returns those with which a source or sink goes on from its part of a checkpoint.
func parametersAt(n *model.Node, saved *checkpoint.Node) spec.Values {
	with := n.With
	for name, value := range saved.Changed {
		with = with.With(name, value)
	}
	return with
}

// lostNodes names the nodes whose records or state a resume would drop, as the model no longer has them.
func lostNodes(p *model.Pipeline, saved *checkpoint.Checkpoint) (names []string) {
	for name, node := range saved.Nodes {
		if node.Shape != nil && !slices.ContainsFunc(p.Nodes, func(n *model.Node) bool { return n.Name == name }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// hasRead reports whether any source had got anywhere. If none had, there is nothing to resume.
func hasRead(saved *checkpoint.Checkpoint) bool {
	for _, node := range saved.Nodes {
		if node.Counts.In > 0 || node.Anchored {
			return true
		}
	}
	return false
}
