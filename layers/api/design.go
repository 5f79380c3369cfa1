package api

import (
	"context"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/engine/yamldoc/splice"
)

// maxModelBytes has room for a file of the largest size, as JSON.
const maxModelBytes = 16 << 20

// Studio edits the model in a project's folder. Faults that stand in the way come back as a fault.List.
type Studio struct {
	Open    func() (Design, error)
	Review  func(ModelDraft, Holder) (ModelReview, error)
	Save    func(ModelDraft, Holder) (Design, error)
	Predict func(PredictionRequest, Holder) (DraftPrediction, error)
}

// ErrReserved marks the error of a draft that needs the administrator.
var ErrReserved = errors.New("only the administrator may save this")

// ModelDraft is a model's files, as they are or as they are to be.
type ModelDraft struct {
	Revision string      `json:"revision" doc:"Of the files that it began with. It is refused once they have changed."`
	Files    []ModelFile `json:"files" nullable:"false" doc:"qm.yaml and those that it includes. One that is left out stays as it is."`
}

// ModelFile is one file, without its layout and comments.
type ModelFile struct {
	Name string      `json:"name"`
	Root splice.Tree `json:"root"`
}

// Design is the model in the project's folder.
type Design struct {
	ModelDraft
	InForce bool `json:"in_force" doc:"Whether the host runs these very files."`
}

// ModelReview is what the host makes of a draft.
type ModelReview struct {
	Faults     []Finding            `json:"faults" nullable:"false"`
	Warnings   []Finding            `json:"warnings" nullable:"false" doc:"Missing files, columns and accounts. They keep it from being applied, but not from being saved."`
	Components Components           `json:"components"`
	Ports      map[string]NodePorts `json:"ports" doc:"By pipeline/node, or by \"family FAMILY/MEMBER/node\" in a sub-pipeline."`
	Statistics *ModelStatistics     `json:"statistics,omitempty" doc:"Only without faults."`
}

// Finding is a fault with the part of the draft that it is about. Its place is in the files as they would be saved.
type Finding struct {
	fault.Fault
	Path  []string    `json:"path" nullable:"false" doc:"The keys that lead to the value at fault."`
	Graph string      `json:"graph,omitempty" doc:"The pipeline, or \"family FAMILY/MEMBER\" for a sub-pipeline."`
	Node  string      `json:"node,omitempty"`
	Flows []FlowEntry `json:"flows,omitempty" nullable:"false" doc:"Those into the node that are at fault."`
}

// FlowEntry is a name under a node's from.
type FlowEntry struct {
	From  string `json:"from"`
	Input string `json:"input,omitempty"`
}

// NodePorts is the records that a node takes and gives, as far as they are known.
type NodePorts struct {
	Inputs  []spec.Port `json:"inputs"`
	Outputs []spec.Port `json:"outputs"`
}

// Components is what forms are made from: all that a draft can name, its own included.
type Components struct {
	Sources    []ConnectorSpec `json:"sources" nullable:"false"`
	Sinks      []ConnectorSpec `json:"sinks" nullable:"false"`
	Families   []FamilySpec    `json:"families" nullable:"false"`
	Objectives spec.Params     `json:"objectives" nullable:"false"`
}

// ConnectorSpec declares a source or a sink.
type ConnectorSpec struct {
	Name   string      `json:"name"`
	Doc    string      `json:"doc"`
	Params spec.Params `json:"params"`
	Output *spec.Port  `json:"output,omitempty" doc:"What a source gives, if it takes no type."`
}

// FamilySpec declares a family.
type FamilySpec struct {
	Name    string       `json:"name"`
	Doc     string       `json:"doc"`
	Shipped bool         `json:"shipped"`
	Inputs  []spec.Port  `json:"inputs" nullable:"false"`
	Outputs []spec.Port  `json:"outputs" nullable:"false"`
	Params  spec.Params  `json:"params"`
	Members []MemberSpec `json:"members" nullable:"false" doc:"The default comes first."`
}

// MemberSpec declares an algorithm of a family.
type MemberSpec struct {
	Name        string `json:"name"`
	Doc         string `json:"doc"`
	Approximate bool   `json:"approximate"`
}

// ModelStatistics counts what a model is made of.
type ModelStatistics struct {
	Files        int                  `json:"files"`
	Lines        int                  `json:"lines"`
	Types        int                  `json:"types"`
	Families     int                  `json:"families" doc:"Those that a node runs."`
	Algorithms   int                  `json:"algorithms" doc:"Their members."`
	SubPipelines int                  `json:"sub_pipelines" doc:"The members that are made of nodes."`
	Slots        int                  `json:"slots" doc:"The budget."`
	Pipelines    []model.PipelineSize `json:"pipelines" nullable:"false"`
}

// PredictionRequest asks how a pipeline of a draft would do.
type PredictionRequest struct {
	Draft    ModelDraft `json:"draft"`
	Pipeline string     `json:"pipeline"`
	Rate     float64    `json:"rate,omitempty" minimum:"0" doc:"Records a second; without it, the model's or the measured one."`
}

// DraftPrediction is an estimate from the stated figures and, for the nodes that have none, measured ones.
type DraftPrediction struct {
	petri.Prediction
	Measured []string `json:"measured" doc:"The nodes whose figures come from the host's latest run."`
}

func (b Backend) designRoutes(api huma.API) {
	large := func(op *huma.Operation) { op.MaxBodyBytes = maxModelBytes }
	huma.Get(api, "/design", func(context.Context, *struct{}) (*body[Design], error) { return drafted(b.Studio.Open()) }, allow(Designer))
	huma.Put(api, "/design", byHolder(b.Studio.Save), allow(Designer), large)
	huma.Post(api, "/design/review", byHolder(b.Studio.Review), allow(Designer), large)
	huma.Post(api, "/design/prediction", byHolder(b.Studio.Predict), allow(Designer), large)
}

func byHolder[In, Out any](do func(In, Holder) (Out, error)) func(context.Context, *body[In]) (*body[Out], error) {
	return func(ctx context.Context, request *body[In]) (*body[Out], error) {
		return drafted(do(request.Body, holderOf(ctx)))
	}
}

func drafted[T any](value T, err error) (*body[T], error) {
	switch {
	case errors.Is(err, ErrReserved):
		return nil, huma.Error403Forbidden(err.Error())
	case err != nil:
		return nil, refusing(err)
	}
	return reply(value, nil)
}
