package keeper

import (
	"net"
	"sync"
)

// cable passes connections on to the scene's server. While it is pulled they stay open, and
// what is sent on them is held up.
type cable struct {
	net.Listener
	mu     sync.Mutex
	pulled chan struct{}
}

func newCable(s scene) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	c := &cable{Listener: listener}
	s.Cleanup(func() {
		c.plug()
		listener.Close()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", s.server.Address)
			if err != nil {
				near.Close()
				continue
			}
			go c.carry(near, far)
			go c.carry(far, near)
		}
	}()
	return c
}

func (c *cable) carry(from, to net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 4096); ; {
		n, err := from.Read(buffer)
		c.mu.Lock()
		pulled := c.pulled
		c.mu.Unlock()
		if pulled != nil {
			<-pulled
		}
		if err != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (c *cable) pull() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pulled = make(chan struct{})
}

func (c *cable) plug() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pulled != nil {
		close(c.pulled)
		c.pulled = nil
	}
}
