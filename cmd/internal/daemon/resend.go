package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data"
)

// resender takes dead letters from their store to the running node.
func (h *host) resender(store *data.DeadLetters) func(context.Context, record.Resend) (record.Resent, error) {
	return func(ctx context.Context, request record.Resend) (record.Resent, error) {
		h.plugins.replacing.Lock() // keeps the model in force
		defer h.plugins.replacing.Unlock()
		m := h.coordinator.Model()
		node := m.Node(request.Subject)
		if node == nil {
			return record.Resent{}, fmt.Errorf("there is no node %q; name one as PIPELINE/NODE", request.Subject)
		}
		pipeline, _, _ := strings.Cut(request.Subject, "/")
		to := data.Recipient{Pipeline: pipeline, Node: node, Send: func(letters []record.DeadLetter, note func() error) error {
			return h.worker.Resend(ctx, pipeline, node.Name, letters, note)
		}}
		if run, has := h.worker.Runs()[pipeline]; has {
			meter := run.Meters[slices.Index(m.Pipeline(pipeline).Nodes, node)]
			to.Rejected = meter.Earlier.Dead + meter.Counts.Dead
		}
		return store.Resend(to, request.Letters)
	}
}
