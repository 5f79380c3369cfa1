package api

import (
	"context"
	"errors"
	"io/fs"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/fault"
)

const maxDraftBytes = 1 << 20

// Workbench is where one holder reads the scripts, and tries and saves drafts of them.
// What is wrong with a draft comes back as a fault.List.
type Workbench interface {
	List() (ScriptFolder, error)
	Read(path string) (ScriptText, error)
	Vocabulary() []ScriptWord
	Check(context.Context, ScriptDraft) (ScriptCheck, error)
	Test(context.Context, ScriptDraft) ([]ScriptTest, error)
	Compare(context.Context, ComparisonRequest) (Comparison, error)
	Save(context.Context, SaveRequest) (ScriptsSaved, error)
	Shadow(context.Context, ScriptDraft) (revision string, err error)
}

// The errors of a Workbench that have a status of their own.
var (
	ErrBusy    = errors.New("too many drafts are being tried at once; try again in a moment")
	ErrChanged = errors.New("has changed since it was read")
)

type scriptPath struct {
	Path string `query:"path" required:"true" doc:"As the list spells it."`
}

func (b Backend) scriptRoutes(api huma.API) {
	route := func(summary string, roles ...Role) func(*huma.Operation) {
		return func(op *huma.Operation) {
			op.Summary, op.MaxBodyBytes = summary, maxDraftBytes
			allow(roles...)(op)
		}
	}
	huma.Get(api, "/scripts", atWorkbench(b, func(_ context.Context, w Workbench, _ *struct{}) (ScriptFolder, error) {
		return w.List()
	}), route("List the scripts and their tests", Designer, Manager))
	huma.Get(api, "/scripts/text", atWorkbench(b, func(_ context.Context, w Workbench, in *scriptPath) (ScriptText, error) {
		return w.Read(in.Path)
	}), route("Read a script or a test", Designer, Manager))
	huma.Get(api, "/scripts/vocabulary", atWorkbench(b, func(_ context.Context, w Workbench, _ *struct{}) ([]ScriptWord, error) {
		return w.Vocabulary(), nil
	}), route("List the names that a script can use", Designer, Manager))

	huma.Post(api, "/scripts/check", withBody(b, Workbench.Check), route("Find the faults of a draft", Manager))
	huma.Post(api, "/scripts/test", withBody(b, Workbench.Test), route("Run the tests against a draft", Manager))
	huma.Post(api, "/scripts/compare", withBody(b, Workbench.Compare), route("Replay and simulate a draft beside the revision in force", Manager))
	huma.Post(api, "/scripts/save", withBody(b, Workbench.Save), route("Write a draft, and put it in force", Manager))
	huma.Put(api, "/scripts/shadow", withBody(b, Workbench.Shadow), route("Run a draft as the shadow; the answer is its revision", Manager))
	huma.Delete(api, "/scripts/shadow", func(ctx context.Context, _ *struct{}) (*body[CommandReply], error) {
		return b.give(ctx, command.Order{Command: command.Command{Op: command.Shadow, Name: command.Off}})
	}, route("End the shadow", Manager))
}

func withBody[I, O any](b Backend, method func(Workbench, context.Context, I) (O, error)) func(context.Context, *body[I]) (*body[O], error) {
	return atWorkbench(b, func(ctx context.Context, w Workbench, in *body[I]) (O, error) { return method(w, ctx, in.Body) })
}

func atWorkbench[I, O any](b Backend, work func(context.Context, Workbench, *I) (O, error)) func(context.Context, *I) (*body[O], error) {
	return func(ctx context.Context, in *I) (_ *body[O], err error) {
		var out O
		w, err := b.Workbench(holderOf(ctx))
		if err == nil {
			out, err = work(ctx, w, in)
		}
		switch _, isFaulty := errors.AsType[fault.List](err); {
		case isFaulty:
			return nil, huma.Error422UnprocessableEntity(err.Error())
		case errors.Is(err, ErrChanged):
			return nil, huma.Error409Conflict(err.Error())
		case errors.Is(err, fs.ErrNotExist):
			return nil, huma.Error404NotFound(err.Error())
		case errors.Is(err, ErrBusy):
			return nil, huma.ErrorWithHeaders(huma.Error429TooManyRequests(err.Error()), http.Header{"Retry-After": {"1"}})
		}
		return reply(out, err)
	}
}
