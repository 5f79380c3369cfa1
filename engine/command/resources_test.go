package command_test

import (
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/spec"
)

func TestCommandsThatNameMachines(t *testing.T) {
	three := observe.Bounds{Min: 3, Desired: 3, Max: 3}
	m := &model.Model{Slots: 3, Pipelines: []*model.Pipeline{{Name: "p", Nodes: []*model.Node{
		{Name: "n", Kind: observe.Family, Family: &spec.Family{Members: []spec.Member{{Name: "one"}}}, Parallelism: three},
		{Name: "w", Kind: observe.Window, Parallelism: three},
	}}}}
	// Each case is some commands, of which the last is judged.
	run := func(s *observe.Snapshot, commands string) (got string) {
		for text := range strings.SplitSeq(commands, "; ") {
			c, err := command.Parse(strings.Fields(text)...)
			if err == nil && c.Op.ChangesResources() {
				got, err = command.ApplyResources(s, c)
			} else if err == nil {
				_, _, err = command.Apply(m, s, c)
				got = "to " + s.Pipelines[0].Nodes[0].MigrateTo + "."
			}
			if err != nil {
				got = err.Error()
			}
		}
		return got
	}
	for commands, want := range map[string]string{
		"drain local": "runs on one machine", "provision": "runs on one machine",
		"migrate p/n local": "to local.", "migrate p/n w1": `no machine "w1"`,
	} {
		if got := run(m.Snapshot(observe.Started), commands); !strings.Contains(got, want) {
			t.Errorf("on one machine, %s: got %q, want %q", commands, got, want)
		}
	}
	for commands, want := range map[string]string{
		"slots 4":                     "the slots of its workers",
		"migrate p/n w1":              "to w1.",
		"migrate p/n w1; migrate p/n": "to .",
		"migrate p/n w2":              "3 tasks do not fit on machine w2, where others leave 2 of 3 slots",
		"migrate p/n w11":             `did you mean "w1"`,
		"migrate p/w w1":              "leave the machine out",
		"withdraw w1; migrate p/n w1": "is withdrawn",
		"drain w1":                    "from 6 to 3 slots",
		"drain w1; restore w1":        "is being drained",
		"drain w1; drain w2":          "no other machine is available",
		"provision":                   "one more worker",
		"provision; provision":        "no more workers",
	} {
		s := m.Snapshot(observe.Started)
		s.Cluster = &observe.Cluster{MayProvision: 1}
		s.SetMachines([]observe.Machine{{Name: "w1", Slots: 3, Available: true}, {Name: "w2", Slots: 3, Used: 1, Available: true}})
		s.Assign(&s.Pipelines[0].Nodes[0], []string{"w1", "w1", "w2"})
		if got := run(s, commands); !strings.Contains(got, want) {
			t.Errorf("in a cluster, %s: got %q, want %q", commands, got, want)
		}
	}
}
