package observe

// Values holds observables by name. Times are seconds and rates are per second, over the
// last few seconds. One that is absent is unknown, which is never the same as zero.
type Values map[string]float64

// The names of the observables.
const (
	InputRate      = "input_rate"
	OutputRate     = "output_rate"
	Volume         = "volume"
	ServiceTime    = "service_time"
	Capacity       = "capacity"
	Load           = "load"
	Backlog        = "backlog"
	Blocked        = "blocked"
	Skew           = "skew"
	Latency        = "latency"
	LatencyP99     = "latency_p99"
	Memory         = "memory"
	Parallelism    = "parallelism"
	ShedRatio      = "shed_ratio"
	Errors         = "errors"
	Restarts       = "restarts"
	EnactmentDelay = "enactment_delay"
	EnactmentPause = "enactment_pause"
	MissingEngines = "missing_engines"
	Startup        = "startup"
	Trend          = "trend"
	LateTime       = "late_time"
	WatchedTime    = "watched_time"
	SinceRescale   = "since_rescale"
	Slots          = "slots"
	FreeSlots      = "free_slots"
	CPU            = "cpu"
	Available      = "available"
)

// Latencies names the observables that an objective on latency may bound.
var Latencies = [...]string{Latency, LatencyP99}

// Observable declares one measured number.
type Observable struct {
	Name string
	Doc  string
	// Seconds marks a time, which a user may write as a duration.
	Seconds bool
}

// OfNode lists what is observed of every node. An algorithm adds what it reports.
var OfNode = []Observable{
	{Name: InputRate, Doc: "Records offered per second, including those that back-pressure holds at the source."},
	{Name: OutputRate, Doc: "Records given per second."},
	{Name: Volume, Doc: "Bytes taken per second."},
	{Name: ServiceTime, Doc: "Busy time per record; waiting for input or output is not busy.", Seconds: true},
	{Name: Capacity, Doc: "Busy fraction of the busiest task, 0 to 1."},
	{Name: Load, Doc: "input_rate × service_time ÷ parallelism, less what the node sheds; above 1 in overload."},
	{Name: Backlog, Doc: "Records that wait for the node, in its queue or before it."},
	{Name: Blocked, Doc: "Fraction of time spent waiting for room downstream, 0 to 1."},
	{Name: Skew, Doc: "Busy time of the busiest task over the mean; 1 is even."},
	{Name: Latency, Doc: "Mean time from when a record was due until the node had handled it.", Seconds: true},
	{Name: LatencyP99, Doc: "The 99th percentile of that time.", Seconds: true},
	{Name: Memory, Doc: "Resident bytes of the node's plugin processes."},
	{Name: Parallelism, Doc: "Number of tasks."},
	{Name: ShedRatio, Doc: "Fraction of the input shed on purpose."},
	{Name: Errors, Doc: "Dead letters per second."},
	{Name: Restarts, Doc: "Plugin restarts in the last few seconds."},
	{Name: EnactmentDelay, Doc: "Time that the node's last change took.", Seconds: true},
	{Name: EnactmentPause, Doc: "The part of that time for which it stopped the node's records.", Seconds: true},
	{Name: MissingEngines, Doc: "Tasks that would get no engine on its family's device; all of them while that is away."},
}

// Qualities are observables of every node, so that one script can serve families that report them and those that do not.
var Qualities = []Observable{
	{Name: "accuracy", Doc: "How close the results are to exact, if the algorithm reports it."},
	{Name: "completeness", Doc: "How much of the input the results cover, if the algorithm reports it."},
	{Name: "relevancy", Doc: "How relevant the results are, if the algorithm reports it."},
	{Name: "believability", Doc: "How far the results can be trusted, if the algorithm reports it."},
}

// LearnedOfNode and LearnedOfPipeline list what the engine derives over time, for scripts alone.
var (
	LearnedOfNode = []Observable{
		{Name: Trend, Doc: "Change of input_rate per second, over about ten ticks."},
		{Name: Startup, Doc: "Time that its tasks took to start work when it last grew.", Seconds: true},
	}
	LearnedOfPipeline = []Observable{
		{Name: LateTime, Doc: "The part of watched_time in which an objective on latency was missed.", Seconds: true},
		{Name: WatchedTime, Doc: "Time for which it has run under objectives. Both fade over a day.", Seconds: true},
		{Name: SinceRescale, Doc: "Time since any of its nodes last changed in size; unknown before the first does.", Seconds: true},
	}
)

// OfPipeline lists what is observed of a pipeline.
var OfPipeline = []Observable{
	{Name: Latency, Doc: "Mean time from when a record was due until a sink had written it.", Seconds: true},
	{Name: LatencyP99, Doc: "The 99th percentile of that time.", Seconds: true},
	{Name: InputRate, Doc: "Records offered per second by all sources."},
	{Name: OutputRate, Doc: "Records written per second by all sinks."},
	{Name: Backlog, Doc: "Records that wait at a source or in a queue."},
	{Name: Slots, Doc: "Slots in use."},
	{Name: Capacity, Doc: "The highest capacity of any node."},
	{Name: Load, Doc: "The highest load of any node."},
}

// OfCluster lists what is observed of all machines together.
var OfCluster = []Observable{
	{Name: Slots, Doc: "The slot budget."},
	{Name: FreeSlots, Doc: "Slots that no pipeline holds; below 0 while more are in use than a budget that has been cut."},
	{Name: CPU, Doc: "Busy fraction of the processors, 0 to 1; in a cluster, the mean over the available workers, by their slots."},
	{Name: Memory, Doc: "Fraction of the memory in use, 0 to 1; in a cluster, a mean likewise."},
	{Name: Available, Doc: "Number of machines that take tasks."},
}

// OfMachine lists what is observed of one machine.
var OfMachine = []Observable{
	{Name: Slots, Doc: "The slots that it has."},
	{Name: FreeSlots, Doc: "Its slots less its tasks; below 0 while it is overbooked."},
	{Name: CPU, Doc: "Busy fraction of its processors, 0 to 1."},
	{Name: Memory, Doc: "Fraction of its memory in use, 0 to 1."},
}

// Names returns the observables' names.
func Names(observables []Observable) []string {
	names := make([]string, len(observables))
	for i, o := range observables {
		names[i] = o.Name
	}
	return names
}
