package api_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/api"
)

// These tables say who, beside the administrator, may do what. A route or command that they lack fails the tests.
const (
	nobody = ""
	staff  = "designer manager"
	all    = "designer manager application"
	// strangers need no token.
	strangers = "strangers"
)

var routeRoles = map[string]string{
	"GET /profile": staff, "POST /profile": "designer",
	"GET /healthz": strangers, "GET /readyz": strangers, "GET /metrics": staff, "GET /openapi.json": all,
	"GET /status": staff, "GET /policy": staff, "GET /tactics": staff, "GET /decisions": staff, "GET /explain": staff,
	"GET /forecasts": staff,
	"GET /dead":      "designer", "POST /publication": nobody, "POST /publication/missing": nobody, "PUT /publication/files/{sha256}": nobody,

	"GET /session": all, "POST /links": all,
	"GET /history": staff, "GET /observables": staff, "GET /cockpits": staff, "PUT /cockpits": staff, "DELETE /cockpits": staff,
	"GET /design": "designer", "PUT /design": "designer", "POST /design/review": "designer", "POST /design/prediction": "designer",
	"POST /commands": staff, "POST /resend": "designer", "POST /plugins": nobody, "POST /apply": "designer",

	"GET /pipelines": all, "GET /pipelines/{pipeline}": all, "POST /pipelines/{pipeline}/requests": all,
	"GET /pipelines/{pipeline}/results/{node}": all, "GET /pipelines/{pipeline}/taps/{node}": staff,

	"GET /scripts": staff, "GET /scripts/text": staff, "GET /scripts/vocabulary": staff,
	"POST /scripts/check": "manager", "POST /scripts/test": "manager", "POST /scripts/compare": "manager", "POST /scripts/save": "manager",
	"PUT /scripts/shadow": "manager", "DELETE /scripts/shadow": "manager",

	"GET /replays": all,
	"PUT /pipelines/{pipeline}/replays/{node}/{ticket}":         all,
	"GET /pipelines/{pipeline}/replays/{node}/{ticket}":         all,
	"DELETE /pipelines/{pipeline}/replays/{node}/{ticket}":      all,
	"POST /pipelines/{pipeline}/replays/{node}/{ticket}/pause":  all,
	"POST /pipelines/{pipeline}/replays/{node}/{ticket}/resume": all,
}

var commandRoles = map[string]string{
	"start p": "designer", "stop p": "designer",
	"switch p/work a": staff, "scale p/work 2": staff, "set p/work limit=1": staff, "migrate p/work": staff,
	"monitor p/work 1s": staff, "trace p/work on": staff, "release p/work": staff, "replay p/work t": staff,
	"shed p/work off": "manager", "enable tactic t": "manager", "disable tactic t": "manager", "freeze": "manager", "thaw": "manager",
	"settings a=1": "manager", "weights a=1": "manager", "reload": "manager", "rollback": "manager",
	"slots 4": nobody, "withdraw local": nobody, "restore local": nobody, "drain local": nobody, "provision": nobody,
	"shadow off": nobody, "set p/work path=x": nobody, "set p/work account=x": nobody,
}

// guarded is a server whose backend fails at everything but requests, with a token for each role.
type guarded struct {
	*testing.T
	url      string
	file     api.Tokens
	tokens   map[api.Role]string
	requests chan command.Order
}

func newGuarded(t *testing.T) guarded {
	g := guarded{T: t, file: api.Tokens{File: filepath.Join(t.TempDir(), "tokens.json")}, tokens: map[api.Role]string{}, requests: make(chan command.Order, 99)}
	limit := spec.Param{Name: "limit", Type: spec.IntParam, Max: "9"}
	work := &model.Node{Name: "work", Kind: observe.Family, Outputs: []spec.Port{{}}, Offers: spec.Params{limit}, Params: spec.Params{
		limit, {Name: "hidden", Type: spec.IntParam}, {Name: "path", Type: spec.PathParam}, {Name: "account", Type: spec.StringParam},
	}}
	backend := failingBackend()
	backend.Model = func() *model.Model {
		return &model.Model{Pipelines: []*model.Pipeline{{Name: "p", Nodes: []*model.Node{work}}}}
	}
	backend.Studio = failing[api.Studio]()
	backend.Request = func(_ context.Context, order command.Order) (command.Outcome, error) {
		g.requests <- order
		return command.Outcome{Result: command.Applied}, nil
	}
	server, err := api.Listen("127.0.0.1:0", api.Access{Token: token, Tokens: g.file}, backend)
	g.must(err)
	go func() { _ = server.Serve() }()
	t.Cleanup(server.Close)
	g.url = server.URL()
	for _, role := range api.Roles {
		g.tokens[role], err = g.file.Create(api.Holder{Name: "our-" + string(role), Role: role}, 0)
		g.must(err)
	}
	return g
}

