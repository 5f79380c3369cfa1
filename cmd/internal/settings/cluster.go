package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/spec"
)

// Cluster is the settings of a host or a worker in a cluster.
type Cluster struct {
	ZooKeeper        []string // none on one machine
	ZooKeeperAccount string
	NATSURL          string
	Replicas         int
	SessionTimeout   time.Duration
	Name             string
	Slots            int
	// Devices are those that a worker offers, by name, with an address or "" for the model's.
	Devices map[string]string
	// FilesOn names the worker with a pipeline's files. Under "" is that of all other pipelines.
	FilesOn        map[string]string
	Provisioner    string
	ProvisionLimit int
}

// Clustered reports whether the process is part of a cluster.
func (c Cluster) Clustered() bool { return len(c.ZooKeeper) > 0 }

// FilesOf returns the worker with a pipeline's files, or "" if none is named.
func (c Cluster) FilesOf(pipeline string) string { return cmp.Or(c.FilesOn[pipeline], c.FilesOn[""]) }

// ForWorkers spells, as variables, the settings that a worker needs to join this host's cluster. None is a secret.
func (s Settings) ForWorkers() (variables []string) {
	for name, value := range map[string]any{
		"zookeeper": strings.Join(s.ZooKeeper, ","), "nats_url": s.NATSURL, "nats_prefix": s.NATSPrefix,
		"replicas": s.Replicas, "session_timeout": s.SessionTimeout, "checkpoint_interval": s.Checkpoints,
	} {
		variables = append(variables, fmt.Sprint(envName(name), "=", value))
	}
	return variables
}

var declaredForCluster = spec.Params{
	{Name: "zookeeper", Type: spec.StringParam, Doc: "`servers` of ZooKeeper, with commas; makes this process part of a cluster"},
	{Name: "zookeeper_account", Type: spec.StringParam, Doc: "`account` with which to sign in to ZooKeeper"},
	{Name: "nats_url", Type: spec.StringParam, Doc: "`URLs` of the cluster's NATS servers, with commas; the default of store_url"},
	{Name: "replicas", Type: spec.IntParam, Default: "3", Min: "1", Max: "5", Doc: "`number` of NATS servers that keep a copy of each of the cluster's streams"},
	{Name: "session_timeout", Type: spec.DurationParam, Default: "10s", Min: "500ms", Max: "10m", Doc: "`time` of silence after which a host or a worker counts as lost"},
	{Name: "name", Type: spec.StringParam, Doc: "`name` of this host or worker in the cluster (default: the machine's)"},
	{Name: "slots", Type: spec.IntParam, Min: "1", Max: "65536", Doc: "`number` of tasks that a worker offers to run (default: its cores)"},
	{Name: "devices", Type: spec.StringParam, Doc: "`devices` that a worker offers, each NAME or NAME=ADDRESS, with commas"},
	{Name: "files_on", Type: spec.StringParam, Doc: "`worker` that has the files of file connectors; by pipeline as in w1,bars=w2"},
	{Name: "provisioner", Type: spec.PathParam, Doc: "`program` that starts and releases workers"},
	{Name: "provision_limit", Type: spec.IntParam, Default: "2", Min: "0", Max: "1000", Doc: "greatest `number` of workers that the provisioner may have running"},
}

func readCluster(values spec.Values) (c Cluster, err error) {
	c = Cluster{
		ZooKeeper: items(values["zookeeper"].Text), ZooKeeperAccount: values["zookeeper_account"].Text,
		NATSURL: strings.Join(items(values["nats_url"].Text), ","), Replicas: int(values["replicas"].Int()),
		SessionTimeout: values["session_timeout"].Duration(), Name: values["name"].Text,
		Slots:       cmp.Or(int(values["slots"].Int()), runtime.GOMAXPROCS(0)),
		Provisioner: values["provisioner"].Text, ProvisionLimit: int(values["provision_limit"].Int()),
	}
	if c.Devices, err = readDevices(values["devices"].Text); err != nil {
		return c, err
	}
	if c.FilesOn, err = readFilesOn(values["files_on"].Text); err != nil || !c.Clustered() {
		return c, err
	}
	for _, server := range c.ZooKeeper {
		if _, _, err := net.SplitHostPort(server); strings.ContainsAny(server, "/@ ") || err != nil && strings.Contains(server, ":") {
			return c, errors.New("zookeeper: write each server as HOST or HOST:PORT, with commas between them; the root is nats_prefix, and credentials are in zookeeper_account")
		}
	}
	if c.NATSURL == "" {
		return c, errors.New("zookeeper is set, but nats_url is not; a cluster needs both")
	}
	if c.Name == "" {
		host, _ := os.Hostname() // without one, the check below asks for a name
		c.Name, _, _ = strings.Cut(host, ".")
	}
	return c, checkMachineName("name", c.Name)
}

func checkMachineName(setting, name string) error {
	if len(name) > 63 || !oneWord.MatchString(name) {
		return fmt.Errorf("%s: %q cannot name a machine; use up to 63 of a-z, A-Z, 0-9, _ and -", setting, name)
	}
	return nil
}

func readDevices(text string) (map[string]string, error) {
	devices := map[string]string{}
	for _, item := range items(text) {
		name, address, addressed := cutPair(item)
		if _, twice := devices[name]; twice || name == "" || addressed && address == "" {
			return nil, fmt.Errorf("devices: cannot use %q; name each device once, as NAME or NAME=ADDRESS", item)
		}
		devices[name] = address
	}
	return devices, nil
}

func readFilesOn(text string) (map[string]string, error) {
	workers := map[string]string{}
	for _, item := range items(text) {
		pipeline, worker, paired := cutPair(item)
		if !paired {
			pipeline, worker = "", item
		}
		if workers[pipeline] != "" {
			return nil, fmt.Errorf("files_on: both %s and %s would have the same files; write one WORKER, and PIPELINE=WORKER for each exception", workers[pipeline], worker)
		}
		if err := checkMachineName("files_on", worker); err != nil {
			return nil, err
		}
		workers[pipeline] = worker
	}
	return workers, nil
}

func cutPair(item string) (key, value string, found bool) {
	key, value, found = strings.Cut(item, "=")
	return strings.TrimSpace(key), strings.TrimSpace(value), found
}

func items(text string) (list []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, item)
		}
	}
	return list
}
