package adaptation_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/layers/adaptation"
)

// crash returns a host that starts from the files as they are now, while this one still runs.
func (h *host) crash() *host {
	next := newHost(h.t)
	next.config.Scripts = h.config.Scripts
	must(h.t, os.CopyFS(next.config.StateDir, os.DirFS(h.config.StateDir)))
	return next
}

func TestDisablesPinsMemoryAndDecisionsOutlastACrash(t *testing.T) {
	h := newHost(t).save("a.lua", sizeTo("10 + (qm.memory.resized or 0)")).start()
	h.tick()
	h.untilSize(10)
	h.do("scale p/n 3")
	h.do("disable tactic resize")
	for _, name := range []string{".", "policy.json", "decisions.jsonl"} {
		if info, err := os.Stat(filepath.Join(h.config.StateDir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v, %v", name, info, err)
		}
	}

	h = h.crash().start()
	mentions(t, h.Decisions(engine.DecisionQuery{}), "#1 scale p/n 10: applied", "#2 scale p/n 3: applied", "operator ada", "a drill", "#3 disable")
	if tactic := h.Tactics()[1]; tactic.Enabled || len(h.Status().Pins) != 1 {
		t.Fatalf("%+v, %+v", tactic, h.Status())
	}
	h.do("enable tactic resize")
	h.tickAndWait()
	mentions(t, h.Decisions(engine.DecisionQuery{NonActions: true}), "pinned")
	h.do("release p")

	h = h.crash().start()
	h.tick()
	h.untilSize(11)
	mentions(t, h.Decisions(engine.DecisionQuery{Subject: "p/n", Limit: 1})[0], "#6 scale p/n 11")
}

func TestStoredFilesThatCannotBeTrustedAreAClearError(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"policy.json", `{"version":1,"pins":[`, "policy.json is damaged"},
		{"policy.json", ``, "policy.json is damaged"},
		{"policy.json", `{}`, "it has no version"},
		{"policy.json", `{"version":2,"pins":7}`, "has version 2"},
		{"decisions.jsonl", `{"version":2}` + "\n", "decisions.jsonl:1 has version 2"},
	} {
		h := newHost(t)
		write(t, filepath.Join(h.config.StateDir, c.file), c.text)
		_, err := adaptation.New(h.config)
		mentions(t, err, c.want)
	}
}

func TestAnOrderThatCannotBeSavedSaysSo(t *testing.T) {
	h := newHost(t).save("a.lua", sizeTo("1")).start()
	obstacle := filepath.Join(h.config.StateDir, "policy.json")
	must(t, os.Mkdir(obstacle, 0o700))
	_, err := h.order("disable tactic resize")
	mentions(t, err, "will not outlast a restart")
	mentions(t, h.problem(), "cannot be saved")
	must(t, os.Remove(obstacle))
	h.tick()
	h.until("it is saved after all", func() bool { return h.problem() == "" })
	if h.crash().start().Tactics()[1].Enabled {
		t.Fatal("the disable is lost")
	}
}

func TestNonActionsAreCoalesced(t *testing.T) {
	h := newHost(t).save("a.lua", sizeTo("2")).start()
	h.tick()
	h.untilSize(2)
	for range 20 {
		h.tickAndWait()
	}
	all := h.Decisions(engine.DecisionQuery{NonActions: true, Limit: 1})
	if len(all) != 2 || all[0].ID != 1 || all[1].Repeats != 20 || len(h.Decisions(engine.DecisionQuery{Subject: "other"})) != 0 {
		t.Fatal(all)
	}
	if h.stop(); len(h.decided) != 1 || h.decided[0].Outcome == nil {
		t.Fatal(h.decided)
	}
}

func TestAFailingScriptShowsInStatusAndDecisions(t *testing.T) {
	h := newHost(t).save("a.lua", sizeTo("node.laod")).start()
	h.tickAndWait()
	h.tickAndWait()
	mentions(t, h.problem(), "scripts/a.lua:4", "laod")
	if all := h.Decisions(engine.DecisionQuery{}); len(all) != 1 || all[0].Verdict != engine.Faulted {
		t.Fatal(all)
	}
	h.do("scale p/n 2")
}

