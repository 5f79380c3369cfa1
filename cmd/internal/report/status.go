package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
)

// Status describes the policy, then each pipeline with a table of its nodes.
func Status(s api.Status) string {
	lines := Policy(s)
	if s.Version != "" {
		lines[0] += "; qmd " + s.Version
	}
	for _, name := range slices.Sorted(maps.Keys(s.Pipelines)) {
		p := s.Pipelines[name]
		lines = append(append(lines, ""), pipeline(name, p)...)
	}
	return strings.Join(lines, "\n")
}

// Nodes gives every node of every pipeline, and one table of them with a line of headings.
func Nodes(s api.Status) (subjects, lines []string) {
	var all table
	for _, pipeline := range slices.Sorted(maps.Keys(s.Pipelines)) {
		p := s.Pipelines[pipeline]
		for _, name := range p.Order {
			subjects = append(subjects, observe.Subject(pipeline, name))
			row := nodeRow(observe.Subject(pipeline, name), p.Nodes[name])
			if p.State != observe.Started {
				row[1] = p.State
			}
			all.add(row...)
		}
	}
	return subjects, strings.Split(nodeTable(all), "\n")
}

// pipeline gives a heading, a table of the nodes in p.Order, and what is out of the ordinary about them.
func pipeline(name string, p api.PipelineStatus) []string {
	lines, nodes := []string{heading(name, p.State, p.Reason), ""}, table{}
	if p.State == observe.Started {
		lines[0] += "  " + health(p.Observables, p.Objectives)
	}
	note := func(holds bool, words ...any) {
		if holds {
			lines = append(lines, "  "+oneLine(fmt.Sprintln(words...)))
		}
	}
	note(p.Job != nil, jobLine(p.Job))
	note(p.Trouble != "", p.Trouble)
	for _, name := range p.Order {
		n := p.Nodes[name]
		nodes.add(nodeRow(name, n)...)
		note(n.Trouble != "", name+":", n.Trouble)
		note(n.Shedding.Shedder != "", name, "sheds by", n.Shedding.Shedder, n.Shedding.Argument)
		note(n.Monitoring > 0, name, "is sampled every", duration(n.Monitoring))
		note(len(n.Replays) > 0, name, "has replays:", len(n.Replays))
		note(n.Tracing, name, "is traced, in .qm/trace.jsonl")
	}
	lines[1] = nodeTable(nodes)
	return lines
}

// nodeTable gives rows their headings. That of the machines is left out where no node has any.
func nodeTable(rows table) string {
	headings := []any{"NODE", "RUNS", "TASKS", "INPUT", "LOAD", "BACKLOG", "P99", "IN", "OUT", "SHED", "DEAD"}
	if slices.ContainsFunc(rows, func(row []any) bool { return row[len(headings)] != "" }) {
		headings = append(headings, "MACHINES")
	}
	for i := range rows {
		rows[i] = rows[i][:len(headings)]
	}
	return slices.Concat(table{headings}, rows).indented("  ")
}

func jobLine(j *observe.Job) string {
	if j == nil {
		return ""
	}
	mode := "acting"
	if j.Advises {
		mode = "advice only"
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%s job %s %s", j.Target, j.ID, j.State)), " ") + "; " + mode
}

// JobTroubles gives a line for each job that is in trouble.
func JobTroubles(s api.Status) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Pipelines)) {
		if p := s.Pipelines[name]; p.Job != nil && p.Trouble != "" {
			lines = append(lines, name+": "+oneLine(p.Trouble))
		}
	}
	return lines
}

func nodeRow(name string, n api.NodeStatus) []any {
	runs, v := string(n.Kind), n.Observables
	if n.Kind == observe.Family {
		runs = n.Family + " " + n.Algorithm
	}
	return []any{
		name, runs, n.Parallelism, show(v, observe.InputRate, perSecond), show(v, observe.Load, ratio),
		show(v, observe.Backlog, whole), show(v, observe.LatencyP99, duration), n.In, n.Out, n.Shed, n.Dead, placement(n.Machines),
	}
}
