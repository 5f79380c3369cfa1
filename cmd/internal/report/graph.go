package report

import (
	"fmt"
	"strings"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// Graph is the topology of one pipeline.
type Graph struct {
	Pipeline string      `json:"pipeline"`
	Nodes    []GraphNode `json:"nodes"`
	Flows    []GraphFlow `json:"flows"`
}

// GraphNode is a node, with what it does in a few words.
type GraphNode struct {
	Name string       `json:"name"`
	Kind observe.Kind `json:"kind"`
	Does string       `json:"does"`
}

// GraphFlow is a flow. Its label names the output and input, where a node has several, and the grouping.
type GraphFlow struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label,omitempty"`
}

// NewGraph returns the topology of a pipeline.
func NewGraph(p *model.Pipeline) Graph {
	g := Graph{Pipeline: p.Name}
	for _, n := range p.Nodes {
		g.Nodes = append(g.Nodes, GraphNode{Name: n.Name, Kind: n.Kind, Does: oneLine(does(n))})
		for _, flow := range n.Flows {
			g.Flows = append(g.Flows, GraphFlow{From: flow.From.Name, To: n.Name, Label: oneLine(flowLabel(n, flow))})
		}
	}
	return g
}

func does(n *model.Node) string {
	text := string(n.Kind) + " "
	switch n.Kind {
	case observe.Source, observe.Sink:
		text += n.Connector
	case observe.Vertex:
		text += "of a Flink job"
	case observe.Filter:
		text += n.Filter.String()
	case observe.Map:
		text += "to " + strings.Join(n.Outputs[0].Schema.Names(), ", ")
	case observe.Window:
		text += n.Window.String()
	case observe.Family:
		members := make([]string, len(n.Family.Members))
		for i, member := range n.Family.Members {
			members[i] = member.Name
		}
		text = fmt.Sprintf("%s: %s", n.Family.Name, strings.Join(members, " | "))
	}
	switch tasks := n.Parallelism; {
	case tasks.Min < tasks.Max:
		text += fmt.Sprintf(", %d to %d tasks", tasks.Min, tasks.Max)
	case tasks.Min > 1:
		text += fmt.Sprintf(", %d tasks", tasks.Min)
	}
	return text
}

func flowLabel(to *model.Node, flow model.Flow) string {
	var parts []string
	if outputs := flow.From.Outputs; len(outputs) > 1 {
		parts = append(parts, "from "+outputs[flow.Output].Name)
	}
	if len(to.Inputs) > 1 {
		parts = append(parts, "as "+to.Inputs[flow.Input].Name)
	}
	switch to.Groupings[flow.Input] {
	case model.ByKey, model.Direct:
		parts = append(parts, "by "+strings.Join(to.Inputs[flow.Input].Key, ", "))
	case model.Broadcast:
		parts = append(parts, "to all")
	}
	return strings.Join(parts, " ")
}

// GraphFormats draws topologies: for a terminal, for Graphviz, or for Markdown pages.
var GraphFormats = map[string]func([]Graph) string{"text": drawText, "dot": drawDot, "mermaid": drawMermaid}

// drawText draws a tree from each source. A node that several flows reach is drawn in full once.
func drawText(graphs []Graph) string {
	var lines []string
	for _, g := range graphs {
		undrawn, leaving, fed := map[string]GraphNode{}, map[string][]GraphFlow{}, map[string]bool{}
		for _, n := range g.Nodes {
			undrawn[n.Name] = n
		}
		for _, flow := range g.Flows {
			leaving[flow.From], fed[flow.To] = append(leaving[flow.From], flow), true
		}
		var draw func(name, lead, indent string)
		draw = func(name, lead, indent string) {
			n, first := undrawn[name]
			if !first {
				lines = append(lines, lead+name+" (above)")
				return
			}
			delete(undrawn, name)
			lines = append(lines, fmt.Sprintf("%s%s (%s)", lead, name, n.Does))
			for i, flow := range leaving[name] {
				branch, below := "├─", "│   "
				if i == len(leaving[name])-1 {
					branch, below = "└─", "    "
				}
				if flow.Label != "" {
					branch += " " + flow.Label + " ─"
				}
				draw(flow.To, indent+branch+"> ", indent+below)
			}
		}
		lines = append(lines, g.Pipeline)
		for _, n := range g.Nodes {
			if !fed[n.Name] {
				draw(n.Name, "  ", "  ")
			}
		}
	}
	return strings.Join(lines, "\n")
}

func drawDot(graphs []Graph) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	lines := []string{"digraph {", "  rankdir=LR; node [shape=box]"}
	for _, g := range graphs {
		lines = append(lines, fmt.Sprintf(`  subgraph "cluster_%s" { label="%[1]s"`, g.Pipeline))
		for _, n := range g.Nodes {
			lines = append(lines, fmt.Sprintf(`    "%s/%s" [label="%[2]s\n%s"]`, g.Pipeline, n.Name, escape(n.Does)))
		}
		for _, f := range g.Flows {
			lines = append(lines, fmt.Sprintf(`    "%s/%s" -> "%[1]s/%[3]s" [label="%s"]`, g.Pipeline, f.From, f.To, escape(f.Label)))
		}
		lines = append(lines, "  }")
	}
	return strings.Join(append(lines, "}"), "\n")
}

func drawMermaid(graphs []Graph) string {
	escape := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;").Replace
	lines := []string{"flowchart LR"}
	for i, g := range graphs {
		// Nodes are numbered, as some names, such as "end", are words of Mermaid's.
		ids := map[string]string{}
		lines = append(lines, fmt.Sprintf(`  subgraph p%d ["%s"]`, i, g.Pipeline))
		for j, n := range g.Nodes {
			ids[n.Name] = fmt.Sprintf("p%dn%d", i, j)
			lines = append(lines, fmt.Sprintf(`    %s["%s<br>%s"]`, ids[n.Name], n.Name, escape(n.Does)))
		}
		for _, f := range g.Flows {
			arrow := "-->"
			if f.Label != "" {
				arrow += `|"` + escape(f.Label) + `"|`
			}
			lines = append(lines, fmt.Sprintf("    %s %s %s", ids[f.From], arrow, ids[f.To]))
		}
		lines = append(lines, "  end")
	}
	return strings.Join(lines, "\n")
}
