package coordination_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// workers is the cluster of a world. Each has 4 slots.
type workers struct {
	*world
	lock    sync.Mutex
	present []observe.Machine
	pins    map[string]string
	left    map[string]observe.Pipeline
	changed func()
}

func inCluster(t *testing.T, test func(*workers), names ...string) {
	synctest.Test(t, func(t *testing.T) { test(newWorkers(t, filepath.Join(t.TempDir(), "plans.json"), names...)) })
}

func newWorkers(t *testing.T, journal string, names ...string) *workers {
	w := &workers{world: newWorld(t, fmt.Sprintf(twoPipelines, 32), journal), changed: func() {}}
	w.resumes = true
	for _, name := range names {
		w.join(name)
	}
	return w
}

func (w *workers) Workers() ([]observe.Machine, int) {
	w.lock.Lock()
	defer w.lock.Unlock()
	return slices.Clone(w.present), 0
}

func (w *workers) Watch(changed func())                  { w.changed = changed }
func (*workers) Tell([]observe.Machine)                  {}
func (w *workers) Pin(p *model.Pipeline) (string, error) { return w.pins[p.Name], nil }
func (*workers) Provision() (string, error)              { return "", errors.New("none") }

func (w *workers) Left(pipeline string) (string, []observe.Node, bool) {
	return w.left[pipeline].Home, w.left[pipeline].Nodes, false
}

func (w *workers) edit(change func([]observe.Machine) []observe.Machine) {
	w.lock.Lock()
	w.present = change(w.present)
	w.lock.Unlock()
	w.changed()
}

func (w *workers) join(name string) {
	w.edit(func(m []observe.Machine) []observe.Machine { return append(m, observe.Machine{Name: name, Slots: 4}) })
}

func (w *workers) Dismiss(name string) error {
	w.edit(func(m []observe.Machine) []observe.Machine {
		return slices.DeleteFunc(m, func(m observe.Machine) bool { return m.Name == name })
	})
	return nil
}

func (w *workers) lead() {
	w.Lead(w)
	synctest.Wait()
	w.calls = nil
}

