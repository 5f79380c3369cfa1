package clustertest

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const natsServers = 3

// The servers drop one that is paused within 4 s. They are patient with clients, so that a paused
// host or worker finds its connection open, as it may in the field.
var natsConfig = template.Must(template.New("").Parse(`server_name: {{.Name}}
listen: {{.Clients}}
http: {{.Monitor}}
jetstream { store_dir: data, sync_interval: always, max_memory_store: 1GB, max_file_store: 64GB }
{{define "security"}}{{with .Security}}
tls { cert_file: "{{.CA}}", key_file: "../key.pem", ca_file: "{{.CA}}", timeout: 10 }
authorization { user: "{{.User}}", password: "{{.Password}}", timeout: 10 }
{{end}}{{end}}{{template "security" .}}
cluster {
  name: qm
  listen: {{.Peers}}
  routes: [{{range .Routes}} "nats://{{with $.Security}}{{.User}}:{{.Password}}@{{end}}{{.}}",{{end}} ]
  ping_interval: "1s"
  ping_max: 3
  no_advertise: true # or a client would find its way round a relay
  {{template "security" .}}
}
`))

// Security is what secure servers ask of their clients and of one another.
type Security struct {
	// CA is the file of a self-signed certificate for loopback, and Key its key in PEM form.
	CA, Key        string
	User, Password string
}

// NATS is three clustered servers with JetStream, which sync every write.
type NATS struct {
	Servers []*Process
	// URL names all of them, between commas.
	URL string
	// Security is nil unless they are secure.
	Security *Security

	monitors []string
	ports    ports
}

// natsServer builds the server that go.mod names, or finds it in Go's cache.
var natsServer = sync.OnceValues(func() (string, error) {
	var complaint strings.Builder
	build := exec.Command("go", "tool", "-n", "nats-server")
	build.Stderr = &complaint
	path, err := build.Output()
	if err != nil {
		return "", fmt.Errorf("go tool nats-server: %w\n%s", err, &complaint)
	}
	return strings.TrimSpace(string(path)), nil
})

// StartNATS starts the servers in new folders under dir, and returns once they can hold a stream
// with three replicas. The working directory must be within this module. Security may be nil.
func StartNATS(dir string, security *Security) (*NATS, error) {
	n := &NATS{Security: security}
	err := n.configure(dir)
	if err == nil {
		err = n.Restart()
	}
	if err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

func (n *NATS) configure(dir string) error {
	program, err := natsServer()
	if err != nil {
		return err
	}
	addresses, err := n.ports.take(3 * natsServers)
	if err != nil {
		return err
	}
	groups := slices.Collect(slices.Chunk(addresses, natsServers))
	clients, routes, monitors := groups[0], groups[1], groups[2]
	n.URL, n.monitors = "nats://"+strings.Join(clients, ",nats://"), monitors
	for i := range natsServers {
		name := fmt.Sprint("nats", i+1)
		var config strings.Builder
		if err := natsConfig.Execute(&config, map[string]any{
			"Name": name, "Clients": clients[i], "Monitor": monitors[i], "Peers": routes[i], "Routes": routes, "Security": n.Security,
		}); err != nil {
			return err
		}
		server, err := configured(dir, name, "nats.conf", config.String(), program, "-c", "nats.conf")
		if err != nil {
			return err
		}
		n.Servers = append(n.Servers, server)
	}
	if n.Security == nil {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, "key.pem"), []byte(n.Security.Key), 0o600)
}

// Restart starts those servers again that were killed, with their data, and returns once all three
// have caught up. None may be paused.
func (n *NATS) Restart() error {
	for _, server := range n.Servers {
		if err := server.Start(); err != nil {
			return err
		}
	}
	for i, server := range n.Servers {
		if err := server.Await(func() error { return healthy(n.monitors[i]) }); err != nil {
			return err
		}
	}
	return n.Servers[0].Await(n.replicates)
}

func healthy(monitor string) error {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get("http://" + monitor + "/healthz")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("/healthz: %s", response.Status)
	}
	return nil
}

// replicates makes a stream, as servers call themselves healthy before their leader knows them all.
func (n *NATS) replicates() error {
	return n.ask(func(ctx context.Context, js jetstream.JetStream) error {
		probe := jetstream.StreamConfig{Name: "clustertest", Replicas: natsServers, Storage: jetstream.MemoryStorage}
		if _, err := js.CreateStream(ctx, probe); err != nil {
			return err
		}
		return js.DeleteStream(ctx, probe.Name)
	})
}

// Leader returns the server that leads a stream, whose loss hurts it most.
func (n *NATS) Leader(stream string) (leader *Process, err error) {
	err = n.ask(func(ctx context.Context, js jetstream.JetStream) error {
		s, err := js.Stream(ctx, stream)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(n.Servers, func(p *Process) bool { return p.Name == s.CachedInfo().Cluster.Leader })
		if i < 0 {
			return fmt.Errorf("the stream %s has no leader", stream)
		}
		leader = n.Servers[i]
		return nil
	})
	return leader, err
}

func (n *NATS) ask(question func(context.Context, jetstream.JetStream) error) error {
	conn, err := n.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	return question(ctx, js)
}

// Connect returns a signed-in connection that leaves a dead or paused server for another. The caller closes it.
func (n *NATS) Connect(more ...nats.Option) (*nats.Conn, error) {
	options := []nats.Option{nats.MaxReconnects(-1), nats.ReconnectWait(100 * time.Millisecond), nats.PingInterval(time.Second)}
	if s := n.Security; s != nil {
		options = append(options, nats.RootCAs(s.CA), nats.UserInfo(s.User, s.Password))
	}
	return nats.Connect(n.URL, append(options, more...)...)
}

// Close kills the servers for good.
func (n *NATS) Close() {
	for _, server := range n.Servers {
		server.Kill()
	}
	n.ports.release()
}
