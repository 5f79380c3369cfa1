package coordination_test

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/coordination"
	"github.com/qualimaster/qualimaster/layers/data"
	"github.com/qualimaster/qualimaster/plugins/tally"
)

const twoPipelines = `
resources: {slots: %d}
pipelines:
  a:
    nodes: &nodes
      src: {source: sequence}
      work: {from: src, family: tally, parallelism: {min: 1, desired: 2, max: 8}}
      out: {from: work, sink: discard}
  b:
    priority: 1
    nodes: *nodes
`

// world is the target and the policy of a coordinator. It notes what the target is asked to do.
type world struct {
	*coordination.Coordinator
	t *testing.T
	// answer returns the policy's plan for a question, or false to stay silent.
	answer   func(event.Event) (command.Plan, bool)
	onChange func(call string) error

	mu       sync.Mutex
	calls    []string
	ends     map[string]chan error
	outcomes map[string]command.Outcome
	plans    int

	journal  string
	tenure   *tenure
	resumes  bool
	prospect func() model.Prospect
}

func inWorld(t *testing.T, slots int, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		test(newWorld(t, fmt.Sprintf(twoPipelines, slots), filepath.Join(t.TempDir(), "plans.json")))
	})
}

func newWorld(t *testing.T, text, journalFile string) *world {
	catalog := spec.Catalog{Families: []spec.Family{tally.Implementation().Family}}
	for _, source := range data.Sources() {
		catalog.Sources = append(catalog.Sources, source.Spec)
	}
	for _, sink := range data.Sinks() {
		catalog.Sinks = append(catalog.Sinks, sink.Spec)
	}
	m, err := model.Parse(filepath.Join(filepath.Dir(journalFile), "qm.yaml"), text, catalog)
	if err != nil {
		t.Fatal(err)
	}
	journal, err := coordination.OpenJournal(journalFile, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, ends: map[string]chan error{}, outcomes: map[string]command.Outcome{}, journal: journalFile}
	w.answer = func(event.Event) (command.Plan, bool) { return command.Plan{}, true }
	w.onChange = func(string) error { return nil }
	w.tenure = &tenure{file: journalFile}
	journal.Tenure = w.tenure
	w.Coordinator = coordination.New(m, w, journal, w.notify)
	t.Cleanup(w.Shutdown)
	return w
}

func (w *world) notify(e event.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if e.Outcome != nil {
		w.outcomes[e.Outcome.Plan] = *e.Outcome
	}
	if e.ID == "" {
		return
	}
	if plan, answers := w.answer(e); answers {
		plan.ID, plan.Answers = "for "+e.ID, e.ID
		go w.Enact(plan)
	}
}

func (w *world) note(call string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, call)
}

func (w *world) end(pipeline string) chan error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ends[pipeline] == nil {
		w.ends[pipeline] = make(chan error, 1)
	}
	return w.ends[pipeline]
}

func describe(pipeline string, n observe.Node) string {
	return fmt.Sprintf("%s %s×%d", pipeline, n.Algorithm, n.Parallelism)
}

func (w *world) Resumes(string) bool                 { return w.resumes }
func (*world) Check(string) fault.List               { return nil }
func (*world) Connect(string) error                  { return nil }
func (*world) Runs(...string) map[string]observe.Run { return nil }
func (w *world) Stop(pipeline string)                { w.end(pipeline) <- nil }
func (w *world) Wait(pipeline string) error          { return <-w.end(pipeline) }

func (w *world) Launch(p observe.Pipeline) ([]observe.Node, error) {
	w.note("launch " + describe(p.Name, p.Nodes[1]))
	return p.Nodes, nil
}

func (w *world) Preview(*model.Model, string) model.Prospect { return w.prospect() }

func (w *world) Adopt(*model.Model, []model.Change) error {
	w.note("adopt")
	return nil
}

func (w *world) Forget(string) error {
	w.resumes = false
	return nil
}

func (w *world) CallOff(string, string) {}

func (w *world) Change(pipeline string, next observe.Node) error {
	w.note(describe(pipeline, next))
	return w.onChange(describe(pipeline, next))
}

func (w *world) plan(commands ...string) command.Plan {
	w.plans++
	plan := command.Plan{ID: fmt.Sprint(w.plans)}
	for _, text := range commands {
		c, _ := command.Parse(strings.Fields(text)...)
		plan.Commands = append(plan.Commands, c)
	}
	return plan
}

func (w *world) expectOutcome(plan command.Plan, result command.Result, reason string) {
	w.t.Helper()
	synctest.Wait()
	if got := w.outcomes[plan.ID]; got.Result != result || !strings.Contains(got.Reason, reason) {
		w.t.Errorf("%v: got %+v, want %s with %q", plan.Commands, got, result, reason)
	}
}

func (w *world) enact(plan command.Plan, result command.Result, reason string) {
	w.t.Helper()
	w.Enact(plan)
	w.expectOutcome(plan, result, reason)
}

