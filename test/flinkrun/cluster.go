package flinkrun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// frugal suits a JVM that mostly waits.
var frugal = []string{"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"}

// defaults keep a cluster on loopback, small, and quick to report and to rescale. The sizes are
// those that Flink's start scripts would work out.
const defaults = `
jobmanager.rpc.address=127.0.0.1
jobmanager.bind-host=127.0.0.1
taskmanager.host=127.0.0.1
taskmanager.bind-host=127.0.0.1
rest.address=127.0.0.1
rest.bind-address=127.0.0.1
web.submit.enable=false
security.delegation.tokens.enabled=false
cluster.registration.error-delay=500ms
pekko.ask.timeout=2min
pekko.startup-timeout=2min

jobmanager.scheduler=adaptive
jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling=0s
metrics.fetcher.update-interval=500ms
web.refresh-interval=500ms

taskmanager.numberOfTaskSlots=6
taskmanager.cpu.cores=2
taskmanager.memory.task.heap.size=256m
taskmanager.memory.task.off-heap.size=0b
taskmanager.memory.framework.heap.size=128m
taskmanager.memory.framework.off-heap.size=128m
taskmanager.memory.managed.size=16m
taskmanager.memory.network.min=16m
taskmanager.memory.network.max=16m
taskmanager.memory.jvm-metaspace.size=256m
taskmanager.memory.jvm-overhead.min=192m
taskmanager.memory.jvm-overhead.max=192m
`

// Cluster is a JobManager and a TaskManager, each a process.
type Cluster struct {
	// Address is that of the REST API.
	Address string

	java      Java
	port      string
	processes []*exec.Cmd
	ended     chan error
}

// Start returns once the cluster has slots. Each option is NAME=VALUE. The port "0" picks a free one.
func (j Java) Start(ctx context.Context, port string, options ...string) (*Cluster, error) {
	ports, err := freePorts(port, "0")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Address: "http://127.0.0.1:" + ports[0], java: j, port: ports[0], ended: make(chan error, 2)}
	own := []string{"rest.port=" + ports[0], "jobmanager.rpc.port=" + ports[1], "execution.checkpointing.dir=file://" + j.Dir + "/checkpoints"}
	arguments := []string{"--configDir", j.Dir}
	for _, option := range append(append(strings.Fields(defaults), own...), options...) {
		arguments = append(arguments, "-D", option)
	}
	err = errors.Join(
		os.WriteFile(filepath.Join(j.Dir, "config.yaml"), []byte("{}\n"), 0o600),
		c.start("org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint", arguments),
		c.start("org.apache.flink.runtime.taskexecutor.TaskManagerRunner", arguments),
	)
	for err == nil && !c.hasSlots(ctx) {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case err = <-c.ended:
			c.ended <- err
		case <-time.After(200 * time.Millisecond):
		}
	}
	if err != nil {
		c.Stop()
		return nil, fmt.Errorf("Flink has not started: %w", err) //nolint:staticcheck // a name
	}
	return c, nil
}

// freePorts tries each port, and replaces "0" by one that is free.
func freePorts(wanted ...string) (ports []string, err error) {
	for _, port := range wanted {
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

func (c *Cluster) start(class string, arguments []string) error {
	var output strings.Builder
	process := c.java.Command(frugal, class, arguments...)
	process.Stdout, process.Stderr = &output, &output
	if err := process.Start(); err != nil {
		return err
	}
	c.processes = append(c.processes, process)
	go func() { c.ended <- errors.Join(process.Wait(), fmt.Errorf("%s has ended\n%s", class, &output)) }()
	return nil
}

func (c *Cluster) hasSlots(ctx context.Context) bool {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, c.Address+"/overview", nil) // the address is ours
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var overview struct {
		Slots int `json:"slots-total"`
	}
	return json.NewDecoder(response.Body).Decode(&overview) == nil && overview.Slots > 0
}

// Submit runs a class that takes Flink's options as its last arguments, and submits a job.
func (c *Cluster) Submit(class string, arguments ...string) error {
	arguments = append(arguments, "execution.target=remote", "rest.address=127.0.0.1", "rest.port="+c.port)
	if output, err := c.java.Command(frugal, class, arguments...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", class, err, output)
	}
	return nil
}

// Stop kills the processes, and returns once they have gone.
func (c *Cluster) Stop() {
	for _, process := range c.processes {
		_ = process.Process.Kill() // it may have ended
	}
	for range c.processes {
		<-c.ended
	}
	c.processes = nil
}
