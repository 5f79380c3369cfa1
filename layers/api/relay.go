package api

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"
)

// holderHeader tells the leader whom a standby has let in.
const holderHeader = "Qm-Holder"

// Relay answers for a host in a cluster: from its own backend while it leads, and else from the leader's.
// Each host checks its callers' tokens itself, and the leader takes a standby's word for who they are.
type Relay struct {
	// Patience is how long a request waits for a leader.
	Patience time.Duration

	mu      sync.Mutex
	own     *destination
	leader  *destination
	changed chan struct{} // closed when one of the two is set
}

// destination is good until its context ends, which also ends the requests that went to it.
type destination struct {
	ctx     context.Context
	backend Backend
	routes  func() http.Handler
	dial    func(context.Context) (net.Conn, error)
}

func (d *destination) stands() bool { return d != nil && d.ctx.Err() == nil }

// Lead has a backend answer until ctx ends.
func (r *Relay) Lead(ctx context.Context, backend Backend) {
	r.set(&r.own, &destination{ctx: ctx, backend: backend, routes: sync.OnceValue(backend.routes)})
}

// Follow passes requests on to another host's ServeStandbys until ctx ends.
func (r *Relay) Follow(ctx context.Context, dial func(context.Context) (net.Conn, error)) {
	r.set(&r.leader, &destination{ctx: ctx, dial: dial})
}

func (r *Relay) set(which **destination, to *destination) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if *which = to; r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

func (r *Relay) destinations() (own, leader *destination, changed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.own, r.leader, r.changed
}

// ServeStandbys answers what other hosts pass on, until the listener is closed. Only they may be able to reach that.
func (r *Relay) ServeStandbys(listener net.Listener) {
	server := http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var holder Holder
		if json.Unmarshal([]byte(request.Header.Get(holderHeader)), &holder) != nil {
			refuse(w)
			return
		}
		r.serve(w, request.WithContext(context.WithValue(request.Context(), holderKey{}, holder)), false)
	})}
	_ = server.Serve(listener) // it says that the listener is closed
	_ = server.Close()
}

// routes leaves to this host's own routes what depends on its tokens.
func (r *Relay) routes(local http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle(prefix+"/links", local)
	mux.Handle(prefix+"/session", local)
	mux.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) { r.serve(w, request, true) })
	return mux
}

func (r *Relay) serve(w http.ResponseWriter, request *http.Request, mayPassOn bool) {
	waiting, stop := context.WithTimeout(request.Context(), r.Patience)
	defer stop()
	for waiting.Err() == nil {
		own, leader, changed := r.destinations()
		if own.stands() {
			own.answer(own.routes(), w, request)
			return
		}
		if mayPassOn && leader.stands() {
			dialling, stop := leader.bound(waiting)
			conn, err := leader.dial(dialling)
			if stop(); err == nil {
				defer conn.Close()
				leader.answer(proxyOver(conn), w, request)
				return
			}
		}
		select {
		case <-changed:
		case <-waiting.Done():
		}
	}
	writeProblem(w, http.StatusServiceUnavailable, "no leader answers; see that a host runs, and can reach ZooKeeper and NATS")
}

func (d *destination) bound(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(d.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

func (d *destination) answer(handler http.Handler, w http.ResponseWriter, request *http.Request) {
	ctx, stop := d.bound(request.Context())
	defer stop()
	handler.ServeHTTP(w, request.WithContext(ctx))
}

func proxyOver(conn net.Conn) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: "leader"})
			holder, _ := json.Marshal(holderOf(r.In.Context())) // of plain strings
			r.Out.Header.Set(holderHeader, string(holder))
			r.Out.Header.Del("Authorization")
		},
		Transport: &http.Transport{
			DisableKeepAlives: true, DisableCompression: true,
			DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0), // of streams that a caller or the leader has ended
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			writeProblem(w, http.StatusServiceUnavailable, "the leader went away before it answered, and may or may not have done that; try again")
		},
	}
}

// health holds for a standby, whom a restart would not help.
func (r *Relay) health(ctx context.Context) (wrong string) {
	if own, _, _ := r.destinations(); own.stands() {
		return own.backend.health(ctx)
	}
	return ""
}

// readiness holds for a standby that knows a leader.
func (r *Relay) readiness(ctx context.Context) (wrong string) {
	switch own, leader, _ := r.destinations(); {
	case own.stands():
		return own.backend.readiness(ctx)
	case leader.stands():
		return ""
	}
	return "no host leads"
}
