package control

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/version"
)

func (g *globals) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print qmctl's version; status has that of a host", Args: cobra.NoArgs,
		RunE: g.answering(func(*cobra.Command, []string) (answer, error) {
			return answer{
				data: map[string]string{"version": version.String(), "go": runtime.Version(), "os": runtime.GOOS, "arch": runtime.GOARCH},
				text: "qmctl version " + version.String(),
			}, nil
		}),
	}
}
