package adaptation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine"
)

// The folder is polled by content, which no way of saving, linking or mounting can get past.
const (
	pollEvery = 150 * time.Millisecond
	// A change counts once further polls have found the same. One that takes a script away
	// may be the first half of a save, and has to last longer.
	pollsToConfirm     = 1
	pollsToConfirmLoss = 4
)

// reading is what the scripts folder held at one time.
type reading struct {
	scripts []engine.Script
	err     error
	// stamp changes whenever a test file does.
	stamp string
	// tests is how they went at the gate, if there is one.
	tests *engine.TestStatus
}

func read(f Folder) reading { return f.readWith(nil) }

func (r reading) equal(other reading) bool {
	return slices.Equal(r.scripts, other.scripts) && r.stamp == other.stamp && fmt.Sprint(r.err) == fmt.Sprint(other.err)
}

// loses reports whether a file of the earlier reading is now missing, blank or unreadable.
func (r reading) loses(earlier reading) bool {
	filled := map[string]bool{}
	for _, s := range r.scripts {
		filled[s.File] = strings.TrimSpace(s.Text) != ""
	}
	return r.err != nil || slices.ContainsFunc(earlier.scripts, func(s engine.Script) bool {
		return !filled[s.File] && strings.TrimSpace(s.Text) != ""
	})
}

// debouncer tells a finished save from one under way.
type debouncer struct {
	settled, seen reading
	confirmed     int
}

// poll reports whether the reading is a change that has lasted.
func (d *debouncer) poll(r reading) bool {
	if r.equal(d.seen) {
		d.confirmed++
	} else {
		d.seen, d.confirmed = r, 0
	}
	if r.equal(d.settled) || d.confirmed < pollsToConfirm || r.loses(d.settled) && d.confirmed < pollsToConfirmLoss {
		return false
	}
	d.settled = r
	return true
}

// watch calls saved for each change from the given reading, until ctx ends.
func watch(ctx context.Context, f Folder, from reading, saved func(reading)) {
	shipped := f.readShipped()
	poll(ctx, func() reading { return f.readOver(shipped, nil) }, from, saved)
}

func poll(ctx context.Context, read func() reading, from reading, saved func(reading)) {
	d := debouncer{settled: from, seen: from}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollEvery):
		}
		if r := read(); d.poll(r) {
			saved(r)
		}
	}
}
