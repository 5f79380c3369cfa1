package adaptation

import (
	"context"

	"github.com/qualimaster/qualimaster/engine"
)

// tester runs the scripts' own tests after a save, beside the loop.
type tester struct {
	status *engine.TestStatus
	// run counts the times that they were started or called off, so that a late result can be told.
	run    int
	cancel context.CancelFunc
}

type tested struct {
	run    int
	status *engine.TestStatus
}

func (t *tester) forget() {
	if t.cancel != nil {
		t.cancel()
	}
	*t = tester{run: t.run + 1}
}

func (l *Loop) startTests(ctx context.Context) {
	if l.tester.forget(); l.config.Test == nil {
		return
	}
	ctx, l.tester.cancel = context.WithCancel(ctx)
	result := tested{run: l.tester.run}
	l.background.Go(func() {
		if result.status = l.config.Test(ctx); ctx.Err() == nil {
			l.post(func(in *inbox) { in.tested = &result })
		}
	})
}

// gated runs the tests before a save is taken up, if the model says so. It is never called from
// the loop's goroutine, which goes on deciding meanwhile.
func (l *Loop) gated(ctx context.Context, r reading) reading {
	for l.testGate.Load() && l.config.Test != nil && r.err == nil {
		tests := l.config.Test(ctx)
		again := read(l.config.Scripts)
		if ctx.Err() != nil {
			return reading{err: ctx.Err()}
		}
		if again.equal(r) {
			r.tests = tests
			break
		}
		r = again
	}
	return r
}
