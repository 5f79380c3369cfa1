package cluster

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
	"github.com/qualimaster/qualimaster/scripts"
)

// provisionLocally returns the example's provisioner, behind one that notes its calls in dir.
func (c *cluster) provisionLocally(dir string) (program string) {
	example, err := filepath.Abs("../../examples/cluster/provision-locally")
	c.must(err)
	program = filepath.Join(dir, "provision")
	script := fmt.Sprintf("#!/bin/sh\nexport PROVISIONER_DIR=%q\necho \"$@\" >> \"$PROVISIONER_DIR/calls\"\nexec %q \"$@\"\n", dir, example)
	c.must(os.WriteFile(program, []byte(script), 0o700))
	c.Cleanup(func() {
		c.must(exec.Command(program, "stop", "burst-1").Run())
		if log, _ := os.ReadFile(filepath.Join(dir, "burst-1/log")); c.Failed() {
			c.Logf("burst-1 printed:\n%s", log)
		}
	})
	return program
}

// The shipped policy runs, but gives a worker back sooner. Another leader does that than the one that asked for it.
func TestOverloadBurstsOntoAProvisionedWorker(t *testing.T) {
	dir := t.TempDir()
	c := newCluster(t, clustertest.NewNATS)
	shipped, err := fs.ReadFile(scripts.FS, "cluster.lua")
	c.must(err)
	c.write("scripts/cluster.lua", strings.Replace(string(shipped), `sustained = "60s"`, `sustained = "3s"`, 1))
	sink, out := c.inFile("peak", "w1")
	c.write("qm.yaml", "adaptation: {tick: 250ms}\npipelines:"+tallyPipeline("peak", 1, sink))
	c.Settings["provisioner"], c.Settings["provision_limit"] = c.provisionLocally(dir), 1
	c.populate(1)
	c.start()
	c.order("disable tactic switch_algorithm")

	c.order(fmt.Sprint("set peak/work delay=", 1500*time.Millisecond/rate)) // work for one and a half tasks
	c.awaitStatus("the new worker has tasks", func(s api.Status) bool { return machine(s, "burst-1").Provisioned && machine(s, "burst-1").Used > 0 })
	if shown := c.order("status"); !strings.Contains(shown, "available, provisioned") {
		t.Errorf("status does not show the worker:\n%s", shown)
	}

	c.order("set peak/work delay=1ms")
	c.leader().Stop()
	c.await("the worker is released", func() bool {
		calls, _ := os.ReadFile(filepath.Join(dir, "calls"))
		return string(calls) == "start burst-1\nstop burst-1\n"
	})
	c.awaitStatus("another may be started", func(s api.Status) bool { return len(s.Machines) == 1 && s.Cluster.MayProvision == 1 })
	if log, _ := os.ReadFile(filepath.Join(dir, "burst-1/log")); !strings.Contains(string(log), "has left") {
		t.Error("the worker has not left in good order")
	}
	c.expectExactlyOnce(out)
}
