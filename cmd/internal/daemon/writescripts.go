package daemon

import (
	"context"

	"github.com/qualimaster/qualimaster/cmd/internal/workbench"
	"github.com/qualimaster/qualimaster/layers/api"
)

// writeScripts is the one way in which the API changes the scripts folder. The edits have been
// checked, no other save is under way, and a reload follows.
func (h *host) writeScripts(_ context.Context, edits []api.ScriptEdit) error {
	return workbench.Write(h.scripts.Dir, edits)
}
