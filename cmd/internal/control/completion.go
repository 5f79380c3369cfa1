package control

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// completeNames offers the model's pipelines, nodes or algorithms where a command's usage asks for one.
func (g *globals) completeNames(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	usage := strings.Fields(cmd.Use)[1:]
	if len(args) < len(usage) {
		if _, m, err := g.modelled(); err == nil {
			if names := namesFor(usage[len(args)], m, args); len(names) > 0 {
				return names, cobra.ShellCompDirectiveNoFileComp
			}
		}
	}
	return nil, cobra.ShellCompDirectiveDefault
}

func namesFor(placeholder string, m *model.Model, before []string) (names []string) {
	if placeholder == "ALGORITHM" {
		if n := m.Node(before[0]); n != nil && n.Family != nil {
			for _, member := range n.Family.Members {
				names = append(names, member.Name)
			}
		}
		return names
	}
	for _, p := range m.Pipelines {
		if strings.Contains(placeholder, "PIPELINE") && placeholder != "PIPELINE/NODE" {
			names = append(names, p.Name)
		}
		for _, n := range p.Nodes {
			if strings.Contains(placeholder, "NODE") {
				names = append(names, observe.Subject(p.Name, n.Name))
			}
		}
	}
	return names
}
