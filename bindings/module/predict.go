package module

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/engine/rule"
)

const (
	predictionClass     = "qm.Prediction"
	nodePredictionClass = "qm.NodePrediction"

	// What an estimate costs a call, in instructions.
	stepsPerNode = 50
	stepsPerTask = 5
)

var whatIfForm = form{name: "qm.WhatIf", doc: "What `predict` is to assume. The tables are by node name.", keys: []key{
	{name: "rate", typ: "number", doc: "Records offered per second by all sources; by default, as now."},
	{name: "parallelism", typ: "table<string, number>", doc: "Numbers of tasks."},
	{name: "algorithm", typ: "table<string, string>", doc: "Algorithms in use."},
	{name: "service_time", typ: "table<string, number>", doc: "Seconds for a record."},
}}

var whatIfParams = []param{{"what_if?", whatIfForm.name}}

var predictPipelineMethod = method("predict", whatIfParams, predictionClass,
	"How it would do in the long run, by what is measured or else by the model's [figures](predicting.md#ranking-drafts).",
	func(r *Runtime, l *lua.LState, p *pipeline) int { return r.predict(l, p, nil) })

var predictDraftMethod = method("predict", whatIfParams, predictionClass,
	"`pipeline:predict` for the pipeline that it changes first, after its `scale`, `switch` and `shed` commands.",
	func(r *Runtime, l *lua.LState, c *engine.Call) int {
		r.needCall(l, "draft:predict")
		subject := c.Subject
		if len(c.Commands) > 0 {
			subject = c.Commands[0].Subject
		}
		name := observe.PipelineOf(subject)
		return r.predict(l, lookUp(l, r.scene.pipelines, name, "there is no pipeline"), c.Commands)
	})

func (r *Runtime) predict(l *lua.LState, p *pipeline, commands []command.Command) int {
	r.needCall(l, "pipeline:predict")
	figures := petri.Running(p.Pipeline, r.scene.performance[p.Name])
	for i := range p.Nodes {
		for _, name := range []string{observe.InputRate, observe.ServiceTime, observe.Skew} {
			r.read(r.nodesOf(p)[p.Nodes[i].Name], name)
		}
	}
	for _, c := range commands {
		enact(figures, c)
	}
	assume(l, figures, l.OptTable(2, l.NewTable()))
	if figures.Rate == 0 {
		r.unknown(l, p, observe.InputRate+" above 0")
	}
	for _, n := range figures.Nodes {
		dialect.Charge(l, stepsPerNode+stepsPerTask*min(n.Tasks, petri.MaxTasks)*len(n.Flows))
		if !n.HasDemand() && len(n.Demands) > 0 {
			r.unknown(l, r.nodesOf(p)[n.Name], observe.ServiceTime+" with "+n.Algorithm)
		}
	}
	prediction, err := figures.Estimate(figures.Rate)
	if err != nil {
		l.RaiseError("%v", err)
	}
	for _, n := range figures.Nodes {
		if n.Kind == observe.Family && !n.HasDemand() && prediction.Nodes[n.Name].Throughput > 0 {
			r.unknown(l, r.nodesOf(p)[n.Name], observe.ServiceTime)
		}
	}
	return dialect.Return(l, r.object(predictionClass, prediction))
}

func enact(figures *petri.Pipeline, c command.Command) {
	pipeline, name := observe.SplitSubject(c.Subject)
	n, err := figures.Node(name)
	if pipeline != figures.Name || err != nil {
		return
	}
	switch c.Op {
	case command.Scale:
		n.Scale(c.Tasks)
	case command.Switch:
		n.Algorithm = c.Name
	case command.Shed:
		if c.Name == command.Off {
			n.Shed = 0
		} else if ratio, known := (observe.Shedding{Shedder: c.Name, Argument: c.Value}).Ratio(); known {
			n.Shed = ratio
		}
	}
}

func assume(l *lua.LState, figures *petri.Pipeline, whatIf *lua.LTable) {
	var known []string
	for _, k := range whatIfForm.keys {
		known = append(known, k.name)
	}
	for name, _ := whatIf.Next(lua.LNil); name != lua.LNil; name, _ = whatIf.Next(name) {
		if !slices.Contains(known, name.String()) {
			misspelt(l, "predict has no option", dialect.ToString(l, name), known)
		}
	}
	if rate := whatIf.RawGetString("rate"); rate != lua.LNil {
		figures.Rate = numberOption(l, "rate", rate, 0, petri.MaxRate)
	}
	eachNode(l, figures, whatIf, "parallelism", func(n *petri.Node, value lua.LValue) {
		tasks := numberOption(l, "parallelism", value, 1, petri.MaxTasks)
		if n.Scale(int(tasks)); float64(n.Tasks) != tasks {
			l.RaiseError("cannot predict %s tasks; round it with math.ceil", value)
		}
	})
	eachNode(l, figures, whatIf, "algorithm", func(n *petri.Node, value lua.LValue) {
		if n.Algorithm = dialect.ToString(l, value); !slices.Contains(n.Algorithms, n.Algorithm) {
			misspelt(l, n.Name+" has no algorithm", n.Algorithm, n.Algorithms)
		}
	})
	eachNode(l, figures, whatIf, observe.ServiceTime, func(n *petri.Node, value lua.LValue) {
		n.SetDemand(rule.Formula{Value: numberOption(l, observe.ServiceTime, value, 0, petri.MaxDemand)})
	})
}

