package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/settings"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/data/feed"
	"github.com/qualimaster/qualimaster/layers/data/nats"
	"github.com/qualimaster/qualimaster/layers/data/store"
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
func (h *host) wireRecords(context.Context) error {
	h.replays = &feed.Desk{Model: h.coordinator.Model, Storage: h.storage, Log: h.log}
	h.coordinator.Replays = h.replays
	if h.settings.ResultsURL == "" {
		return nil
	}
	conn, _, err := dialer(h.project.State(), h.settings, "results_url", h.settings.ResultsURL)()
	if err != nil {
		return err
	}
	publisher := feed.NewPublisher(conn, h.settings.NATSPrefix, h.log)
	h.replays.Publisher = publisher
	h.later(publisher.Close)
	h.later(h.endFeeds)
	return h.publishResults(&model.Model{}, h.model)
}

// publishResults follows the sinks that one model has anew, or with other fields than the one before.
func (h *host) publishResults(before, m *model.Model) (err error) {
	for _, p := range m.Pipelines {
		for _, n := range p.Nodes {
			if h.replays.Publisher == nil || n.Kind != observe.Sink {
				continue
			}
			sink := api.Listening{Subject: observe.Subject(p.Name, n.Name), Schema: n.Inputs[0].Schema}
			if was := before.Node(sink.Subject); was == nil || was.Kind != observe.Sink || !slices.Equal(was.Inputs[0].Schema, sink.Schema) {
				err = errors.Join(err, h.publish(h.replays.Publisher, sink))
			}
		}
	}
	return err
}

func (h *host) publish(publisher *feed.Publisher, sink api.Listening) error {
	results, err := h.listen(sink)
	if err == nil {
		publisher.Results(sink.Subject, results)
	}
	return err
}

func (h *host) listen(asked api.Listening) (*feed.Feed, error) {
	listener, err := h.worker.Taps.Listen(asked.Subject, asked.Output, asked.Schema, asked.After)
	return feed.New(listener, asked.Schema, asked.Query), err
}

// endFeeds lets each client have its last records, and tells it of the end.
func (h *host) endFeeds() {
	h.worker.Taps.Close()
	h.replays.Close()
}