func failingBackend() api.Backend { return failing[api.Backend]() }

func failing[T any]() (backend T) {
	for _, field := range reflect.ValueOf(&backend).Elem().Fields() {
		if kind := field.Type(); kind.Kind() == reflect.Func {
			field.Set(reflect.MakeFunc(kind, func([]reflect.Value) []reflect.Value {
				return []reflect.Value{reflect.Zero(kind.Out(0)), reflect.ValueOf(errors.New("not here"))}
			}))
		}
	}
	return backend
}

func (g guarded) must(err error) {
	g.Helper()
	if err != nil {
		g.Fatal(err)
	}
}

func (g guarded) call(token, method, path, body string) (status int, answer string) {
	g.Helper()
	request, err := http.NewRequestWithContext(g.Context(), method, g.url+path, strings.NewReader(body))
	g.must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	g.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	g.must(err)
	return response.StatusCode, string(text)
}

func (g guarded) expect(want int, role api.Role, path, body string) (answer string) {
	g.Helper()
	status, answer := g.call(g.tokens[role], http.MethodPost, "/api/v1"+path, body)
	if status != want {
		g.Errorf("%.99s: status %d, want %d: %.300s", body, status, want, answer)
	}
	return answer
}

func (g guarded) expectRoles(allowed, method, path, body string) {
	g.Helper()
	if status, _ := g.call("", method, path, body); (status == http.StatusUnauthorized) == (allowed == strangers) {
		g.Errorf("%s %s %s without a token: status %d", method, path, body, status)
	}
	for _, role := range api.Roles {
		may := allowed == strangers || role == api.Administrator || slices.Contains(strings.Fields(allowed), string(role))
		if status, _ := g.call(g.tokens[role], method, path, body); (status == http.StatusForbidden) == may || status == http.StatusUnauthorized {
			g.Errorf("%s %s %s as %s: status %d", method, path, body, role, status)
		}
	}
}

func TestEachRouteRefusesTheRolesThatItDoesNotDescribe(t *testing.T) {
	g := newGuarded(t)
	var description struct {
		Paths map[string]map[string]struct {
			Summary   string
			Security  []map[string][]string
			Responses map[string]any
		}
		Components struct {
			Schemas         map[string]any
			SecuritySchemes map[string]struct{ Scheme string }
		}
	}
	_, text := g.call(token, http.MethodGet, "/api/v1/openapi.json", "")
	g.must(json.Unmarshal([]byte(text), &description))
	if description.Components.SecuritySchemes["token"].Scheme != "bearer" {
		t.Error("the token is not described")
	}
	for _, reference := range regexp.MustCompile(`"#/components/schemas/([^"]*)"`).FindAllStringSubmatch(text, -1) {
		if description.Components.Schemas[reference[1]] == nil {
			t.Errorf("no schema %s", reference[1])
		}
	}
	described := 0
	for path, operations := range description.Paths {
		for method, op := range operations {
			described++
			method = strings.ToUpper(method)
			route := method + " " + strings.TrimPrefix(path, "/api/v1")
			allowed, decided := routeRoles[route]
			var stated []string
			for _, requirement := range op.Security {
				stated = append(stated, requirement["token"]...)
			}
			want := strings.Fields(allowed + " administrator")
			if allowed == strangers {
				want = nil
			}
			if !decided || !slices.Equal(stated, want) || op.Summary == "" || op.Responses["200"] == nil {
				t.Errorf("%s is for %v here (listed: %t), and described as %+v", route, want, decided, op)
			}
			g.expectRoles(allowed, method, strings.NewReplacer("{pipeline}", "p", "{node}", "work", "{ticket}", "t").Replace(path), "{}")
		}
	}
	if described != len(routeRoles) {
		t.Errorf("%d routes are described, of %d", described, len(routeRoles))
	}
}

func TestEachCommandRefusesTheOtherRoles(t *testing.T) {
	g, covered := newGuarded(t), map[command.Op]bool{}
	for text, allowed := range commandRoles {
		c, err := command.Parse(strings.Fields(text)...)
		g.must(err)
		covered[c.Op] = true
		body, _ := json.Marshal(api.CommandRequest{Command: c.Words()})
		g.expectRoles(allowed, http.MethodPost, "/api/v1/commands", string(body))
	}
	for _, syntax := range command.Syntaxes {
		if !covered[syntax.Op] {
			t.Errorf("nothing says who may give the command %s", syntax.Op)
		}
	}
}

