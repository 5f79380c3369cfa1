package api_test

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/layers/api"
)

func TestAStandbyFindsTheLeaderOfTheMoment(t *testing.T) {
	g := guarded{T: t}
	relay := &api.Relay{Patience: time.Minute}
	server, err := api.Listen("127.0.0.1:0", api.Access{Token: token}, api.Backend{Relay: relay})
	g.must(err)
	go func() { _ = server.Serve() }()
	defer server.Close()
	g.url = server.URL()
	client, err := api.NewClient(g.url, token)
	g.must(err)

	answering := func(name string, first func()) api.Backend {
		backend := failingBackend()
		backend.Model = func() *model.Model { return &model.Model{} }
		backend.Order = func(_ context.Context, order command.Order) (command.Outcome, error) {
			first()
			return command.Outcome{Result: command.Applied, Reason: name + " for " + order.By}, nil
		}
		return backend
	}
	expect := func(want string) {
		t.Helper()
		reply, err := client.Command(t.Context(), api.CommandRequest{Command: []string{"freeze"}})
		if err != nil {
			reply.Detail = err.Error()
		}
		if !strings.Contains(reply.Detail, want) {
			t.Errorf("got %q, want %q", reply.Detail, want)
		}
	}
	if status, _ := g.call("", "GET", "/readyz", ""); status != 503 {
		t.Errorf("without a leader it is ready: %d", status)
	}

	other := &api.Relay{Patience: time.Minute}
	lines, err := net.Listen("tcp", "127.0.0.1:0")
	g.must(err)
	defer lines.Close()
	go other.ServeStandbys(lines)
	other.Lead(t.Context(), answering("the other", func() {}))

	// The request begins while a dead host leads.
	dead, bury := context.WithCancel(t.Context())
	alive, depose := context.WithCancel(t.Context())
	defer depose()
	relay.Follow(dead, func(ctx context.Context) (net.Conn, error) {
		bury()
		relay.Follow(alive, func(context.Context) (net.Conn, error) { return net.Dial("tcp", lines.Addr().String()) })
		<-ctx.Done()
		return nil, ctx.Err()
	})
	expect("the other for admin")

	// One that the leader has had is not given to the next.
	answered := make(chan struct{})
	other.Lead(t.Context(), answering("the other", func() { depose(); <-answered }))
	expect("may or may not")
	close(answered)

	relay.Lead(t.Context(), answering("itself", func() {}))
	expect("itself for admin")
}
