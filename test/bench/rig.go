package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

const (
	sessionTimeout = 4 * time.Second
	clusterModel   = `
adaptation: {shipped: false}
pipelines:
  p:
    nodes:
      src: {source: sequence, with: {keys: 5000}}
      work: {from: src, family: tally, algorithm: %s, parallelism: {min: 1, max: 8}}
      out: {from: work, sink: discard}
`
)

// rig is a cluster that runs tally flat out, with no policy to change it.
type rig struct {
	clustertest.Cluster
}

// withRig starts two hosts, and the pipeline's home w1, and stops all after use.
func (c contest) withRig(algorithm string, use func(*rig) error) (err error) {
	dir, err := os.MkdirTemp("", "qm-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := &rig{clustertest.Cluster{Dir: dir, QMD: c.qmd, Settings: clustertest.Settings{"session_timeout": sessionTimeout.String()}}}
	if r.ZooKeeper, err = clustertest.StartZooKeeper(dir); err != nil {
		return err
	}
	defer r.ZooKeeper.Close()
	if r.NATS, err = clustertest.StartNATS(dir, nil); err != nil {
		return err
	}
	defer r.NATS.Close()
	defer func() {
		for _, member := range r.Members() {
			member.Kill()
		}
	}()

	project := filepath.Join(dir, "project")
	err = errors.Join(os.Mkdir(project, 0o700), os.WriteFile(filepath.Join(project, "qm.yaml"), fmt.Appendf(nil, clusterModel, algorithm), 0o600))
	for _, name := range []string{"h1", "h2"} {
		var host *clustertest.Process
		if err == nil {
			host, err = r.AddHost(name, project, nil)
		}
		if err = errors.Join(err, host.Start()); err == nil {
			err = host.Await(func() error { _, err := r.status(host); return err })
		}
	}
	if err == nil {
		err = r.addWorker(1)
	}
	if err == nil {
		err = r.awaitFlow(r.Hosts[0])
	}
	if err != nil {
		return err
	}
	return use(r)
}

func (r *rig) addWorker(slots int) error {
	worker, err := r.AddWorker(fmt.Sprint("w", len(r.Workers)+1), "", clustertest.Settings{"slots": slots})
	if err = errors.Join(err, worker.Start()); err != nil {
		return err
	}
	return worker.Await(func() error {
		status, err := r.status(r.Hosts[0])
		if err == nil && len(status.Machines) < len(r.Workers) {
			return errors.New("it has not joined")
		}
		return err
	})
}

func (r *rig) status(host *clustertest.Process) (api.Status, error) {
	client, err := measure.ClientOf(host.Dir)
	if err != nil {
		return api.Status{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	return client.Status(ctx)
}

func (r *rig) order(host *clustertest.Process, commands ...string) error {
	client, err := measure.ClientOf(host.Dir)
	for _, text := range commands {
		if err == nil {
			_, err = client.Command(context.Background(), api.CommandRequest{Command: strings.Fields(text)})
		}
	}
	return err
}

// delivered returns the records that have reached the sink, and when.
func (r *rig) delivered(host *clustertest.Process) (int64, time.Time, error) {
	status, err := r.status(host)
	return status.Pipelines["p"].Nodes["out"].In, status.Time, err
}

// awaitFlow returns once more records have reached the sink than had when it was called.
func (r *rig) awaitFlow(host *clustertest.Process) error {
	before, _, err := r.delivered(host)
	return errors.Join(err, host.Await(func() error {
		now, _, err := r.delivered(host)
		if err == nil && now <= before {
			return errors.New("no records flow")
		}
		return err
	}))
}

// rate measures for some seconds, after one in which parcels find their size.
func (r *rig) rate(over time.Duration) (float64, error) {
	time.Sleep(time.Second)
	before, began, err := r.delivered(r.Hosts[0])
	time.Sleep(over)
	after, ended, laterErr := r.delivered(r.Hosts[0])
	return float64(after-before) / ended.Sub(began).Seconds(), errors.Join(err, laterErr)
}
