package test

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/engine/profile"
)

const predictScript = `local qm = require "qm"
qm.tactic "nothing" { plan = function() end }
qm.strategy "tell" {
  on = "tick", each = "node", kinds = { "family" }, tactics = { "nothing" },
  when = function(node) return false, "fast is " .. tostring(node:member "fast":predict("service_time", 50)) end,
}
`

func TestProfilesAreLearnedTaughtKeptAndShipped(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel(ownScriptsOnly, 100), "scripts/tell.lua", predictScript,
		"lesson.yaml", "version: 1\npoints: [{algorithm: fast, input_rate: 100, service_time: 250ms}]\n")
	p.run(0, "qmctl profile switch/work --show", "nothing is known")
	p.run(2, "qmctl profile switch/out", "has no algorithms")
	p.run(2, "qmctl profile switch/work --set delay=5m", "above the maximum")
	p.run(2, "qmctl profile switch/work --import qm.yaml", "no profile")

	h := p.start("")
	p.awaitReason("fast is nil")
	p.run(0, "qmctl profile switch/work --import lesson.yaml", "250ms")
	p.awaitReason("fast is 0.25")
	p.awaitOutput("qmctl profile switch/work --show", "slow")
	h.end(syscall.SIGTERM, 0)
	p.run(0, "qmctl test --replay", "no difference")
	p.run(1, "qmctl reflect", "nothing to learn from")

	output := p.read("out.csv")
	p.run(0, "qmctl profile switch/work --algorithms slow --set delay=20ms --rates 20 --for 1s", "delay=20ms", "delay=2ms", "250ms")
	var known profile.Profile
	p.must(json.Unmarshal([]byte(p.run(0, "qmctl profile switch/work --show --json")), &known))
	if took, _ := known.Points[len(known.Points)-1].Value("service_time"); took < 0.015 || p.read("out.csv") != output {
		t.Errorf("a delay of 20 ms is measured as %v s, or the output has been touched", took)
	}

	p.run(2, "qmctl profile switch/work --export qm.yaml", "is part of the model")
	p.run(0, "qmctl profile switch/work --export tally.yaml")
	p.write(".qm/profiles.json", `{"version": 2}`)
	p.run(1, "qmctl profile switch/work --show", "has version 2")
	p.write(".qm/profiles.json", `{"version": 1}`)
	p.edit("qm.yaml", "pipelines:", "families: {tally: {members: {fast: {profile: tally.yaml}}}}\npipelines:")
	p.run(0, "qmctl profile switch/work --predict 300:400:100", "300/s", "400/s", "250ms")
	p.edit("qm.yaml", "tick: 100ms", "interpolate_profiles: false")
	if shown := p.run(0, "qmctl profile switch/work --predict 400"); strings.Contains(shown, "250ms") {
		t.Errorf("it extrapolates:\n%s", shown)
	}
	p.edit("qm.yaml", "tally.yaml", "gone.yaml")
	p.run(2, "qmctl validate", "cannot read the profile gone.yaml")
}

func TestThresholdsAreLearnedFromASimulatedRun(t *testing.T) {
	p := newProject(t, "qm.yaml", "families: {tally: {members: {fast: {handover: warm_up, warm_up: 20s}}}}"+switchModel("{}", 100))
	const ramp = "qmctl simulate --load ramp,rate=500,to=3000,for=100s --duration 100s "
	p.run(0, ramp+"--record ramp")
	p.run(0, "qmctl reflect ramp", "switch/work: a switch to fast is due")
	p.run(0, ramp+"--learned --decisions", "tactic switch_early")
}
