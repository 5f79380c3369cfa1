// Package command holds the changes that a policy or an operator can order. A command has
// one spelling, in qmctl, the decision log and script tests alike.
package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
)

// Op is what a command does.
type Op string

// The operations on pipelines, on resources, and on the policy.
const (
	Start   Op = "start"
	Stop    Op = "stop"
	Switch  Op = "switch"
	Scale   Op = "scale"
	Set     Op = "set"
	Shed    Op = "shed"
	Migrate Op = "migrate"
	Monitor Op = "monitor"
	Trace   Op = "trace"
	Replay  Op = "replay"

	Slots     Op = "slots"
	Withdraw  Op = "withdraw"
	Restore   Op = "restore"
	Drain     Op = "drain"
	Provision Op = "provision"

	Enable   Op = "enable"
	Disable  Op = "disable"
	Freeze   Op = "freeze"
	Thaw     Op = "thaw"
	Release  Op = "release"
	Settings Op = "settings"
	Weights  Op = "weights"
	Reload   Op = "reload"
	Rollback Op = "rollback"
	Shadow   Op = "shadow"

	// ApplyModel is only ever logged: it has a call of its own, and no Syntax.
	ApplyModel Op = "apply"
)

// The words that take something back.
const (
	Default = "default" // in settings, weights, monitor and slots
	Off     = "off"     // in shadow, shed and trace
)

// Afresh is the word after a pipeline that is to start from the beginning.
const Afresh = "afresh"

// On is the opposite of Off in trace.
const On = "on"

// Command is one change. Only the fields that its operation names are used.
type Command struct {
	Op Op `json:"op"`
	// Subject is a pipeline or pipeline/node; for enable and disable, "tactic" or "strategy".
	Subject string `json:"subject,omitempty"`
	// Name is the argument after the subject: an algorithm, a shedder, a ticket, a tactic, a folder, a machine, or what is given a Value.
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"`
	Tasks int    `json:"tasks,omitempty"` // scale
}

// Syntax declares how an operation is written.
type Syntax struct {
	Op   Op
	Args []string // the last may be left out if it is in brackets, and with dots takes all further words
	Doc  string
}

// Syntaxes lists every operation.
var Syntaxes = []Syntax{
	{Start, []string{"PIPELINE", "[afresh]"}, "Start a pipeline; afresh forgets its checkpoints, and starts it from the beginning"},
	{Stop, []string{"PIPELINE"}, "Stop a pipeline"},
	{Switch, []string{"NODE", "ALGORITHM"}, "Switch a node to another algorithm of its family"},
	{Scale, []string{"NODE", "N"}, "Run a node as N tasks"},
	{Set, []string{"NODE", "NAME=VALUE"}, "Change a parameter of a node"},
	{Shed, []string{"NODE", "SHEDDER|off", "[ARGUMENT...]"}, "Drop records at a node: nth 10, random 0.3, fair 0.3, or semantic EXPRESSION"},
	{Migrate, []string{"NODE", "[MACHINE]"}, "Move a node's partitions, with their state, to new tasks: on that machine, or spread over all"},
	{Monitor, []string{"NODE", "INTERVAL|default"}, "Sample a node, and evaluate the policy, at this interval"},
	{Trace, []string{"NODE", "on|off"}, "Log each call of a node's algorithm, source or sink"},
	{Replay, []string{"NODE", "TICKET", "[ARGUMENT...]"}, "Replay what a store sink holds, or pause, resume or cancel that"},
	{Slots, []string{"N|default"}, "Give the host another budget of slots, or the model's again"},
	{Withdraw, []string{"MACHINE"}, "Take a machine's slots out of the budget; the host's own is called local"},
	{Restore, []string{"MACHINE"}, "Put the slots of a withdrawn machine back"},
	{Drain, []string{"MACHINE"}, "Move all work off a worker of a cluster, which then leaves"},
	{Provision, nil, "Have the provisioner start one more worker"},
	{Enable, []string{"tactic|strategy", "NAME"}, "Let the policy choose a tactic or strategy again"},
	{Disable, []string{"tactic|strategy", "NAME"}, "Keep the policy from choosing a tactic or strategy"},
	{Freeze, nil, "Keep the policy from changing anything; data flows on, and commands still work"},
	{Thaw, nil, "Let a frozen policy act again"},
	{Release, []string{"NODE"}, "Hand a node or pipeline that was changed by hand back to the policy"},
	{Settings, []string{"NAME=VALUE"}, "Give a setting of the scripts a value, or take that back with NAME=default"},
	{Weights, []string{"NAME=VALUE"}, "Say how much an observable counts in rankings, or take that back with NAME=default"},
	{Reload, nil, "Read the scripts again now"},
	{Rollback, []string{"[REVISION]"}, "Put the scripts' previous revision back in force, or the one named"},
	{Shadow, []string{"DIR|off"}, "Run the scripts in a folder beside those in force, changing nothing"},
}

