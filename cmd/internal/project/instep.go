package project

import (
	"encoding/json"
	"os"

	"github.com/google/renameio/v2"

	"github.com/qualimaster/qualimaster/layers/api"
)

const (
	inStepFile    = "in_step.json"
	inStepVersion = 1
)

// inStep is the last publication that both a folder and its cluster had.
type inStep struct {
	Version int             `json:"version"`
	Files   api.Publication `json:"files"`
}

// SetInStep notes that the cluster runs the very files that the folder has.
func (s State) SetInStep(files api.Publication) error {
	if err := s.Make(); err != nil {
		return err
	}
	text, _ := json.Marshal(inStep{inStepVersion, files}) // of plain strings
	return renameio.WriteFile(s.path(inStepFile), text, 0o600)
}

// Overtaken returns those of the changes that replace what the cluster has been given from elsewhere
// since the folder was last in step with it. Of a folder that never was, nothing is known.
func (s State) Overtaken(changes []api.FileChange) (paths []string) {
	var last inStep
	if text, err := os.ReadFile(s.path(inStepFile)); err != nil || json.Unmarshal(text, &last) != nil || last.Version != inStepVersion {
		return nil
	}
	for _, c := range changes {
		if c.Was != last.Files[c.Path].SHA256 {
			paths = append(paths, c.Path)
		}
	}
	return paths
}