func eachNode(l *lua.LState, figures *petri.Pipeline, whatIf *lua.LTable, option string, set func(*petri.Node, lua.LValue)) {
	given := whatIf.RawGetString(option)
	if given == lua.LNil {
		return
	}
	t, ok := given.(*lua.LTable)
	if !ok {
		l.RaiseError("%s must be a table by node name, as in { [node.name] = ... }, not %s", option, describe(given))
	}
	for name, value := t.Next(lua.LNil); name != lua.LNil; name, value = t.Next(name) {
		dialect.Charge(l, len(figures.Nodes))
		n, err := figures.Node(dialect.Clip(dialect.ToString(l, name), maxName))
		if err != nil {
			l.RaiseError("%v", err)
		}
		set(n, value)
	}
}

func numberOption(l *lua.LState, name string, value lua.LValue, low, high float64) float64 {
	n, ok := value.(lua.LNumber)
	if !ok || !(float64(n) >= low && float64(n) <= high) {
		l.RaiseError("%s must be a number from %g to %g, not %s", name, low, high, dialect.Clip(dialect.ToString(l, value), maxName))
	}
	return float64(n)
}

func optionalNumberField[T any](name, doc string, get func(T) *float64) member {
	return field(name, "number?", doc, func(_ *Runtime, self T) lua.LValue {
		if value := get(self); value != nil {
			return lua.LNumber(*value)
		}
		return lua.LNil
	})
}

var predictionType = class{
	name: predictionClass, receiver: "prediction", doc: "How a pipeline would do, by queueing formulas.",
	members: []member{
		numberField("rate", "The records per second that it assumes.", func(p *petri.Prediction) float64 { return p.Rate }),
		optionalField("bottleneck", "The name of the node or host with the highest load.", func(p *petri.Prediction) string { return p.Bottleneck }),
		numberField("load", "That load; above 1 in overload.", func(p *petri.Prediction) float64 { return p.Load }),
		boolField("overloaded", "Whether any task or host would fall behind.", func(p *petri.Prediction) bool { return p.Overloaded }),
		optionalNumberField("max_rate", "The highest rate that it would sustain; nil if nothing limits it.", func(p *petri.Prediction) *float64 { return p.MaxRate }),
		numberField("throughput", "Records written per second by all sinks.", func(p *petri.Prediction) float64 { return p.Throughput }),
		optionalNumberField("response_time", "Mean seconds from source to sink; nil in overload.", func(p *petri.Prediction) *float64 { return p.ResponseTime }),
		method("node", []param{{"name", "string"}}, nodePredictionClass, "The node of that name; a fault if there is none.", func(r *Runtime, l *lua.LState, p *petri.Prediction) int {
			return dialect.Return(l, r.object(nodePredictionClass, lookUp(l, p.Nodes, l.CheckString(2), "pipeline "+p.Pipeline+" has no node")))
		}),
	},
}

var nodePredictionType = class{
	name: nodePredictionClass, receiver: "predicted", doc: "How one node would do.",
	members: []member{
		intField("parallelism", "Its number of tasks.", func(n *petri.NodePrediction) int { return n.Tasks }),
		numberField("utilization", "Busy fraction, 0 to 1, as the mean over its tasks.", func(n *petri.NodePrediction) float64 { return n.Utilization }),
		numberField("busiest_task", "Busy fraction of the busiest task.", func(n *petri.NodePrediction) float64 { return n.Busiest }),
		numberField("load", "The utilisation that keeping up would take; above 1 in overload.", func(n *petri.NodePrediction) float64 { return n.Load }),
		numberField("throughput", "Records handled per second.", func(n *petri.NodePrediction) float64 { return n.Throughput }),
		optionalNumberField("response_time", "Mean seconds that a record waits and is worked on; nil in overload.", func(n *petri.NodePrediction) *float64 { return n.ResponseTime }),
	},
}
