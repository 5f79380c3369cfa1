package flink

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// maxTasks limits the tasks of a job, of all vertices together.
const maxTasks = 100_000

var (
	rolePrefix = regexp.MustCompile(`^(\[vertex-\d+\])?((Source|Sink): )?`)
	notInName  = regexp.MustCompile(`[^a-z0-9_-]+`)
)

// nodeName names a vertex after the first operator of its chain, and unlike those that are taken.
func nodeName(vertexName string, taken map[string]bool) string {
	const longest = 56
	first, _, _ := strings.Cut(vertexName, " -> ")
	first = strings.TrimSuffix(rolePrefix.ReplaceAllString(first, ""), ": Writer")
	plain := notInName.ReplaceAllString(strings.ToLower(first), "_")
	plain = cmp.Or(strings.Trim(plain[:min(len(plain), longest)], "_-"), "vertex")
	name := plain
	for number := 2; taken[name]; number++ {
		name = plain + "-" + strconv.Itoa(number)
	}
	taken[name] = true
	return name
}

// checkRunning is an error unless every task runs or has finished.
func (d *details) checkRunning() error {
	if d.State == "CREATED" {
		return errors.New("the job is CREATED, and waits for slots")
	}
	if d.State != "RUNNING" || len(d.Vertices) == 0 {
		return errors.New("the job is " + d.State)
	}
	up, all := 0, 0
	for _, v := range d.Vertices {
		up, all = up+v.Tasks["RUNNING"]+v.Tasks["FINISHED"], all+v.Parallelism
	}
	if up < all {
		return fmt.Errorf("the job is starting or restarting: %d of its %d tasks run", up, all)
	}
	return nil
}

// checkSize refuses sizes that no job has, or that are too many to follow.
func (d *details) checkSize() error {
	all := 0
	for _, v := range d.Vertices {
		if all += min(v.Parallelism, maxTasks+1); v.Parallelism < 1 || all > maxTasks {
			return fmt.Errorf("a job may have from 1 to %d tasks", maxTasks)
		}
	}
	return nil
}

func (d *details) inputs() map[string][]edge {
	inputs := map[string][]edge{}
	for _, n := range d.Plan.Nodes {
		inputs[n.ID] = n.Inputs
	}
	return inputs
}

// nodes returns a node for each vertex, in their order.
func (d *details) nodes(declared *model.Pipeline) []observe.Node {
	var p observe.Pipeline
	names, taken, inputs := map[string]string{}, map[string]bool{}, d.inputs()
	for _, v := range d.Vertices {
		name := nodeName(v.Name, taken)
		n := observe.Node{
			Name: name, Kind: observe.Vertex, Parallelism: v.Parallelism, Bounds: declared.VertexBounds(name, v.Parallelism, v.MaxParallelism),
			Parameters: spec.Values{
				"id": {Type: spec.StringParam, Text: v.ID}, "name": {Type: spec.StringParam, Text: fmt.Sprintf("%.200s", v.Name)},
				model.MaxParallelism: {Type: spec.IntParam, Text: strconv.Itoa(v.MaxParallelism)},
			},
			Values: observe.Values{},
		}
		for _, in := range inputs[v.ID] {
			if from := names[in.From]; from != "" && !slices.Contains(n.From, from) {
				n.From = append(n.From, from)
			}
		}
		names[v.ID], p.Nodes = name, append(p.Nodes, n)
	}
	p.MarkLast()
	return p.Nodes
}
