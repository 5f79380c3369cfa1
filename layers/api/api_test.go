package api_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
)

const token = "open-sesame"

func serve(t *testing.T, orders chan<- command.Order) (url string, client *api.Client) {
	server, err := api.Listen("127.0.0.1:0", api.Access{Token: token}, api.Backend{
		Model: func() *model.Model { return &model.Model{} },
		Observe: func(context.Context, ...string) (*observe.Snapshot, error) {
			return &observe.Snapshot{Pipelines: []observe.Pipeline{{Name: "p", Nodes: []observe.Node{{Name: "work"}}}}}, nil
		},
		Decisions: func(_ context.Context, q engine.DecisionQuery) ([]engine.Decision, error) {
			return []engine.Decision{{Subject: q.Subject, ID: int64(q.Limit)}}, nil
		},
		Order: func(_ context.Context, order command.Order) (command.Outcome, error) {
			if order.Command.Op == command.Scale {
				return command.Outcome{Result: command.Rejected, Reason: "too many"}, nil
			}
			orders <- order
			return command.Outcome{Result: command.Applied}, nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve() }()
	t.Cleanup(server.Close)
	if client, err = api.NewClient(server.URL(), token); err != nil {
		t.Fatal(err)
	}
	return server.URL(), client
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestEveryPathWantsTheToken(t *testing.T) {
	url, _ := serve(t, nil)
	for _, path := range []string{"status", "tactics", "decisions", "commands", "openapi.json", "nothing"} {
		for _, authorization := range []string{"", "Bearer ", "Bearer " + token + "x", token} {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/api/v1/"+path, nil)
			request.Header.Set("Authorization", authorization)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			response.Body.Close()
			if response.StatusCode != http.StatusUnauthorized {
				t.Errorf("%s with %q: %s", path, authorization, response.Status)
			}
		}
	}
}

// Neither call opens a connection or a port.
func TestTokenStaysOnLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "host.invalid:0"} {
		_, err := api.Listen(address, api.Access{Token: token}, api.Backend{})
		expectError(t, err, "stays on loopback")
	}
	_, err := api.NewClient("http://host.invalid:7070", token)
	expectError(t, err, "without TLS")
}

func TestCommandArrivesAsTyped(t *testing.T) {
	orders := make(chan command.Order, 1)
	_, client := serve(t, orders)
	_, err := client.Command(t.Context(), api.CommandRequest{
		Command: []string{"set", "p/work", `query=a b="c" <d>`}, Reason: "why not", For: "90s",
	})
	want := command.Order{
		Command: command.Command{Op: command.Set, Subject: "p/work", Name: "query", Value: `a b="c" <d>`},
		By:      "administrator", Reason: "why not", For: 90 * time.Second,
	}
	if err != nil {
		t.Fatal(err)
	}
	if got := <-orders; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRefusalsCarryTheirReason(t *testing.T) {
	_, client := serve(t, nil)
	for want, request := range map[string]api.CommandRequest{
		"rejected: too many":     {Command: []string{"scale", "p/work", "9"}},
		`did you mean "scale"?`:  {Command: []string{"scael"}},
		"write it with a unit":   {Command: []string{"disable", "tactic", "x"}, For: "5"},
		"body.command: expected": {Command: []string{}},
		"too large":              {Command: []string{"set", "p/work", "x=" + strings.Repeat("x", 100<<10)}},
	} {
		_, err := client.Command(t.Context(), request)
		expectError(t, err, want)
	}
}

func TestDecisionsOfAMisspeltSubjectAreAnError(t *testing.T) {
	_, client := serve(t, nil)
	got, err := client.Decisions(t.Context(), engine.DecisionQuery{Subject: "p/work", Limit: 7})
	if err != nil || len(got) != 1 || got[0].Subject != "p/work" || got[0].ID != 7 {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err = client.Decisions(t.Context(), engine.DecisionQuery{Subject: "p/wrok", Limit: 7})
	expectError(t, err, `did you mean "work"?`)
}