func (w *workers) expectPlaces(want ...string) {
	w.t.Helper()
	synctest.Wait()
	var got []string
	for _, p := range w.Sample().Deployed.Pipelines {
		if p.State == observe.Started {
			got = append(got, fmt.Sprint(p.Name, " at ", p.Home, " ", slices.Sorted(slices.Values(p.Nodes[1].Machines))))
		} else {
			got = append(got, fmt.Sprint(p.Name, " ", p.State, ": ", p.Reason))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Error(diff)
	}
}

// succeed makes the next leader, with a copy of the journal and the pipelines as they run.
func (w *workers) succeed(running []observe.Pipeline) *workers {
	journal := filepath.Join(w.t.TempDir(), "plans.json")
	if stored, err := os.ReadFile(w.journal); err == nil {
		_ = os.WriteFile(journal, stored, 0o600)
	}
	next := newWorkers(w.t, journal, "x", "y")
	next.left = map[string]observe.Pipeline{}
	for _, p := range running {
		if p.State == observe.Started {
			next.left[p.Name] = p
		}
	}
	return next
}

func TestPipelinesWaitForWorkers(t *testing.T) {
	inCluster(t, func(w *workers) {
		w.pins = map[string]string{"a": "y"}
		w.lead()
		waits := "rejected: it needs 2 slots, and 0 of 0 are free; it waits for more workers"
		w.expectPlaces("a "+waits, "b "+waits)
		w.join("x")
		w.expectPlaces("a rejected: it waits for worker y, which files_on names for its files", "b at x [x x]")
		w.join("y")
		w.expectPlaces("a at y [y y]", "b at x [x x]")
	})
}

func TestTasksAreSpreadOrMovedAsOrdered(t *testing.T) {
	inCluster(t, func(w *workers) {
		w.lead()
		w.expectPlaces("a at y [x y]", "b at x [x y]")
		w.enact(w.plan("migrate a/work x"), command.Applied, "")
		w.enact(w.plan("scale b/work 4"), command.Applied, "")
		w.expectPlaces("a at y [x x]", "b at x [x y y y]")
		w.enact(w.plan("migrate b/work x"), command.Rejected, "do not fit")
	}, "x", "y")
}

func TestAPipelineThatLosesItsHomeGoesOnAsItWas(t *testing.T) {
	inCluster(t, func(w *workers) {
		w.lead()
		w.enact(w.plan("scale a/work 4", "switch a/work fast"), command.Applied, "")
		w.calls = nil
		_ = w.Dismiss("y")
		w.end("a") <- observe.ErrMachineLost
		synctest.Wait()
		w.expectCalls("launch a fast×4")
		w.expectDeployed("a fast×4 started", "b slow×2 started")
	}, "x", "y")
}

func TestADrainMovesHomesAndTasks(t *testing.T) {
	inCluster(t, func(w *workers) {
		w.lead()
		w.enact(w.plan("drain y"), command.Applied, "worker y has left")
		w.expectPlaces("a at x [x x]", "b at x [x x]")
		if slices.Sort(w.calls); !slices.Equal(w.calls, []string{"b slow×2", "launch a slow×2"}) {
			t.Errorf("the target was asked for %q", w.calls)
		}
		w.enact(w.plan("drain x"), command.Rejected, "no other machine")
	}, "x", "y")
}

func TestAWorkerStaysIfItsTasksCannotMove(t *testing.T) {
	inCluster(t, func(w *workers) {
		w.pins = map[string]string{"a": "x", "b": "x"}
		w.lead()
		w.onChange = func(string) error { return errors.New("no start") }
		w.enact(w.plan("drain y"), command.Rejected, "worker y stays")
		if d := w.Sample().Deployed; d.Slots != 8 {
			t.Errorf("the machines are %+v", d.Machines)
		}
	}, "x", "y")
}

func TestAWorkerThatAsksIsDrainedAndItsPinnedPipelineWaits(t *testing.T) {
	inCluster(t, func(w *workers) {
		w.pins = map[string]string{"a": "y"}
		w.lead()
		w.edit(func(m []observe.Machine) []observe.Machine { m[1].Draining = true; return m })
		w.expectPlaces("a rejected: it waits for worker y, which files_on names for its files", "b at x [x x]")
		w.join("y")
		w.expectPlaces("a at y [y y]", "b at x [x x]")
	}, "x", "y")
}

func TestTheNextLeaderKeepsOrdersAndLaunchesNothing(t *testing.T) {
	inCluster(t, func(w *workers) {
		w.lead()
		w.enact(w.plan("scale a/work 4"), command.Applied, "")
		w.enact(w.plan("withdraw y"), command.Applied, "from 8 to 4")
		w.enact(w.plan("stop a"), command.Applied, "")
		next := w.succeed(w.Sample().Deployed.Pipelines)
		next.Lead(next)
		next.expectPlaces("a stopped: stopped by a command", "b at x [x y]")
		next.expectCalls()
		if slots := next.Sample().Deployed.Slots; slots != 4 {
			t.Errorf("the budget is %d", slots)
		}
	}, "x", "y")
}

// Each leader is replaced during a step of one plan: before the workers have made it, and after.
func TestSlotsMoveWhollyWhicheverLeadersDie(t *testing.T) {
	steps := []string{"a slow×1", "b slow×7"}
	for at, step := range steps {
		for _, made := range []bool{false, true} {
			inCluster(t, func(w *workers) {
				w.lead()
				w.enact(w.plan("scale a/work 6"), command.Applied, "")
				running := w.Sample().Deployed.Pipelines
				for i := range steps {
					if i < at || i == at && made {
						running[i].Nodes[1].Parallelism = []int{1, 7}[i]
					}
				}
				var second, third *workers
				w.onChange = func(call string) error {
					if call == step {
						second = w.succeed(running)
					}
					return nil
				}
				w.enact(w.plan("scale a/work 1", "scale b/work 7"), command.Applied, "")
				third = second.succeed(running)
				second.onChange = func(string) error {
					third = second.succeed(running)
					return nil
				}
				second.lead()
				third.lead()
				third.expectDeployed("a slow×1 started", "b slow×7 started")
				if stored, _ := os.ReadFile(third.journal); strings.Contains(string(stored), "under_way") {
					t.Errorf("the journal still has the plan: %s", stored)
				}
			}, "x", "y")
		}
	}
}

func TestAFreshStartIsOnlyForAPipelineAtRest(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		w.resumes = true
		w.startAll()
		w.enact(w.plan("scale a/work 3"), command.Applied, "")
		w.enact(w.plan("start a afresh"), command.Rejected, "stop it first")
		w.enact(w.plan("stop a", "start a afresh"), command.Applied, "")
		w.expectDeployed("a slow×2 started", "b slow×2 started")
	})
}
