package model

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// The targets.
const (
	liveTarget  = "live"
	flinkTarget = "flink"
)

// mostVertexTasks is Flink's own limit.
const mostVertexTasks = 1 << 15

// Job is where a pipeline runs that is not the host's own. Its Nodes are only those that the
// model says something about; a snapshot has those that the job really has.
type Job struct {
	Place         fault.Place `json:"-"` // no part of its meaning
	Address, Name string
	Account, CA   string
	// Act lets plans be enacted. Elastic says that the cluster gets the slots that are asked of it.
	Act, Elastic bool
	// Stateless says that the job loses nothing if it restarts without a checkpoint.
	Stateless bool
	// Poll is the time between two looks, and Patience the most that a rescale may take.
	Poll, Patience time.Duration
	// Parallelism holds for each vertex that has none of its own.
	Parallelism observe.Bounds
}

var httpAddress = regexp.MustCompile(`^https?://(\[[^\]\s]+\]|[^/?#:\s]+)(:\d{1,5})?(/[^?#\s]*)?$`)

// hasJob reports whether a pipeline is, or is evidently meant to be, a job.
func hasJob(r yamldoc.Reader, n *yamldoc.Node) bool {
	before, address := r.Count(), n.Get("address")
	if readMode(r, n.Get("target"), liveTarget, flinkTarget) == flinkTarget {
		return true
	}
	if address != nil && r.Count() == before {
		r.Fail(address.KeyPlace, "only a job on another engine has an address; add target: flink")
	}
	return address != nil
}

// loadJob reads what a pipeline with a target says beyond what all do.
func (l *loader) loadJob(r yamldoc.Reader, p *Pipeline, n *yamldoc.Node, sure bool) {
	j := &Job{
		Place: n.KeyPlace, Act: r.Bool(n.Get("act"), false), Elastic: r.Bool(n.Get("elastic"), false), Stateless: r.Bool(n.Get("stateless"), false),
		Poll: r.Duration(n.Get("poll"), 10*time.Millisecond, time.Second), Patience: r.Duration(n.Get("patience"), time.Millisecond, 5*time.Minute),
		Parallelism: readVertexTasks(r, n, observe.Bounds{Min: 1, Max: mostVertexTasks}),
	}
	name, _ := r.Text(n.Get("job"))
	j.Name = cmp.Or(name, p.Name)
	j.Account, _ = r.Text(n.Get("account"))
	j.CA, _ = l.path(r, n.Get("ca"))
	switch address, given := r.Text(n.Get("address")); {
	case n.Get("address") == nil && sure:
		r.Fail(n.KeyPlace, "the pipeline needs the address of Flink's REST API, as in address: http://localhost:8081")
	case strings.Contains(address, "@"):
		r.Fail(n.Get("address").Place, "address holds credentials, which would show in status and logs; keep them with qmctl account set, and name that under account")
	case strings.Contains(address, "/#"):
		r.Fail(n.Get("address").Place, "address is that of a page of Flink's web UI; leave out the # and all after it")
	case given && !httpAddress.MatchString(address):
		r.Fail(n.Get("address").Place, "address must begin with http:// or https://, then have a host and perhaps a port, and no query, as in http://localhost:8081")
	case given && j.CA != "" && !strings.HasPrefix(address, "https:"):
		r.Fail(n.Get("ca").KeyPlace, "ca is for an address that begins with https://")
	default:
		j.Address = strings.TrimRight(address, "/")
	}
	for _, name := range observe.Latencies {
		if objective := n.Get("objectives").Get(name); objective != nil {
			r.Fail(objective.KeyPlace, "Flink does not tell how long a record has waited, so %s cannot be an objective; bound backlog or load", name)
		}
	}
	p.Job = j
	for _, entry := range r.Entries(n.Get("nodes")) {
		l.loadVertex(p, entry)
	}
}

// checkRivals finds two pipelines that rescale one job, as each would undo what the other does.
func (l *loader) checkRivals(pipelines []*Pipeline) {
	actors := map[[2]string]string{}
	for _, p := range pipelines {
		if p.Job == nil || !p.Job.Act || p.Job.Address == "" {
			continue
		}
		job := [2]string{p.Job.Address, p.Job.Name}
		if rival, taken := actors[job]; taken {
			l.About(p.Name).Fail(p.Job.Place, "pipeline %s rescales the job %q too; only one of them may say act: true", rival, p.Job.Name)
		}
		actors[job] = p.Name
	}
}

