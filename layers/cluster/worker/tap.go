package worker

import (
	"context"
	"encoding/gob"
	"io"
	"net"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/cluster"
)

// serveTap copies an output to the line, until the run ends or the leader hangs up.
func (w *Worker) serveTap(ctx context.Context, conn net.Conn) {
	var asked cluster.Listening
	if gob.NewDecoder(conn).Decode(&asked) != nil {
		return
	}
	pipeline := observe.PipelineOf(asked.Subject)
	h := w.allHomes()[pipeline]
	if h == nil || !isClosed(h.launched) {
		return
	}
	excerpts, err := h.pipeline.Listen(asked)
	if err != nil {
		return
	}
	defer excerpts.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	for encoder := gob.NewEncoder(conn); ; {
		if excerpt, err := excerpts.Next(ctx); err != nil || encoder.Encode(excerpt) != nil {
			return
		}
	}
}
