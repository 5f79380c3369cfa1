package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// operator does to a host all that people do, the same in each cycle.
type operator struct {
	*host
	model model
	cycle int
	saves int
}

type chore struct {
	phase time.Duration
	do    func(context.Context) error
}

func (o *operator) chores() []chore {
	const s = time.Second
	run := func(lines ...string) func(context.Context) error {
		return func(ctx context.Context) error { return o.qmctl(ctx, lines...) }
	}
	return []chore{
		{0 * s, run("switch shed/work slow")}, // the pin leaves the policy nothing but to shed
		{2 * s, o.saveScript},
		{8 * s, o.listen},
		{14 * s, run("scale orders/totals 3", "scale market/pairs 2")},
		{20 * s, o.killPlugin("scaled", "work")},
		{23 * s, run("status", "explain scaled/work", "decisions --all", "forecast orders", "dead")},
		{28 * s, run("stop orders", "start orders")},
		{36 * s, o.apply},
		{39 * s, o.replay},
		{43 * s, run("trace market/pairs on", "migrate market/pairs", "disable tactic note --for 5s")},
		{48 * s, run("scale orders/totals 1", "scale market/pairs 1", "release orders", "release market")},
		{54 * s, o.killPlugin("market", "pairs")},
		{58 * s, o.saveScript},
		{62 * s, run("rollback", "reload", "shadow scripts", "tap orders/totals -n 1", "shadow off")},
		{72 * s, o.apply},
		{82 * s, o.browse},
		// The policy has gone back by now, unless a stall of the machine has taught it that slow will never do.
		{85 * s, run("switch scaled/work slow", "switch switched/work slow", "release scaled", "release switched")},
		{88 * s, o.takeLetters},
	}
}

func (o *operator) work(ctx context.Context, c clock) error {
	for o.cycle = range c.cycles {
		for _, chore := range o.chores() {
			due := time.Duration(o.cycle)*cycle + chore.phase
			if err := c.await(ctx, moment(due)); err != nil {
				return err
			}
			if err := chore.do(ctx); err != nil {
				return fmt.Errorf("after %v: %w", due, err)
			}
		}
	}
	return nil
}

func (o *operator) saveModel() error { return o.write("qm.yaml", o.model.String()) }

// apply changes one pipeline, and adds or removes another.
func (o *operator) apply(ctx context.Context) error {
	o.model.guest = !o.model.guest
	o.model.threshold = 0.5 - o.model.threshold
	if err := o.saveModel(); err != nil {
		return err
	}
	return o.qmctl(ctx, "apply")
}

// saveScript makes a revision that the host has not seen, with a test for it to run.
func (o *operator) saveScript(context.Context) error {
	o.saves++
	return errors.Join(
		o.write("scripts/samples.lua", fmt.Sprintf(scriptText, 100+o.saves)),
		o.write("scripts/samples_test.yaml", fmt.Sprintf(scriptTestText, 100+o.saves)))
}

// listen opens streams of records, reads none of them, and drops them.
func (o *operator) listen(ctx context.Context) error {
	ctx, drop := context.WithTimeout(ctx, 5*time.Second)
	defer drop()
	for _, node := range []string{"scaled/work", "orders/kept", "orders/src", "orders/out", "market/pairs"} {
		if _, err := o.Tap(ctx, node, "", ""); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}

// replay leaves in the midst of one.
func (o *operator) replay(ctx context.Context) error {
	ticket := fmt.Sprint("cycle", o.cycle)
	if _, err := call(ctx, http.MethodPut, o.address+"/api/v1/pipelines/orders/replays/kept/"+ticket, o.token, `{"speed": 1}`); err != nil {
		return err
	}
	ctx, drop := context.WithTimeout(ctx, 3*time.Second)
	defer drop()
	_, err := o.ReadReplay(ctx, "orders/kept", ticket)
	<-ctx.Done()
	return err
}

// browse asks for what the console does.
func (o *operator) browse(ctx context.Context) error {
	_, err := o.Link(ctx)
	for _, path := range []string{"history?series=scaled/work:load", "policy", "tactics", "design", "pipelines", "observables"} {
		_, failed := o.get(ctx, "/api/v1/"+path)
		err = errors.Join(err, failed)
	}
	return err
}

func (o *operator) killPlugin(pipeline, node string) func(context.Context) error {
	return func(ctx context.Context) error {
		// A status may name a process that has just ended.
		return eventually(ctx, func() error {
			status, err := o.Status(ctx)
			if err != nil {
				return err
			}
			pids := status.Pipelines[pipeline].Nodes[node].PIDs
			if len(pids) == 0 || !slices.Contains(measure.Children(o.cmd.Process.Pid), pids[0]) {
				return fmt.Errorf("%s/%s has no process", pipeline, node)
			}
			return syscall.Kill(pids[0], syscall.SIGKILL)
		})
	}
}

// takeLetters moves the dead letters away. They are results, which the host never removes.
func (o *operator) takeLetters(context.Context) error {
	files, err := filepath.Glob(o.path(".qm/dead/*.jsonl"))
	for _, file := range files {
		err = errors.Join(err, os.Rename(file, o.path(fmt.Sprintf("letters/%d-%s", o.cycle, filepath.Base(file)))))
	}
	return err
}
