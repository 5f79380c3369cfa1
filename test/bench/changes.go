package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// change is the milliseconds for which output stalled, and those until the change was in force, in each round.
type change struct{ stalls, delays []float64 }

func (c *change) add(stall, delay time.Duration) {
	c.stalls, c.delays = append(c.stalls, 1000*stall.Seconds()), append(c.delays, 1000*delay.Seconds())
}

// changes is W4: a keyed counter is rescaled from one task to two, and switched, under load.
func (c contest) changes() error {
	fmt.Printf("%-26s %9s %15s %12s %12s\n", "W4", "stall ms", "range", "of Flink's", "in force ms")
	for _, load := range []struct{ rate, keys int }{{50_000, 500}, {500_000, 1_000_000}} {
		flink, err := c.rescaleFlink(load.rate, load.keys)
		if err != nil {
			return err
		}
		scaled, switched, err := c.changeHost(load.rate, load.keys)
		if err != nil {
			return err
		}
		for i, r := range []change{flink, scaled, switched} {
			fmt.Printf("%-26s %9.1f %15s %12.3f %12.0f\n", fmt.Sprint(load.keys, " keys: ", []string{"Flink", "rescale", "switch"}[i]), measure.Median(r.stalls),
				fmt.Sprintf("%.1f–%.1f", slices.Min(r.stalls), slices.Max(r.stalls)), measure.Median(r.stalls)/measure.Median(flink.stalls), measure.Median(r.delays))
		}
	}
	return nil
}

func (c contest) rescaleFlink(rate, keys int) (result change, err error) {
	peer, err := c.startFlink("Rescaler", strconv.Itoa(rate), strconv.Itoa(keys), c.dir)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, peer.close()) }()
	for round := -c.warmUps; round < c.rounds; round++ {
		var stall, delay time.Duration
		if err := errors.Join(peer.ask("2", &stall, &delay), peer.ask("1", new(0), new(0))); err != nil {
			return result, err
		}
		if round >= 0 {
			result.add(stall, delay)
		}
	}
	return result, nil
}

func (c contest) changeHost(rate, keys int) (scaled, switched change, err error) {
	h, err := startLive(c.qmd, rate, keys, 0)
	if err != nil {
		return scaled, switched, err
	}
	defer func() { err = errors.Join(err, h.close()) }()
	measure := func(into *change, there, back string) error {
		time.Sleep(time.Second + rand.N(time.Second)) // at any point between two checkpoints
		h.longestGap.Store(0)
		delay, err := h.order(there)
		time.Sleep(200 * time.Millisecond)
		into.add(time.Duration(h.longestGap.Load()), delay)
		if err == nil {
			_, err = h.order(back)
		}
		return err
	}
	for round := 0; round < c.rounds && err == nil; round++ {
		err = errors.Join(measure(&scaled, "scale p/work 2", "scale p/work 1"), measure(&switched, "switch p/work fast", "switch p/work slow"))
	}
	return scaled, switched, err
}

// commands compares a command given at rest with one given behind a full queue, at 5 ms a record.
func (c contest) commands() error {
	orders := [][2]string{
		{"scale p/work 2", "scale p/work 1"}, {"set p/work delay=6ms", "set p/work delay=5ms"}, {"shed p/work nth 9", "shed p/work off"}, {"migrate p/work", "migrate p/work"},
	}
	var times [2][]change
	for i, rate := range []int{5, 50_000} {
		h, err := startLive(c.qmd, rate, 5, 5*time.Millisecond)
		if err != nil {
			return err
		}
		times[i] = make([]change, len(orders))
		for turn := 0; turn < 3*c.rounds*len(orders) && err == nil; turn++ {
			time.Sleep(100*time.Millisecond + rand.N(50*time.Millisecond))
			var delay time.Duration
			if delay, err = h.order(orders[turn%len(orders)][0]); err == nil {
				times[i][turn%len(orders)].add(0, delay)
				_, err = h.order(orders[turn%len(orders)][1])
			}
		}
		if err = errors.Join(err, h.close()); err != nil {
			return err
		}
	}
	fmt.Printf("%-26s %12s %18s\n", "command", "at rest, ms", "behind a queue, ms")
	for i, order := range orders {
		fmt.Printf("%-26s %12.1f %18.1f\n", order[0], measure.Median(times[0][i].delays), measure.Median(times[1][i].delays))
	}
	return nil
}
