package control

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/layers/api"
)

func (g *globals) applyCommand() *cobra.Command {
	var request api.PublishRequest
	cmd := &cobra.Command{
		Use: "apply", Short: "Have the host take up the edited model, or publish the project to a cluster; pipelines that did not change run on", Args: cobra.NoArgs,
		RunE: g.calling(func(cmd *cobra.Command, _ []string, host *api.Client) (answer, error) {
			status, err := host.Status(cmd.Context())
			if err != nil {
				return answer{}, err
			} else if status.Cluster != nil {
				return applied(g.publish(cmd.Context(), host, request))
			}
			return applied(host.Apply(cmd.Context(), request.ApplyRequest))
		}),
	}
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only say what would happen")
	cmd.Flags().BoolVar(&request.Fresh, "fresh", false, "start a pipeline whose state does not fit from the beginning, instead of refusing")
	cmd.Flags().BoolVar(&request.NoStart, "no-start", false, "leave the added pipelines stopped")
	cmd.Flags().BoolVar(&request.Overwrite, "overwrite", false, "in a cluster, also replace what has been saved through the console since the last publication")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "`why`, for the decision log")
	return cmd
}

func (g *globals) publish(ctx context.Context, host *api.Client, request api.PublishRequest) (api.Applied, error) {
	p, err := g.project()
	if err != nil {
		return api.Applied{}, err
	}
	if request.Files, err = p.Publication(); err != nil {
		return api.Applied{}, exit.With(exit.WrongUsage, err)
	}
	a, err := host.Publish(ctx, request, os.DirFS(p.Dir))
	if err != nil {
		return a, err
	}
	for _, path := range p.State().Overtaken(a.Files) {
		a.Warnings = append(a.Warnings, path+" has been published from elsewhere since this folder was in step with the cluster; see that yours has those changes")
	}
	if !a.DryRun {
		_ = p.State().SetInStep(request.Files) // a folder that cannot be written to gets no such warnings
	}
	return a, nil
}

func applied(a api.Applied, err error) (answer, error) {
	if faults, are := errors.AsType[fault.List](err); are {
		return answer{data: map[string]any{"error": err.Error(), "faults": faults}}, err
	} else if err != nil {
		return answer{}, err
	}
	if len(a.Troubles) > 0 {
		err = errors.New(strings.Join(a.Troubles, "\n"))
	}
	return answer{data: a, text: report.Applied(a)}, err
}
