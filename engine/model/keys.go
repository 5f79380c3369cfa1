package model

import (
	"slices"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/shape"
)

// The keys of each mapping in a model. The loader knows no others, and Shape gives them to editors.

var rootKeys = shape.Keys{
	shape.Key("include", shape.Texts, "Paths or globs of more files of the model."),
	shape.Key("types", shape.ByName(fieldsShape), "Record types by name."),
	shape.Key("families", shape.ByName(familyKeys.Mapping()), "Your own families, and changes to shipped ones."),
	shape.Key("sources", shape.ByName(ownConnectorKeys.Mapping()), "Your own sources by name."),
	shape.Key("sinks", shape.ByName(ownConnectorKeys.Mapping()), "Your own sinks by name."),
	shape.Key("pipelines", shape.ByName(pipelineShape), "Pipelines by name."),
	shape.Key("constraints", rulesShape, "Rules for every pipeline."),
	shape.Key("resources", resourceKeys.Mapping(), "The budget of slots, and devices."),
	shape.Key("adaptation", adaptationKeys.Mapping(), "How the policy runs."),
	shape.Key("performance", performanceKeys.Mapping(), "Demands, hosts and weights, for predictions."),
}

var (
	fieldsShape = shape.ByName(shape.OneOrMany(shape.OneOf(record.Scalars...)))
	typeShape   = shape.Either(shape.Text, fieldsShape)
	rulesShape  = shape.Either(shape.Texts, shape.ByName(shape.Text))
	// These hold for all inputs, or are mappings by input.
	namesShape    = shape.Either(shape.Texts, shape.ByName(shape.Texts))
	groupingShape = shape.Either(shape.OneOf(groupingNames...), shape.ByName(shape.OneOf(groupingNames...)))
)

var adaptationKeys = shape.Keys{
	shape.Key("shipped", shape.Bool, "Whether the shipped policy runs beside the project's scripts."),
	shape.Key("tick", shape.Duration, "Time between evaluations of the policy."),
	shape.Key("max_actions_per_minute", shape.Count, "How often scripts may change any one node or pipeline."),
	shape.Key("test_gate", shape.Bool, "Refuse a save of the scripts whose tests fail."),
	shape.Key("interpolate_profiles", shape.Bool, "Predict also for rates and parameters that were not seen."),
	shape.Key("weights", shape.ByName(shape.Float), "Weights by observable."),
}

var (
	allocations  = []observe.Allocation{observe.AnyFreeSlot, observe.OnePerMachine}
	resourceKeys = shape.Keys{
		shape.Key("slots", shape.Count, "The most tasks that all family nodes may run together."),
		shape.Key("reserve", shape.Of(reserveParam), "The share of the slots that is left for overload."),
		shape.Key("allocation", shape.OneOf(allocations...), "Which free slots a pipeline that scales freely gets."),
		shape.Key("devices", shape.ByName(deviceKeys.Mapping("address")), "Devices by name."),
	}
	deviceKeys       = shape.Keys{shape.Key("address", shape.Text, "Its host and port.")}
	ownConnectorKeys = shape.Keys{shape.Key("plugin", shape.Text, "The program that serves it.")}
)

