package line

import (
	"context"
	"net"
)

// listener takes the lines for one service.
type listener struct {
	exchange *Exchange
	service  string
	offered  chan net.Conn
	ctx      context.Context
	end      context.CancelFunc
}

// Listen takes the lines that are dialled for a service, until it is closed.
func (e *Exchange) Listen(service string) net.Listener {
	l := &listener{exchange: e, service: service, offered: make(chan net.Conn)}
	l.ctx, l.end = context.WithCancel(e.ctx)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listeners[service] = l
	return l
}

func (l *listener) offer(conn net.Conn) {
	select {
	case l.offered <- conn:
	case <-l.ctx.Done():
		_ = conn.Close() // it cannot fail
	}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.offered:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.end()
	l.exchange.mu.Lock()
	defer l.exchange.mu.Unlock()
	if l.exchange.listeners[l.service] == l {
		delete(l.exchange.listeners, l.service)
	}
	return nil
}

func (l *listener) Addr() net.Addr { return l }

// Network implements net.Addr.
func (*listener) Network() string { return "jetstream" }

func (l *listener) String() string { return l.exchange.ID + "/" + l.service }
