// Package engine decides. It is a pure step function: time, a snapshot and events go in;
// plans and the records of decisions come out. It has no I/O, no clock and no goroutines.
package engine

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/rule"
	"github.com/qualimaster/qualimaster/engine/volume"
)

// Policy is one revision of the scripts. It judges and proposes; the engine chooses and checks.
type Policy interface {
	// Manifest returns what the scripts declare.
	Manifest() *Manifest
	// Evaluate returns one result for each call. The calls are independent: each sees the
	// scene as given, and a call that fails, however badly, spoils only its own result.
	// The same pointer means the same scene, but for the Changes that have been added.
	// It must not keep calls: the engine reuses them.
	Evaluate(scene *Scene, calls []Call) []Result
}

// Script is one Lua file of a policy.
type Script struct {
	// Name is its path below the scripts folder, as in "overload.lua" or "lib/sizing.lua".
	// Files at the top are run in the order given; the others only when required.
	Name string `json:"name"`
	// File is what messages call it.
	File string `json:"file"`
	Text string `json:"text"`
}

// Revision returns a short digest of the scripts' names and texts.
func Revision(scripts []Script) string {
	digest := sha256.New()
	for _, script := range scripts {
		fmt.Fprintf(digest, "%d:%s%d:%s", len(script.Name), script.Name, len(script.Text), script.Text)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:4])
}

// Manifest is what a policy declares, in order of declaration.
type Manifest struct {
	Revision     string        `json:"revision"`
	Strategies   []Strategy    `json:"strategies"`
	Tactics      []Tactic      `json:"tactics"`
	Settings     []Setting     `json:"settings"`
	StrangeNames []StrangeName `json:"strange_names,omitempty"`
}

// StrangeName is a field that a hook names, and that the bindings do not have. It is a fault,
// unless it is of the subject and an algorithm of the model reports it.
type StrangeName struct {
	Name      string      `json:"name"`
	OfSubject bool        `json:"of_subject,omitempty"`
	Fault     fault.Fault `json:"fault"`
}

// Scope is what a strategy is evaluated for.
type Scope string

// The scopes.
const (
	EachNode     Scope = "node"
	EachPipeline Scope = "pipeline"
	EachCluster  Scope = "cluster"
)

// Strategy says when to act, and which tactics to try.
type Strategy struct {
	Name  string      `json:"name"`
	Doc   string      `json:"doc,omitempty"`
	Place fault.Place `json:"place"`
	// On is empty for a sub-strategy, which runs only where another lists it.
	On   []event.Kind `json:"on,omitempty"`
	Each Scope        `json:"each"`
	// Kinds limits it to nodes of these kinds, unless it is empty.
	Kinds     []observe.Kind `json:"kinds,omitempty"`
	Sustained time.Duration  `json:"sustained_ns,omitempty"`
	Cooldown  time.Duration  `json:"cooldown_ns,omitempty"`
	// Tactics names tactics and sub-strategies, in order of preference.
	Tactics []string `json:"tactics"`
	Ranked  bool     `json:"ranked,omitempty"` // it has a rank function
}

// Tactic is one way to act. Tactics and strategies share one set of names.
type Tactic struct {
	Name  string      `json:"name"`
	Doc   string      `json:"doc,omitempty"`
	Place fault.Place `json:"place"`
	// Settle is how long its plan is given to work before it is judged.
	Settle time.Duration `json:"settle_ns"`
	// Needs lists operations. It is skipped where the target cannot carry them out.
	Needs []string `json:"needs,omitempty"`
}

// Setting is a number that a script offers for tuning.
type Setting struct {
	Name    string      `json:"name"`
	Doc     string      `json:"doc,omitempty"`
	Place   fault.Place `json:"place"`
	Default float64     `json:"default"`
	Min     *float64    `json:"min,omitempty"`
	Max     *float64    `json:"max,omitempty"`
}

// Scene is all that a call can see.
type Scene struct {
	Snapshot *observe.Snapshot
	Memory   Memory
	// Settings overrides defaults by name.
	Settings map[string]float64
	Weights  map[string]float64
	// Profiles is what is known of each node's algorithms. SeenOnly keeps predictions to the points in them.
	Profiles profile.Book
	SeenOnly bool
	// Climbs holds the steady growth of the input rate, for the nodes that have a threshold.
	Climbs map[string]float64
	// Interval is the time between two ticks.
	Interval time.Duration
	// Standing holds the subjects that have a violation, a valid_when, a pin or a freeze.
	Standing map[string]Standing
	// Outlooks holds what has been learned of subjects over time.
	Outlooks map[string]*Outlook
	// Performance holds the figures of those pipelines for which the model states any.
	Performance map[string]*petri.Pipeline
	// Volumes holds the forecasts of the sources that name volume. The same pointer means the same forecasts.
	Volumes map[string]*volume.Outlook
	// AlarmLoads holds the load of each node at the volume of the alarms that stand before it.
	AlarmLoads map[string]float64
	// WorkerAsked is when a worker that is still awaited was asked for.
	WorkerAsked time.Time
	// Changes lists what the step's decisions have changed so far. The other fields show it already.
	Changes []SceneChange
}

// Standing is what the model's rules and the operators have to say about a node or pipeline.
type Standing struct {
	Violations []observe.Violation
	// Validity judges each algorithm whose valid_when depends on nothing unknown.
	Validity map[string]rule.Verdict
	Pins     []command.Command
	// Frozen is set for a pipeline that has been frozen by name.
	Frozen bool
}

// SceneChange lets a policy that keeps a copy of the scene catch up without taking it whole.
type SceneChange struct {
	FreeSlots   int
	WorkerAsked time.Time
	Memory      Memory
}

// Hook names a function of a strategy or tactic.
type Hook string

// The hooks, with the arguments that Lua receives.
const (
	WhenHook  Hook = "when"  // (subject, event); an absent one holds
	PlanHook  Hook = "plan"  // (plan, subject, event)
	RankHook  Hook = "rank"  // (draft, subject, event); the highest score wins
	AfterHook Hook = "after" // (subject, event), with the settled event of the tactic's plan
)

// Call asks for one hook to be run.
type Call struct {
	Hook Hook
	// Name is the strategy or tactic that has the hook.
	Name string
	// Subject is pipeline/node, a pipeline, or empty for the cluster.
	Subject string
	Event   event.Event
	// Tactic and Commands are the draft that rank is to score.
	Tactic   string
	Commands []command.Command
	// IfHolds says that its result is wanted only if the call before it holds, so it need not be run otherwise.
	IfHolds bool
}

// VoidAfter reports whether the result of the call before it makes the call pointless.
func (c *Call) VoidAfter(before *Result) bool {
	return c.IfHolds && (!before.Holds || before.Fault != nil || before.Unknown != "")
}

// Result is what a hook did. If Fault or Unknown is set, only Place, Read and Logged count.
type Result struct {
	// Place is where the hook is defined; for a plan, where it gave its first command.
	Place fault.Place
	// Fault is an error in the script, or a limit that it ran into.
	Fault *fault.Fault
	// Overrun says that the fault is a limit of time or memory, so that trying again is costly.
	Overrun bool
	// Unknown names the unknown observable that ended the call, as in "switch/work.load".
	Unknown string

	Holds  bool         // when
	Helped event.Helped // after
	// Reason is the second result of when or after, or what plan returned.
	Reason   string
	Commands []command.Command // plan
	Refusal  string            // plan:reject
	Score    float64           // rank

	// Read lists the observables that it read, once each, in order.
	Read []Reading
	// Memory holds the keys that it changed; null deletes one.
	Memory Memory
	Logged []string
}
