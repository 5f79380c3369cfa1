package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/qualimaster/qualimaster/cmd/internal/repository"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/bus"
	pluginhost "github.com/qualimaster/qualimaster/plugins/host"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// pluginVersions starts tasks from the versions of plugins that have replaced those in the model.
type pluginVersions struct {
	launcher  *pluginhost.Launcher
	replacing sync.Mutex // a plugin, or the model
	index     atomic.Pointer[repository.Repository]
	current   atomic.Pointer[successors]
}

// successors has the program that stands for each of some that the model names.
type successors map[string]string

func (s successors) of(program string) string { return cmp.Or(s[program], program) }

func (v *pluginVersions) open(project string, launcher *pluginhost.Launcher) error {
	v.launcher = launcher
	v.current.Store(&successors{})
	launcher.Verify = func(path string) error { return v.index.Load().Verify(path) }
	return v.reopen(project)
}

func (v *pluginVersions) reopen(project string) error {
	index, err := repository.Open(project)
	if err == nil {
		v.index.Store(index)
	}
	return err
}

func (v *pluginVersions) start(ctx context.Context, member spec.Member, setup sdk.Setup) (sdk.Algorithm, error) {
	member.Plugin = v.current.Load().of(member.Plugin)
	return v.launcher.Start(ctx, member, setup)
}

// replacement is the move of a host to one version of a plugin.
type replacement struct {
	*host
	model *model.Model // in force
	build repository.Build
	by    string
	// before and after differ in the programs of that plugin.
	before, after successors
}

// usePlugin tries the version beside every node that runs the plugin, and then migrates those to it.
// If one cannot be, all of them go back.
func (h *host) usePlugin(ctx context.Context, wanted api.PluginVersion, by string) (done api.Replacement, err error) {
	h.plugins.replacing.Lock()
	defer h.plugins.replacing.Unlock()
	index, err := repository.Open(h.project.Dir)
	if err != nil {
		return done, err
	}
	r := &replacement{host: h, model: h.coordinator.Model(), by: by, before: *h.plugins.current.Load()}
	if r.build, err = index.Find(wanted.Name, wanted.Version); err != nil {
		return done, err
	}
	h.plugins.index.Store(index)
	r.after = maps.Clone(r.before)
	versions, _ := index.Versions(wanted.Name) // Find has found one
	for _, version := range versions {
		r.after[index.Path(version)] = index.Path(r.build)
	}
	next, err := h.project.ModelWith(index.Using(r.build))
	if err != nil {
		return done, err
	}
	if done.NeedsRestart, err = r.compare(next, index.Path(r.build)); err != nil {
		return done, err
	}
	if err := r.try(ctx); err != nil {
		return done, err
	}
	done.Moved, err = r.move(context.WithoutCancel(ctx))
	return done, err
}

func (r *replacement) changes(program string) bool {
	return r.before.of(program) != r.after.of(program)
}

// compare holds the model that has the new version against the one that runs.
func (r *replacement) compare(next *model.Model, program string) (needsRestart []string, err error) {
	for _, p := range r.model.Pipelines {
		for _, n := range p.Nodes {
			subject := observe.Subject(p.Name, n.Name)
			if err := r.checkFit(n.Family, next.Node(subject)); err != nil {
				return nil, fmt.Errorf("%s: %w; stop the host, and then add it", subject, err)
			}
			needsRestart = append(needsRestart, r.leftBehind(n, next.Node(subject), program)...)
		}
	}
	for _, part := range r.build.Serves {
		known := map[observe.Kind][]spec.Connector{observe.Source: r.model.Connectors.Sources, observe.Sink: r.model.Connectors.Sinks}
		running := func(c spec.Connector) bool { return c.Name == part.Name && c.Plugin == program }
		if part.Kind != observe.Family && !slices.ContainsFunc(known[part.Kind], running) {
			needsRestart = append(needsRestart, part.String())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(needsRestart))), nil
}

func (r *replacement) checkFit(running *spec.Family, next *model.Node) error {
	if running == nil {
		return nil
	}
	for _, was := range running.Members {
		if !r.changes(was.Plugin) {
			continue
		}
		if next == nil || next.Family == nil || !reflect.DeepEqual(contractOf(*running), contractOf(*next.Family)) {
			return errors.New("its family is no longer the one that the host runs")
		}
		switch is, err := next.Family.Member(was.Name); {
		case err != nil || is.Plugin != r.after[was.Plugin]:
			return fmt.Errorf("%s does not serve the member %s", r.build, was.Name)
		case is.State != was.State:
			return fmt.Errorf("the state of %s has the format %q, which %s cannot take over, as it has %q", was.Name, was.State, r.build, is.State)
		case is.Approximate != was.Approximate:
			return fmt.Errorf("%s has another word on whether %s is approximate", r.build, was.Name)
		}
	}
	return nil
}

