package recording

import (
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/engine"
)

// Since is Read from the beginning of the segment in which a time falls.
func Since(dir string, t time.Time) iter.Seq2[Entry, error] {
	return readChosen(dir, from(dir, t), json.Unmarshal)
}

// PipelineSince is Since for one who wants only the snapshots' times and one of their pipelines, and is far quicker.
func PipelineSince(dir, pipeline string, t time.Time) iter.Seq2[Entry, error] {
	return readChosen(dir, from(dir, t), skimming(pipeline))
}

func from(dir string, t time.Time) func([]segment) []segment {
	return func(all []segment) []segment {
		for i, s := range slices.Backward(all) {
			for first, err := range readChosen(dir, only(s), skimming("")) {
				if err == nil && !first.Snapshot.Time.After(t) {
					return all[i:]
				}
				break
			}
		}
		return all
	}
}

// InForceSince returns the time from which a recording shows no revision but this one, or the zero time if it ends with another.
func InForceSince(dir, revision string) (since time.Time, err error) {
	all, err := recorded(dir)
	for _, s := range slices.Backward(all) {
		for first, err := range readChosen(dir, only(s), skimming("")) {
			if err != nil || first.Head.Capture.Revision != revision {
				return since, err
			}
			since = first.Snapshot.Time
			break
		}
	}
	return since, err
}

// Latest returns the last decision that matches, or nil.
func Latest(dir string, matches func(engine.Decision) bool) (found *engine.Decision, err error) {
	all, err := recorded(dir)
	for _, s := range slices.Backward(all) {
		for entry, err := range readChosen(dir, only(s), json.Unmarshal) {
			if err != nil {
				return nil, err
			}
			for _, d := range slices.Concat(entry.Begun, entry.Decisions) {
				if matches(d) && (found == nil || d.ID >= found.ID) {
					found = &d
				}
			}
		}
		if found != nil {
			break
		}
	}
	return found, err
}

func only(s segment) func([]segment) []segment {
	return func([]segment) []segment { return []segment{s} }
}
