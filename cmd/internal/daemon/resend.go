package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data"
	"github.com/qualimaster/qualimaster/layers/execution"
)

// resender keeps the model in force while dead letters are sent again.
func (h *host) resender(store *data.DeadLetters) func(context.Context, record.Resend) (record.Resent, error) {
	return func(ctx context.Context, request record.Resend) (record.Resent, error) {
		h.plugins.replacing.Lock()
		defer h.plugins.replacing.Unlock()
		return resend(ctx, h.coordinator.Model(), h.worker, store, request)
	}
}

// resend takes dead letters from their store to the running node.
func resend(ctx context.Context, m *model.Model, w *execution.Worker, store *data.DeadLetters, request record.Resend) (record.Resent, error) {
	node := m.Node(request.Subject)
	if node == nil {
		return record.Resent{}, fmt.Errorf("there is no node %q; name one as PIPELINE/NODE", request.Subject)
	}
	pipeline, _, _ := strings.Cut(request.Subject, "/")
	to := data.Recipient{Pipeline: pipeline, Node: node, Send: func(letters []record.DeadLetter, note func() error) error {
		return w.Resend(ctx, pipeline, node.Name, letters, note)
	}}
	if run, has := w.Runs(pipeline)[pipeline]; has {
		meter := run.Meters[slices.Index(m.Pipeline(pipeline).Nodes, node)]
		to.Rejected = meter.Earlier.Dead + meter.Counts.Dead
	}
	return store.Resend(to, request.Letters)
}
