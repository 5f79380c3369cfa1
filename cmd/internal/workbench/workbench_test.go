package workbench

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qualimaster/qualimaster/layers/api"
)

func TestDraftsAreLimitedInNumberAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &Workbench{Shared: NewShared()}
		endless := func(ctx context.Context, _ trial) error { <-ctx.Done(); return nil }
		brief := func(context.Context, trial) error { return nil }
		ended := make(chan error)
		for range atOnce {
			go func() { ended <- w.try(t.Context(), w.runs, api.ScriptDraft{}, endless) }()
		}
		synctest.Wait()
		began := time.Now()
		if err := w.try(t.Context(), w.runs, api.ScriptDraft{}, brief); !errors.Is(err, api.ErrBusy) {
			t.Errorf("one run too many: %v", err)
		}
		if err := w.try(t.Context(), w.checks, api.ScriptDraft{}, brief); err != nil {
			t.Errorf("a check beside the runs: %v", err)
		}
		for range atOnce {
			if err := <-ended; err == nil || !strings.Contains(err.Error(), "limit") || time.Since(began) != runTime {
				t.Errorf("after %s: %v", time.Since(began), err)
			}
		}
		if err := w.try(t.Context(), w.runs, api.ScriptDraft{}, brief); err != nil {
			t.Errorf("once the runs have ended: %v", err)
		}
	})
}
