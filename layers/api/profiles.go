package api

import (
	"context"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

const maxProfileBytes = 512 << 10

// Teaching adds to what a host knows of a node's algorithms.
type Teaching struct {
	Subject string `json:"subject" doc:"The node, as pipeline/node."`
	Profile string `json:"profile" doc:"The text of a profile file."`
}

func (b Backend) profileRoutes(api huma.API) {
	huma.Get(api, "/profile", b.profile, allow(Designer, Manager))
	huma.Post(api, "/profile", b.teach, allow(Designer), func(op *huma.Operation) { op.MaxBodyBytes = maxProfileBytes })
}

type profileRequest struct {
	Subject string `query:"subject" required:"true" doc:"The node, as pipeline/node."`
}

func (b Backend) profile(ctx context.Context, request *profileRequest) (*body[*profile.Profile], error) {
	if _, err := b.Model().FamilyNode(request.Subject); err != nil {
		return nil, huma.Error404NotFound(err.Error())
	}
	return reply(b.Profile(ctx, request.Subject))
}

func (b Backend) teach(ctx context.Context, request *body[Teaching]) (*body[*profile.Profile], error) {
	subject := request.Body.Subject
	n, err := b.Model().FamilyNode(subject)
	if err != nil {
		return nil, huma.Error404NotFound(err.Error())
	}
	r := yamldoc.NewReader()
	lesson := profile.Parse(r, "profile", []byte(request.Body.Profile), n.Family)
	if err := r.Faults().Err(); err != nil {
		return nil, huma.Error400BadRequest(err.Error())
	}
	if _, err := b.Teach(ctx, profile.Book{subject: lesson}); err != nil {
		return reply[*profile.Profile](nil, err)
	}
	return reply(b.Profile(ctx, subject))
}

// Profile returns what the host knows of a node's algorithms.
func (c *Client) Profile(ctx context.Context, subject string) (*profile.Profile, error) {
	return call[*profile.Profile](ctx, c, http.MethodGet, "profile", url.Values{"subject": {subject}}, nil)
}

// Teach returns the node's profile once it holds the lesson, and is saved.
func (c *Client) Teach(ctx context.Context, subject string, lesson *profile.Profile) (*profile.Profile, error) {
	return post[*profile.Profile](ctx, c, "profile", Teaching{Subject: subject, Profile: lesson.File()})
}
