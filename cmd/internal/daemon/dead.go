package daemon

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster"
)

func (h *host) listDead(ctx context.Context, q api.DeadQuery) (list api.DeadLetters, err error) {
	m, state := h.coordinator.Model(), h.project.State()
	letters, total, err := project.WaitingLetters(m, q.Subject, q.Limit, func(pipeline string) (string, error) {
		if h.office != nil {
			return h.office.fetchDead(ctx, pipeline)
		}
		return state.DeadLetters(), nil
	})
	list = api.DeadLetters{Waiting: total, Letters: make([]json.RawMessage, len(letters))}
	for i := 0; err == nil && i < len(letters); i++ {
		list.Letters[i], err = json.Marshal(letters[i])
	}
	return list, err
}

// fetchDead returns a folder with a pipeline's dead letters, as its home has last stored them.
func (o *office) fetchDead(ctx context.Context, pipeline string) (string, error) {
	copied := project.State{Dir: filepath.Join(o.project.State().Dir, "fetched", pipeline)}
	isDead := func(relative string) bool {
		return strings.HasPrefix(relative, filepath.Base(copied.DeadLetters())+"/")
	}
	ctx, cancel := context.WithTimeout(ctx, commitPatience)
	defer cancel()
	o.links.fetching.Lock()
	defer o.links.fetching.Unlock()
	_, err := o.links.vault.Fetch(ctx, cluster.Folder(pipeline), copied.Dir, isDead)
	return copied.DeadLetters(), err
}
