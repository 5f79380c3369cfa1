package control

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/engine/fault"
)

func (g *globals) graphCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use: "graph [PIPELINE...]", Short: "Draw the topology of the pipelines",
		RunE: g.answering(func(_ *cobra.Command, pipelines []string) (answer, error) {
			a, err := g.graph(format, pipelines)
			return a, exit.With(exit.WrongUsage, err)
		}),
	}
	cmd.Flags().StringVar(&format, "format", "text", "text, dot (for Graphviz) or mermaid")
	return cmd
}

func (g *globals) graph(format string, pipelines []string) (answer, error) {
	draw := report.GraphFormats[format]
	if draw == nil {
		return answer{}, fmt.Errorf("no format %q%s", format, fault.Suggest(format, slices.Collect(maps.Keys(report.GraphFormats))))
	}
	p, err := g.project()
	if err != nil {
		return answer{}, err
	}
	m, err := p.SeenModel(p.Dir)
	if err != nil {
		return answer{}, err
	}
	for _, name := range pipelines {
		if _, err := m.FindPipeline(name); err != nil {
			return answer{}, err
		}
	}
	var graphs []report.Graph
	for _, pipeline := range m.Pipelines {
		if len(pipelines) == 0 || slices.Contains(pipelines, pipeline.Name) {
			graphs = append(graphs, report.NewGraph(pipeline))
		}
	}
	return answer{data: graphs, text: draw(graphs)}, nil
}