// stalled is a policy that holds up each evaluation until told to go on.
type stalled struct {
	adaptation.Policy
	entered func()
	proceed chan struct{}
}

func (s stalled) Evaluate(scene *engine.Scene, calls []engine.Call) []engine.Result {
	s.entered()
	<-s.proceed
	return s.Policy.Evaluate(scene, calls)
}

func TestWhileAScriptRunsReadersAnswerAndNoEventIsLost(t *testing.T) {
	h := newHost(t).save("a.lua", sizeTo("node.parallelism + 1"))
	entered, proceed, compile := make(chan struct{}), make(chan struct{}), h.config.Compile
	h.config.Compile = func(scripts []engine.Script) (adaptation.Policy, error) {
		policy, err := compile(scripts)
		return stalled{policy, sync.OnceFunc(func() { close(entered) }), proceed}, err
	}
	answers, enact := map[string]int{}, h.config.Enact
	h.config.Enact = func(plan command.Plan) {
		h.locked(func() { answers[plan.Answers]++ })
		enact(plan)
	}
	h.start().tick()
	<-entered
	const events = 2000
	for i := range events {
		h.tick()
		h.Notify(event.Event{Kind: event.Checking, ID: fmt.Sprint(i), Subject: "p"})
	}
	if h.Status().Revision == "" || len(h.Tactics()) != 2 || len(h.Decisions(engine.DecisionQuery{})) != 0 {
		t.Error("the readers have nothing to tell")
	}
	close(proceed)
	h.untilSize(3) // the first tick, and one for all that piled up
	if h.stop(); len(answers) != events+1 || answers["0"] != 1 || h.size() != 3 {
		t.Fatalf("%d answers, size %d", len(answers)-1, h.size())
	}
}

func TestATickThatPredatesAnOutcomeIsNotSteppedOn(t *testing.T) {
	h := newHost(t).save("a.lua", sizeTo("node.parallelism + 1")).start()
	old, _ := h.observe(t.Context())
	h.tick()
	h.untilSize(2)
	h.Tick(old)
	h.untilSize(3)
}

func TestEventsWaitForASnapshot(t *testing.T) {
	h := newHost(t)
	h.blind = errors.New("no answer")
	request := command.Command{Op: command.Scale, Subject: "p/n", Tasks: 2}
	h.start().Notify(event.Event{Kind: event.Request, Subject: "p/n", Request: &request})
	_, err := h.order("scale p/n 2")
	mentions(t, err, "no answer")
	h.locked(func() { h.blind = nil })
	h.until("the request is refused", func() bool {
		return strings.Contains(fmt.Sprint(h.Decisions(engine.DecisionQuery{})), "no strategy accepts")
	})
}

func TestAHostThatDiesAsAPlanBeginsHasLoggedItsDecision(t *testing.T) {
	h, heir := newHost(t), newHost(t)
	h.config.Enact = func(plan command.Plan) {
		if err := os.CopyFS(heir.config.StateDir, os.DirFS(h.config.StateDir)); err != nil {
			t.Error(err)
		}
		h.enact(plan)
	}
	h.start().do("scale p/n 2")
	mentions(t, heir.start().Decisions(engine.DecisionQuery{}), "scale p/n 2: no outcome", "a drill")

	h.stop()
	if past := h.start().Decisions(engine.DecisionQuery{}); len(past) != 1 || past[0].Outcome == nil {
		t.Errorf("a host that lived to see the outcome has %v", past)
	}
}

func TestStoppingEndsOpenOrdersAndLogsThem(t *testing.T) {
	h := newHost(t)
	h.deaf = true
	h.start()
	ended := make(chan error)
	go func() {
		_, err := h.order("scale p/n 2")
		ended <- err
	}()
	h.until("the order is under way", func() bool { return len(h.Decisions(engine.DecisionQuery{})) == 1 })
	h.stop()
	if err := <-ended; !errors.Is(err, adaptation.ErrStopped) {
		t.Fatal(err)
	}
	mentions(t, h.start().Decisions(engine.DecisionQuery{}), "scale p/n 2: no outcome")
}
