package api

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine/record"
)

// maxResendBytes leaves a request room in one message of the bus.
const maxResendBytes = 512 << 10

// DeadQuery asks for the dead letters that have not been sent again.
type DeadQuery struct {
	Subject string `query:"subject" doc:"Only those of this pipeline or pipeline/node."`
	Limit   int    `query:"limit" default:"100" minimum:"0" doc:"The latest so many of each pipeline; 0 for all."`
}

// DeadLetters is the answer to a DeadQuery.
type DeadLetters struct {
	Waiting int               `json:"waiting" doc:"How many there are, listed or not."`
	Letters []json.RawMessage `json:"letters" doc:"Each as a line of a dead-letter file."`
}

func (b Backend) dead(ctx context.Context, q *DeadQuery) (*body[DeadLetters], error) {
	if err := b.checkSubject(ctx, q.Subject); err != nil {
		return nil, huma.Error404NotFound(err.Error())
	}
	return reply(b.Dead(ctx, *q))
}

// Dead lists dead letters.
func (c *Client) Dead(ctx context.Context, q DeadQuery) (DeadLetters, error) {
	return call[DeadLetters](ctx, c, http.MethodGet, "dead", url.Values{"subject": {q.Subject}, "limit": {strconv.Itoa(q.Limit)}}, nil)
}

func (b Backend) resend(ctx context.Context, request *body[record.Resend]) (*body[record.Resent], error) {
	outcome, err := b.Resend(ctx, request.Body)
	if err != nil {
		return nil, huma.Error409Conflict(err.Error())
	}
	return reply(outcome, nil)
}

// Resend returns once dead letters are back in the node that rejected them.
func (c *Client) Resend(ctx context.Context, request record.Resend) (record.Resent, error) {
	return post[record.Resent](ctx, c, "resend", request)
}
