package keeper

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

func addresses(servers []string) (all []string, err error) {
	if len(servers) == 0 {
		return nil, errors.New("no ZooKeeper server is named")
	}
	for _, server := range servers {
		address := zk.FormatServers([]string{strings.TrimSpace(server)})[0]
		host, port, _ := net.SplitHostPort(address)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.ContainsAny(host, "/@ ") {
			return nil, fmt.Errorf("%q is not the address of a ZooKeeper server, such as zk1:2181", server)
		}
		all = append(all, address)
	}
	return all, nil
}

// rota tries the servers in turn. The client's own looks their names up only once, fails if one is
// unknown, and rests for a second before it returns to the server that it has just lost.
type rota struct {
	servers     []string
	turn, tries int
	connected   time.Time
}

func (r *rota) Init(servers []string) error {
	r.servers = servers
	return nil
}

func (r *rota) Len() int { return len(r.servers) }

func (r *rota) Connected() { r.connected = time.Now() }

// Next rests after two rounds, as it takes one try to learn of an expiry and one for a new session.
func (r *rota) Next() (server string, rest bool) {
	if !r.connected.IsZero() && time.Since(r.connected) > time.Second {
		r.tries = 0
	}
	r.connected = time.Time{}
	if r.tries++; r.tries > 2*len(r.servers) {
		r.tries, rest = 1, true
	}
	r.turn = (r.turn + 1) % len(r.servers)
	return r.servers[r.turn], rest
}

func (k *Keeper) dial(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, timeout)
	if err != nil {
		return nil, err
	}
	return &impatient{Conn: conn, handshake: k.timeout() / time.Duration(len(k.config.Servers))}, nil
}

// impatient shortens the wait for a server's first answer. The client would give a hung server
// almost seven session timeouts, while others are ready.
type impatient struct {
	net.Conn
	handshake time.Duration
}

func (c *impatient) SetReadDeadline(deadline time.Time) error {
	if c.handshake > 0 {
		deadline, c.handshake = time.Now().Add(c.handshake), 0
	}
	return c.Conn.SetReadDeadline(deadline)
}

// clientLog takes the client's messages, the only place where it tells the timeout that was granted.
type clientLog struct{ *Keeper }

func (k clientLog) Printf(format string, args ...any) {
	if k.life.Err() != nil {
		return
	}
	message := fmt.Sprintf(format, args...)
	k.config.Log.Debug("ZooKeeper's client: " + message)
	var session, milliseconds int64
	if _, err := fmt.Sscanf(message, "authenticated: id=%d, timeout=%d", &session, &milliseconds); err != nil {
		return
	}
	if granted := time.Duration(milliseconds) * time.Millisecond; k.granted.Swap(int64(granted)) != int64(granted) {
		k.config.Log.Warn("ZooKeeper grants another session timeout; see its minSessionTimeout and maxSessionTimeout",
			"asked", k.config.SessionTimeout, "granted", granted)
	}
}
