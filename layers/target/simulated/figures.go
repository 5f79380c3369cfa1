package simulated

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// What holds where nothing else is known: about the figures of a host on one machine.
const (
	defaultServiceTime = 100e-9 // but for a family
	defaultStartUp     = 50 * time.Millisecond
	defaultPause       = 10 * time.Millisecond
	defaultBytes       = 32

	// Of a Flink job with little state.
	defaultJobStartUp = time.Second
	defaultJobPause   = time.Second
)

// commonKeys are the figures that can be given for all nodes at once.
var commonKeys = []string{"start_up", "removal", "pause", "bytes"}

var figureKeys = append([]string{
	"load", "service_time", "selectivity", "shares", "partitions", "hot", "skew", "in_turn", "errors", "semantic_shed", "warm_up", "reports",
}, commonKeys...)

// readNodes lays over the defaults what the model says of each node, what was recorded, and what the workload says.
func (r reader) readNodes(root *yamldoc.Node) {
	for _, p := range r.w.Model.Pipelines {
		for _, n := range p.Nodes {
			r.w.Nodes[observe.Subject(p.Name, n.Name)] = defaultFigures(n)
		}
		if stated := r.w.Model.Performance[p.Name]; stated != nil {
			r.w.adopt(stated)
		}
		for _, n := range p.Nodes {
			if r.env.Known != nil {
				r.env.Known(n, r.w.Nodes[observe.Subject(p.Name, n.Name)])
			}
		}
	}
	r.readRecording(root.Get("recording"))
	r.Keys(root.Get("defaults"), commonKeys...)
	load := r.load(root.Get("load"))
	for subject, f := range r.w.Nodes {
		if r.readCommon(root.Get("defaults"), f); load != nil && r.w.Model.Node(subject).IsSource() {
			f.Load = load
		}
	}
	for _, entry := range r.Entries(root.Get("nodes")) {
		if r.isNode(entry.KeyPlace, entry.Key) {
			r.readFigures(entry, r.w.Model.Node(entry.Key), r.w.Nodes[entry.Key])
		}
	}
	if r.env.MakeDo {
		r.makeDo()
	}
	if r.Count() == 0 {
		r.checkComplete()
	}
}

func defaultFigures(n *model.Node) *Figures {
	f := &Figures{
		ServiceTime: Figure{}, Selectivity: Figure{"": Constant(1)}, WarmUp: Figure{}, Reports: map[string]Figure{},
		Shares: map[string]float64{}, Bytes: defaultBytes, Pause: defaultPause,
	}
	switch n.Kind {
	case observe.Family:
		f.StartUp = defaultStartUp
	case observe.Vertex:
		f.StartUp, f.Pause = defaultJobStartUp, defaultJobPause
		f.ServiceTime[""] = Constant(defaultServiceTime)
	default:
		f.ServiceTime[""] = Constant(defaultServiceTime)
	}
	if slices.ContainsFunc(n.Groupings, func(g model.Grouping) bool { return g != model.Shuffle }) {
		f.Partitions = n.Partitions
	}
	return f
}

func (r reader) readCommon(n *yamldoc.Node, f *Figures) {
	f.StartUp, f.Removal, f.Pause = r.time(n.Get("start_up"), 0, f.StartUp), r.time(n.Get("removal"), 0, f.Removal), r.time(n.Get("pause"), 0, f.Pause)
	f.Bytes = float64(r.Int(n.Get("bytes"), 1, math.MaxInt32, int(f.Bytes)))
}

