// Package recording keeps everything that the engine was given, so that a stretch of the past
// can be decided again. A recording is a folder of numbered segments: gzipped JSON Lines, each
// of which begins with a capture of the engine.
package recording

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
)

// Dir is the recording's folder within a project's state.
const Dir = "recording"

const version = 1

// Head is the first line of a segment.
type Head struct {
	Version int `json:"version"`
	// Continues says that it follows on from the segment before, with no step missing.
	Continues bool           `json:"continues,omitempty"`
	Capture   engine.Capture `json:"capture"`
	// Model is what the engine decides by throughout the segment.
	Model model.Text `json:"model,omitempty"`
}

// Resume returns the engine as the segment begins, with another policy. It has the model that it
// had then, unless that no longer loads, as when a plugin is gone; then it has the project's.
func (h *Head) Resume(project *model.Model, policy engine.Policy) (*engine.Engine, error) {
	m, err := project.As(h.Model)
	if err != nil {
		m = project
	}
	return engine.Resume(m, policy, h.Capture)
}

// Models follows the models of the segments that a reader passes. The zero value is ready.
type Models struct{ last model.Text }

// Changes reports whether an entry's head, which may be nil, brings another model than the one before.
func (m *Models) Changes(head *Head) bool {
	if head == nil || maps.Equal(head.Model, m.last) {
		return false
	}
	m.last = head.Model
	return true
}

// Step is one call of the engine.
type Step struct {
	engine.Input
	Plans []command.Plan `json:"plans,omitempty"`
	// Begun and Decisions are as in engine.Output, without the non-actions.
	Begun     []engine.Decision `json:"begun,omitempty"`
	Decisions []engine.Decision `json:"decisions,omitempty"`
}

// Output returns what is kept of the engine's output.
func (s *Step) Output() engine.Output {
	return engine.Output{Plans: s.Plans, Begun: s.Begun, Decisions: s.Decisions}
}

var segmentName = regexp.MustCompile(`^(\d{9})\.jsonl\.gz$`)

type segment struct {
	number int
	bytes  int64
}

func (s segment) path(dir string) string {
	return filepath.Join(dir, fmt.Sprintf("%09d.jsonl.gz", s.number))
}

// segments lists those in a folder, oldest first.
func segments(dir string) (all []segment, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		match := segmentName.FindStringSubmatch(entry.Name())
		if info, err := entry.Info(); match != nil && err == nil {
			number, _ := strconv.Atoi(match[1])
			all = append(all, segment{number, info.Size()})
		}
	}
	return slices.Clip(all), err
}
