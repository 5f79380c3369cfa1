package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// Progress gives one line for each running pipeline.
func Progress(s *observe.Snapshot, elapsed time.Duration) []string {
	var lines []string
	for _, p := range s.Pipelines {
		if p.State != observe.Started {
			continue
		}
		parts := []string{fmt.Sprintf("%4.0fs %s  %-62s", elapsed.Seconds(), p.Name, health(p.Values, p.Objectives))}
		for _, n := range p.Nodes {
			if n.Kind == observe.Family {
				parts = append(parts, fmt.Sprintf("%s: %s × %d", n.Name, n.Algorithm, n.Parallelism))
			}
			if n.Kind == observe.Vertex {
				parts = append(parts, fmt.Sprintf("%s × %d", n.Name, n.Parallelism))
			}
			if n.Trouble != "" {
				parts = append(parts, n.Name+": "+n.Trouble)
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(append(parts, p.Trouble), "  "), " "))
	}
	return lines
}

// Closing accounts for every record of each pipeline since it started afresh, and says which will resume.
func Closing(s *observe.Snapshot, resumes func(pipeline string) bool) string {
	var parts []string
	for _, p := range s.Pipelines {
		var read, delivered, shed, dead, pending int64
		nodes := table{{"NODE", "IN", "OUT", "SHED", "DEAD", "PENDING"}}
		for _, n := range p.Nodes {
			c := n.Counts
			nodes.add(n.Name, c.In, c.Out, c.Shed, c.Dead, c.Pending)
			shed, dead, pending = shed+c.Shed, dead+c.Dead, pending+c.Pending
			if n.IsSource() {
				read += c.In
			}
			if n.IsSink() {
				delivered += c.Out
			}
		}
		parts = append(parts, heading(p.Name, p.State, p.Reason), nodes.indented("  "),
			fmt.Sprintf("  %d read, %d delivered, %d shed, %d dead, %d pending", read, delivered, shed, dead, pending))
		if resumes(p.Name) {
			parts = append(parts, "  the next run resumes from its last checkpoint; --fresh starts from the beginning")
		}
	}
	return strings.Join(parts, "\n")
}
