package report

import (
	"fmt"
	"strings"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/api"
)

// Applied tells what became of a model, or would.
func Applied(a api.Applied) string {
	if !a.Edited && len(a.Changes)+len(a.Files) == 0 {
		return "the host runs this model already"
	}
	var lines []string
	if len(a.Files) > 0 {
		lines = append(lines, FileChanges(a.Files))
	}
	for _, c := range a.Changes {
		lines = append(lines, change(c))
		for _, misfit := range c.Misfits {
			lines = append(lines, "    "+misfit.Error())
		}
	}
	if len(a.Changes) == 0 {
		lines = append(lines, Changes(nil))
	}
	for _, warning := range a.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	if a.DryRun {
		return strings.Join(append(lines, "a dry run: nothing was changed"), "\n")
	}
	if len(a.Files) > 0 {
		return strings.Join(append(lines, "the project is published, and in force"), "\n")
	}
	return strings.Join(append(lines, "the model is in force"), "\n")
}

// FileChanges tells of the first few in one line.
func FileChanges(changes []api.FileChange) string {
	const shown = 8
	var parts []string
	for _, c := range changes[:min(len(changes), shown)] {
		parts = append(parts, c.Path+" is "+c.Change)
	}
	if len(changes) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return strings.Join(parts, ", ")
}

// Changes tells of them in one line.
func Changes(changes []model.Change) string {
	if len(changes) == 0 {
		return "no pipeline changes"
	}
	parts := make([]string, len(changes))
	for i, c := range changes {
		parts[i] = change(c)
	}
	return strings.Join(parts, "; ")
}

func change(c model.Change) string {
	var then string
	switch {
	case c.Job && c.Starts:
		then = ", and is watched from now on; that does not restart its job"
	case c.Job && c.Stops:
		then = ", and is no longer watched; its job runs on"
	case c.Kind == model.PipelineRemoved && c.Stops:
		then = ", and stops; its checkpoint is kept"
	case c.Kind == model.PipelineRemoved:
	case len(c.Misfits) > 0 && c.Starts:
		then = ", loses its state, and starts from the beginning"
	case len(c.Misfits) > 0:
		then = ", loses its state, and stays stopped"
	case !c.Starts:
		then = ", and stays stopped"
	case c.Resumes:
		then = ", and resumes from its checkpoint"
	default:
		then = ", and starts from the beginning"
	}
	return fmt.Sprintf("%s is %s%s", c.Pipeline, c.Kind, then)
}
