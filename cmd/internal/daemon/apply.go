package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/coordination"
)

// applyFolder applies the model as it is in the project's folder.
func (h *host) applyFolder(ctx context.Context, request api.ApplyRequest, by string) (api.Applied, error) {
	if h.isBatch {
		return api.Applied{}, errors.New("a batch runs the model that it began with")
	}
	next, err := h.project.Model()
	if err != nil {
		return api.Applied{}, err
	}
	return h.apply(ctx, next, request, by)
}

// apply puts a model in force. If it returns an error, the one before stays, with its pipelines as they were.
func (h *host) apply(ctx context.Context, next *model.Model, request api.ApplyRequest, by string) (api.Applied, error) {
	h.plugins.replacing.Lock()
	defer h.plugins.replacing.Unlock()
	present := h.coordinator.Model()
	move := &coordination.Remodelling{
		Next: next, Changes: present.Changes(next, h.plugins.current.Load().of), Fresh: request.Fresh, Idle: request.NoStart,
	}
	applied := api.Applied{DryRun: request.DryRun, Edited: !maps.Equal(present.Text, next.Text), Changes: move.Changes}

	faults := h.obstacles(move)
	policy, err := h.loop.Consider(ctx, next)
	if found, are := errors.AsType[fault.List](err); are || err == nil {
		err = append(faults, found...).Err()
	}
	switch {
	case err != nil || !applied.Edited && len(move.Changes) == 0:
		return applied, err
	case request.DryRun:
		return applied, h.coordinator.Preview(move)
	}
	if err := h.plugins.reopen(h.project.Dir); err != nil {
		return applied, err
	}
	order := command.Order{Command: command.Command{Op: command.ApplyModel}, By: by, Reason: request.Reason}
	err = h.coordinator.Remodel(move, func(swap func() error) error {
		if h.office != nil { // the workers start pipelines from what is published
			if err := h.office.settle(nil); err != nil {
				return err
			}
		}
		if err := policy.Enact(order, report.Changes(move.Changes), swap); err != nil {
			return err
		}
		if !slices.Equal(present.Devices, next.Devices) {
			h.watchDevices(next)
		}
		if err := h.publishResults(present, next); err != nil {
			applied.Troubles = append(applied.Troubles, err.Error())
		}
		return nil
	})
	if err == nil {
		applied.Troubles = append(applied.Troubles, h.failedStarts(move.Changes)...)
	}
	return applied, err
}

// obstacles leaves the connectors of a cluster to its workers. A leader needs no restart, as it can begin a new term.
func (h *host) obstacles(move *coordination.Remodelling) fault.List {
	if h.remote != nil {
		return h.remote.CheckConnectors(move.Next, arriving(move.Changes))
	}
	return slices.Concat(needRestart(h.coordinator.Model(), move.Next), h.project.CheckConnectorsOf(move.Next, arriving(move.Changes)))
}

// arriving names the pipelines that are added or changed.
func arriving(changes []model.Change) (names []string) {
	for _, c := range changes {
		if c.Kind != model.PipelineRemoved {
			names = append(names, c.Pipeline)
		}
	}
	return names
}

// needRestart finds what a host settles once, as it starts.
func needRestart(present, next *model.Model) (faults fault.List) {
	refuse := func(changed bool, what string) {
		if changed {
			faults = append(faults, fault.At(fault.Place{File: project.ModelFile}, "%s while the host runs; undo that, or start the host again", what))
		}
	}
	refuse(next.Tick != present.Tick, "adaptation: tick cannot change")
	refuse(next.Shipped != present.Shipped, "adaptation: shipped cannot change")
	refuse(next.WritesStandardOutput() && !present.WritesStandardOutput(), "a sink cannot take over standard output")
	return faults
}

func (h *host) failedStarts(changes []model.Change) (troubles []string) {
	deployed := h.coordinator.Sample().Deployed
	for _, c := range changes {
		if p, err := deployed.Pipeline(c.Pipeline); err == nil && c.Starts && (p.State == observe.Failed || p.State == observe.Rejected) {
			troubles = append(troubles, fmt.Sprintf("pipeline %s is %s: %s", p.Name, p.State, p.Reason))
		}
	}
	return troubles
}