func contractOf(family spec.Family) spec.Family {
	family.Doc, family.Members = "", nil
	return family
}

// leftBehind names what the program has for a node, and the running host cannot take up.
func (r *replacement) leftBehind(running, next *model.Node, program string) (parts []string) {
	if running.Family == nil || next == nil || next.Family == nil {
		return nil
	}
	for _, is := range next.Family.Members {
		part := repository.Part{Kind: observe.Family, Family: next.Family.Name, Name: is.Name}.String()
		switch was, _ := running.Family.Member(is.Name); {
		case is.Plugin != program:
		case r.after[was.Plugin] == "":
			parts = append(parts, part)
		case !slices.Equal(is.Reports, was.Reports):
			parts = append(parts, "the qualities that "+part+" reports")
		}
	}
	for name, sub := range running.SubPipelines {
		if slices.ContainsFunc(sub.Stages, func(s model.Stage) bool { return s.Family != nil && r.changes(s.Family.Members[0].Plugin) }) {
			parts = append(parts, fmt.Sprintf("the tasks that sub-pipeline %s/%s has now", running.Family.Name, name))
		}
	}
	return parts
}

// users returns the nodes that run a version which is being replaced.
func (r *replacement) users(ctx context.Context) (subjects []string, err error) {
	snapshot, err := r.observe(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range snapshot.Pipelines {
		for _, n := range p.Nodes {
			uses := slices.ContainsFunc(n.Algorithms, func(m spec.Member) bool { return m.Name == n.Algorithm && r.changes(m.Plugin) })
			if uses && p.State == observe.Started {
				subjects = append(subjects, observe.Subject(p.Name, n.Name))
			} else if uses && !p.State.AtRest() {
				return nil, fmt.Errorf("pipeline %s is %s; try again in a moment", p.Name, p.State)
			}
		}
	}
	return subjects, nil
}

func (r *replacement) try(ctx context.Context) error {
	subjects, err := r.users(ctx)
	for _, subject := range subjects {
		pipeline, node := observe.SplitSubject(subject)
		if err := r.worker.Try(ctx, pipeline, node, func(ctx context.Context, member spec.Member, setup sdk.Setup) (sdk.Algorithm, error) {
			member.Plugin = r.after.of(member.Plugin)
			return r.plugins.launcher.Start(ctx, member, setup)
		}); err != nil {
			return fmt.Errorf("%s failed its trial, and the old version runs on: %w", r.build, err)
		}
	}
	return err
}

func (r *replacement) move(ctx context.Context) (moved []string, err error) {
	r.plugins.current.Store(&r.after)
	// They are looked up again, as one may have switched to the old version during the trial.
	subjects, err := r.users(ctx)
	for i := 0; err == nil && i < len(subjects); i++ {
		if err = r.migrate(ctx, subjects[i], "to plugin "+r.build.String()); err == nil {
			moved = append(moved, subjects[i])
		}
	}
	if err == nil {
		return moved, nil
	}
	r.plugins.current.Store(&r.before)
	for _, subject := range moved {
		err = errors.Join(err, r.migrate(ctx, subject, "back from plugin "+r.build.String()))
	}
	return nil, fmt.Errorf("%s could not take over, and the old version runs on: %w", r.build, err)
}

func (r *replacement) migrate(ctx context.Context, subject, reason string) error {
	order := command.Order{Command: command.Command{Op: command.Migrate, Subject: subject}, By: r.by, Reason: reason}
	policy, err := bus.Policy.Asker(r.bus)(ctx)
	if err != nil {
		return err
	}
	for _, pin := range policy.Pins {
		if pin.Command.Op == command.Migrate && pin.Command.Subject == subject {
			order.Command = pin.Command // it stays where an operator has placed it
		}
	}
	outcome, err := bus.Orders.Asker(r.bus)(ctx, order)
	if err == nil && outcome.Result != command.Applied {
		return errors.New(outcome.Reason)
	}
	return err
}
