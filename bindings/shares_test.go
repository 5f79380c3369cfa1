package bindings

import (
	"fmt"
	"testing"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
)

func TestGrowAndShrinkGoOnFromTheDraft(t *testing.T) {
	for body, want := range map[string]string{
		`return tostring(plan:grow(node.pipeline.nodes, math.huge))`:                               "1 [scale switch/work 3]",
		`return tostring(plan:shrink({ node, node }, 5))`:                                          "1 [scale switch/work 1]",
		`return tostring(plan:shrink({ node }, -1))`:                                               "0 []",
		`return tostring(plan:shrink({ node }, 5, function() end))`:                                "0 []",
		`plan:scale(node, 8) return tostring(plan:shrink({ node }, 9, function() return 4.2 end))`: "3 [scale switch/work 5]",
	} {
		if r := plan(t, newScene(), body); fmt.Sprint(r.Reason, " ", r.Commands) != want {
			t.Errorf("%s: got %q %v and fault %v, want %s", body, r.Reason, r.Commands, r.Fault, want)
		}
	}
	wantFault(t, plan(t, newScene(), `plan:grow({ "work" }, 1)`), "expected a list of nodes", "a string")
	wantFault(t, plan(t, newScene(), `plan:grow({ node }, 0 / 0)`), "must be a number")
	wantFault(t, plan(t, newScene(), `plan:grow({ node }, 1, function() return true end)`), "the limit for switch/work")
	if r := plan(t, newScene(), `plan:grow({ node }, 1, function() return node.skew end)`); r.Unknown != "switch/work.skew" {
		t.Errorf("got %+v, want the call to end on what is unknown", r)
	}
}

func TestRoomLeavesThoseCheckedLaterWhatTheyNeed(t *testing.T) {
	checking := func(name string, priority, least, desired int) observe.Pipeline {
		work := observe.Node{Name: "work", Kind: observe.Family, Parallelism: desired, Bounds: observe.Bounds{Min: least, Desired: desired, Max: 99}}
		return observe.Pipeline{Name: name, State: observe.Checking, Priority: priority, Nodes: []observe.Node{work}}
	}
	// Of the others, huge will be rejected, and small needs 2 and desires 5.
	for free, want := range map[float64]string{20: "15", 10: "6", 7: "5", 2: "2"} {
		scene := newScene()
		scene.Snapshot.Values[observe.FreeSlots] = free
		scene.Snapshot.Pipelines = []observe.Pipeline{checking("huge", 1, 30, 30), checking("small", 0, 2, 5), checking("switch", 2, 1, 6)}
		wantReason(t, plan(t, scene, `return tostring(node.pipeline.room)`), want)
	}
}

func TestResizeKeepsToBoundsAndFreeSlots(t *testing.T) {
	scene, _ := chain(2)
	scene.Snapshot.Values = observe.Values{observe.FreeSlots: 9}
	p := compile(t, shared, tactic(`plan:resize(node, 0) plan:resize(node, 99) plan:resize(node.downstream[1], 99)`))
	r := p.Evaluate(scene, []engine.Call{planCall("p/n0")})[0]
	if got, want := fmt.Sprint(r.Commands), "[scale p/n0 1 scale p/n0 8 scale p/n1 3]"; got != want {
		t.Errorf("got %s and fault %v, want %s", got, r.Fault, want)
	}
}
