package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// recordBytes is the mean of what a record of tally takes on its way to a task (id, key, time) and back (with n and by).
const recordBytes = (25 + 41) / 2

// flows sets the records that cross between two workers against those that bare JetStream carries. Each
// record of the pipeline crosses twice: to its task, and back.
func (c contest) flows() error {
	return c.withRig("fast", func(r *rig) error {
		if err := r.addWorker(8); err != nil {
			return err
		}
		bare, err := openBare(r.NATS)
		if err != nil {
			return err
		}
		defer bare.close()
		fmt.Printf("%6s %16s %16s %12s %8s\n", "tasks", "pipeline M/s", "crossings M/s", "bare M/s", "ratio")
		for _, tasks := range []int{1, 2, 4} {
			var ours, theirs, ratios []float64
			for range c.rounds {
				err := r.order(r.Hosts[0], "start p", fmt.Sprint("scale p/work ", tasks), "migrate p/work w2")
				rate, rateErr := r.rate(3 * time.Second)
				err = errors.Join(err, rateErr, r.order(r.Hosts[0], "stop p"))
				messages, bareErr := bare.rate(1024*recordBytes, 3*time.Second)
				if err = errors.Join(err, bareErr); err != nil {
					return err
				}
				ours, theirs, ratios = append(ours, rate), append(theirs, 1024*messages), append(ratios, 2*rate/(1024*messages))
			}
			fmt.Printf("%6d %16.2f %16.2f %12.2f %8.2f\n", tasks, measure.Median(ours)/1e6, 2*measure.Median(ours)/1e6, measure.Median(theirs)/1e6, measure.Median(ratios))
		}
		small, err := bare.rate(256, 3*time.Second)
		fmt.Printf("bare, with messages of 256 bytes: %.0f a second\n", small)
		return err
	})
}

// workers gives each of up to 8 workers one task of slow, which takes 2 ms a record and no processor.
func (c contest) workers() error {
	return c.withRig("slow", func(r *rig) error {
		bare, err := openBare(r.NATS)
		if err != nil {
			return err
		}
		defer bare.close()
		fmt.Printf("%8s %12s %12s %14s\n", "workers", "records/s", "of linear", "messages/s")
		var one float64
		for _, count := range []int{1, 2, 4, 6, 8} {
			for len(r.Workers) < count && err == nil {
				err = r.addWorker(1)
			}
			err = errors.Join(err, r.order(r.Hosts[0], fmt.Sprint("scale p/work ", count), "migrate p/work"))
			stored, began := bare.flowMessages(), time.Now()
			rate, rateErr := r.rate(8 * time.Second)
			if err = errors.Join(err, rateErr); err != nil {
				return err
			}
			one = cmp.Or(one, rate)
			fmt.Printf("%8d %12.0f %12.2f %14.0f\n", count, rate, rate/one/float64(count), float64(bare.flowMessages()-stored)/time.Since(began).Seconds())
		}
		err = r.order(r.Hosts[0], "stop p")
		stored, began := bare.flowMessages(), time.Now()
		time.Sleep(5 * time.Second)
		fmt.Printf("at rest: %.1f messages a second for each worker\n", float64(bare.flowMessages()-stored)/time.Since(began).Seconds()/8)
		return err
	})
}

// failover kills a process, and times until commands work or records flow again.
func (c contest) failover() error {
	fmt.Printf("the session timeout is %v\n", sessionTimeout)
	took := map[string][]float64{}
	losses := []string{"a worker with a task", "a NATS server", "the home", "the leader"}
	for range c.rounds {
		if err := c.withRig("slow", func(r *rig) error {
			first, second := r.Hosts[0], r.Hosts[1]
			err := errors.Join(r.addWorker(1), r.addWorker(1), r.order(first, "migrate p/work w2"))
			lose := func(what string, p *clustertest.Process, mended func() error) {
				time.Sleep(time.Second)
				began := time.Now()
				if p.Kill(); err == nil {
					time.Sleep(300 * time.Millisecond) // for the answers that are under way
					err = mended()
				}
				took[what] = append(took[what], time.Since(began).Seconds())
			}
			flows := func() error { return r.awaitFlow(first) }
			lose(losses[0], r.Workers[1], flows)
			err = errors.Join(err, r.order(first, "migrate p/work w3"))
			server, findErr := r.NATS.Leader(busiestLane(r.NATS))
			if err = errors.Join(err, findErr); err != nil {
				return err
			}
			lose(losses[1], server, flows)
			err = errors.Join(err, r.NATS.Restart())
			lose(losses[2], r.Workers[0], func() error { return errors.Join(r.awaitHome(first, "w3"), flows()) })
			lose(losses[3], first, func() error { return second.Await(func() error { return r.order(second, "set p/work delay=1ms") }) })
			return err
		}); err != nil {
			return err
		}
	}
	for _, what := range losses {
		fmt.Printf("%-22s %5.1f s, at most %.1f\n", what, measure.Median(took[what]), slices.Max(took[what]))
	}
	return nil
}

func (r *rig) awaitHome(host *clustertest.Process, worker string) error {
	return host.Await(func() error {
		status, err := r.status(host)
		for _, m := range status.Machines {
			if m.Name == worker && len(m.Homes) > 0 && status.Pipelines["p"].State == "started" {
				return nil
			}
		}
		return errors.Join(err, errors.New("the pipeline has not moved"))
	})
}
