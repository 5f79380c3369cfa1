package api

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine/expr"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// Listening asks for the records that leave a node from now on.
type Listening struct {
	Subject string
	Output  int
	Schema  record.Schema
	Query   *expr.Program // nil for all
	// After is the number of the last record that the client has had, or 0.
	After int64
}

// NodePath is the part of a route that names a node.
type NodePath struct {
	Pipeline string `path:"pipeline"`
	Node     string `path:"node"`
}

func (p NodePath) subject() string { return observe.Subject(p.Pipeline, p.Node) }

func nodePath(subject, kind string) string {
	pipeline, node := observe.SplitSubject(subject)
	return "pipelines/" + url.PathEscape(pipeline) + "/" + kind + "/" + url.PathEscape(node)
}

// ResultsRequest says which records a listener wants.
type ResultsRequest struct {
	NodePath
	Query string `query:"query" maxLength:"2000" doc:"Only the records for which this expression holds."`
	After int64  `header:"Last-Event-ID" minimum:"0" doc:"The id of the last event before a break; the client is then told how many records it missed."`
}

type tapRequest struct {
	ResultsRequest
	Output string `query:"output" doc:"Which output of a family, if not the first."`
}

func (b Backend) recordRoutes(api huma.API) {
	huma.Get(api, "/pipelines/{pipeline}/results/{node}", b.results, allow(Designer, Manager, Application), givesEvents("Follow what a sink writes"))
	huma.Get(api, "/pipelines/{pipeline}/taps/{node}", b.tap, allow(Designer, Manager), givesEvents("Follow what any node gives"))
	b.replayRoutes(api)
}

func (b Backend) results(ctx context.Context, request *ResultsRequest) (*huma.StreamResponse, error) {
	if n := b.Model().Node(request.subject()); n == nil || n.Kind != observe.Sink {
		return nil, huma.Error404NotFound(fmt.Sprintf("there is no sink %q; a pipeline's descriptor lists its outputs", request.subject()))
	}
	return b.tap(ctx, &tapRequest{ResultsRequest: *request})
}

func (b Backend) tap(_ context.Context, request *tapRequest) (*huma.StreamResponse, error) {
	n, err := b.Model().Find(request.subject())
	if err != nil {
		return nil, huma.Error404NotFound(err.Error())
	}
	asked := Listening{Subject: request.subject(), After: request.After}
	if asked.Output, asked.Schema, err = outputOf(n, request.Output); err != nil {
		return nil, huma.Error404NotFound(err.Error())
	}
	if asked.Query, err = model.Query(request.Query, asked.Schema); err != nil {
		return nil, huma.Error400BadRequest(err.Error())
	}
	feed, err := b.Listen(asked)
	if err != nil {
		return nil, huma.Error503ServiceUnavailable(err.Error())
	}
	return events(feed), nil
}

// outputOf takes what a sink writes as its output.
func outputOf(n *model.Node, name string) (int, record.Schema, error) {
	ports := n.Outputs
	if n.Kind == observe.Sink {
		ports = []spec.Port{{Name: "out", Schema: n.Inputs[0].Schema}}
	}
	var names []string
	for _, port := range ports {
		names = append(names, port.Name)
	}
	at := slices.Index(names, name)
	if at < 0 && name != "" {
		return 0, nil, fmt.Errorf("%s has no output %q%s", n.Name, name, fault.Suggest(name, names))
	}
	return max(0, at), ports[max(0, at)].Schema, nil
}

// Tap follows an output of the node spelt pipeline/node, or with no name its first.
func (c *Client) Tap(ctx context.Context, subject, output, query string) (*Events, error) {
	if _, node := observe.SplitSubject(subject); node == "" {
		return nil, fmt.Errorf("%q is not a node; write it as pipeline/node", subject)
	}
	return c.events(ctx, nodePath(subject, "taps"), url.Values{"output": {output}, "query": {query}})
}
