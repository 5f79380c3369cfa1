// Package api is the host's HTTP interface, and its client.
package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
)

const (
	prefix       = "/api/v1"
	maxBodyBytes = 64 << 10
)

// Backend is what the API asks of the other layers.
type Backend struct {
	Console
	Version string // of the program
	// Relay, if set, answers in place of all that follows.
	Relay *Relay

	Model     func() *model.Model // in force
	Observe   func(ctx context.Context, only ...string) (*observe.Snapshot, error)
	Past      func(context.Context, observe.PastQuery) (observe.Past, error)
	Policy    func(context.Context) (engine.PolicyStatus, error)
	Details   func(context.Context) (engine.PolicyDetails, error)
	Tactics   func(context.Context) ([]engine.TacticStatus, error)
	Decisions func(context.Context, engine.DecisionQuery) ([]engine.Decision, error)
	Forecasts func(context.Context, engine.ForecastQuery) ([]engine.SourceForecast, error)
	Order     func(context.Context, command.Order) (command.Outcome, error)
	Request   func(context.Context, command.Order) (command.Outcome, error)
	Dead      func(context.Context, DeadQuery) (DeadLetters, error)
	Resend    func(context.Context, record.Resend) (record.Resent, error)
	Profile   func(ctx context.Context, subject string) (*profile.Profile, error)
	Teach     func(context.Context, profile.Book) (struct{}, error)
	Decided   DecisionCounter

	Apply     func(ctx context.Context, request ApplyRequest, by string) (Applied, error)
	Publisher Publisher
	UsePlugin func(ctx context.Context, plugin PluginVersion, by string) (Replacement, error)

	Workbench func(Holder) (Workbench, error)

	Studio Studio

	Listen     func(Listening) (Feed, error)
	ReadReplay func(subject, ticket string) (Feed, error)
}

// CommandRequest is an operator's command.
type CommandRequest struct {
	Command  []string `json:"command" minItems:"1" doc:"The words that qmctl takes, as in [\"scale\", \"switch/work\", \"3\"]."`
	Reason   string   `json:"reason,omitempty" maxLength:"2000" pattern:"^[^\\x00-\\x1f]*$" patternDescription:"one line of text" doc:"Why, for the decision log."`
	Pipeline string   `json:"pipeline,omitempty" doc:"Limits enable, disable, freeze and thaw to one pipeline."`
	For      string   `json:"for,omitempty" doc:"Limits disable and freeze to a time, as in 30m."`
}

// CommandReply says that a command is in force.
type CommandReply struct {
	Command string         `json:"command"`
	Result  command.Result `json:"result"`
	Detail  string         `json:"detail,omitempty" doc:"What it changed, where the command does not say."`
	Seconds float64        `json:"seconds" doc:"How long it took to come into force."`
}

// body is a request or response that has nothing else.
type body[T any] struct{ Body T }

func reply[T any](value T, err error) (*body[T], error) {
	if err != nil {
		return nil, huma.Error503ServiceUnavailable(err.Error())
	}
	return &body[T]{Body: value}, nil
}

func (b Backend) routes() http.Handler {
	mux := http.NewServeMux()
	if b.register(mux); b.Relay != nil {
		return b.Relay.routes(mux)
	}
	return mux
}

// Description returns the API's OpenAPI description, which is the same for every host.
func Description() *huma.OpenAPI { return Backend{}.register(http.NewServeMux()).OpenAPI() }

func (b Backend) register(mux *http.ServeMux) huma.API {
	root := newAPI(mux, b.probes())
	api := huma.NewGroup(root, prefix)

	huma.Get(api, "/status", b.status, allow(Designer, Manager))
	huma.Get(api, "/policy", b.policy, allow(Designer, Manager))
	huma.Get(api, "/tactics", b.tactics, allow(Designer, Manager))
	huma.Get(api, "/decisions", b.decisions, allow(Designer, Manager))
	huma.Get(api, "/explain", b.explain, allow(Designer, Manager))
	huma.Get(api, "/forecasts", b.forecasts, allow(Designer, Manager))
	huma.Post(api, "/commands", b.command, allow(Designer, Manager), smallBody)
	huma.Get(api, "/dead", b.dead, allow(Designer))
	huma.Post(api, "/resend", b.resend, allow(Designer), func(op *huma.Operation) { op.MaxBodyBytes = maxResendBytes })
	huma.Get(api, "/pipelines", b.descriptors, allow(Designer, Manager, Application))
	huma.Get(api, "/pipelines/{pipeline}", b.descriptor, allow(Designer, Manager, Application))
	huma.Post(api, "/pipelines/{pipeline}/requests", (&desk{Backend: b}).request, allow(Designer, Manager, Application), smallBody)
	huma.Post(api, "/apply", b.apply, allow(Designer), smallBody)
	huma.Post(api, "/plugins", b.usePlugin, smallBody)
	b.publicationRoutes(api)
	b.sessionRoutes(api)
	b.chartRoutes(api)
	b.designRoutes(api)
	b.recordRoutes(api)
	b.profileRoutes(api)
	b.scriptRoutes(api)
	plain(root, "/metrics", "text/plain", b.metrics, Designer, Manager)
	return root
}

