package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/cmd/internal/repository"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
)

// shelf is a project's plugin repository, while one command has it to itself.
type shelf struct {
	*globals
	project project.Project
	plugins *repository.Repository
}

func (g *globals) pluginCommand() *cobra.Command {
	var name, version string
	add := &cobra.Command{
		Use: "add PROGRAM", Short: "Check a plugin against the model and keep it; a running host moves to a new version", Args: cobra.ExactArgs(1),
		RunE: g.shelving(func(ctx context.Context, s shelf, args []string) (answer, error) {
			return worded(report.PluginInUse)(s.add(ctx, g.path(args[0]), name, version))
		}),
	}
	add.Flags().StringVar(&name, "name", "", "the plugin's `name`, instead of that of the file")
	add.Flags().StringVar(&version, "version", "", "its `version`, instead of the next number")

	var force bool
	remove := &cobra.Command{
		Use: "remove NAME [VERSION]", Short: "Delete a plugin, or one version that is not in use", Args: cobra.RangeArgs(1, 2),
		RunE: g.shelving(func(_ context.Context, s shelf, args []string) (answer, error) {
			return done("removed", strings.Join(args, "@"), s.remove(args[0], args[1:], force))
		}),
	}
	remove.Flags().BoolVar(&force, "force", false, "even if the model needs it")

	return family("plugin", "Keep the project's plugins, by version and checksum", add, &cobra.Command{
		Use: "list", Short: "List every version, and check its program", Args: cobra.NoArgs,
		RunE: g.shelving(func(_ context.Context, s shelf, _ []string) (answer, error) {
			return worded(report.Plugins)(s.list(), nil)
		}),
	}, &cobra.Command{
		Use: "use NAME VERSION", Short: "Go to another version that is kept; a running host moves to it", Args: cobra.ExactArgs(2),
		RunE: g.shelving(func(ctx context.Context, s shelf, args []string) (answer, error) {
			b, err := s.plugins.Find(args[0], args[1])
			if err != nil {
				return answer{}, exit.With(exit.WrongUsage, err)
			}
			return worded(report.PluginInUse)(s.use(ctx, b))
		}),
	}, remove)
}

func (g *globals) shelving(do func(context.Context, shelf, []string) (answer, error)) func(*cobra.Command, []string) error {
	return g.keeping(func(cmd *cobra.Command, args []string, _ project.State) (answer, error) {
		p, err := g.project()
		if err != nil {
			return answer{}, err
		}
		plugins, release, err := p.ChangePlugins(cmd.Context())
		if err != nil {
			return answer{}, err
		}
		defer release()
		return do(cmd.Context(), shelf{g, p, plugins}, args)
	})
}

// hostRuns reports whether a host starts programs from this very repository.
func (s shelf) hostRuns() bool {
	_, err := s.project.State().Address()
	return err == nil && !s.project.State().Clustered()
}

func (s shelf) list() []report.Plugin {
	listed := []report.Plugin{}
	for _, b := range s.plugins.Builds {
		plugin := report.Plugin{Build: b, InUse: s.plugins.Uses(b)}
		if err := s.plugins.Verify(s.plugins.Path(b)); err != nil {
			plugin.Trouble = err.Error()
		}
		listed = append(listed, plugin)
	}
	return listed
}

// add asks and checks the repository's own copy, so that what is kept is what was checked.
func (s shelf) add(ctx context.Context, program, name, version string) (used report.UsedPlugin, err error) {
	b, known, err := s.plugins.Store(program, name, version)
	if err != nil {
		return used, exit.With(exit.WrongUsage, err)
	}
	if b.Serves, err = project.PartsOf(s.plugins.Path(b)); err != nil {
		err = exit.With(exit.WrongUsage, errors.New(strings.ReplaceAll(err.Error(), s.plugins.Path(b), program)))
	} else {
		used, err = s.use(ctx, b)
	}
	if err != nil && !known {
		err = errors.Join(err, s.plugins.Delete(b))
	}
	return used, err
}

