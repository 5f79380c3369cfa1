package control

import (
	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/layers/api"
)

func (g *globals) consoleCommand() *cobra.Command {
	return &cobra.Command{
		Use: "console", Short: "Print a link that signs a browser in to the web console", Args: cobra.NoArgs,
		Long: "Print a link that signs a browser in to the web console.\n\n" +
			"It works once, within ten minutes. The session has the role of the token that asks.",
		RunE: g.calling(func(cmd *cobra.Command, _ []string, host *api.Client) (answer, error) {
			return worded(func(link api.Link) string { return link.URL })(host.Link(cmd.Context()))
		}),
	}
}
