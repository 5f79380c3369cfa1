package control

import (
	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/layers/api"
)

func (g *globals) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show the policy, and each pipeline's load and counts", Args: cobra.NoArgs,
		RunE: g.calling(func(cmd *cobra.Command, _ []string, host *api.Client) (answer, error) {
			return worded(report.Status)(host.Status(cmd.Context()))
		}),
	}
}

func (g *globals) tacticsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "tactics", Short: "List the strategies and tactics, and which are enabled", Args: cobra.NoArgs,
		RunE: g.calling(func(cmd *cobra.Command, _ []string, host *api.Client) (answer, error) {
			return worded(report.Tactics)(host.Tactics(cmd.Context()))
		}),
	}
}

func (g *globals) decisionsCommand() *cobra.Command {
	var query engine.DecisionQuery
	cmd := &cobra.Command{
		Use: "decisions [PIPELINE|NODE]", Short: "Show what was decided, by whom and why", Args: cobra.MaximumNArgs(1),
		RunE: g.calling(func(cmd *cobra.Command, args []string, host *api.Client) (answer, error) {
			query.Subject = append(args, "")[0]
			return worded(report.Decisions)(host.Decisions(cmd.Context(), query))
		}),
	}
	cmd.Flags().IntVarP(&query.Limit, "limit", "n", 100, "show the latest `N`")
	cmd.Flags().BoolVar(&query.NonActions, "all", false, "also show why each strategy last left things alone")
	cmd.Flags().BoolVar(&query.Shadow, "shadow", false, "show the shadow policy's decisions instead")
	return cmd
}

func (g *globals) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain NODE|PIPELINE", Short: "Say why something happened, and why nothing more does", Args: cobra.ExactArgs(1),
		RunE: g.calling(func(cmd *cobra.Command, args []string, host *api.Client) (answer, error) {
			return worded(report.Explanation)(host.Explain(cmd.Context(), args[0]))
		}),
	}
}
