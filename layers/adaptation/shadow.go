package adaptation

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
)

const maxDifferences = 100

// shadow is a candidate policy that decides beside the live one, and changes nothing.
type shadow struct {
	follower    *engine.Follower
	policy      Policy
	endWatch    context.CancelFunc
	status      engine.ShadowStatus
	refusal     error
	differences []engine.Difference
	// decided is what has not been published yet.
	decided engine.Output
}

type shadowSave struct {
	dir string
	reading
}

// castShadow starts a shadow in place of the present one, if there is one, or ends that.
func (l *Loop) castShadow(ctx context.Context, dir string) (detail string, err error) {
	if dir == command.Off {
		if l.shadow != nil {
			detail = fmt.Sprintf("revision %s agreed %d times and differed %d times", l.shadow.status.Revision, l.shadow.status.Agreed, l.shadow.status.Differed)
		}
		l.endShadow()
		return detail, nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
		return "", fmt.Errorf("%s is not a folder on the host; name one that is laid out like scripts/", dir)
	}
	folder := Folder{Dir: dir, Shipped: l.config.Scripts.Shipped}
	first := read(folder)
	if first.err != nil {
		return "", first.err
	}
	capture, err := l.engine.Capture()
	if err != nil {
		return "", err
	}
	policy, err := l.prepare(l.engine, first.scripts)
	if err != nil {
		return "", err
	}
	e, err := engine.Resume(l.engine.Model(), policy, capture)
	if err != nil {
		l.discard(policy)
		return "", err
	}
	l.endShadow()
	ctx, endWatch := context.WithCancel(ctx)
	l.shadow = &shadow{follower: engine.Follow(e), policy: policy, endWatch: endWatch}
	l.shadow.begin(engine.ShadowStatus{Dir: dir, Since: l.latest.Time})
	l.background.Go(func() {
		watch(ctx, folder, first, func(r reading) { l.post(func(in *inbox) { in.shadowSaved = &shadowSave{dir, r} }) })
	})
	return "revision " + l.shadow.status.Revision + " runs as a shadow", nil
}

// begin starts the comparison afresh.
func (s *shadow) begin(status engine.ShadowStatus) {
	s.status, s.differences = status, nil
	s.status.Revision = s.policy.Manifest().Revision
}

func (l *Loop) endShadow() {
	if l.shadow != nil {
		l.shadow.endWatch()
		l.discard(l.shadow.policy)
		l.shadow = nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.proposals = newHistory()
}

func (l *Loop) reloadShadow(r reading) {
	s := l.shadow
	if s.refusal = r.err; r.err != nil || engine.Revision(r.scripts) == s.status.Revision {
		return
	}
	var next Policy
	if next, s.refusal = l.prepare(s.follower.Engine, r.scripts); s.refusal == nil {
		s.follower.Swap(next)
		l.discard(s.policy)
		s.policy = next
		s.begin(engine.ShadowStatus{Dir: s.status.Dir, Since: l.latest.Time})
	}
}

func (l *Loop) stepShadow(in engine.Input, live engine.Output) {
	s := l.shadow
	own, agreed, differences := s.follower.Compare(in, live)
	s.decided = own
	s.status.Agreed, s.status.Differed = s.status.Agreed+agreed, s.status.Differed+len(differences)
	s.differences = append(s.differences, differences...)
	s.differences = s.differences[max(0, len(s.differences)-maxDifferences):]
	for _, difference := range differences {
		if d := difference.Candidate; d != nil && d.Verdict == engine.Acted {
			l.config.Log.Info("the shadow proposes", "commands", d.Commands, "why", d.Reason)
		}
	}
}

func (s *shadow) describe() *engine.ShadowStatus {
	status := s.status
	status.Error = withErrors(s.follower.Status().Error, s.refusal)
	return &status
}