// ChangesNode reports whether it is one of the operations that Apply takes.
func (op Op) ChangesNode() bool {
	return slices.Contains([]Op{Switch, Scale, Set, Shed, Migrate, Monitor, Trace, Replay}, op)
}

// TakesPipeline reports whether an order can be limited to one pipeline.
func (op Op) TakesPipeline() bool { return op.TakesTime() || op == Enable || op == Thaw }

// TakesTime reports whether an order can be limited to a time.
func (op Op) TakesTime() bool { return op == Disable || op == Freeze }

// Usage spells the operation with its arguments' placeholders.
func (s Syntax) Usage() string { return strings.Join(append([]string{string(s.Op)}, s.Args...), " ") }

// Parse reads a command from its words, as in "scale", "switch/work", "3".
func Parse(words ...string) (Command, error) {
	if len(words) == 0 {
		return Command{}, errors.New("the command is empty")
	}
	ops := make([]string, len(Syntaxes))
	for i, syntax := range Syntaxes {
		if ops[i] = string(syntax.Op); ops[i] == words[0] {
			return syntax.parse(words[1:])
		}
	}
	return Command{}, fmt.Errorf("no command %q%s", words[0], fault.Suggest(words[0], ops))
}

func (s Syntax) parse(args []string) (Command, error) {
	last := len(s.Args) - 1
	if len(args) > len(s.Args) && last >= 0 && strings.HasSuffix(s.Args[last], "...]") {
		args = append(args[:last:last], strings.Join(args[last:], " "))
	}
	optional := last >= 0 && strings.HasPrefix(s.Args[last], "[")
	if missing := len(s.Args) - len(args); missing != 0 && (missing != 1 || !optional) {
		return Command{}, fmt.Errorf("write it as: %s", s.Usage())
	}
	c := Command{Op: s.Op}
	for i, arg := range args {
		ok := true
		switch s.Args[i] {
		case "PIPELINE", "NODE":
			c.Subject = arg
		case "tactic|strategy":
			c.Subject, ok = arg, arg == "tactic" || arg == "strategy"
		case "NAME", "TICKET", "MACHINE", "[MACHINE]", "ALGORITHM", "[REVISION]", "DIR|off", "SHEDDER|off", "INTERVAL|default":
			c.Name = arg
		case "N|default":
			_, err := parseSlots(arg)
			c.Name, ok = arg, err == nil || arg == Default
		case "[afresh]":
			c.Name, ok = arg, arg == Afresh
		case "on|off":
			c.Name, ok = arg, arg == On || arg == Off
		case "[ARGUMENT...]":
			c.Value, ok = arg, c.Op != Shed || c.Name != Off
		case "NAME=VALUE":
			c.Name, c.Value, ok = strings.Cut(arg, "=")
		case "N":
			tasks, err := strconv.Atoi(arg)
			c.Tasks, ok = tasks, err == nil
		}
		if !ok {
			return Command{}, fmt.Errorf("%q does not fit; write it as: %s", arg, s.Usage())
		}
	}
	return c, nil
}

// Words is the inverse of Parse.
func (c Command) Words() []string {
	words := []string{string(c.Op)}
	if c.Subject != "" {
		words = append(words, c.Subject)
	}
	switch {
	case c.Op == Scale:
		return append(words, strconv.Itoa(c.Tasks))
	case c.Op == Set || c.Op == Settings || c.Op == Weights:
		return append(words, c.Name+"="+c.Value)
	case c.Value != "":
		return append(words, c.Name, c.Value)
	case c.Name != "":
		return append(words, c.Name)
	}
	return words
}

func (c Command) String() string { return strings.Join(c.Words(), " ") }
