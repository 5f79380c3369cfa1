package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
)

// ApplyRequest asks a host to read its project's model again.
type ApplyRequest struct {
	DryRun  bool   `json:"dry_run,omitempty" doc:"Only say what would happen."`
	Fresh   bool   `json:"fresh,omitempty" doc:"Start a pipeline whose state does not fit from the beginning, instead of refusing."`
	NoStart bool   `json:"no_start,omitempty" doc:"Leave the added pipelines stopped."`
	Reason  string `json:"reason,omitempty" maxLength:"2000" pattern:"^[^\\x00-\\x1f]*$" patternDescription:"one line of text" doc:"Why, for the decision log."`
}

// Applied says what a host has made of a model, or would.
type Applied struct {
	DryRun   bool           `json:"dry_run"`
	Edited   bool           `json:"edited" doc:"Whether the model's files differ from those in force, if only in a setting or a comment."`
	Changes  []model.Change `json:"changes" doc:"The pipelines that differ. The others run on."`
	Files    []FileChange   `json:"files,omitempty" doc:"In a cluster, the files that differ from those that were published."`
	Warnings []string       `json:"warnings,omitempty" doc:"Added by qmctl, for files that it replaces although they were published from elsewhere."`
	// Troubles is for what could not be known beforehand.
	Troubles []string `json:"troubles,omitempty" doc:"Why a pipeline did not start. The model is in force all the same."`
}

// FaultsProblem is a refusal for faults in a project's files.
type FaultsProblem struct {
	huma.ErrorModel
	Faults fault.List `json:"faults,omitempty"`
}

// refusing answers 422 with the faults that an error holds, or else 409.
func refusing(err error) error {
	faults, are := errors.AsType[fault.List](err)
	if !are {
		return huma.Error409Conflict(err.Error())
	}
	const status = http.StatusUnprocessableEntity
	return &FaultsProblem{huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: err.Error()}, faults}
}

func (b Backend) apply(ctx context.Context, request *body[ApplyRequest]) (*body[Applied], error) {
	applied, err := b.Apply(ctx, request.Body, holderOf(ctx).Name)
	if err != nil {
		return nil, refusing(err)
	}
	return reply(applied.listed(), nil)
}

// listed has an empty list of changes in place of null.
func (a Applied) listed() Applied {
	a.Changes = append([]model.Change{}, a.Changes...)
	return a
}

// Apply returns once the host runs the model in its project's folder. Faults come back as a fault.List.
func (c *Client) Apply(ctx context.Context, request ApplyRequest) (Applied, error) {
	return post[Applied](ctx, c, "apply", request)
}
