package control

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/layers/api"
)

func (g *globals) applyCommand() *cobra.Command {
	var request api.ApplyRequest
	cmd := &cobra.Command{
		Use: "apply", Short: "Have the host take up the edited model; pipelines that did not change run on", Args: cobra.NoArgs,
		RunE: g.calling(func(cmd *cobra.Command, _ []string, host *api.Client) (answer, error) {
			return applied(host.Apply(cmd.Context(), request))
		}),
	}
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only say what would happen")
	cmd.Flags().BoolVar(&request.Fresh, "fresh", false, "start a pipeline whose state does not fit from the beginning, instead of refusing")
	cmd.Flags().BoolVar(&request.NoStart, "no-start", false, "leave the added pipelines stopped")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "`why`, for the decision log")
	return cmd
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
