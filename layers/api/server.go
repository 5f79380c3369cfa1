package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"
)

const (
	maxHeaderBytes = 16 << 10
	headerTimeout  = 10 * time.Second
	idleTimeout    = time.Minute
	// closeGrace lets the reply to a command go out when that command ends the host's work.
	closeGrace = 2 * time.Second
)

// Server serves the API to callers that have a token.
type Server struct {
	listener net.Listener
	url      string
	http     *http.Server
}

// Listen opens the port. Requests wait until Serve is called.
func Listen(address string, access Access, backend Backend) (*Server, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: write it as in 127.0.0.1:7070, with port 0 for any free one", address)
	}
	if !isLoopback(host) && access.Certificates == nil {
		return nil, fmt.Errorf("will not listen on %q: without TLS the API stays on loopback; set tls_cert and tls_key, or listen as in 127.0.0.1:7070", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	url := "http://" + listener.Addr().String()
	if access.Certificates != nil {
		listener, url = tls.NewListener(listener, &tls.Config{Certificates: access.Certificates}), "https://"+listener.Addr().String()
	}
	backend.links = &links{access: access}
	// Many runs are over before anyone asks, so the routes are built on the first request.
	routes := sync.OnceValue(backend.routes)
	mux := http.NewServeMux()
	backend.serveConsole(mux)
	for _, p := range backend.probes() {
		mux.Handle("GET "+p.path, p)
	}
	mux.Handle("/", access.admitting(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Content-Type", "application/json") // no body is anything else, though curl -d calls it a form
		routes().ServeHTTP(w, r)
	}))
	return &Server{listener, url, &http.Server{
		Handler: http.NewCrossOriginProtection().Handler(mux), MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(access.log().Handler(), slog.LevelDebug), // strangers must not fill the log
	}}, nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// URL returns where the server listens.
func (s *Server) URL() string { return s.url }

// Serve answers requests until Close.
func (s *Server) Serve() error {
	if err := s.http.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Close frees the port, after a short wait for the requests in progress.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	_ = s.listener.Close() // in case it was never served
}
