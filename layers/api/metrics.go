package api

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// DecisionCounter counts real decisions, for the metrics.
type DecisionCounter struct{ counts *prometheus.CounterVec }

// NewDecisionCounter returns a counter at zero.
func NewDecisionCounter() DecisionCounter {
	return DecisionCounter{prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "qm_decisions_total", Help: "Real decisions since the host started.",
	}, []string{"verdict", "strategy", "tactic", "result"})}
}

// Count adds a decision.
func (c DecisionCounter) Count(d engine.Decision) {
	result := ""
	if d.Outcome != nil {
		result = string(d.Outcome.Result)
	}
	c.counts.WithLabelValues(string(d.Verdict), d.Strategy, d.Tactic, result).Inc()
}

func (b Backend) metrics(w http.ResponseWriter, r *http.Request) {
	snapshot, err := b.Observe(r.Context())
	var policy engine.PolicyStatus
	if err == nil {
		policy, err = b.Policy(r.Context())
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(b.Decided.counts, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// The pipelines' series go round the registry, whose checks would take several times as long as the rest.
	promhttp.HandlerFor(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		others, err := registry.Gather()
		return append(others, scrape{snapshot, policy}.gather()...), err
	}), promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// scrape is the metrics of one instant. An unknown observable has no series, rather than a zero.
type scrape struct {
	snapshot *observe.Snapshot
	policy   engine.PolicyStatus
}

func (s scrape) gather() []*dto.MetricFamily {
	cluster := series{families: map[string]*dto.MetricFamily{}}
	cluster.observables("qm_cluster_", observe.OfCluster, s.snapshot.Values)
	cluster.with("revision", s.policy.Revision).gauge("qm_policy_info", "The revision in force.", 1)
	cluster.gauge("qm_policy_error", "1 while a save is refused or a script fails.", flag(s.policy.Error != nil))
	cluster.gauge("qm_policy_frozen", "1 while the policy is frozen, for any pipeline.", flag(len(s.policy.Frozen) > 0))
	cluster.gauge("qm_policy_set_aside", "Tactics and strategies that are set aside.", float64(len(s.policy.SetAside)))
	cluster.gauge("qm_violations", "Objectives and constraints that are violated.", float64(len(s.policy.Violations)))
	if s.policy.Tests != nil {
		cluster.gauge("qm_policy_tests_failed", "Script tests that fail.", float64(s.policy.Tests.Failed))
	}
	collectMachines(cluster, s.snapshot)
	for _, d := range s.snapshot.Devices {
		device := cluster.with("device", d.Name)
		if device.gauge("qm_device_available", "1 while the device answers.", flag(d.Available)); d.Available {
			device.gauge("qm_device_free_engines", "Engines that nobody holds.", float64(d.FreeEngines))
			device.gauge("qm_device_load", "Busy fraction of the engines, 0 to 1.", d.Load)
		}
	}
	for _, p := range s.snapshot.Pipelines {
		pipeline := cluster.with("pipeline", p.Name)
		pipeline.with("state", string(p.State)).gauge("qm_pipeline_state", "The pipeline's place in its lifecycle.", 1)
		pipeline.observables("qm_pipeline_", observe.OfPipeline, p.Values)
		for _, n := range p.Nodes {
			collectNode(pipeline.with("node", n.Name), n)
		}
	}
	return slices.SortedFunc(maps.Values(cluster.families), func(a, b *dto.MetricFamily) int { return strings.Compare(a.GetName(), b.GetName()) })
}

func collectMachines(cluster series, s *observe.Snapshot) {
	if c := s.Cluster; c != nil {
		cluster.with("leader", c.Leader).gauge("qm_cluster_epoch", "The epoch of the leadership.", float64(c.Epoch))
		cluster.gauge("qm_cluster_standbys", "Hosts that stand by.", float64(len(c.Standbys)))
		cluster.gauge("qm_cluster_trouble", "1 while the leader has trouble.", flag(c.Trouble != ""))
	}
	for _, m := range s.Described() {
		machine := cluster.with("machine", m.Name)
		machine.gauge("qm_machine_available", "1 while the machine takes tasks.", flag(m.Open()))
		machine.gauge("qm_machine_provisioned", "1 if the provisioner started it.", flag(m.Provisioned))
		machine.observables("qm_machine_", observe.OfMachine, m.Values)
	}
}

func collectNode(node series, n observe.Node) {
	node.observables("qm_node_", observe.OfNode, n.Values)
	node.counter("qm_node_records_in_total", "Records that have arrived.", n.Counts.In)
	node.counter("qm_node_records_out_total", "Records given.", n.Counts.Out)
	node.counter("qm_node_records_shed_total", "Records shed on purpose.", n.Counts.Shed)
	node.counter("qm_node_records_dead_total", "Dead letters.", n.Counts.Dead)
	node.gauge("qm_node_records_pending", "Records that have arrived and are not handled.", float64(n.Counts.Pending))
	for machine, tasks := range observe.TasksByMachine(n.Machines) {
		node.with("machine", machine).gauge("qm_node_tasks", "The node's tasks on a worker.", float64(tasks))
	}
	for _, member := range n.Algorithms {
		if member.Name != n.Algorithm {
			continue
		}
		node.with("algorithm", member.Name).gauge("qm_node_algorithm", "The algorithm in use.", 1)
		for _, quality := range slices.Compact(slices.Sorted(slices.Values(member.Reports))) {
			if value, known := n.Values[quality]; known {
				node.with("quality", quality).gauge("qm_node_quality", "What the algorithm reports.", value)
			}
		}
	}
}

// series writes metrics with some labels.
type series struct {
	families map[string]*dto.MetricFamily
	labels   []*dto.LabelPair // by name
}

func (s series) with(name, value string) series {
	s.labels = append(slices.Clip(s.labels), &dto.LabelPair{Name: &name, Value: &value})
	slices.SortFunc(s.labels, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
	return s
}

func (s series) observables(prefix string, declared []observe.Observable, values observe.Values) {
	for _, o := range declared {
		value, known := values[o.Name]
		switch {
		case known && o.Seconds:
			s.gauge(prefix+o.Name+"_seconds", o.Doc, value)
		case known:
			s.gauge(prefix+o.Name, o.Doc, value)
		}
	}
}

func (s series) gauge(name, help string, value float64) {
	s.write(dto.MetricType_GAUGE, name, help, &dto.Metric{Label: s.labels, Gauge: &dto.Gauge{Value: &value}})
}

func (s series) counter(name, help string, count int64) {
	s.write(dto.MetricType_COUNTER, name, help, &dto.Metric{Label: s.labels, Counter: &dto.Counter{Value: new(float64(count))}})
}

func (s series) write(kind dto.MetricType, name, help string, metric *dto.Metric) {
	family := s.families[name]
	if family == nil {
		family = &dto.MetricFamily{Name: new(name), Help: new(help), Type: new(kind)}
		s.families[name] = family
	}
	family.Metric = append(family.Metric, metric)
}

func flag(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