var (
	scalings     = []observe.Scaling{observe.ScaleToFit, observe.ScaleNever, observe.ScaleFree}
	pipelineKeys = shape.Keys{
		shape.Key("target", shape.OneOf(liveTarget, flinkTarget), "What runs it: the host, or Flink."),
		shape.Key("priority", shape.Int, "The higher is admitted first, and may take the slots of the lower."),
		shape.Key("scaling", shape.OneOf(scalings...), "How far the policy may change its tasks."),
		shape.Key("objectives", objectiveKeys().Mapping(), "Upper bounds on its observables."),
		shape.Key("constraints", rulesShape, "Rules; one replaces the top-level rule of its name."),
	}
	liveKeys = slices.Concat(pipelineKeys, shape.Keys{
		shape.Key("nodes", nodesShape, "Nodes by name, in any order."),
		shape.Key("allow_shedding", shape.Bool, "Scripts may drop records on purpose."),
		shape.Key("allow_approximation", shape.Bool, "Approximate algorithms may run."),
	})
	jobKeys = slices.Concat(pipelineKeys, shape.Keys{
		shape.Key("nodes", shape.ByName(vertexKeys.Mapping()), "Single vertices by name."),
		shape.Key("address", shape.Text, "The URL of Flink's REST API."),
		shape.Key("job", shape.Text, "The job's name; by default the pipeline's."),
		shape.Key("account", shape.Text, "The account with which to sign in."),
		shape.Key("ca", shape.Text, "A PEM file of authorities."),
		shape.Key("act", shape.Bool, "Lets the policy and qmctl rescale the job."),
		shape.Key("stateless", shape.Bool, "The job loses nothing if it is rescaled without a checkpoint."),
		shape.Key("elastic", shape.Bool, "The cluster starts TaskManagers on demand."),
		shape.Key("poll", shape.Duration, "The time between two looks."),
		shape.Key("patience", shape.Duration, "The most that a rescale may take."),
		shape.Key("parallelism", parallelismShape, "The bounds for each vertex."),
	})
	vertexKeys    = nodeKeys.Only("parallelism", "constraints", "from")
	pipelineShape = shape.When(shape.Having("target", shape.OneOf(flinkTarget)), jobKeys.Mapping("address")).With("else", liveKeys.Mapping("nodes"))
	nodesShape    = shape.ByName(shape.Ref("node"))
)

// nodeKeys are those of any node; nodeKinds says which kind takes which.
var nodeKeys = shape.Keys{
	shape.Key("source", shape.Text, "The connector that it reads from."),
	shape.Key("sink", shape.Text, "The connector that it writes to."),
	shape.Key("family", shape.Text, "The family of algorithms that it runs."),
	shape.Key("filter", shape.Text, "Keeps the records for which this expression holds."),
	shape.Key("map", shape.ByName(shape.Text), "Expressions by the field that they replace or add."),
	shape.Key("keep", shape.Texts, "Selects and orders the fields."),
	shape.Key("window", shape.Duration, "The length of a window over event time."),
	shape.Key("aggregate", shape.ByName(shape.Text), "The results of a window, as expressions by field."),
	shape.Key("advance", shape.Duration, "Makes the windows slide: one starts at each multiple of this."),
	shape.Key("from", namesShape, "The nodes that feed it."),
	shape.Key("type", typeShape, "The type of its records."),
	shape.Key("time", shape.Text, "The field that is the event time."),
	shape.Key("defaults", shape.ByName(shape.Any), "The values of optional fields."),
	shape.Key("volume", volumeKeys.Mapping(), "Forecasts how many records will come."),
	shape.Key("with", shape.ByName(shape.Text), "The parameters of its connector or family."),
	shape.Key("algorithm", shape.Text, "The member to start with."),
	shape.Key("key", namesShape, "The fields by which state is divided."),
	shape.Key("grouping", groupingShape, "Which tasks get the records of an input."),
	shape.Key("steers", shape.Text, "A source's parameter that lists keys, as in ticks.subscribe."),
	shape.Key("parallelism", parallelismShape, "A fixed number of tasks, or the bounds for the policy."),
	shape.Key("constraints", rulesShape, "Rules on its observables."),
	shape.Key("offer", shape.Either(shape.Texts, shape.ByName(offerKeys.Mapping())), "Parameters that applications may ask to change."),
}

var (
	parallelismKeys  = shape.Named(shape.Count, "min", "desired", "max")
	parallelismShape = shape.Either(shape.Count, parallelismKeys.Mapping())
	offerKeys        = parameterKeys.Only("min", "max", "one_of", "doc")
	volumeKeys       = append(shape.Keys{
		shape.Key("key", shape.Text, "The field by whose values it forecasts."),
		shape.Key("keys", shape.Count, "How many keys it follows."),
		shape.Key("step", shape.Duration, "The resolution of the forecast."),
		shape.Key("ahead", shape.Duration, "How far it looks ahead."),
		shape.Key("subscription", shape.Text, "The parameter that lists the keys."),
		shape.Key("history", shape.Text, "A file of past volumes."),
	}, shape.Named(shape.Text, "time_column", "value_column", "key_column", "time_format")...)
)

