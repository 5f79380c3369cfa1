package control

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/cmd/internal/exit"
	"github.com/qualimaster/qualimaster/cmd/internal/project"
	"github.com/qualimaster/qualimaster/cmd/internal/report"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
)

// ownRecording is the PATH of a --replay that has none: the project's folder.
const ownRecording = "."

func (t *testFlags) replayRecording(cmd *cobra.Command, paths []string) (answer, error) {
	replayed, err := t.replayFrom(cmp.Or(append(paths, t.replay)...), cmd.Flags().Changed("project"))
	if err != nil {
		return answer{}, exit.With(exit.WrongUsage, err)
	}
	var parts []string
	for _, d := range replayed.Faults {
		parts = append(parts, d.String())
		err = errors.New("a script fails where the recorded ones did not")
	}
	for _, d := range replayed.Differences {
		parts = append(parts, report.Difference(d, "recorded", "now"))
		err = errors.New("the scripts decide otherwise than those recorded")
	}
	end := "no difference"
	if len(replayed.Differences) > 0 {
		end = "then the first difference"
	}
	parts = append(parts, fmt.Sprintf("%d steps from %s to %s: %d actions agree, %s",
		replayed.Steps, replayed.From.Format(time.DateTime), replayed.To.Format(time.DateTime), replayed.Agreed, end))
	return answer{data: replayed, text: strings.Join(parts, "\n")}, err
}

// replayFrom uses the recording's own project, if none is named and the working folder is none.
func (t *testFlags) replayFrom(path string, projectIsNamed bool) (none recording.Replayed, err error) {
	since, err := parseSince(t.since, time.Now())
	if err != nil {
		return none, err
	}
	dir, err := project.FindRecording(t.path(path))
	if err != nil {
		return none, err
	}
	if home := filepath.Join(dir, "..", ".."); !projectIsNamed && (project.Project{Dir: t.dir}).Exists() != nil && (project.Project{Dir: home}).Exists() == nil {
		t.dir = home
	}
	p, err := t.project()
	if err != nil {
		return none, err
	}
	m, err := p.Model()
	if err != nil {
		return none, err
	}
	folder, err := p.Scripts("", m.Shipped)
	if err != nil {
		return none, err
	}
	sandbox := bindings.NewSandbox()
	defer sandbox.Close()
	policy, err := project.Compiler(sandbox).Load(folder, nil)
	if err != nil {
		return none, err
	}
	return project.Replay(sandbox, dir, m, policy, since)
}

// parseSince reads a time, or how long ago it was. A time of day is the last that has passed.
func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	t, err := time.ParseInLocation(time.DateTime, now.Format(time.DateOnly)+" "+text, now.Location())
	if err != nil {
		return t, fmt.Errorf("--since %q is neither a duration such as 30m, nor a time such as 01:59:00 or 2025-03-30T01:59:00Z", text)
	}
	if t.After(now) {
		t = t.AddDate(0, 0, -1)
	}
	return t, nil
}
