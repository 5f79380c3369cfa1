// Command soak runs a host under a load that rises and falls, while an operator meddles with it.
// It fails if the host's use of anything grows, or a result is wrong. `make soak` runs it, on Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// Every cycle is alike: a burst, and then a calm in which the policy takes its remedies back.
const (
	cycle      = 2 * time.Minute
	burstFrom  = 5 * time.Second
	burstUntil = 35 * time.Second
	// From restFrom on the operator does nothing, and the samples that are compared are taken.
	restFrom = 95 * time.Second

	// In the first cycles the forecasts and profiles fill up, and with them the buffers in which they are saved.
	warmUpCycles = 10
	leastCycles  = warmUpCycles + 3
)

func main() {
	length := flag.Duration("for", time.Hour, "how long to run")
	binaries := flag.String("bin", "bin", "the `folder` of qmd and qmctl")
	flag.Parse()
	if *length < leastCycles*cycle {
		fmt.Fprintf(os.Stderr, "-for must be at least %v, to have cycles to compare\n", leastCycles*cycle)
		os.Exit(2)
	}
	if err := run(*binaries, int(*length/cycle)); err != nil {
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
	fmt.Println("All is flat, and the results are right.")
}

// run leaves its folder behind if it fails.
func run(binaries string, cycles int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "qm-soak")
	if err != nil {
		return err
	}
	fmt.Printf("%d cycles of %v, in %s\n", cycles, cycle, dir)
	if err := soak(ctx, &host{dir: dir}, binaries, cycles); err != nil {
		return fmt.Errorf("%w\nThe project and the host's log are in %s", err, dir)
	}
	return os.RemoveAll(dir)
}

func soak(ctx context.Context, h *host, binaries string, cycles int) error {
	orders, messages := newOrders(h), newMessages(h)
	defer messages.receiver.Close()
	operator := &operator{host: h, model: model{cycles: cycles, receiver: messages.receiver.URL}}
	if err := errors.Join(h.install(binaries), orders.rotate(), operator.saveModel()); err != nil {
		return err
	}
	if err := h.start(ctx); err != nil {
		return err
	}
	defer h.kill()

	clock := clock{began: time.Now(), cycles: cycles}
	meter := &meter{host: h, series: map[string]bool{}}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return clock.every(running, 500*time.Millisecond, orders.write) })
	group.Go(func() error { return clock.every(running, 2*time.Second, messages.post) })
	group.Go(func() error { return clock.every(running, sampleEvery, meter.sample) })
	group.Go(func() error { return operator.work(running, clock) })
	if err := group.Wait(); err != nil {
		return err
	}
	return errors.Join(judge(os.Stdout, meter.rests), checkResults(ctx, h, clock, orders, messages))
}

// moment is the time since the soak began.
type moment time.Duration

func (m moment) cycle() int           { return int(time.Duration(m) / cycle) }
func (m moment) phase() time.Duration { return time.Duration(m) % cycle }

// either returns what holds at this moment.
func (m moment) either(calm, burst int) int {
	if m.phase() >= burstFrom && m.phase() < burstUntil {
		return burst
	}
	return calm
}

type clock struct {
	began  time.Time
	cycles int
}

func (c clock) length() time.Duration { return time.Duration(c.cycles) * cycle }

func (c clock) await(ctx context.Context, m moment) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(time.Until(c.began.Add(time.Duration(m)))):
		return nil
	}
}

// every calls a function at each step until the end. If it falls behind, it catches up.
func (c clock) every(ctx context.Context, step time.Duration, do func(context.Context, moment) error) error {
	for m := moment(0); m < moment(c.length()); m += moment(step) {
		if err := c.await(ctx, m); err != nil {
			return err
		}
		if err := do(ctx, m); err != nil {
			return fmt.Errorf("after %v: %w", time.Duration(m), err)
		}
	}
	return nil
}