var (
	// shippedFamilyKeys are all that may stand under the name of a shipped family.
	shippedFamilyKeys = shape.Keys{
		shape.Key("members", shape.ByName(memberKeys.Mapping()), "Its algorithms by name."),
		shape.Key("default", shape.Text, "The member to prefer."),
	}
	familyKeys = slices.Concat(shippedFamilyKeys, shape.Keys{
		shape.Key("input", typeShape, "The type of its only input."),
		shape.Key("inputs", shape.ByName(typeShape), "The types of its inputs by name."),
		shape.Key("output", typeShape, "The type of its only output."),
		shape.Key("outputs", shape.ByName(typeShape), "The types of its outputs by name."),
		shape.Key("key", namesShape, "The fields by which state is divided."),
		shape.Key("grouping", groupingShape, "Which tasks get the records of an input."),
		shape.Key("time", shape.Text, "The event-time field."),
		shape.Key("ordered", shape.Bool, "Members get their records sorted by event time."),
		shape.Key("replicated", shape.Bool, "Every task gets every record."),
		shape.Key("partitions", shape.Count.With("maximum", maxPartitions), "Units of state."),
		shape.Key("parameters", shape.ByName(parameterKeys.Mapping("type")), "Parameters by name."),
		shape.Key("doc", shape.Text, "A description."),
	})
	parameterKeys = shape.Keys{
		shape.Key("type", shape.OneOf(paramTypes...), ""),
		shape.Key("default", shape.Text, ""),
		shape.Key("required", shape.Bool, ""),
		shape.Key("min", shape.Text, ""),
		shape.Key("max", shape.Text, ""),
		shape.Key("one_of", shape.List(shape.Text), "The values that it may have."),
		shape.Key("fixed", shape.Bool, "It cannot be set while the pipeline runs."),
		shape.Key("doc", shape.Text, "A description."),
	}
	memberKeys = shape.Keys{
		shape.Key("plugin", shape.Text, "The program that serves it."),
		shape.Key("inline", shape.Bool, "Run a shipped member in the host instead of a subprocess."),
		shape.Key("pipeline", blueprintKeys.Mapping(), "The sub-pipeline that it is."),
		shape.Key("warm_up", shape.Duration, "How much input it must see before its results are good without any state."),
		shape.Key("handover", shape.Of(handoverParam), "How it gets its state in a switch."),
		shape.Key("valid_when", shape.Text, "The rule outside which it should not be used."),
		shape.Key("profile", shape.Text, "A file with its profile."),
		shape.Key("device", shape.Text, "The device on which a bridge works."),
	}
	blueprintKeys = shape.Keys{
		shape.Key("nodes", nodesShape, "Nodes by name."),
		shape.Key("output", namesShape, "The nodes that give the family's output."),
		shape.Key("integration", shape.Of(integrationParam), "Whether its tasks stand ready while another member is in use."),
	}
)

var (
	performanceKeys = shape.Keys{
		shape.Key("hosts", shape.ByName(hostKeys.Mapping()), "Machines by name."),
		shape.Key("ensemble", ensembleKeys.Mapping(), "The servers of which a majority must be up."),
		shape.Key("pipelines", shape.ByName(figureKeys.Mapping()), "Figures by pipeline."),
	}
	lifetimeKeys = shape.Keys{shape.Key("mttf", shape.Duration, "Mean time to failure."), shape.Key("mttr", shape.Duration, "Mean time to repair.")}
	hostKeys     = append(shape.Named(shape.Count, "cores"), lifetimeKeys...)
	ensembleKeys = append(shape.Named(shape.Count, "members"), lifetimeKeys...)
	figureKeys   = shape.Keys{
		shape.Key("rate", shape.Float, "Records per second."),
		shape.Key("host", shape.Text, "Where its nodes run."),
		shape.Key("nodes", shape.ByName(shape.Named(shape.Any, nodeFigureNames...).Mapping()), "Figures by node."),
	}
)