func (b Backend) status(ctx context.Context, _ *struct{}) (*body[Status], error) {
	snapshot, err := b.Observe(ctx)
	if err != nil {
		return reply(Status{}, err)
	}
	policy, err := b.Policy(ctx)
	status := NewStatus(snapshot, policy)
	status.Version = b.Version
	return reply(status, err)
}

// Policy is all that a host has to say of its scripts.
type Policy struct {
	engine.PolicyStatus
	Details engine.PolicyDetails `json:"details"`
}

func (b Backend) policy(ctx context.Context, _ *struct{}) (*body[Policy], error) {
	status, err := b.Policy(ctx)
	if err != nil {
		return reply(Policy{}, err)
	}
	details, err := b.Details(ctx)
	return reply(Policy{status, details}, err)
}

func (b Backend) tactics(ctx context.Context, _ *struct{}) (*body[[]engine.TacticStatus], error) {
	tactics, err := b.Tactics(ctx)
	return reply(append([]engine.TacticStatus{}, tactics...), err)
}

type decisionsRequest struct {
	Subject string `query:"subject" doc:"Only those about this pipeline or pipeline/node."`
	Limit   int    `query:"limit" default:"100" minimum:"1" maximum:"10000" doc:"The latest so many."`
	All     bool   `query:"all" doc:"Also the evaluations that changed nothing."`
	Shadow  bool   `query:"shadow" doc:"The shadow policy's proposals instead."`
}

func (b Backend) decisions(ctx context.Context, request *decisionsRequest) (*body[[]engine.Decision], error) {
	if err := b.checkSubject(ctx, request.Subject); err != nil {
		return nil, huma.Error404NotFound(err.Error())
	}
	decisions, err := b.Decisions(ctx, engine.DecisionQuery{
		Subject: request.Subject, Limit: request.Limit, NonActions: request.All, Shadow: request.Shadow,
	})
	return reply(append([]engine.Decision{}, decisions...), err)
}

// checkSubject keeps a misspelt subject from looking like one about which nothing was decided.
func (b Backend) checkSubject(ctx context.Context, subject string) error {
	if subject == "" {
		return nil
	}
	snapshot, err := b.Observe(ctx, observe.PipelineOf(subject))
	if err != nil {
		return err
	}
	_, err = pipelineAbout(snapshot, subject)
	return err
}

func (b Backend) command(ctx context.Context, request *body[CommandRequest]) (*body[CommandReply], error) {
	order, err := request.Body.order()
	if err != nil {
		return nil, huma.Error400BadRequest(err.Error())
	}
	if err := b.mayOrder(holderOf(ctx), order.Command); err != nil {
		return nil, huma.Error403Forbidden(err.Error())
	}
	return b.give(ctx, order)
}

// give returns once an order, which the caller may give, is in force.
func (b Backend) give(ctx context.Context, order command.Order) (*body[CommandReply], error) {
	order.By = holderOf(ctx).Name
	began := time.Now()
	outcome, err := b.Order(ctx, order)
	if errors.Is(err, context.Canceled) {
		err = errors.New("the host stopped, or stopped leading, before it had an answer; the command may or may not hold, so give it again")
	}
	if err == nil && outcome.Result != command.Applied {
		return nil, huma.Error409Conflict(string(outcome.Result) + ": " + outcome.Reason)
	}
	return reply(CommandReply{Command: order.Command.String(), Result: outcome.Result, Detail: outcome.Reason, Seconds: time.Since(began).Seconds()}, err)
}

func (r CommandRequest) order() (order command.Order, err error) {
	order = command.Order{Reason: r.Reason, Pipeline: r.Pipeline}
	if order.Command, err = command.Parse(r.Command...); err != nil || r.For == "" {
		return order, err
	}
	span, err := spec.Param{Name: "for", Type: spec.DurationParam, Min: "1ms"}.Parse(r.For)
	order.For = span.Duration()
	return order, err
}
