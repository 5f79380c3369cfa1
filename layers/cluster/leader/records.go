package leader

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/cluster"
)

// followPause is how often a listener looks for a pipeline's home.
const followPause = 100 * time.Millisecond

// Resend has a pipeline's home send dead letters to a node again.
func (t *Target) Resend(ctx context.Context, request record.Resend) (record.Resent, error) {
	pipeline := observe.PipelineOf(request.Subject)
	r, _ := t.run(pipeline)
	if !r.Running {
		return record.Resent{}, fmt.Errorf("pipeline %s is not running; start it first", pipeline)
	}
	return ask[record.Resent](ctx, r.home, "Resend", request)
}

// Listen follows an output from home to home. It ends with the term, or if the output's fields change.
func (t *Target) Listen(asked cluster.Listening, schema record.Schema) record.Excerpts {
	f := &follower{excerpts: make(chan record.Excerpt)}
	var ctx context.Context
	ctx, f.end = context.WithCancel(t.ctx)
	go func() {
		defer close(f.excerpts)
		pipeline := observe.PipelineOf(asked.Subject)
		for due := time.Tick(followPause); ctx.Err() == nil; <-due {
			var home *peer
			t.update(func() {
				if r := t.runs[pipeline]; r != nil && r.Running {
					home = r.home
				}
			})
			if home == nil {
				continue
			}
			if conn, err := t.Exchange.Dial(ctx, home.process, cluster.Tap); err == nil {
				f.follow(ctx, conn, &asked, schema)
			}
		}
	}()
	return f
}

type follower struct {
	excerpts chan record.Excerpt
	end      context.CancelFunc
}

// follow keeps in asked how far it has got.
func (f *follower) follow(ctx context.Context, conn net.Conn, asked *cluster.Listening, schema record.Schema) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if gob.NewEncoder(conn).Encode(asked) != nil {
		return
	}
	for decoder := gob.NewDecoder(conn); ; {
		var excerpt record.Excerpt
		if decoder.Decode(&excerpt) != nil {
			return
		}
		if !slices.Equal(excerpt.Batch.Schema, schema) {
			f.end()
			return
		}
		asked.After = excerpt.Before + int64(excerpt.Batch.Len())
		select {
		case f.excerpts <- excerpt:
		case <-ctx.Done():
			return
		}
	}
}

func (f *follower) Next(ctx context.Context) (record.Excerpt, error) {
	select {
	case excerpt, open := <-f.excerpts:
		if !open {
			return excerpt, io.EOF
		}
		return excerpt, nil
	case <-ctx.Done():
		return record.Excerpt{}, ctx.Err()
	}
}

func (f *follower) Close() { f.end() }
