package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// Descriptor is all that an application may know of a pipeline.
type Descriptor struct {
	Name       string        `json:"name"`
	State      observe.State `json:"state"`
	Outputs    []Output      `json:"outputs" doc:"One for each sink."`
	Parameters []Offer       `json:"parameters" doc:"Those that a request may change."`
}

// Output is the records that reach a sink.
type Output struct {
	Node   string        `json:"node"`
	Fields record.Schema `json:"fields"`
	Time   string        `json:"time,omitempty" doc:"The field that holds the event time."`
	Stored bool          `json:"stored,omitempty" doc:"Whether they can be replayed."`
}

// Offer is a parameter that the model lets applications change.
type Offer struct {
	Node  string         `json:"node"`
	Name  string         `json:"name"`
	Type  spec.ParamType `json:"type"`
	Doc   string         `json:"doc,omitempty"`
	Value string         `json:"value" doc:"The one in force."`
	Min   string         `json:"min,omitempty"`
	Max   string         `json:"max,omitempty"`
	OneOf []string       `json:"one_of,omitempty"`
}

// InPipeline is the part of a path that names a pipeline.
type InPipeline struct {
	Pipeline string `path:"pipeline"`
}

func (b Backend) descriptors(ctx context.Context, _ *struct{}) (*body[[]Descriptor], error) {
	snapshot, err := b.Observe(ctx)
	if err != nil {
		return reply([]Descriptor{}, err)
	}
	descriptors := make([]Descriptor, len(snapshot.Pipelines))
	for i := range snapshot.Pipelines {
		descriptors[i] = b.describe(&snapshot.Pipelines[i])
	}
	return reply(descriptors, nil)
}

func (b Backend) descriptor(ctx context.Context, in *InPipeline) (*body[Descriptor], error) {
	snapshot, err := b.Observe(ctx, in.Pipeline)
	if err != nil {
		return reply(Descriptor{}, err)
	}
	p, err := snapshot.Pipeline(in.Pipeline)
	if err != nil {
		return nil, huma.Error404NotFound(err.Error())
	}
	return reply(b.describe(p), nil)
}

func (b Backend) describe(p *observe.Pipeline) Descriptor {
	d := Descriptor{Name: p.Name, State: p.State, Outputs: []Output{}, Parameters: []Offer{}}
	for _, n := range p.Nodes {
		declared := b.Model().Node(observe.Subject(p.Name, n.Name))
		if declared == nil { // it is a vertex, or the model has just been changed
			continue
		}
		if declared.Kind == observe.Sink {
			d.Outputs = append(d.Outputs, Output{
				Node: n.Name, Fields: declared.Inputs[0].Schema, Time: declared.Inputs[0].Time, Stored: declared.Stores(),
			})
		}
		for _, o := range declared.Offers {
			d.Parameters = append(d.Parameters, Offer{
				Node: n.Name, Name: o.Name, Type: o.Type, Doc: o.Doc, Value: n.Parameters[o.Name].Text, Min: o.Min, Max: o.Max, OneOf: o.OneOf,
			})
		}
	}
	return d
}
