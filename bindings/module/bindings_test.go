package module

import (
	"slices"
	"testing"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
)

// operatorOnly lists the operations that have no binding: a policy does not steer itself.
var operatorOnly = []command.Op{
	command.Slots, command.Withdraw, command.Restore,
	command.Enable, command.Disable, command.Freeze, command.Thaw, command.Release,
	command.Settings, command.Weights, command.Reload, command.Rollback, command.Shadow,
}

func TestEveryOperationHasABindingOrIsForOperators(t *testing.T) {
	for _, syntax := range command.Syntaxes {
		bound := slices.ContainsFunc(planType.members, func(m member) bool { return m.name == string(syntax.Op) })
		if bound == slices.Contains(operatorOnly, syntax.Op) {
			t.Errorf("%s must be either in planType or in operatorOnly", syntax.Op)
		}
	}
}

func TestEveryEventHasABinding(t *testing.T) {
	var bound []event.Kind
	for _, trigger := range triggers {
		bound = append(bound, trigger.kind)
	}
	if !slices.Equal(bound, event.Kinds) {
		t.Errorf("triggers has %v, but the kinds are %v", bound, event.Kinds)
	}
}

func TestNoMemberHidesAnother(t *testing.T) {
	for _, c := range classes {
		seen := map[string]bool{}
		for _, m := range append(c.fields(), c.functions()...) {
			if seen[m.name] || m.doc == "" {
				t.Errorf("%s.%s is declared twice, or without a doc", c.name, m.name)
			}
			seen[m.name] = true
		}
	}
}
