package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

// reading is a page of the manual that a test follows from top to bottom.
type reading struct {
	project
	rest string
}

func (p project) follow(page string) *reading {
	text, err := os.ReadFile(filepath.Join("..", page))
	p.must(err)
	return &reading{p, string(text)}
}

// says reads on past the first match of a pattern, and returns its groups.
func (r *reading) says(pattern string) []string {
	r.Helper()
	expression := regexp.MustCompile("(?s)" + pattern)
	groups := expression.FindStringSubmatch(r.rest)
	if groups == nil {
		r.Fatalf("the page does not go on with %s", pattern)
	}
	r.rest = r.rest[expression.FindStringIndex(r.rest)[1]:]
	return groups[1:]
}

func (r *reading) block(language string) string {
	r.Helper()
	return r.says("```" + language + "\n(.*?)```")[0]
}

func TestTheReadmesFirstCommands(t *testing.T) {
	p := newProject(t)
	// The binaries are built already, and make would run this very test.
	lines := regexp.MustCompile(`(?m)^make .*`).ReplaceAllString(p.follow("README.md").block("sh"), "")
	p.must(os.Symlink(binaries, filepath.Join(p.dir, "bin")))
	p.expectText(p.shell(lines), "2 passed, 0 failed", "tactic add_tasks", "12000 read, 12000 delivered")
	p.expectTally("first/out.csv", 50)
	p.run(0, "qmctl __complete -C first scale d", "demo/work")
	p.run(0, "qmctl __complete -C first switch demo/work f", "fast")
}

func TestTheReadmesModelAndScript(t *testing.T) {
	p := newProject(t)
	readme := p.follow("README.md")
	p.write("qm.yaml", readme.block("yaml"))
	p.must(os.Mkdir(filepath.Join(p.dir, "scripts"), 0o755))
	h := p.start("")
	before := p.status().Policy.Revision
	p.write("scripts/mine.lua", readme.block("lua"))
	p.awaitStatus("the script is in force", func(s api.Status) bool { return s.Policy.Revision != before })
	p.run(0, "qmctl tactics", "go_fast", "scale_out")
	p.run(0, "qmctl status", "; qmd "+strings.TrimPrefix(p.run(0, "qmd --version"), "qmd version "))
	h.end(syscall.SIGTERM, 0)
}

func TestTheGuide(t *testing.T) {
	p := newProject(t)
	guide := p.follow("docs/guide.md")
	p.expectText(p.shell(guide.block("sh")), "scale demo/work", "tactic add_tasks of strategy keep_up", "12000 delivered")
	p.dir = filepath.Join(p.dir, "first")
	awaitWork := func(what string, holds func(api.NodeStatus) bool) {
		p.awaitStatus(what, func(s api.Status) bool { return holds(s.Pipelines["demo"].Nodes["work"]) })
	}

	faster := guide.says("In `qm.yaml`, replace `(.*?)` with `(.*?)`")
	p.edit("qm.yaml", faster[0], faster[1])
	h := p.launch("")
	awaitWork("it has all its tasks", func(n api.NodeStatus) bool { return n.Parallelism == 8 })
	p.expectText(p.shell(guide.block("sh")), "demo: started", "tally slow  8")

	script := guide.says("Save this as `(.*?)`")[0]
	p.write(script, guide.block("lua"))
	p.awaitOutput("qmctl tactics", "go_fast")
	// On a busy machine the load may pass the guide's threshold, so nothing may act until that has been lowered.
	p.run(0, "qmctl disable tactic go_fast")
	p.write(script, p.read(script)+"\n"+guide.block("lua"))
	explain := guide.block("sh")
	p.await("the strategy is asked", func() bool { return strings.Contains(p.shell(explain), "last_resort") })

	slip := guide.says("Change `(.*?)` to `(.*?)`")
	p.edit(script, slip[0], slip[1])
	refusal, _, _ := strings.Cut(guide.block("text"), "; revision")
	p.awaitStatus("the save is refused", func(s api.Status) bool { return s.Policy.Error != nil })
	p.run(0, "qmctl status", refusal)
	p.edit(script, "laod", "load")
	p.run(0, "qmctl enable tactic go_fast")
	awaitWork("it is switched", func(n api.NodeStatus) bool { return n.Algorithm == "fast" })
	p.await("the switch is explained", func() bool { return strings.Contains(p.shell(explain), "tactic go_fast of strategy last_resort") })
	h.end(syscall.SIGINT, 0)

	p.write(guide.says("Save this as `(.*?)`")[0], guide.block("yaml"))
	p.expectText(p.shell(guide.block("sh")), "3 passed, 0 failed")
	p.edit(script, "node.load > 1", slip[0])
	p.run(1, "qmctl test", strings.Split(strings.TrimSpace(guide.block("text")), "\n")...)
}
