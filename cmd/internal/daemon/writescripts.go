package daemon

import (
	"context"
	"path"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/workbench"
	"github.com/qualimaster/qualimaster/layers/api"
)

// writeScripts is the one way in which the API changes the scripts folder. The edits have been
// checked, no other save is under way, and a reload follows.
func (h *host) writeScripts(_ context.Context, edits []api.ScriptEdit) error {
	var paths []string
	for _, edit := range edits {
		paths = append(paths, path.Join(project.ScriptsDir, edit.Name))
	}
	return h.saving(paths, func() error { return workbench.Write(h.scripts.Dir, edits) })
}