// use leaves the index as it was, unless both the model and the host, if one runs, take the build.
func (s shelf) use(ctx context.Context, b repository.Build) (used report.UsedPlugin, err error) {
	if _, err := s.project.Declarations(); err != nil {
		return used, err
	}
	if err := s.plugins.CheckRivals(b); err != nil {
		return used, exit.With(exit.WrongUsage, err)
	}
	next := s.plugins.Using(b)
	m, err := s.project.CheckPlugins(s.plugins, next, b)
	if err != nil {
		return used, asRefusal(err)
	}
	used = report.UsedPlugin{Build: b, Warnings: slices.Concat(replacedMembers(b), pluginWarnings(m, next.Path(b)))}
	if s.project.State().Clustered() {
		used.Warnings = append(used.Warnings, "the cluster gets it only once you publish the project, with qmctl apply")
	}
	if s.hostRuns() {
		if used.Host, err = s.tellHost(ctx, b); err != nil {
			return used, err
		}
	}
	return used, next.Save()
}

// asRefusal drops the index as the place of faults, since what they are about never gets there.
func asRefusal(err error) error {
	faults, _ := errors.AsType[fault.List](err)
	for i, f := range faults {
		if f.Place.File == repository.IndexFile {
			faults[i].Place = fault.Place{}
		}
	}
	return err
}

func (s shelf) tellHost(ctx context.Context, b repository.Build) (*api.Replacement, error) {
	host, err := s.client()
	if err != nil {
		return nil, err
	}
	if err := s.plugins.Listing(b).Save(); err != nil {
		return nil, err
	}
	replacement, err := host.UsePlugin(ctx, api.PluginVersion{Name: b.Name, Version: b.Version})
	if err != nil {
		return nil, errors.Join(err, s.plugins.Save())
	}
	return &replacement, nil
}

// replacedMembers tells of the shipped members whose place a build takes.
func replacedMembers(b repository.Build) (warnings []string) {
	for _, shipped := range project.Families() {
		for _, member := range shipped.Family.Members {
			if part := (repository.Part{Kind: observe.Family, Family: shipped.Family.Name, Name: member.Name}); slices.Contains(b.Serves, part) {
				warnings = append(warnings, fmt.Sprintf("it replaces the shipped %s; to have both, give yours another name", part))
			}
		}
	}
	return warnings
}

// pluginWarnings says what would keep the policy from ever switching to one of a program's members.
func pluginWarnings(m *model.Model, program string) (warnings []string) {
	if m == nil {
		return []string{"the model has other faults, which qmctl validate lists"}
	}
	for _, p := range m.Snapshot(observe.Stopped).Pipelines {
		for _, n := range p.Nodes {
			for _, member := range n.Algorithms {
				if member.Plugin != program {
					continue
				}
				if member.Approximate && !p.AllowApproximation {
					warnings = append(warnings, fmt.Sprintf("%s is approximate, and pipeline %s does not say allow_approximation: true", member.Name, p.Name))
				}
				first, _ := m.Node(observe.Subject(p.Name, n.Name)).Family.Member(n.Algorithm)
				if _, err := member.TakesOver(first); err != nil {
					warnings = append(warnings, fmt.Sprintf("%v; so a running node cannot switch to it", err))
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(warnings)))
}

func (s shelf) remove(name string, version []string, force bool) error {
	builds, err := s.plugins.Versions(name)
	if err == nil && len(version) > 0 {
		var b repository.Build
		if b, err = s.plugins.Find(name, version[0]); err == nil && s.plugins.Uses(b) && len(builds) > 1 {
			err = fmt.Errorf("%s is in use; first go to another version with qmctl plugin use", b)
		}
		builds = []repository.Build{b}
	}
	if err != nil {
		return exit.With(exit.WrongUsage, err)
	}
	if s.hostRuns() {
		return errors.New("a host runs the project, and may yet start that program; stop it first")
	}
	next := s.plugins.Without(builds...)
	if _, err := s.project.CheckPlugins(s.plugins, next); err != nil && !force {
		return fmt.Errorf("%w\nThe model would have these faults without %s; change it first, or give --force", err, name)
	}
	if err := next.Save(); err != nil {
		return err
	}
	return next.Delete(builds...)
}
