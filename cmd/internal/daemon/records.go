package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/settings"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster"
	"github.com/qualimaster/qualimaster/layers/data/feed"
	"github.com/qualimaster/qualimaster/layers/data/nats"
	"github.com/qualimaster/qualimaster/layers/data/store"
	"github.com/qualimaster/qualimaster/layers/execution"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// newStorage returns a project's stores: on the server that the settings name, or else where embedded says.
func newStorage(state project.State, s settings.Settings, embedded store.Dialer) *store.Storage {
	storage := &store.Storage{Prefix: s.NATSPrefix, Dial: embedded}
	if s.StoreURL != "" {
		storage.Dial = dialer(state, s, "store_url", s.StoreURL)
	}
	if s.Clustered() && s.StoreURL == s.NATSURL {
		storage.Replicas = s.Replicas
	}
	return storage
}

// checkStorage finds a wrong address, account or authority. A server that is away fails only the pipelines that need it.
func (h *host) checkStorage() error {
	if h.settings.StoreURL == "" {
		return nil
	}
	if err := h.storage.Connect(); !errors.Is(err, sdk.ErrUnreachable) {
		return err
	}
	return nil
}

// dialer reaches the NATS server that a setting names.
func dialer(state project.State, s settings.Settings, setting, url string) store.Dialer {
	return func() (conn store.Conn, release func(), err error) {
		o, err := natsOpening(state, s, setting, url)
		if err == nil {
			conn, err = nats.Connect(o)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", setting, err)
		}
		return conn, conn.Close, nil
	}
}

func natsOpening(state project.State, s settings.Settings, setting, url string) (o sdk.Opening, err error) {
	o = sdk.Opening{Pipeline: s.NATSPrefix, Node: setting, With: sdk.Values{
		"url": {Text: url}, "account": {Text: s.NATSAccount}, "ca": {Text: s.NATSCA},
	}}
	if s.NATSAccount != "" {
		o.Account, err = state.Accounts().Get(s.NATSAccount)
	}
	return o, err
}

// wireRecords connects what hands records to applications. They do not cross the bus.
func (h *host) wireRecords(context.Context) (err error) {
	h.replays = &feed.Desk{Model: h.coordinator.Model, Storage: h.storage, Log: h.log}
	h.coordinator.Replays = h.replays
	if h.replays.Publisher, err = newPublisher(h.project.State(), h.settings, h.log); h.replays.Publisher == nil {
		return err
	}
	h.later(h.replays.Publisher.Close)
	h.later(h.endFeeds)
	return h.publishResults(&model.Model{}, h.model)
}

// newPublisher returns nil if the settings name no server for results.
func newPublisher(state project.State, s settings.Settings, log *slog.Logger) (*feed.Publisher, error) {
	if s.ResultsURL == "" {
		return nil, nil
	}
	conn, _, err := dialer(state, s, "results_url", s.ResultsURL)()
	if err != nil {
		return nil, err
	}
	return feed.NewPublisher(conn, s.NATSPrefix, log), nil
}

// publishResults leaves that to each pipeline's home in a cluster.
func (h *host) publishResults(before, m *model.Model) error {
	if h.replays.Publisher == nil || h.remote != nil {
		return nil
	}
	return publishResults(h.replays.Publisher, &h.worker.Taps, before, m.Pipelines...)
}

// publishResults follows the sinks that some pipelines have anew, or with other fields than in the model before.
func publishResults(publisher *feed.Publisher, taps *execution.Taps, before *model.Model, pipelines ...*model.Pipeline) error {
	for _, p := range pipelines {
		for _, n := range p.Nodes {
			subject := observe.Subject(p.Name, n.Name)
			was := before.Node(subject)
			if n.Kind != observe.Sink || was != nil && was.Kind == observe.Sink && slices.Equal(was.Inputs[0].Schema, n.Inputs[0].Schema) {
				continue
			}
			listener, err := taps.Listen(subject, 0, n.Inputs[0].Schema, 0)
			if err != nil {
				return err
			}
			publisher.Results(subject, feed.New(listener, n.Inputs[0].Schema, nil))
		}
	}
	return nil
}

func (h *host) listen(asked api.Listening) (*feed.Feed, error) {
	if h.remote != nil {
		excerpts := h.remote.Listen(cluster.Listening{Subject: asked.Subject, Output: asked.Output, After: asked.After}, asked.Schema)
		return feed.New(excerpts, asked.Schema, asked.Query), nil
	}
	listener, err := h.worker.Taps.Listen(asked.Subject, asked.Output, asked.Schema, asked.After)
	return feed.New(listener, asked.Schema, asked.Query), err
}

// endFeeds lets each client have its last records, and tells it of the end.
func (h *host) endFeeds() {
	if h.worker != nil {
		h.worker.Taps.Close()
	}
	h.replays.Close()
}
