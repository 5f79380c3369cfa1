package leader

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"net/rpc/jsonrpc"
	"time"

	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/cluster"
)

// regreetPause is the time between a line's end and the next try.
const regreetPause = 250 * time.Millisecond

// peer is a worker for as long as one line to it lasts. When that ends, so do the runs that the leader has there.
type peer struct {
	name, process string
	ctx           context.Context
	lose          context.CancelFunc

	// These are set once it has been greeted.
	client *rpc.Client
	kept   map[string][]cluster.Deployment

	// These change under the target's lock.
	greeted, tried bool
	reporting      chan struct{} // closed when the latest Report has returned
	values         observe.Values
	ahead          *time.Duration // of the leader's clock
}

// call's error is observe.ErrMachineLost unless it is the worker's own answer.
func (p *peer) call(method string, argument, result any) error {
	if p == nil {
		return observe.ErrMachineLost
	}
	err := p.client.Call("Worker."+method, argument, result)
	switch answer, own := errors.AsType[rpc.ServerError](err); {
	case err == nil || own && string(answer) != observe.ErrMachineLost.Error():
		return err
	case !own:
		p.lose()
	}
	return observe.ErrMachineLost
}

// tell is for calls whose failure shows elsewhere.
func (p *peer) tell(method string, argument any) { _ = p.call(method, argument, nil) }

func (p *peer) blame(err error) error { return fmt.Errorf("on worker %s: %w", p.name, err) }

// peer returns a worker that has been greeted, or nil.
func (t *Target) peer(name string) *peer {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.peers[name]; p != nil && p.present() {
		return p
	}
	return nil
}

func (p *peer) present() bool { return p.greeted && p.ctx.Err() == nil }

func (t *Target) seeWorkers(cards map[string][]byte) {
	t.update(func() {
		t.roster = cluster.DecodeRoster(cards, t.Log)
		for name, p := range t.peers {
			if t.roster[name].Process != p.process {
				p.lose()
				delete(t.peers, name)
				t.Exchange.HangUp(func(process string) bool { return process == p.process })
			}
		}
		for name, card := range t.roster {
			if t.peers[name] == nil {
				t.meet(name, card.Process)
			}
		}
	})
	t.announce()
}

// knowsAll reports whether each worker has been greeted, or has failed to be.
func (t *Target) knowsAll() bool {
	for _, p := range t.peers {
		if !p.greeted && !p.tried {
			return false
		}
	}
	return t.roster != nil
}

// meet keeps a line to a worker for as long as that is a member. The caller holds the lock.
func (t *Target) meet(name, process string) {
	p := &peer{name: name, process: process, tried: t.peers[name] != nil}
	p.ctx, p.lose = context.WithCancel(t.ctx)
	t.peers[name] = p
	go func() {
		if err := t.greet(p); err == nil {
			t.announce()
			t.passEvents(p)
		} else if p.ctx.Err() == nil && !p.tried {
			t.Log.Warn("cannot greet a worker", "worker", name, "cause", err)
		}
		p.lose()
		t.announce()
		time.Sleep(regreetPause)
		t.update(func() {
			if t.peers[name] == p && t.ctx.Err() == nil {
				t.meet(name, process)
			}
		})
	}()
}

// greet takes over the runs that an earlier leader has left on the worker.
func (t *Target) greet(p *peer) error {
	conn, err := t.Exchange.Dial(p.ctx, p.process, cluster.Control)
	if err != nil {
		return err
	}
	p.client = jsonrpc.NewClient(conn)
	context.AfterFunc(p.ctx, func() { _ = conn.Close() }) // it cannot fail

	greeting := cluster.Greeting{Epoch: t.Term.Epoch}
	t.update(func() {
		for _, r := range t.runs {
			if r.Running && r.Worker == p.name && !t.opened && t.Model.Pipeline(r.Pipeline) != nil {
				greeting.Expected = append(greeting.Expected, r.Run)
			}
		}
	})
	var welcome cluster.Welcome
	if err := p.call("Greet", greeting, &welcome); err != nil {
		return err
	}
	t.update(func() {
		p.greeted, p.kept = true, welcome.Kept
		for pipeline := range welcome.Kept {
			if !t.opened {
				t.runs[pipeline].home = p
			}
		}
	})
	return nil
}

func (t *Target) passEvents(p *peer) {
	for {
		var events []event.Event
		if p.call("Events", cluster.Nothing{}, &events) != nil {
			return
		}
		for _, e := range events {
			t.Notify(e)
		}
	}
}
