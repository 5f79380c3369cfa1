package flink

import (
	"cmp"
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
	rolePrefix = regexp.MustCompile(`^(Source|Sink): `)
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

// whyNotRunning is "" if every task runs or has finished.
func (d *details) whyNotRunning() string {
	if d.State == "CREATED" {
		return "the job is CREATED, and waits for slots"
	}
	if d.State != "RUNNING" || len(d.Vertices) == 0 {
		return "the job is " + d.State
	}
	up, all := 0, 0
	for _, v := range d.Vertices {
		up, all = up+v.Tasks["RUNNING"]+v.Tasks["FINISHED"], all+v.Parallelism
	}
	if up < all {
		return fmt.Sprintf("the job is starting or restarting: %d of its %d tasks run", up, all)
	}
	return ""
}

// check refuses sizes that no job has, or that are too many to follow.
func (d *details) check() error {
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

// slotsByGroup returns the slots of each slot sharing group, were some vertices resized: as many as its largest has tasks.
func (d *details) slotsByGroup(resized map[string]int) (groups map[string]int, total int) {
	groups = map[string]int{}
	for _, v := range d.Vertices {
		more := max(0, cmp.Or(resized[v.ID], v.Parallelism)-groups[v.Group])
		groups[v.Group], total = groups[v.Group]+more, total+more
	}
	return groups, total
}

// spare returns the slots that the job could add. It keeps those that it no longer uses for a
// while, and Flink does not call them free; but if it is alone, all are its own.
func (d *details) spare(cluster overview) int {
	if _, held := d.slotsByGroup(nil); cluster.Jobs == 1 {
		return max(0, cluster.Slots-held)
	}
	return max(0, cluster.Free)
}