func (r reader) readFigures(n *yamldoc.Node, declared *model.Node, f *Figures) {
	r.Reader = r.About(n.Key)
	r.Keys(n, figureKeys...)
	r.readCommon(n, f)
	if load := n.Get("load"); load != nil && !declared.IsSource() {
		r.Fail(load.KeyPlace, "only a source has a load")
	} else {
		f.Load = cmp.Or(r.load(load), f.Load)
	}
	aTime := spec.Param{Type: spec.DurationParam, Min: "0s", Max: "24h"}
	r.figure(n.Get("service_time"), aTime, declared, f.ServiceTime)
	r.figure(n.Get("warm_up"), aTime, declared, f.WarmUp)
	r.figure(n.Get("selectivity"), spec.Param{Type: spec.FloatParam, Min: "0", Max: "1e9"}, declared, f.Selectivity)
	if n.Get("selectivity") != nil {
		f.weights = nil
	}
	for _, quality := range r.Entries(n.Get("reports")) {
		f.Reports[quality.Key] = Figure{}
		r.figure(quality, spec.Param{Type: spec.FloatParam}, declared, f.Reports[quality.Key])
	}
	f.Partitions = r.Int(n.Get("partitions"), 0, 1<<20, f.Partitions)
	f.InTurn = r.Bool(n.Get("in_turn"), f.InTurn)
	f.Hot, f.Errors = r.share(n.Get("hot"), f.Hot), r.share(n.Get("errors"), f.Errors)
	f.Skew, f.SemanticShed = r.number(n.Get("skew"), "1e6", f.Skew), r.share(n.Get("semantic_shed"), f.SemanticShed)

	var fed []string
	pipeline := observe.PipelineOf(n.Key)
	for _, other := range r.w.Model.Pipeline(pipeline).Nodes {
		if slices.ContainsFunc(other.Flows, func(flow model.Flow) bool { return flow.From == declared }) {
			fed = append(fed, other.Name)
		}
	}
	for _, share := range r.Entries(n.Get("shares")) {
		if !slices.Contains(fed, share.Key) {
			r.Fail(share.KeyPlace, "it feeds no node %q%s", share.Key, fault.Suggest(share.Key, fed))
		}
		f.Shares[share.Key] = r.share(share, 1)
	}
}

// figure reads one amount for all algorithms, or a mapping with one for some of them.
func (r reader) figure(n *yamldoc.Node, kind spec.Param, declared *model.Node, into Figure) {
	switch {
	case n == nil:
	case n.Kind != yamldoc.Mapping || declared.Family == nil:
		clear(into)
		into[""] = r.amount(n, kind, declared)
	default:
		for _, entry := range n.Children {
			if _, err := declared.Family.Member(entry.Key); err != nil {
				r.Fail(entry.KeyPlace, "%v", err)
			}
			into[entry.Key] = r.amount(entry, kind, declared)
		}
	}
}

func (r reader) amount(n *yamldoc.Node, kind spec.Param, declared *model.Node) Amount {
	if param, err := declared.Params.Find(n.Text); err == nil && param.Type == kind.Type {
		return Amount{Parameter: param.Name}
	}
	value, _ := r.Value(n, kind)
	return Constant(value.Float())
}

// checkComplete asks for the figures that have no default.
func (r reader) checkComplete() {
	for _, p := range r.w.Model.Pipelines {
		if err := p.CheckNodes(); err != nil && r.w.takesPart(p.Name) {
			r.Fail(p.Job.Place, "%v", err)
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(r.w.Nodes)) {
		n, f := r.w.Model.Node(subject), r.w.Nodes[subject]
		if pipeline := observe.PipelineOf(subject); !r.w.takesPart(pipeline) {
			continue
		}
		if n.IsSource() && f.Load == nil {
			r.Fail(n.Place, "%s: its load is not known; give --trace FILE or --load RATE, or a load in the workload", subject)
		}
		if _, forAll := f.ServiceTime[""]; n.Family == nil || forAll {
			continue
		}
		for _, member := range n.Family.Members {
			if _, given := f.ServiceTime[member.Name]; !given {
				r.Fail(n.Place, "%s: the service time of %s is not known; give --with %[1]s.service_time.%[2]s=2ms, or a service_time in the workload", subject, member.Name)
			}
		}
	}
}
