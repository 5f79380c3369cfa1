package scenario_test

import (
	"strings"
	"testing"
)

// inCluster gives the project one script, which on every tick runs a plan, and a test with two workers.
func inCluster(t *testing.T, plan string, steps ...string) *project {
	return newProject(t).steps(steps...).edit(tests, "tests:\n- name: t\n", "script: own.lua\ntests:\n- name: t\n  machines: {w1: 2, w2: 3}\n  provisioner: {slots: 1}\n").
		write("scripts/own.lua", `local qm = require "qm"
qm.tactic "t" { plan = function(plan, cluster)
  local work = cluster:pipeline "switch":node "work"
`+plan+`
end }
qm.strategy "s" { on = "tick", tactics = { "t" } }`)
}

func TestScriptsSeeMachines(t *testing.T) {
	inCluster(t, `local m = cluster:machine "w2"
return table.concat({ cluster.leader, cluster.available, cluster.cpu, cluster.may_provision, m.slots, m.free_slots, m.cpu,
  tostring(m:get "memory"), tostring(cluster:machine "w9"), table.concat(work.machines, "+") }, " ")`,
		"observe: {switch/work: {machines: [w2, w1, w2]}, machine w1: {cpu: 0.25}, machine w2: {cpu: 0.875}}, reason: host 2 0.625 1 3 1 0.875 nil nil w2+w1+w2",
	).passes()
}

func TestPlansOnMachines(t *testing.T) {
	for plan, steps := range map[string][]string{
		`plan:migrate(work, cluster.machines[2])`: {
			"expect: migrate switch/work w2, placed: {switch/work: w2}",
			"do: migrate switch/work w1, expect: [], reason: is pinned",
			"do: migrate switch/work, expect: migrate switch/work w2",
		},
		`plan:scale(work, 3) plan:migrate(work, "w1")`: {"expect: [], reason: 3 tasks do not fit on machine w1"},
		`plan:drain(cluster.machines[1])`: {
			"takes: 5s, for: 5s, expect: drain w1, reason: another plan for machine w1 is under way",
			"expect: [], placed: {switch/work: w2}, reason: no other machine is available",
		},
		`plan:provision()`: {
			"takes: 5s, for: 5s, expect: provision, reason: another plan for the provisioner is under way",
			"for: 2s, expect: [], reason: no more workers may be started",
			"leave: burst-1, expect: provision",
		},
		`plan:provision() plan:scale(work, 2)`: {"expect: [], reason: each needs a plan of its own"},
	} {
		t.Run(strings.Fields(plan)[0], func(t *testing.T) { inCluster(t, plan, steps...).passes() })
	}
}

func TestMistakesAboutMachines(t *testing.T) {
	for step, want := range map[string]string{
		"placed: {switch/work: [w1, w2]}":                      "the machines of switch/work differ",
		"join: {w1: 2}, expect: []":                            "machine w1 has joined already",
		"join: {w3: {devices: a}}, expect: []":                 "w3 has no slots",
		"leave: w11, expect: []":                               `did you mean "w1"`,
		"observe: {switch/work: {machines: [w3]}}, expect: []": `no machine "w3"`,
		"observe: {cluster: {slots: 3}}, expect: []":           "a cluster's slots are those of its machines",
	} {
		inCluster(t, "", step).fails(want)
	}
	newProject(t).steps("join: {w1: 2}, expect: []").fails("join needs a cluster")
}
