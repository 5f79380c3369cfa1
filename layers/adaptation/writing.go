package adaptation

import (
	"fmt"
	"log/slog"
	"time"
)

// writeFault holds why the last write of a file failed, if it did.
type writeFault struct {
	log     *slog.Logger
	meaning string
	err     error
}

// note takes the result of a write. Of failures in a row it logs the first.
func (f *writeFault) note(err error) {
	if err != nil {
		if f.err == nil {
			f.log.Error(f.meaning, "error", err)
		}
		err = fmt.Errorf("%s: %w", f.meaning, err)
	}
	f.err = err
}

// learnedFile is a file of what is learned while running, which is not worth a write for every tick.
type learnedFile struct {
	every time.Duration
	write func() error
	writeFault

	behind bool
	due    time.Time
}

// keep notes whether there is something new, and saves the file if that is due.
func (l *Loop) keep(f *learnedFile, learned bool) {
	if f.behind = f.behind || learned; f.due.IsZero() {
		f.due = l.latest.Time.Add(f.every)
	}
	if !l.latest.Time.Before(f.due) {
		l.saveNow(f)
	}
}

func (l *Loop) saveNow(f *learnedFile) {
	if f.behind {
		f.note(f.write())
		f.behind, f.due = f.err != nil, l.latest.Time.Add(f.every)
	}
}