func readVertexTasks(r yamldoc.Reader, of *yamldoc.Node, otherwise observe.Bounds) observe.Bounds {
	return readParallelism(r, of.Get("parallelism"), otherwise, mostVertexTasks, "Flink has no more")
}

func (l *loader) loadVertex(p *Pipeline, entry *yamldoc.Node) {
	checkName(l.About(p.Name), entry, "a node")
	r := l.About(observe.Subject(p.Name, entry.Key))
	r.Keys(entry, vertexKeys.Names()...)
	n := NewVertex(entry.Key, readVertexTasks(r, entry, observe.Bounds{Min: 1, Max: p.Job.Parallelism.Max}))
	if entry.Get("parallelism") == nil {
		n.Parallelism = p.Job.Parallelism
	}
	n.Place, n.Constraints = entry.KeyPlace, readConstraints(r, entry.Get("constraints"), observablesOf(nil))
	for _, from := range r.OneOrMany(entry.Get("from")) {
		if name, ok := r.Text(from); ok && !p.feed(n, name) {
			r.Fail(from.Place, "no node %q above this one; write each after those that feed it", name)
		}
	}
	p.Nodes = append(p.Nodes, n)
}

// NewVertex returns a node of a job, with no rules and no flows.
func NewVertex(name string, tasks observe.Bounds) *Node {
	return &Node{Name: name, Kind: observe.Vertex, Parallelism: tasks, Partitions: tasks.Max, Groupings: []Grouping{Shuffle}}
}

// feed adds a flow to a vertex, and reports whether the pipeline has its sender.
func (p *Pipeline) feed(to *Node, sender string) bool {
	from := p.node(sender)
	if from != nil {
		to.Flows = append(to.Flows, Flow{From: from})
	}
	return from != nil
}

// VertexBounds returns the sizes that a vertex may be given, which has some tasks now and can have
// up to a limit. A job that runs outside the model's bounds may stay there, or come closer.
func (p *Pipeline) VertexBounds(name string, tasks, limit int) observe.Bounds {
	stated := p.Job.Parallelism
	if n := p.node(name); n != nil {
		stated = n.Parallelism
	}
	return observe.Bounds{Min: min(stated.Min, tasks), Desired: tasks, Max: max(min(stated.Max, limit), tasks)}
}

// MaxParallelism names the parameter in which a snapshot has a vertex's own limit.
const MaxParallelism = "max_parallelism"

// WithVertices returns a model in which a job has the nodes, flows and sizes that it has been seen with.
func (m *Model) WithVertices(seen *observe.Pipeline) *Model {
	stated := m.Pipeline(seen.Name)
	found, next := *stated, *m
	found.Nodes = nil
	for _, vertex := range seen.Nodes {
		n := NewVertex(vertex.Name, stated.VertexBounds(vertex.Name, vertex.Parallelism, int(vertex.Parameters[MaxParallelism].Int())))
		if n.Place = stated.Job.Place; stated.node(n.Name) != nil {
			n.Constraints = stated.node(n.Name).Constraints
		}
		for _, sender := range vertex.From {
			found.feed(n, sender)
		}
		found.Nodes = append(found.Nodes, n)
	}
	next.Pipelines = slices.Clone(m.Pipelines)
	next.Pipelines[slices.Index(m.Pipelines, stated)] = &found
	return &next
}

// IsSource reports whether records enter the pipeline at the node.
func (n *Node) IsSource() bool {
	return n.Kind == observe.Source || n.Kind == observe.Vertex && len(n.Flows) == 0
}

// describeJob adds to the snapshot of a pipeline what holds of any job on Flink.
func describeJob(deployed *observe.Pipeline) {
	deployed.Job = &observe.Job{Target: flinkTarget, Can: []string{"scale"}, Lookback: observe.JobWindow}
	deployed.MarkLast()
}

// CheckNodes is an error for a job of which no node is known.
func (p *Pipeline) CheckNodes() error {
	if len(p.Nodes) > 0 {
		return nil
	}
	return fmt.Errorf("the vertices of %s are not known; let qmd watch the job for a moment, or write them under its nodes", p.Name)
}
