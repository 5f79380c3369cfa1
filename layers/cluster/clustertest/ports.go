package clustertest

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
)

// ports hands out loopback addresses that stay free while their server is down. They lie below the
// range from which Linux serves port 0 and outgoing connections, and a UDP socket of the same number
// keeps other rigs off them.
type ports []io.Closer

func (p *ports) take(n int) (addresses []string, err error) {
	const lowest, count, attempts = 20000, 12000, 100
	for range attempts {
		address := fmt.Sprint("127.0.0.1:", lowest+rand.IntN(count))
		if err = p.reserve(address); err == nil {
			addresses = append(addresses, address)
		}
		if len(addresses) == n {
			return addresses, nil
		}
	}
	return nil, fmt.Errorf("no free port on loopback: %w", err)
}

func (p *ports) reserve(address string) error {
	marker, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	*p = append(*p, marker)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}

func (p *ports) release() {
	for _, marker := range *p {
		marker.Close()
	}
}
