package test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

func (p project) writeScript(name, lines string) {
	p.Helper()
	p.shell(fmt.Sprintf("mkdir -p bin; cat > %s <<'END'\n#!/bin/sh\n%s\nEND\nchmod +x %[1]s", name, lines))
}

// secondVersion can be made to misbehave, so that one build does for several.
const secondVersion = `
func init() {
	if format := os.Getenv("FORMAT"); format != "" {
		member.State = format
	}
}

func name() string {
	if os.Getenv("CRASH") != "" {
		panic("a mistake")
	}
	return "second"
}
`

func TestAnAuthorsFirstTenMinutes(t *testing.T) {
	p := newProject(t)
	manual, err := os.ReadFile("../docs/plugins.md")
	p.must(err)
	blocks := map[string][]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		blocks[block[1]] = append(blocks[block[1]], block[2])
	}
	generate, test, add, run, replace := blocks["sh"][0], blocks["sh"][1], blocks["sh"][2], blocks["sh"][3], blocks["sh"][4]

	p.write("qm.yaml", blocks["yaml"][0])
	p.shell(generate)
	head, _, _ := strings.Cut(p.read("mine/main.go"), "var member")
	p.write("mine/main.go", head+blocks["go"][0])
	p.expectText(p.shell(generate), "Left as they are: main.go")
	p.expectText(p.shell(test), "ok")
	p.expectText(p.shell(add), "mine@1", "member tally/mine")
	h := p.start(strings.TrimPrefix(strings.TrimSpace(run), "qmd run"))
	p.awaitWork("the policy has switched", func(n api.NodeStatus) bool { return n.Algorithm == "mine" })
	p.run(0, "qmctl decisions", "switch switch/work mine: applied", "switch_algorithm")
	p.awaitText("out.csv", ",mine")

	p.edit("mine/main.go", `By: "mine"`, "By: name()")
	p.edit("mine/main.go", `"context"`, `"context"; "os"`)
	p.write("mine/main.go", p.read("mine/main.go")+secondVersion)
	p.expectText(p.shell(replace), "mine@2", "moved to it: switch/work")
	p.awaitText("out.csv", ",second")
	p.run(0, "qmctl decisions", "to plugin mine@2")

	before, second := work(p.status()).PIDs, filepath.Join(p.dir, "bin/mine")
	p.writeScript("bin/crashing", "CRASH=1 exec "+second)
	p.run(1, "qmctl plugin add bin/crashing --name mine", "mine@3 failed its trial", "a mistake")
	p.writeScript("bin/other", "FORMAT=other/1 exec "+second)
	p.run(1, "qmctl plugin add bin/other --name mine", `"other/1"`, "stop the host")
	p.run(2, "qmctl plugin add bin/other", "serves member tally/mine already", "--name mine")
	p.run(1, "qmctl plugin remove mine 1", "stop it first")
	if after := work(p.status()).PIDs; !slices.Equal(before, after) {
		t.Errorf("the processes %v have become %v", before, after)
	}
	p.run(0, "qmctl plugin use mine 1", "moved to it: switch/work")
	lines := strings.Count(p.read("out.csv"), ",mine")
	p.await("the first version counts again", func() bool { return strings.Count(p.read("out.csv"), ",mine") > lines })

	output := h.end(syscall.SIGINT, 0)
	var by []string
	for _, row := range p.expectTally("out.csv", 50) {
		by = append(by, row["by"])
	}
	p.expectText(output, fmt.Sprintf("%d read, %[1]d delivered, 0 shed, 0 dead, 0 pending", len(by)))
	if !slices.Contains(by, "slow") || by[len(by)-1] != "mine" {
		t.Errorf("the records were counted by %v", slices.Compact(by))
	}
	p.expectRepositoryToGuard(second)
}

// expectRepositoryToGuard goes on with two versions of mine, of which the first is in use.
func (p project) expectRepositoryToGuard(second string) {
	var listed []struct {
		Version string
		InUse   bool `json:"in_use"`
	}
	p.must(json.Unmarshal([]byte(p.run(0, "qmctl plugin list --json")), &listed))
	if kept, _ := filepath.Glob(filepath.Join(p.dir, "plugins/mine@*")); len(listed) != 2 || !listed[0].InUse || len(kept) != 2 {
		p.Errorf("the repository lists %v, and holds %v", listed, kept)
	}
	p.run(0, "qmctl plugin add bin/other --name mine", "warning: mine cannot take over the state of slow")
	p.run(0, "qmctl plugin use mine 2")
	p.shell("chmod +w plugins/mine@2; echo >> plugins/mine@2")
	for _, command := range []string{"qmctl validate", "qmd run"} {
		p.run(2, command, "mine@2 has been changed or damaged")
	}
	p.run(0, "qmctl plugin add "+second, "mine@2")
	p.run(0, "qmctl validate")

	p.run(2, "qmctl plugin remove mine 2", "is in use")
	p.edit("qm.yaml", "family: tally,", "family: tally, algorithm: mine,")
	p.run(2, "qmctl plugin remove mine", `no algorithm "mine"`, "--force")
	p.run(0, "qmctl plugin remove mine --force")
	p.edit("qm.yaml", " algorithm: mine,", "")

	h := p.start("--fresh")
	p.run(0, "qmctl plugin add bin/mine", "needs a restart for member tally/mine")
	h.end(syscall.SIGINT, 0)
	h = p.start("")
	p.awaitWork("the resumed host has switched", func(n api.NodeStatus) bool { return n.Algorithm == "mine" })
	h.end(syscall.SIGINT, 0)
	p.expectTally("out.csv", 50)
}

func TestWhatIsNoFitPluginIsRefusedWithTheCause(t *testing.T) {
	for name, c := range map[string]struct{ script, cause string }{
		"old":   {"echo '1|0|unix|x|'; cat <&3", "speaks version 0 of the plugin protocol"},
		"none":  {"echo usage >&2; exit 3", "not a working plugin"},
		"hangs": {"exec sleep 600", "no handshake within 5s"},
	} {
		for command, members := range map[string]string{"validate": "{mine: {plugin: bin/mine}}", "plugin add bin/mine": "{}"} {
			t.Run(name+" "+command, func(t *testing.T) {
				p := newProject(t, "qm.yaml", switchModel("{}", 1)+"families: {tally: {members: "+members+"}}")
				p.writeScript("bin/mine", c.script)
				p.run(2, "qmctl "+command, "bin/mine", c.cause)
				if left, _ := filepath.Glob(filepath.Join(p.dir, "plugins/*")); len(left) > 0 {
					t.Errorf("%v is left", left)
				}
			})
		}
	}
}