func (w *world) expectDeployed(want ...string) {
	w.t.Helper()
	synctest.Wait()
	var got []string
	for _, p := range w.Sample().Deployed.Pipelines {
		got = append(got, strings.TrimSpace(fmt.Sprint(describe(p.Name, p.Nodes[1]), " ", p.State, " ", p.Reason)))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Error(diff)
	}
}

func (w *world) expectCalls(want ...string) {
	w.t.Helper()
	if diff := cmp.Diff(want, w.calls); diff != "" {
		w.t.Error(diff)
	}
}

func (w *world) startAll() {
	w.StartAll()
	synctest.Wait()
	w.calls = nil
}

func TestHigherPriorityIsAdmittedFirst(t *testing.T) {
	inWorld(t, 3, func(w *world) {
		w.StartAll()
		w.expectDeployed("a slow×2 rejected it needs 2 slots, and 1 of 3 are free", "b slow×2 started")
	})
}

func TestPolicyShapesOrRefusesAStart(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.answer = func(e event.Event) (command.Plan, bool) {
			switch {
			case e.Subject == "a":
				return command.Plan{Refusal: "not today"}, true
			case e.Kind == event.Checking:
				return w.plan("scale b/work 5"), true
			}
			return w.plan("switch b/work fast"), true
		}
		w.StartAll()
		w.expectDeployed("a slow×2 rejected not today", "b fast×5 started")
		w.expectCalls("launch b fast×5")
	})
}

func TestSilentPolicyDoesNotKeepPipelinesFromStarting(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.answer = func(event.Event) (command.Plan, bool) { return command.Plan{}, false }
		w.StartAll()
		time.Sleep(time.Minute) // on synctest's clock
		w.expectDeployed("a slow×2 started", "b slow×2 started")

		late := w.plan("scale a/work 3")
		late.Answers = "checking-1"
		w.enact(late, command.Rejected, "too late")
	})
}

func TestFailingStepUndoesTheEarlierOnes(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.startAll()
		w.onChange = func(call string) error {
			if call == "a fast×3" || call == "b slow×2" {
				return errors.New("no luck")
			}
			return nil
		}
		w.enact(w.plan("scale a/work 3", "switch a/work fast"), command.RolledBack, "no luck")
		w.expectCalls("a slow×3", "a fast×3", "a slow×2")
		w.enact(w.plan("scale a/work 9"), command.Rejected, "outside its parallelism")
		w.enact(w.plan("scale b/work 1", "scale a/wrok 1"), command.Partial, `did you mean "work"`)
		w.expectDeployed("a slow×2 started", "b slow×1 started")
	})
}

func TestDuplicateAndStalePlans(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.startAll()
		assuming := func(text string, revision int) command.Plan {
			plan := w.plan(text)
			plan.Assumes = map[string]int{"a": revision}
			return plan
		}
		first := assuming("scale a/work 3", 1)
		w.enact(first, command.Applied, "")
		w.enact(assuming("scale a/work 4", 1), command.Rejected, "has changed")
		w.enact(assuming("scale a/work 3", 2), command.Applied, "")
		w.enact(assuming("scale a/work 1", 2), command.Applied, "")
		w.enact(first, command.Applied, "")
		w.expectCalls("a slow×3", "a slow×1")
	})
}

func TestSlotsAreHeldThroughAHandover(t *testing.T) {
	inWorld(t, 6, func(w *world) {
		w.startAll()
		proceed := make(chan error)
		w.onChange = func(string) error { return <-proceed }

		grow, shrink := w.plan("scale a/work 4"), w.plan("scale a/work 1")
		w.Enact(grow)
		w.Enact(shrink)
		synctest.Wait()
		w.enact(w.plan("scale b/work 3"), command.Rejected, "are free")
		proceed <- nil
		w.expectOutcome(grow, command.Applied, "")
		w.enact(w.plan("scale b/work 3"), command.Rejected, "are free")
		close(proceed)
		w.expectOutcome(shrink, command.Applied, "")
		w.enact(w.plan("scale b/work 5"), command.Applied, "")
		w.expectCalls("a slow×4", "a slow×1", "b slow×5")
	})
}

func TestHostIsNotDoneWhileAStoppedPipelineMayStartAgain(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.startAll()
		done := false
		go func() { w.WaitUntilDone(); done = true }()

		w.end("b") <- errors.New("broke")
		w.enact(w.plan("scale a/work 3", "stop a", "stop a"), command.Applied, "")
		w.enact(w.plan("scale a/work 4"), command.Rejected, "a is stopped")
		w.expectDeployed("a slow×3 stopped stopped by a command", "b slow×2 failed broke")
		w.enact(w.plan("start a", "start a"), command.Applied, "")
		w.expectCalls("a slow×3", "launch a slow×2")
		if done {
			t.Error("the host was done before a's sources had ended")
		}

		w.end("a") <- nil
		w.expectDeployed("a slow×2 stopped its sources have ended", "b slow×2 failed broke")
		if !done {
			t.Error("the host is not done")
		}
	})
}
