package api

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/time/rate"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Each holder may make so many requests.
const (
	requestsPerSecond = 1
	requestsAtOnce    = 10
)

// Request asks the policy to change a parameter that a descriptor offers.
type Request struct {
	Node      string `json:"node"`
	Parameter string `json:"parameter"`
	Value     string `json:"value" maxLength:"4096" pattern:"^[^\\x00-\\x1f]*$" patternDescription:"one line of text"`
	Reason    string `json:"reason,omitempty" maxLength:"2000" pattern:"^[^\\x00-\\x1f]*$" patternDescription:"one line of text" doc:"Why, for the policy and the decision log."`
}

// Answer says that a request is in force, or why it is not.
type Answer struct {
	Accepted bool   `json:"accepted"`
	Reason   string `json:"reason,omitempty"`
}

type requestInPipeline struct {
	InPipeline
	Body Request
}

// desk takes applications' requests.
type desk struct {
	Backend
	limiters sync.Map // by holder
}

func (d *desk) request(ctx context.Context, in *requestInPipeline) (*body[Answer], error) {
	holder := holderOf(ctx)
	limiter, _ := d.limiters.LoadOrStore(holder.Name, rate.NewLimiter(requestsPerSecond, requestsAtOnce))
	if !limiter.(*rate.Limiter).Allow() {
		cause := fmt.Sprintf("%s may make %d requests at once, and then %d a second", holder.Name, requestsAtOnce, requestsPerSecond)
		return nil, huma.ErrorWithHeaders(huma.Error429TooManyRequests(cause), http.Header{"Retry-After": {"1"}})
	}
	asked, err := d.offered(observe.Subject(in.Pipeline, in.Body.Node), in.Body)
	if err != nil {
		return nil, err
	}
	outcome, err := d.Request(ctx, command.Order{Command: asked, By: holder.Name, Reason: in.Body.Reason})
	return reply(Answer{Accepted: outcome.Result == command.Applied, Reason: outcome.Reason}, err)
}

// offered returns the command that a request stands for. Its errors name nothing that is not offered.
func (d *desk) offered(subject string, r Request) (command.Command, error) {
	node := d.Model().Node(subject)
	if node == nil || len(node.Offers) == 0 {
		return command.Command{}, huma.Error404NotFound(fmt.Sprintf("%q offers no parameters; the descriptor lists those that do", subject))
	}
	param, err := node.Offers.Find(r.Parameter)
	if err != nil {
		return command.Command{}, huma.Error404NotFound(fmt.Sprintf("%s offers %v", subject, err))
	}
	value, err := param.Parse(r.Value)
	if err != nil {
		return command.Command{}, huma.Error422UnprocessableEntity(err.Error())
	}
	return command.Command{Op: command.Set, Subject: subject, Name: param.Name, Value: value.Text}, nil
}
