package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/cluster"
	"github.com/qualimaster/qualimaster/layers/cluster/line"
)

// places knows where tasks can run. It lets a home replace those of a lost worker without a leader.
type places struct {
	mu     sync.Mutex
	roster cluster.Roster
	// current ends, and is replaced, with the roster.
	current context.Context
	outdate context.CancelFunc
	// machines is what a leader has last said, with the tasks that have been placed here since.
	machines map[string]observe.Machine
}

func (w *Worker) seeWorkers(cards map[string][]byte) {
	p, roster := &w.places, cluster.DecodeRoster(cards, w.Log)
	p.mu.Lock()
	before := p.roster
	p.roster = roster
	p.outdate()
	p.current, p.outdate = context.WithCancel(context.Background())
	p.mu.Unlock()
	for name, card := range before {
		if roster[name].Process != card.Process {
			w.Exchange.HangUp(func(process string) bool { return process == card.Process })
		}
	}
}

func (p *places) learn(machines []observe.Machine) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.machines = map[string]observe.Machine{}
	for _, m := range machines {
		p.machines[m.Name] = m
	}
}

func (p *places) anyStays() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(p.roster)), func(card cluster.Card) bool { return !card.Leaving })
}

// Reach returns a line to the member's machine or, if that is gone, to the one with the most room. The line
// is nil for this machine.
func (w *Worker) Reach(ctx context.Context, member spec.Member) (_ io.ReadWriteCloser, machine string, _ error) {
	for ctx.Err() == nil {
		machine, process, current := w.places.find(member)
		if machine == w.Name {
			return nil, machine, nil
		}
		dialling, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(current, cancel)
		var conn io.ReadWriteCloser
		var err error
		if machine == "" {
			<-dialling.Done()
		} else {
			conn, err = w.Exchange.Dial(dialling, process, cluster.Task)
		}
		stop()
		cancel()
		if conn != nil || errors.Is(err, line.ErrRefused) {
			return conn, machine, err
		}
	}
	return nil, member.Machine, context.Cause(ctx)
}

// find returns no machine while it knows of none. What it returns holds until current ends.
func (p *places) find(member spec.Member) (machine, process string, current context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if card, is := p.roster[member.Machine]; is {
		return member.Machine, card.Process, p.current
	}
	var candidates []observe.Machine
	for name, card := range p.roster {
		m, known := p.machines[name]
		m.Name, m.Slots, m.Available, m.Draining = name, card.Slots, m.Available || !known, m.Draining || card.Leaving
		m.Devices = card.Devices
		candidates = append(candidates, m)
	}
	if len(candidates) == 0 {
		return "", "", p.current
	}
	// Without its device a bridge works in software, and so lets the policy switch away from it.
	lacks := func(m observe.Machine) bool { return !slices.Contains(m.Devices, member.Device.Name) }
	best := slices.MinFunc(candidates, func(a, b observe.Machine) int {
		return cmp.Or(observe.FalseFirst(lacks(a), lacks(b)), observe.ByRoom(a, b))
	})
	best.Used++
	p.machines[best.Name] = best
	return best.Name, p.roster[best.Name].Process, p.current
}
