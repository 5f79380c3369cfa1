package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

const maxListingBytes = 4 << 20

// ErrPublishInstead is the answer of a cluster to a request that it read the host's own folder.
var ErrPublishInstead = errors.New("a cluster runs what has been published to it, or saved through the API, and reads no host's folder; publish one with qmctl apply")

// Publication is the files of a project that a cluster needs, by their paths in it, with slashes.
type Publication map[string]PublishedFile

// PublishedFile stands for a file's content.
type PublishedFile struct {
	SHA256     string `json:"sha256" pattern:"^[0-9a-f]{64}$"`
	Executable bool   `json:"executable,omitempty"`
}

// PublishRequest asks a cluster to run another state of its project.
type PublishRequest struct {
	ApplyRequest
	Files     Publication `json:"files"`
	Overwrite bool        `json:"overwrite,omitempty" doc:"Also replace the files that have been saved through the API since the last publication."`
}

// FileChange is a file that differs between two publications.
type FileChange struct {
	Path   string `json:"path"`
	Change string `json:"change" enum:"added,changed,removed"`
	Was    string `json:"was,omitempty" doc:"Its checksum before, unless it is added."`
}

// Publisher takes publications. It is nil on one machine.
type Publisher interface {
	// Missing returns the checksums whose content it needs to Receive before it can Publish.
	Missing(Publication) ([]string, error)
	Receive(sha256 string, content io.Reader) error
	Publish(ctx context.Context, request PublishRequest, by string) (Applied, error)
}

type upload struct {
	SHA256  string `path:"sha256" pattern:"^[0-9a-f]{64}$" doc:"The checksum of the body, which is the file as it is."`
	content io.Reader
}

// Resolve implements huma.Resolver, so that the body is not read into memory.
func (u *upload) Resolve(ctx huma.Context) []error {
	u.content = ctx.BodyReader()
	return nil
}

func (b Backend) publicationRoutes(api huma.API) {
	listing := func(op *huma.Operation) { op.MaxBodyBytes = maxListingBytes }
	huma.Post(api, "/publication/missing", inCluster(b, func(_ context.Context, in *body[Publication]) ([]string, error) {
		missing, err := b.Publisher.Missing(in.Body)
		return append([]string{}, missing...), err
	}), listing)
	huma.Put(api, "/publication/files/{sha256}", inCluster(b, func(_ context.Context, in *upload) (PublishedFile, error) {
		return PublishedFile{SHA256: in.SHA256}, b.Publisher.Receive(in.SHA256, in.content)
	}))
	huma.Post(api, "/publication", inCluster(b, func(ctx context.Context, in *body[PublishRequest]) (Applied, error) {
		applied, err := b.Publisher.Publish(ctx, in.Body, holderOf(ctx).Name)
		return applied.listed(), err
	}), listing)
}

func inCluster[In, Out any](b Backend, do func(context.Context, In) (Out, error)) func(context.Context, In) (*body[Out], error) {
	return func(ctx context.Context, in In) (*body[Out], error) {
		if b.Publisher == nil {
			return nil, huma.Error409Conflict("this host is in no cluster, and reads its own folder; ask it to apply that")
		}
		out, err := do(ctx, in)
		if err != nil {
			return nil, refusing(err)
		}
		return reply(out, nil)
	}
}

// Publish sends the files that the cluster lacks, and returns once it runs the publication. Faults come back as a fault.List.
func (c *Client) Publish(ctx context.Context, request PublishRequest, project fs.FS) (Applied, error) {
	missing, err := post[[]string](ctx, c, "publication/missing", request.Files)
	if err != nil {
		return Applied{}, err
	}
	paths := map[string]string{}
	for path, f := range request.Files {
		paths[f.SHA256] = path
	}
	for _, sum := range missing {
		path, listed := paths[sum]
		if !listed {
			return Applied{}, errors.New("the host asks for a file that is not in the publication")
		}
		content, err := project.Open(path)
		if err != nil {
			return Applied{}, err
		}
		// The request closes the content.
		if _, err := call[PublishedFile](ctx, c, http.MethodPut, "publication/files/"+sum, nil, content); err != nil {
			return Applied{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	return post[Applied](ctx, c, "publication", request)
}
