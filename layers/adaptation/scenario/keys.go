package scenario

import (
	"slices"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/shape"
)

// The keys of each mapping in a file of tests. The parser knows no others, and Shape gives them to editors.

var fileKeys = shape.Keys{
	shape.Key("model", shape.Text, "The path of the model, as in ../qm.yaml."),
	shape.Key("script", shape.Text, "The only script of this folder that runs."),
	shape.Key("tests", shape.List(testKeys.Mapping("name", "steps")), ""),
}

var testKeys = shape.Keys{
	shape.Key("name", shape.Text, ""),
	shape.Key("model", shape.Text, "A model other than the file's."),
	shape.Key("start", shape.Text, "When the clock begins, as in 2025-03-30T01:59:00Z."),
	shape.Key("ticks", shape.Bool, "Whether ticks fall by themselves."),
	shape.Key("pipelines", shape.Texts, "Those that run at first."),
	shape.Key("machines", machinesShape, "The workers of a cluster."),
	shape.Key("provisioner", provisionerKeys.Mapping(observe.Slots), "The workers that may be added."),
	shape.Key("memory", anyByName, "What qm.memory holds at first."),
	shape.Key("profiles", anyByName, "What is known of each node's algorithms at first."),
	shape.Key("history", anyByName, "What sources have given before the start."),
	shape.Key("simulate", shape.Ref("workload"), "A workload, which makes the test a simulation."),
	shape.Key("steps", stepsShape, ""),
}

var (
	anyByName       = shape.ByName(shape.Any)
	stepsShape      = shape.List(shape.Ref("step"))
	offerKeys       = shape.Keys{shape.Key(observe.Slots, shape.Int, ""), shape.Key("devices", shape.Texts, "")}
	machineKeys     = slices.Concat(offerKeys, shape.Named(shape.Bool, "provisioned"))
	machinesShape   = shape.ByName(shape.Either(shape.Int, machineKeys.Mapping(observe.Slots)))
	provisionerKeys = slices.Concat(shape.Named(shape.Int, "limit"), offerKeys)
	boundKeys       = shape.Named(shape.Text, "min", "max")
	boundsShape     = shape.ByName(shape.Either(shape.Text, boundKeys.Mapping()))
)

var stepKeys = append(shape.Keys{
	shape.Key("fail", shape.Text, "Every plan of this step is rejected, with this reason."),
	shape.Key("takes", shape.Duration, "Every plan of this step stays in flight this long."),
	shape.Key("memory", anyByName, "Sets these keys of qm.memory; null deletes one."),
	shape.Key("join", machinesShape, "Workers that join the cluster."),
	shape.Key("leave", shape.Texts, "Workers that are lost."),
	shape.Key("observe", shape.ByName(shape.Either(shape.OneOf(unknown), observedKeys().Open())), "What is measured from now on, by subject."),
	shape.Key("reload", shape.ByName(shape.Text), "The policy as if these files had been saved."),
	shape.Key("settings", shape.ByName(shape.Text), "Settings of the scripts; default takes one back."),
	shape.Key("weights", shape.ByName(shape.Text), "Weights by observable; default takes one back."),
	shape.Key("disable", limitedShape("name"), "Tactics or strategies."),
	shape.Key("enable", limitedShape("name"), "Tactics or strategies."),
	shape.Key("do", limitedShape("command"), "An operator's commands."),
	shape.Key("event", eventShape(), "Events to send."),
	shape.Key("for", shape.Duration, "How long the step lasts; by default one tick."),
	shape.Key("repeat", shape.Count, "How often its own steps run."),
	shape.Key("steps", stepsShape, "Steps of its own, in place of for."),
}, expectationKeys...)

var expectationKeys = shape.Keys{
	shape.Key("expect", shape.Texts, "The policy gives exactly these commands, in this order."),
	shape.Key("never", shape.Texts, "No command begins with these words."),
	shape.Key("at_most", shape.ByName(shape.Int), "No more commands begin with these words."),
	shape.Key("reason", shape.Texts, "The text is part of a reason in this step."),
	shape.Key("violated", shape.Texts, "Exactly these rules stand violated at its end."),
	shape.Key("remembers", anyByName, "These keys of qm.memory have these values at its end."),
	shape.Key("placed", shape.ByName(shape.Texts), "These nodes have their tasks on these machines at its end."),
	shape.Key("bounds", boundsShape, "Bounds on the figures of a simulation."),
	shape.Key("until", boundsShape, "The step of a simulation ends once its figures are within these."),
}

// limitedKeys are those of a value that stands under a key, beside the limits of its order.
func limitedKeys(key string) shape.Keys {
	return append(shape.Named(shape.Text, key, "pipeline"), shape.Key("for", shape.Duration, ""))
}

func limitedShape(key string) shape.Shape {
	return shape.OneOrMany(shape.Either(shape.Text, limitedKeys(key).Mapping(key)))
}

// observedKeys are offered to an editor. What a subject may have depends on the model.
func observedKeys() (keys shape.Keys) {
	for _, o := range slices.Concat(observe.OfCluster, observe.OfPipeline, observe.OfNode) {
		keys = append(keys, shape.Key(o.Name, shape.Text, o.Doc))
	}
	return keys
}

func eventShape() shape.Shape {
	kinds := []shape.Shape{shape.Having("kind", shape.OneOf(event.Kinds...))}
	for _, kind := range event.Kinds {
		keys := eventKeys[kind]
		known := shape.Named(shape.Any, slices.Concat([]string{"kind"}, keys.must, keys.may)...)
		kinds = append(kinds, shape.When(shape.Having("kind", shape.OneOf(kind)), known.Mapping(keys.must...)))
	}
	return shape.OneOrMany(shape.Either(shape.OneOf(event.Kinds...), shape.Shape{"allOf": kinds}))
}

// Shape returns what a file of tests may hold, given what a workload may.
func Shape(workload shape.Shape) shape.Shape {
	return fileKeys.Mapping("tests").With("definitions", map[string]shape.Shape{"step": stepKeys.Mapping(), "workload": workload})
}
