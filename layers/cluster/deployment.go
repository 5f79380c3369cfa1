package cluster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// Deployment is what commands can change of a node. It leaves out what the model says, as each
// machine has the model's paths in a folder of its own.
type Deployment struct {
	Name, Algorithm string
	Parallelism     int
	Changed         spec.Values
	Shedding        observe.Shedding
	Tracing         bool
	Monitoring      time.Duration
	Migrations      int
	MigrateTo       string
	Machines        []string
}

// Deployments describes nodes of a pipeline, which is given as its model declares it.
func Deployments(declared observe.Pipeline, nodes ...observe.Node) []Deployment {
	deployments := make([]Deployment, len(nodes))
	for i, n := range nodes {
		changed := maps.Clone(n.Parameters)
		if was, err := declared.Node(n.Name); err == nil {
			maps.DeleteFunc(changed, func(name string, value spec.Value) bool { return was.Parameters[name] == value })
		}
		deployments[i] = Deployment{
			Name: n.Name, Algorithm: n.Algorithm, Parallelism: n.Parallelism, Changed: changed, Shedding: n.Shedding,
			Tracing: n.Tracing, Monitoring: n.Monitoring, Migrations: n.Migrations, MigrateTo: n.MigrateTo, Machines: n.Machines,
		}
	}
	return deployments
}

// Node is the inverse of Deployments.
func (d Deployment) Node(declared observe.Pipeline) (observe.Node, error) {
	was, err := declared.Node(d.Name)
	if err != nil {
		return observe.Node{}, err
	}
	n := *was
	if len(d.Changed) > 0 {
		n.Parameters = spec.Values{}
		maps.Copy(n.Parameters, was.Parameters)
		maps.Copy(n.Parameters, d.Changed)
	}
	n.Algorithm, n.Parallelism, n.Shedding, n.Tracing, n.Monitoring = d.Algorithm, d.Parallelism, d.Shedding, d.Tracing, d.Monitoring
	n.Migrations, n.MigrateTo, n.Machines = d.Migrations, d.MigrateTo, d.Machines
	return n, nil
}

// Nodes is Node for all of a pipeline's.
func Nodes(declared observe.Pipeline, deployments []Deployment) (nodes []observe.Node, err error) {
	if !slices.EqualFunc(declared.Nodes, deployments, func(n observe.Node, d Deployment) bool { return n.Name == d.Name }) {
		return nil, fmt.Errorf("the leader and the worker have different models of pipeline %s", declared.Name)
	}
	nodes = make([]observe.Node, len(deployments))
	for i, d := range deployments {
		nodes[i], _ = d.Node(declared) // it has the name
	}
	return nodes, nil
}
