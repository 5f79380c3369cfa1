package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

type (
	process  = clustertest.Process
	settings = clustertest.Settings
)

const (
	sessionTimeout = 3 * time.Second
	// patience is for what must happen, however busy the machine is.
	patience = 90 * time.Second
)

// cluster is a project on its own ZooKeeper and NATS. All of it ends with the test.
type cluster struct {
	*testing.T
	*clustertest.Cluster
	project string
	// silent are the hosts that are paused, and so not asked.
	silent []*process
}

// newCluster has no host or worker yet. Its test runs beside the others.
func newCluster(t *testing.T, newNATS func(testing.TB) *clustertest.NATS) *cluster {
	t.Parallel()
	c := &cluster{T: t, project: t.TempDir(), Cluster: &clustertest.Cluster{
		ZooKeeper: clustertest.NewZooKeeper(t), Dir: t.TempDir(), QMD: filepath.Join(binaries, "qmd"),
		Settings: settings{"session_timeout": sessionTimeout.String(), "checkpoint_interval": "1s", "files_on": "w1"},
	}}
	c.must(build())
	c.NATS = newNATS(t)
	t.Cleanup(c.end)
	return c
}

func (c *cluster) end() {
	for _, p := range c.Members() {
		p.Kill()
		if _, race, raced := strings.Cut(p.Log(), "WARNING: DATA RACE"); raced {
			c.Errorf("%s has a data race:%s", p.Name, race)
		}
	}
	if c.Failed() {
		for _, p := range c.Members() {
			c.Logf("%s printed:\n%s", p.Name, p.Tail(60))
		}
	}
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) write(name, text string) {
	c.Helper()
	path := filepath.Join(c.project, name)
	c.must(os.MkdirAll(filepath.Dir(path), 0o755))
	c.must(os.WriteFile(path, []byte(text), 0o644))
}

func (c *cluster) addHost(name string, own settings) *process {
	c.Helper()
	host, err := c.AddHost(name, c.project, own)
	c.must(err)
	return host
}

func (c *cluster) addWorker(name string, own settings) *process {
	c.Helper()
	worker, err := c.AddWorker(name, "", own)
	c.must(err)
	return worker
}

// populate adds hosts h1 and h2, and workers from w1 on with so many slots.
func (c *cluster) populate(slots ...int) {
	for i, n := range slots {
		c.addWorker(fmt.Sprint("w", i+1), settings{"slots": n})
	}
	c.addHost("h1", nil)
	c.addHost("h2", nil)
}

// start starts the hosts and workers that do not run, and returns once the cluster is whole.
func (c *cluster) start() api.Status {
	c.Helper()
	for _, p := range slices.Concat(c.Workers, c.Hosts) {
		c.must(p.Start())
	}
	return c.awaitWhole()
}

func (c *cluster) awaitWhole() api.Status {
	c.Helper()
	return c.awaitStatus("every host, worker and pipeline is there", func(s api.Status) bool {
		for _, p := range s.Pipelines {
			if p.State != observe.Started {
				return false
			}
		}
		absent := func(w *process) bool { return !machine(s, w.Name).Open() }
		return len(s.Pipelines) > 0 && len(s.Cluster.Standbys) == len(c.Hosts)-1 && s.Cluster.Trouble == "" && !slices.ContainsFunc(c.Workers, absent)
	})
}

func (c *cluster) named(name string) *process {
	c.Helper()
	at := slices.IndexFunc(c.Members(), func(p *process) bool { return p.Name == name })
	if at < 0 {
		c.Fatalf("no host or worker is called %q", name)
	}
	return c.Members()[at]
}

// qmctl runs a command line in the folder of a host or worker.
func (c *cluster) qmctl(in *process, line string) (string, error) {
	ctx, cancel := context.WithTimeout(c.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(binaries, "qmctl"), strings.Fields(line)...)
	cmd.Dir = in.Dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("qmctl %s at %s: %w: %s", line, in.Name, errors.Join(err, ctx.Err()), output)
	}
	return string(output), err
}

// lapse is in the answers to a command that has met an expiry, which a busy machine can bring about unasked.
var lapse = regexp.MustCompile(`give it again|try again|out of touch|no leader answers|was lost meanwhile`)

// order gives the leader a command that must succeed.
func (c *cluster) order(line string) (output string) {
	c.Helper()
	c.await(line+" succeeds", func() bool {
		var err error
		if output, err = c.qmctl(c.leader(), line); err != nil && lapse.MatchString(output) {
			c.Log(err)
			return false
		}
		c.must(err)
		return true
	})
	return output
}

// client is much cheaper than qmctl, and so is what the tests poll with.
func client(host *process) (*api.Client, error) {
	address, noAddress := os.ReadFile(filepath.Join(host.Dir, ".qm/address"))
	token, noToken := os.ReadFile(filepath.Join(host.Dir, ".qm/token"))
	if err := errors.Join(noAddress, noToken); err != nil {
		return nil, err
	}
	return api.NewClient(strings.TrimSpace(string(address)), strings.TrimSpace(string(token)))
}

// send gives a host a command, and does not wait for the answer.
func (c *cluster) send(host *process, command string) <-chan error {
	c.Helper()
	asker, err := client(host)
	c.must(err)
	answer := make(chan error, 1)
	go func() {
		_, err := asker.Command(c.Context(), api.CommandRequest{Command: strings.Fields(command)})
		answer <- err
	}()
	return answer
}

func (c *cluster) answer(to <-chan error) error {
	c.Helper()
	c.await("a command is answered", func() bool { return len(to) > 0 })
	return <-to
}

// status returns the answer of the host with the highest epoch, among those that lead and do not just pass it on.
func (c *cluster) status() (latest api.Status, found bool) {
	for _, host := range c.Hosts {
		asker, err := client(host)
		if err != nil || !host.Runs() || slices.Contains(c.silent, host) {
			continue
		}
		ctx, cancel := context.WithTimeout(c.Context(), 5*time.Second)
		s, err := asker.Status(ctx)
		cancel()
		if err == nil && s.Cluster != nil && s.Cluster.Leader == host.Name && (!found || s.Cluster.Epoch > latest.Cluster.Epoch) {
			latest, found = s, true
		}
	}
	return latest, found
}

func (c *cluster) leader() *process {
	c.Helper()
	return c.named(c.awaitStatus("a host leads", func(s api.Status) bool { return s.Cluster.Trouble == "" }).Cluster.Leader)
}

func (c *cluster) await(what string, holds func() bool) {
	c.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			var status string
			if s, found := c.status(); found {
				status, _ = c.qmctl(c.named(s.Cluster.Leader), "status")
			}
			c.Fatalf("still waiting until %s\n%s", what, status)
		}
	}
}

func (c *cluster) awaitStatus(what string, holds func(api.Status) bool) (status api.Status) {
	c.Helper()
	c.await(what, func() (found bool) {
		status, found = c.status()
		return found && holds(status)
	})
	return status
}

func machine(s api.Status, name string) observe.Machine {
	m, _ := (&observe.Resources{Machines: s.Machines}).Machine(name) // one that is gone is not open
	return m
}

func home(s api.Status, pipeline string) string {
	for _, m := range s.Machines {
		if slices.Contains(m.Homes, pipeline) {
			return m.Name
		}
	}
	return ""
}

func work(s api.Status, pipeline string) api.NodeStatus { return s.Pipelines[pipeline].Nodes["work"] }
