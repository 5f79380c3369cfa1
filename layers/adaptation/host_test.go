package adaptation_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/qualimaster/qualimaster/bindings"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/adaptation"
)

func TestMain(m *testing.M) {
	bindings.ServeIfChild()
	goleak.VerifyTestMain(m)
}

var oneNode = &model.Model{Slots: 99, Tick: time.Second, ActionsPerMinute: 1_000_000, Pipelines: []*model.Pipeline{{Name: "p", Nodes: []*model.Node{
	{Name: "n", Kind: observe.Window, Parallelism: observe.Bounds{Min: 1, Desired: 1, Max: 99}},
}}}}

// sizeTo is a script that keeps the node at a size, given as a Lua expression on line 4.
func sizeTo(size string) string {
	return `local qm = require "qm"
qm.strategy "keep" { on = "tick", each = "node", tactics = { "resize" } }
qm.tactic "resize" { plan = function(plan, node)
  plan:scale(node, ` + size + `)
  qm.memory.resized = (qm.memory.resized or 0) + 1
end }
`
}

// host runs a loop with the real sandbox, and enacts its plans at once.
type host struct {
	*adaptation.Loop
	t      *testing.T
	config adaptation.Config
	stop   func()

	mu       sync.Mutex
	deployed *observe.Snapshot
	decided  []engine.Decision
	blind    error // what Observe fails with
	deaf     bool  // plans get no outcome
}

func compiler(t *testing.T) adaptation.Compiler {
	sandbox := bindings.NewSandbox()
	t.Cleanup(func() { sandbox.Close() })
	return func(scripts []engine.Script) (adaptation.Policy, error) {
		policy, err := sandbox.Compile(scripts)
		if err != nil {
			return nil, err
		}
		return policy, nil
	}
}

func newHost(t *testing.T) *host {
	dir := t.TempDir()
	h := &host{t: t, deployed: oneNode.Snapshot(observe.Started)}
	h.config = adaptation.Config{
		Model: oneNode, Scripts: adaptation.Folder{Dir: filepath.Join(dir, "scripts"), Shown: "scripts"},
		StateDir: filepath.Join(dir, ".qm"), Compile: compiler(t), Observe: h.observe, Enact: h.enact,
		Decided: func(d engine.Decision) { h.locked(func() { h.decided = append(h.decided, d) }) },
	}
	return h
}

func (h *host) start() *host {
	h.t.Helper()
	loop, err := adaptation.New(h.config)
	must(h.t, err)
	h.Loop = loop
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- loop.Run(ctx) }()
	h.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			h.t.Error(err)
		}
	})
	h.t.Cleanup(h.stop)
	return h
}

func (h *host) locked(do func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	do()
}

func (h *host) observe(context.Context, ...string) (*observe.Snapshot, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.deployed.Clone()
	s.Time = time.Now()
	s.Derive()
	return s, h.blind
}

func (h *host) enact(plan command.Plan) {
	h.mu.Lock()
	defer h.mu.Unlock()
	outcome := command.Outcome{Plan: plan.ID, Result: command.Applied}
	for _, c := range plan.Commands {
		if _, _, err := command.Apply(oneNode, h.deployed, c); err != nil {
			outcome.Result, outcome.Reason = command.Rejected, err.Error()
		}
	}
	if !h.deaf {
		h.Notify(event.Event{Kind: event.Outcome, Outcome: &outcome})
	}
}

func (h *host) tick() {
	s, _ := h.observe(h.t.Context())
	h.Tick(s)
}

// tickAndWait returns once the tick has been evaluated.
func (h *host) tickAndWait() {
	before := fmt.Sprint(h.Decisions(engine.DecisionQuery{NonActions: true}))
	h.tick()
	h.until("the tick is evaluated", func() bool { return fmt.Sprint(h.Decisions(engine.DecisionQuery{NonActions: true})) != before })
}

func (h *host) size() (tasks int) {
	h.locked(func() { tasks = h.deployed.Pipelines[0].Nodes[0].Parallelism })
	return tasks
}

func (h *host) problem() string {
	if err := h.Status().Error; err != nil {
		return *err
	}
	return ""
}

func (h *host) until(what string, holds func() bool) {
	h.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.t.Fatalf("waited in vain until %s; size %d, error %q", what, h.size(), h.problem())
		}
	}
}

func (h *host) untilSize(tasks int) {
	h.t.Helper()
	h.until(fmt.Sprint("the size is ", tasks), func() bool {
		all := h.Decisions(engine.DecisionQuery{Subject: "p"})
		return h.size() == tasks && len(all) > 0 && all[len(all)-1].Outcome != nil && all[len(all)-1].Commands[0] == fmt.Sprint("scale p/n ", tasks)
	})
}

func (h *host) order(text string) (command.Outcome, error) {
	c, err := command.Parse(strings.Fields(text)...)
	must(h.t, err)
	return h.Order(h.t.Context(), command.Order{Command: c, By: "ada", Reason: "a drill"})
}

func (h *host) do(text string) {
	h.t.Helper()
	if outcome, err := h.order(text); err != nil || outcome.Result != command.Applied {
		h.t.Fatalf("%s: %+v, %v", text, outcome, err)
	}
}

func (h *host) script(name string) string { return filepath.Join(h.config.Scripts.Dir, name) }

func (h *host) save(name, text string) *host {
	write(h.t, h.script(name), text)
	return h
}

func write(t *testing.T, file, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(text), 0o600))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mentions(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Fatalf("no %q in:\n%v", part, text)
		}
	}
}
