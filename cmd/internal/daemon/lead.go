package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/bus"
	"github.com/qualimaster/qualimaster/layers/cluster/keeper"
	"github.com/qualimaster/qualimaster/layers/cluster/vault"
	pluginhost "github.com/qualimaster/qualimaster/plugins/host"
)

var errUnsettled = errors.New("the model has settings that only a new term takes up")

// lead wires the layers for one term, and runs them until that ends. The pipelines run on after it.
// An error means that this host cannot lead.
func (s *standby) lead(interrupted context.Context, term *keeper.Term) error {
	o := newOffice(interrupted, s, term)
	defer o.end(nil)
	h := &host{project: s.project.Published(), settings: s.settings, log: s.log, out: s.out, office: o}
	defer h.cleanUp()

	err := o.take()
	if err == nil {
		err = h.wireTerm(o.ctx)
	}
	if err != nil {
		defer o.end(err) // before the layers are taken apart
		return o.unfit(err)
	}
	s.falseStarts = 0
	h.print(fmt.Sprintf("leading in epoch %d; policy revision %s", term.Epoch, h.loop.Status().Revision))
	if err := h.runTerm(o.ctx); err != nil {
		s.log.Error("the term did not end in good order", "cause", err)
	}
	if o.leave(); interrupted.Err() == nil {
		h.print(fmt.Sprintf("standing by again: %v", context.Cause(o.ctx)))
	}
	return nil
}

// unfit returns why the office could not be taken, or nil if the next election may go better.
func (o *office) unfit(err error) error {
	switch {
	case errors.Is(err, vault.ErrFenced) && o.term.Holds():
		return exit.With(exit.WrongUsage, fmt.Errorf("NATS knows of a later leader than ZooKeeper does, under the prefix %s: either ZooKeeper has lost its data, "+
			"or two clusters share the prefix; restore that data, or choose another nats_prefix", o.settings.NATSPrefix))
	case errors.Is(err, vault.ErrFenced), errors.Is(err, keeper.ErrDeposed), o.Over():
		return nil
	}
	if o.falseStarts++; o.term.Epoch > 1 && o.falseStarts < maxFalseStarts {
		o.log.Error("this host cannot take over, and stands again", "cause", err)
		return nil
	}
	return err
}

func (h *host) wireTerm(ctx context.Context) (err error) {
	o := h.office
	if err := h.load(); err != nil {
		return fmt.Errorf("this host cannot run the published project, of which %s is a copy:\n%w", h.project.Dir, err)
	}
	if err := h.plugins.open(h.project.Dir, &pluginhost.Launcher{}); err != nil {
		return exit.With(exit.WrongUsage, err)
	}
	h.storage = o.links.storage(h.project, h.settings)
	return h.wireLayers(ctx, func(ctx context.Context) error { return h.wireClusterTarget(ctx, o.links, o.term) })
}

// runTerm is run for a leader, which neither waits for the pipelines nor stops them.
func (h *host) runTerm(ctx context.Context) error {
	o := h.office
	h.coordinator.Lead(h.remote)
	o.relay.Lead(ctx, o.backend)
	var layers errgroup.Group
	layers.Go(func() error { return h.loop.Run(ctx) })
	layers.Go(func() error { h.showProgress(ctx); return nil })
	layers.Go(func() error {
		h.monitor.Run(ctx, h.model.Tick, func(s *observe.Snapshot) {
			if o.restraint() == nil {
				h.loop.Tick(s)
			}
		})
		return nil
	})
	for due := time.Tick(commitInterval); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-due:
			h.endIfUnsettled()
		case <-o.decided:
		}
		_ = o.Commit() // status tells of a failure
	}
	h.endFeeds()
	o.publishing.Lock() // whoever has it is done before the next term takes the files
	defer o.publishing.Unlock()
	return layers.Wait()
}

// endIfUnsettled stands in for the restart that some changes of the model need.
func (h *host) endIfUnsettled() {
	if o := h.office; o.publishing.TryLock() {
		defer o.publishing.Unlock()
		if len(needRestart(h.model, h.coordinator.Model())) > 0 {
			time.Sleep(commitInterval / 2) // the answer to the apply may still be on its way through a standby
			o.end(errUnsettled)
		}
	}
}

// offerAPI is openAPI for a leader, whose host listens already.
func (h *host) offerAPI(backend api.Backend) error {
	o := h.office
	backend.CockpitFile, backend.Publisher = h.project.State().Cockpits(), publisher{h}
	backend.Apply, backend.Studio.Save = publisher{h}.applyDraft, o.savingDraft(backend.Studio.Save)
	backend.UsePlugin = func(context.Context, api.PluginVersion, string) (api.Replacement, error) {
		return api.Replacement{}, api.ErrPublishInstead
	}
	o.backend = backend
	return bus.Decided.Subscribe(h.bus, func(engine.Decision) {
		select {
		case o.decided <- struct{}{}:
		default:
		}
	})
}
