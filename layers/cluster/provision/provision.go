// Package provision starts and releases workers by running the operator's program.
//
// It stores nothing. Provisioned workers are known by their names, and one that runs without
// having joined is found by stopping every name that has been absent for long.
package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	defaultDeadline = 5 * time.Minute
	joinPoll        = 50 * time.Millisecond
)

var provisioned = regexp.MustCompile(`^burst-[1-9]\d*$`)

func nameOf(number int) string { return "burst-" + strconv.Itoa(number) }

// Provisioner runs "Program start NAME" and "Program stop NAME", which must succeed if that holds already.
// Without a Program it owns and starts nothing. Set its fields before the first call.
type Provisioner struct {
	Program string
	// Limit is the most workers that it may have at once.
	Limit int
	// Dir is where the program runs, and Env what it is told beyond the basics.
	Dir string
	Env []string
	// Deadline is the time in which a worker must join, or be stopped; 0 stands for five minutes.
	Deadline time.Duration
	Log      *slog.Logger

	mu sync.Mutex
	// busy has the names that are being started or stopped.
	busy map[string]bool
	// stopped has those that are known not to run.
	stopped map[string]bool
}

// Owns reports whether a worker is one that a provisioner has started, under any leader.
func (p *Provisioner) Owns(name string) bool { return p.Program != "" && provisioned.MatchString(name) }

// Room returns how many more workers may be started.
func (p *Provisioner) Room(present []string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.room(present)
}

func (p *Provisioner) room(present []string) int {
	if p.Program == "" {
		return 0
	}
	taken := len(p.busy)
	for _, name := range present {
		if p.Owns(name) && !p.busy[name] {
			taken++
		}
	}
	return max(0, p.Limit-taken)
}

// Start returns once a new worker is present. One that fails to start or join is stopped again. If the
// context ends first, the worker is left to the next leader, which sees it join or else sweeps it up.
func (p *Provisioner) Start(ctx context.Context, present func() []string) (name string, err error) {
	if name = p.claimNew(present()); name == "" {
		return "", fmt.Errorf("the provisioner has its %d workers; raise provision_limit for more", p.Limit)
	}
	defer p.release(name)
	late := time.After(p.deadline())
	err = p.run(ctx, "start", name)
	for err == nil && !slices.Contains(present(), name) {
		select {
		case <-time.After(joinPoll):
		case <-late:
			err = fmt.Errorf("worker %s was started, but has not joined in %s; check that it gets this name and the cluster's settings", name, p.deadline())
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil && ctx.Err() == nil {
		err = errors.Join(err, p.stop(ctx, name))
	}
	return name, err
}

// Stop releases a worker that has left the cluster.
func (p *Provisioner) Stop(ctx context.Context, name string) error {
	if !p.Owns(name) {
		return fmt.Errorf("worker %s was not started by the provisioner", name)
	}
	if !p.claim(name) {
		return nil // whoever has it stops it, unless it joins again
	}
	defer p.release(name)
	return p.stop(ctx, name)
}

// Sweep stops, until the context ends, each worker that may be running and has been absent for the deadline: one that
// was lost, that could not be stopped before, or that an earlier leader may have started.
func (p *Provisioner) Sweep(ctx context.Context, present func() []string) {
	seen := map[string]time.Time{} // when each was last present, or tried
	for number := 1; number <= p.Limit && p.Program != ""; number++ {
		seen[nameOf(number)] = time.Now()
	}
	for ticks := time.Tick(p.deadline() / 50); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		for _, name := range slices.DeleteFunc(present(), func(name string) bool { return !p.Owns(name) }) {
			seen[name] = time.Now()
			p.note(name, false)
		}
		for _, name := range slices.Sorted(maps.Keys(seen)) {
			if time.Since(seen[name]) >= p.deadline() && !p.isStopped(name) && !slices.Contains(present(), name) {
				if err := p.Stop(ctx, name); err != nil && ctx.Err() == nil {
					p.Log.Warn("a provisioned worker may still be running", "worker", name, "cause", err)
				}
				seen[name] = time.Now()
			}
		}
	}
}

func (p *Provisioner) deadline() time.Duration { return cmp.Or(p.Deadline, defaultDeadline) }

func (p *Provisioner) stop(ctx context.Context, name string) error {
	err := p.run(ctx, "stop", name)
	p.note(name, err == nil)
	return err
}

func (p *Provisioner) note(name string, stopped bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	put(&p.stopped, name, stopped)
}

func (p *Provisioner) isStopped(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stopped[name]
}

// claimNew takes the first free name, or none if there is no room.
func (p *Provisioner) claimNew(present []string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.room(present) == 0 {
		return ""
	}
	for number := 1; ; number++ {
		if name := nameOf(number); !p.busy[name] && !slices.Contains(present, name) {
			put(&p.busy, name, true)
			put(&p.stopped, name, false)
			return name
		}
	}
}

func (p *Provisioner) claim(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	free := !p.busy[name]
	put(&p.busy, name, true)
	return free
}

func (p *Provisioner) release(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.busy, name)
}

func put(set *map[string]bool, name string, is bool) {
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[name] = is
}
