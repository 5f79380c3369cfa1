package clustertest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"
)

// ErrNoZooKeeper says that ZooKeeper or Java is not installed.
var ErrNoZooKeeper = errors.New("this needs Java and ZooKeeper: install Debian's zookeeper, or name its jars in ZOOKEEPER_CLASSPATH")

const debianJar = "/usr/share/java/zookeeper.jar"

// Sessions expire on a tick, so a short one keeps their timeouts exact.
const zooKeeperConfig = `dataDir=data
clientPortAddress=%s
clientPort=%s
tickTime=100
minSessionTimeout=1000
maxSessionTimeout=120000
maxClientCnxns=0
preAllocSize=1024
admin.enableServer=false
`

// ZooKeeper is a single server, which grants session timeouts from 1 s to 2 min.
type ZooKeeper struct {
	*Process
	Address string
	ports   ports
}

// StartZooKeeper starts a server in a new folder under dir, and returns once it serves.
func StartZooKeeper(dir string) (*ZooKeeper, error) {
	classpath := cmp.Or(os.Getenv("ZOOKEEPER_CLASSPATH"), debianJar)
	java, noJava := exec.LookPath("java")
	if _, noJar := os.Stat(debianJar); noJava != nil || noJar != nil && classpath == debianJar {
		return nil, ErrNoZooKeeper
	}
	z := &ZooKeeper{}
	addresses, err := z.ports.take(1)
	if err != nil {
		return nil, err
	}
	z.Address = addresses[0]
	host, port, _ := net.SplitHostPort(z.Address)
	z.Process, err = configured(dir, "zookeeper", "zoo.cfg", fmt.Sprintf(zooKeeperConfig, host, port),
		java, "-Xmx64m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Dzookeeper.jmx.log4j.disable=true", "-cp", classpath, "org.apache.zookeeper.server.ZooKeeperServerMain", "zoo.cfg")
	if err != nil {
		return nil, err
	}
	if err := z.Restart(); err != nil {
		z.Close()
		return nil, err
	}
	return z, nil
}

// Restart starts the server again with its data, if it was killed, and returns once it serves.
func (z *ZooKeeper) Restart() error {
	if err := z.Start(); err != nil {
		return err
	}
	return z.Await(z.serves)
}

func (z *ZooKeeper) serves() error {
	conn, err := net.DialTimeout("tcp", z.Address, time.Second)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = io.WriteString(conn, "srvr")
	if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), "Mode: standalone") {
		return fmt.Errorf("it answers %q", answer)
	}
	return nil
}

// Close kills the server for good.
func (z *ZooKeeper) Close() {
	z.Kill()
	z.ports.release()
}
