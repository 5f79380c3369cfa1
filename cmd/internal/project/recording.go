package project

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/layers/adaptation"
	"github.com/qualimaster/qualimaster/layers/adaptation/recording"
)

// FindRecording takes a project, its state folder, a file in that such as the decision log, or the recording itself.
func FindRecording(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("%w; name a project, its .qm, or .qm/%s", err, recording.Dir)
	}
	if !info.IsDir() {
		path = filepath.Dir(path)
	}
	if own := filepath.Join(Project{Dir: path}.State().Dir, recording.Dir); exists(own) || exists(filepath.Join(path, ModelFile)) {
		return own, nil
	}
	if below := filepath.Join(path, recording.Dir); exists(below) {
		return below, nil
	}
	return path, nil
}

// RecordedSnapshots gives those from a time on, of the recording that FindRecording finds at a path.
func RecordedSnapshots(path string, since time.Time) iter.Seq2[*observe.Snapshot, error] {
	return snapshotsBy(recording.Since, path, since)
}

func snapshotsBy(read func(dir string, since time.Time) iter.Seq2[recording.Entry, error], path string, since time.Time) iter.Seq2[*observe.Snapshot, error] {
	return func(yield func(*observe.Snapshot, error) bool) {
		dir, err := FindRecording(path)
		if err != nil {
			yield(nil, err)
			return
		}
		for entry, err := range read(dir, since) {
			if (err != nil || !entry.Snapshot.Time.Before(since)) && !yield(entry.Snapshot, err) {
				return
			}
		}
	}
}

// Replay lets a policy decide a recording again, and gives both sides' reasons for a difference.
func Replay(sandbox *bindings.Sandbox, dir string, m *model.Model, policy engine.Policy, since time.Time) (recording.Replayed, error) {
	replayed, err := recording.Replay(dir, m, policy, since)
	if err == nil {
		// The difference stands even if the recorded scripts are no longer kept.
		_ = replayed.Explain(dir, m, func(revision string) (engine.Policy, error) { return KeptPolicy(sandbox, dir, revision) })
	}
	return replayed, err
}

// KeptPolicy compiles a revision that the host of a recording has had in force.
func KeptPolicy(sandbox *bindings.Sandbox, recordingDir, revision string) (adaptation.Policy, error) {
	scripts, err := adaptation.KeptScripts(filepath.Join(recordingDir, ".."), revision)
	if err != nil {
		return nil, fmt.Errorf("the scripts of revision %s are no longer kept: %w", revision, err)
	}
	return Compiler(sandbox)(scripts)
}

// Calibrate measures the figures of a pipeline in the RecordedSnapshots.
func Calibrate(stated *petri.Pipeline, path string, since time.Time) (none petri.Calibrated, err error) {
	c := petri.NewCalibration(stated)
	read := func(dir string, since time.Time) iter.Seq2[recording.Entry, error] {
		return recording.PipelineSince(dir, stated.Name, since)
	}
	for snapshot, err := range snapshotsBy(read, path, since) {
		if err != nil {
			return none, err
		}
		c.Add(snapshot)
	}
	return c.Result()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