func TestTokensAreHashedAndEndAtOnce(t *testing.T) {
	g := newGuarded(t)
	stored, err := os.ReadFile(g.file.File)
	g.must(err)
	if strings.Contains(string(stored), g.tokens[api.Manager]) {
		t.Error("the file shows a token")
	}
	g.expect(http.StatusServiceUnavailable, api.Manager, "/commands", `{"command": ["thaw"]}`)
	g.must(g.file.Revoke("our-manager"))
	g.expect(http.StatusUnauthorized, api.Manager, "/commands", `{"command": ["thaw"]}`)
	g.tokens[api.Manager], err = g.file.Create(api.Holder{Name: "brief", Role: api.Manager}, time.Nanosecond)
	g.must(err)
	g.expect(http.StatusUnauthorized, api.Manager, "/commands", `{"command": ["thaw"]}`)

	for want, holder := range map[string]api.Holder{
		"has a token already": {Name: "brief", Role: api.Manager}, "holder of .qm/token": {Name: "administrator", Role: api.Manager},
		"is no name": {Name: "a\nb", Role: api.Manager}, "the roles are": {Name: "ann", Role: "root"},
	} {
		_, err := g.file.Create(holder, 0)
		expectError(t, err, want)
	}
	g.must(os.WriteFile(g.file.File, stored[1:], 0o600))
	g.expect(http.StatusUnauthorized, api.Designer, "/commands", `{"command": ["stop", "p"]}`)
}

func TestACallerCannotSayWhoItIs(t *testing.T) {
	g := newGuarded(t)
	g.expect(http.StatusUnprocessableEntity, api.Manager, "/commands", `{"command": ["thaw"], "by": "ann"}`)
	g.expect(http.StatusUnprocessableEntity, api.Manager, "/commands", `{"command": ["thaw"], "reason": "x\n    by    operator ann"}`)
}

func TestARequestTouchesOnlyWhatIsOfferedAndIsLimited(t *testing.T) {
	g := newGuarded(t)
	const path = "/pipelines/p/requests"
	asking := func(node, parameter, value string) string {
		return fmt.Sprintf(`{"node": %q, "parameter": %q, "value": %q}`, node, parameter, value)
	}
	g.expect(http.StatusNotFound, api.Application, path, asking("other", "limit", "1"))
	g.expect(http.StatusNotFound, api.Application, path, asking("work", "hidden", "1"))
	g.expect(http.StatusUnprocessableEntity, api.Application, path, asking("work", "limit", "10"))
	g.expect(http.StatusOK, api.Application, path, asking("work", "limit", "+7"))
	if got := <-g.requests; got.Command.String() != "set p/work limit=7" || got.By != "our-application" || len(g.requests) > 0 {
		t.Errorf("the policy was asked %+v, and %d more", got, len(g.requests))
	}
	for status := 0; status != http.StatusTooManyRequests; {
		if status, _ = g.call(g.tokens[api.Application], http.MethodPost, "/api/v1"+path, asking("work", "limit", "1")); len(g.requests) > 50 {
			t.Fatal("there is no limit")
		}
	}
	g.expect(http.StatusOK, api.Designer, path, asking("work", "limit", "1"))
}

// Each request announces a gigabyte, and is answered although most of that never comes.
func TestWhatIsTooLargeIsRefusedBeforeItHasArrived(t *testing.T) {
	g := newGuarded(t)
	for want, rest := range map[int]string{
		http.StatusRequestEntityTooLarge:       "Authorization: Bearer " + token + "\r\n\r\n" + strings.Repeat(" ", 70<<10),
		http.StatusRequestHeaderFieldsTooLarge: "X-More: " + strings.Repeat("x", 40<<10),
		http.StatusUnauthorized:                "\r\n",
		http.StatusForbidden:                   "Authorization: Bearer " + g.tokens[api.Application] + "\r\n\r\n",
	} {
		connection, err := net.Dial("tcp", strings.TrimPrefix(g.url, "http://"))
		g.must(err)
		_, err = io.WriteString(connection, "POST /api/v1/commands HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000000\r\n"+rest)
		g.must(err)
		response, err := http.ReadResponse(bufio.NewReader(connection), nil)
		g.must(err)
		if response.StatusCode != want {
			t.Errorf("status %d, want %d", response.StatusCode, want)
		}
		g.must(connection.Close())
		_ = response.Body.Close()
	}
	g.expect(http.StatusBadRequest, api.Manager, "/commands", strings.Repeat("[", 30000)+strings.Repeat("]", 30000))
}
