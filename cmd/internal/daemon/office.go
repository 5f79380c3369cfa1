package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/keeper"
	"github.com/qualimaster/qualimaster/layers/cluster/vault"
)

const (
	// commitInterval is for what nobody waits for: the scripts' memory, profiles and forecasts.
	commitInterval = time.Second
	// commitPatience outlasts an election among the NATS servers.
	commitPatience = 20 * time.Second
	// staleAfter is how long commits may fail before status says so.
	staleAfter = 5 * time.Second
	// parting is how long a leader that is stopped tries to hand on what it has learned.
	parting = 2 * time.Second
)

var (
	errTermOver   = errors.New("this host no longer leads")
	errOutOfTouch = errors.New("the leader is out of touch with ZooKeeper, and changes nothing until it is back")
)

// office is what a host holds for one term as the leader. Its context ends with the term.
type office struct {
	*standby
	term *keeper.Term
	ctx  context.Context
	end  context.CancelCauseFunc

	state     *vault.Folder
	committed atomic.Pointer[time.Time]
	failing   atomic.Bool
	decided   chan struct{}
	backend   api.Backend

	// publishing is held while the copies of the project change.
	publishing           sync.Mutex
	published, candidate *vault.Folder
}

func newOffice(ctx context.Context, s *standby, term *keeper.Term) *office {
	o := &office{standby: s, term: term, decided: make(chan struct{}, 1)}
	o.ctx, o.end = context.WithCancelCause(ctx)
	go func() {
		select {
		case <-term.Done():
			o.end(errors.New("the session with ZooKeeper has expired"))
		case <-o.ctx.Done():
		}
	}()
	go func() {
		// By then, a standby that is cut off too has left the election.
		if s.links.awaitCutOff(o.ctx, 2*s.settings.SessionTimeout, func() bool { return len(o.standbys()) > 0 }) {
			o.end(errors.New("NATS is out of reach, and another host can lead"))
		}
	}()
	return o
}

// take fences the leaders before, and fetches what they have left. The first leader of a cluster brings its own.
func (o *office) take() (err error) {
	v, epoch, state := o.links.vault, o.term.Epoch, o.project.State()
	if o.published, err = v.Claim(o.ctx, projectFolder, epoch, o.project.Published().Dir, nil); err != nil {
		return err
	}
	if err := state.Depot().Clear(); err != nil {
		return err
	}
	if o.published.WasNew {
		err = o.publishHome()
	} else {
		o.compareProjects()
	}
	if err != nil {
		return err
	}
	o.state, err = v.ClaimOrFound(o.ctx, leaderFolder, epoch, state.Dir, state.FollowsLeader)
	o.committed.Store(new(time.Now()))
	return err
}

// leave stores what the layers have saved as they stopped.
func (o *office) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), parting)
	defer cancel()
	if err := o.state.Commit(ctx); err != nil && !errors.Is(err, vault.ErrFenced) {
		o.log.Warn("the next leader may lack the latest profiles and forecasts", "cause", err)
	}
}

// restraint is why the leader may change nothing now.
func (o *office) restraint() error {
	switch {
	case o.Over():
		return errTermOver
	case !o.term.Holds():
		return errOutOfTouch
	}
	return nil
}

// Over implements coordination.Tenure.
func (o *office) Over() bool { return o.ctx.Err() != nil }

// Permit implements coordination.Tenure. The commit proves that no other host has taken over.
func (o *office) Permit() error {
	if err := o.restraint(); err != nil {
		return err
	}
	return o.Commit()
}

// Commit implements coordination.Tenure. It stores all of the leader's state.
func (o *office) Commit() error {
	ctx, cancel := context.WithTimeout(o.ctx, commitPatience)
	defer cancel()
	err := o.commit(ctx, o.state)
	if failedBefore := o.failing.Swap(err != nil); err == nil {
		o.committed.Store(new(time.Now()))
	} else if !failedBefore && !o.Over() {
		o.log.Warn("the leader's state cannot be stored", "cause", err)
	}
	return err
}

func (o *office) commit(ctx context.Context, folder *vault.Folder) error {
	err := folder.Commit(ctx)
	if errors.Is(err, vault.ErrFenced) {
		o.end(errors.New("another host has taken over"))
	}
	if err != nil && o.Over() {
		return errTermOver
	}
	return err
}

// binding has what changes the policy's state count only from a leader, and only once it is stored.
// On one machine, which has no office, it changes nothing.
func binding[Q, A any](o *office, do func(context.Context, Q) (A, error)) func(context.Context, Q) (A, error) {
	if o == nil {
		return do
	}
	return func(ctx context.Context, question Q) (answer A, err error) {
		if err := o.restraint(); err != nil {
			return answer, err
		}
		if answer, err = do(ctx, question); err == nil {
			err = o.Commit()
		}
		if err != nil && (o.Over() || errors.Is(err, context.DeadlineExceeded)) {
			err = fmt.Errorf("it may or may not hold under the next leader, so give it again: %w", err)
		}
		return answer, err
	}
}

func (o *office) standbys() (names []string) {
	for _, other := range *o.hosts.Load() {
		if other.Line != o.links.exchange.ID {
			names = append(names, other.Name)
		}
	}
	return names
}

func (o *office) describe(known *observe.Cluster) *observe.Cluster {
	var c observe.Cluster
	if known != nil {
		c = *known
	}
	c.Leader, c.Epoch, c.Standbys = o.settings.Name, o.term.Epoch, o.standbys()
	if err := o.restraint(); err != nil {
		c.Trouble = err.Error()
	} else if time.Since(*o.committed.Load()) > staleAfter {
		c.Trouble = "the leader cannot store its state in NATS, and changes wait until it can"
	}
	return &c
}
