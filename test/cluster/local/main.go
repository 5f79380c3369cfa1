// Local runs a project on a whole cluster on loopback, until Ctrl-C. Run it as make cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

const (
	folder = ".cluster"
	qmd    = "bin/qmd"
	qmctl  = "bin/qmctl"
)

const hints = `
Each has its folder and its log under %[1]s/. The files of file connectors are in %[1]s/w1/. Try, in another terminal:

  %[2]s -C %[1]s/host1 status
  %[2]s -C %[1]s/host1 top
  %[2]s -C %[1]s/host1 drain w3
  kill -9 %[3]d    # w2: its tasks go on elsewhere
  kill -9 %[4]d    # host1: host2 takes over, so ask that one meanwhile

What you end with kill -9 is started again after %[5]v. Ctrl-C stops them all.
`

const downtime = 15 * time.Second

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := errors.New("usage: make cluster [PROJECT=DIR]")
	if len(os.Args) == 2 {
		err = run(ctx, os.Args[1])
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, project string) (err error) {
	if faults, err := exec.Command(qmctl, "-C", project, "validate").CombinedOutput(); err != nil {
		return fmt.Errorf("%s%s cannot run: %w", faults, project, err)
	}
	lock, err := claimFolder()
	if err != nil {
		return err
	}
	defer lock.Close()

	c := &clustertest.Cluster{Dir: folder, Settings: clustertest.Settings{"files_on": "w1", "session_timeout": "4s"}}
	if c.QMD, err = filepath.Abs(qmd); err != nil {
		return err
	}
	fmt.Println("Starting ZooKeeper and NATS; the first time, nats-server has to be built.")
	if c.ZooKeeper, err = clustertest.StartZooKeeper(folder); err != nil {
		return err
	}
	defer c.ZooKeeper.Close()
	if c.NATS, err = clustertest.StartNATS(folder, nil); err != nil {
		return err
	}
	defer c.NATS.Close()
	defer stopMembers(c)
	if err := startMembers(ctx, c, project); err != nil || ctx.Err() != nil {
		return err
	}

	all := slices.Concat([]*clustertest.Process{c.ZooKeeper.Process}, c.NATS.Servers, c.Members())
	fmt.Printf("\n%s runs on ZooKeeper at %s and NATS at %s\n\n", project, c.ZooKeeper.Address, c.NATS.URL)
	for _, p := range all {
		fmt.Printf("  %-10s pid %d\n", p.Name, p.PID())
	}
	fmt.Printf(hints, folder, qmctl, c.Workers[1].PID(), c.Hosts[0].PID(), downtime)
	return supervise(ctx, all)
}

// claimFolder empties the folder, unless another cluster runs in it.
func claimFolder() (*flock.Flock, error) {
	lock := flock.New(folder + ".lock")
	if got, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !got {
		return nil, fmt.Errorf("a cluster already runs in %s; stop that one first", folder)
	}
	return lock, os.RemoveAll(folder)
}

func startMembers(ctx context.Context, c *clustertest.Cluster, project string) error {
	for i, files := range []string{project, "", ""} {
		worker, err := c.AddWorker(fmt.Sprint("w", i+1), files, clustertest.Settings{"slots": 4})
		if err == nil {
			err = worker.Start()
		}
		if err != nil {
			return err
		}
	}
	for _, name := range []string{"host1", "host2"} {
		host, err := c.AddHost(name, project, nil)
		if err == nil {
			err = host.Start()
		}
		if err == nil { // so that the first one leads
			err = host.Await(func() error { return answers(ctx, c.Hosts[0]) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func answers(ctx context.Context, host *clustertest.Process) error {
	if output, err := exec.CommandContext(ctx, qmctl, "-C", host.Dir, "status").CombinedOutput(); err != nil && ctx.Err() == nil {
		return errors.New(string(output))
	}
	return nil
}

// supervise starts again what has been killed, and leaves alone what has ended by itself, such as a drained worker.
func supervise(ctx context.Context, all []*clustertest.Process) error {
	ended := map[*clustertest.Process]time.Time{}
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		for _, p := range all {
			switch since, known := ended[p]; {
			case p.Runs():
			case !known && p.Wait() < 0:
				ended[p] = time.Now()
				fmt.Println(p.Name, "was killed")
			case !known:
				ended[p] = time.Now()
				fmt.Printf("%s has ended with status %d, and its log ends: %s\n", p.Name, p.Wait(), p.Tail(1))
			case p.Wait() < 0 && time.Since(since) > downtime:
				if err := p.Start(); err != nil {
					return err
				}
				delete(ended, p)
				fmt.Println(p.Name, "is started again, with pid", p.PID())
			}
		}
	}
	return nil
}

// stopMembers stops the standby first and the worker with the files last, so that little is taken over in vain.
func stopMembers(c *clustertest.Cluster) {
	fmt.Println("\nStopping.")
	for _, members := range [][]*clustertest.Process{c.Hosts, c.Workers} {
		for _, p := range slices.Backward(members) {
			p.Stop()
		}
	}
}
