package test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

// author calls the script API of a project's host as a manager.
type author struct {
	project
	token string
}

func (p project) author() author {
	p.Helper()
	var created struct{ Token string }
	p.must(json.Unmarshal([]byte(p.run(0, "qmctl token create maria manager --json")), &created))
	return author{p, created.Token}
}

func (a author) expect(status int, route string, content any, texts ...string) string {
	a.Helper()
	method, path, _ := strings.Cut(route, " ")
	data, err := json.Marshal(content)
	a.must(err)
	answer := a.fetch(status, a.request(method, a.url("/api/v1/scripts"+path), a.token, bytes.NewReader(data)))
	a.expectText(answer, texts...)
	return answer
}

func ask[T any](a author, route string, content any) (answer T) {
	a.Helper()
	a.must(json.Unmarshal([]byte(a.expect(http.StatusOK, route, content)), &answer))
	return answer
}

// changing returns a draft in which a piece of a file is replaced.
func (a author) changing(path, old, replacement string) api.ScriptDraft {
	a.Helper()
	file := ask[api.ScriptText](a, "GET /text?path="+path, nil)
	a.expectText(file.Text, old)
	draft := adding(file.Name, strings.Replace(file.Text, old, replacement, 1))
	if !file.Shipped {
		draft.Edits[0].Base = file.Digest
	}
	return draft
}

func adding(name, text string) api.ScriptDraft {
	return api.ScriptDraft{Edits: []api.ScriptEdit{{Name: name, Text: &text}}}
}

func (a author) expectFault(draft api.ScriptDraft, text string) {
	a.Helper()
	if faults := ask[api.ScriptCheck](a, "POST /check", draft).Faults; len(faults) != 1 || !strings.Contains(faults[0].Error(), text) {
		a.Fatalf("want one fault with %q: %v", text, faults)
	}
	a.expect(http.StatusUnprocessableEntity, "POST /save", draft)
}

func TestADraftIsTriedShadowedAndSaved(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel("{shipped: false, tick: 500ms}", 20), "scripts/hold.lua", holdScript, "scripts/hold_test.yaml", holdTest)
	p.start("")
	p.awaitTasks(2)
	a, first := p.author(), p.status().Policy.Revision
	a.expect(http.StatusOK, "GET ", nil, `"path":"scripts/hold.lua"`, `"name":"hold_test.yaml","shipped":false,"test":true`)
	a.expect(http.StatusOK, "GET /vocabulary", nil, `"owner":"qm.Node","name":"load"`, `"usage":"plan:scale(node, tasks)"`, `"owner":"math","name":"ceil"`)

	a.expectFault(a.changing("scripts/hold.lua", "node.name", "node.nmae"), "scripts/hold.lua:7")
	a.expectFault(a.changing("scripts/hold.lua", "return node.name", "while true do end return node.name"), "instruction")
	a.expectFault(a.changing("scripts/hold_test.yaml", "expect:", "expcet:"), "scripts/hold_test.yaml:5")

	three := a.changing("scripts/hold.lua", "node, 2", "node, 3")
	a.expect(http.StatusOK, "POST /test", three, `"file":"scripts/hold_test.yaml"`, `"passed":false`, "got   scale switch/work 3")
	tested := api.ScriptDraft{Edits: slices.Concat(three.Edits, a.changing("scripts/hold_test.yaml", "work 2", "work 3").Edits,
		adding("more_test.yaml", strings.Replace(holdTest, "work 2", "work 3", 1)).Edits)}
	if results := ask[[]api.ScriptTest](a, "POST /test", tested); len(results) != 2 || !results[0].Passed || !results[1].Passed {
		t.Errorf("with its tests, the draft gives %+v", results)
	}

	c := ask[api.Comparison](a, "POST /compare", api.ComparisonRequest{ScriptDraft: three, Minutes: 1, Load: "100"})
	if len(c.Replay.Differences) != 1 || c.Replay.Differences[0].Candidate.Commands[0] != "scale switch/work 3" || c.Live.Figures.PeakSlots != 2 || c.Draft.Figures.PeakSlots != 3 {
		t.Errorf("replayed %+v; simulated %+v and %+v", c.Replay, c.Live.Figures, c.Draft.Figures)
	}
	a.expect(http.StatusUnprocessableEntity, "POST /compare", api.ComparisonRequest{ScriptDraft: three, Load: "trace=out.csv"}, "no trace is read")

	revision := ask[string](a, "PUT /shadow", three)
	status := p.awaitStatus("the shadow differs", func(s api.Status) bool { return s.Policy.Shadow != nil && s.Policy.Shadow.Differed > 0 })
	if status.Policy.Shadow.Revision != revision || status.Policy.Revision != first || p.read("scripts/hold.lua") != holdScript {
		t.Fatalf("before any save, the policy is %+v", status.Policy)
	}
	a.expect(http.StatusOK, "DELETE /shadow", nil, "differed")

	a.expect(http.StatusOK, "POST /save", api.SaveRequest{ScriptDraft: tested, Reason: "two are too few"}, `{"revision":"`+revision+`"}`)
	p.awaitTasks(3)
	p.run(0, "qmctl decisions", "maria", "two are too few")
	p.run(0, "qmctl test", "2 passed")
	a.expect(http.StatusConflict, "POST /save", three, "scripts/hold.lua has changed")
	a.expect(http.StatusConflict, "POST /save", adding("hold.lua", ""))

	// What the first revision decided does not count against the second.
	p.await("the second revision is recorded", func() bool {
		c = ask[api.Comparison](a, "POST /compare", api.ScriptDraft{Edits: []api.ScriptEdit{}})
		return c.Replay != nil && c.Live != nil
	})
	if len(c.Replay.Differences) > 0 || c.Replay.Agreed != 1 || c.Live.Figures != c.Draft.Figures {
		t.Errorf("against itself: replayed %+v; simulated %+v and %+v", c.Replay, c.Live.Figures, c.Draft.Figures)
	}

	removal := a.changing("scripts/more_test.yaml", "", "")
	removal.Edits[0].Text = nil
	a.expect(http.StatusOK, "POST /save", removal)
	a.expect(http.StatusNotFound, "GET /text?path=scripts/more_test.yaml", nil)
}

func TestADraftStaysInsideTheScriptsFolder(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel("{shipped: false, test_gate: true}", 10), "scripts/hold.lua", holdScript, "scripts/hold_test.yaml", holdTest,
		"scripts/testdata/other.yaml", switchModel(ownScriptsOnly, 10), "beside/keep.txt", "", "private.yaml", "only for the owner")
	p.must(os.Symlink("../beside", filepath.Join(p.dir, "scripts/linked")))
	p.start("")
	a := p.author()
	for _, name := range []string{"../x.lua", filepath.Join(p.dir, "x.lua"), "a/../../x.lua", "", "x.txt", ".x.lua", "testdata/x_test.yaml", "x\n.lua", "linked/x.lua"} {
		a.expect(http.StatusUnprocessableEntity, "POST /save", adding(name, ""))
	}
	for _, name := range []string{"x.lua", "beside/x.lua"} {
		if _, err := os.Stat(filepath.Join(p.dir, name)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
	a.expect(http.StatusNotFound, "GET /text?path=scripts/../qm.yaml", nil)
	a.expect(http.StatusRequestEntityTooLarge, "POST /check", adding("big.lua", strings.Repeat(" ", 1<<20)))

	naming := func(model string) api.ScriptDraft { return a.changing("scripts/hold_test.yaml", "../qm.yaml", model) }
	for _, draft := range []api.ScriptDraft{
		naming("../private.yaml"), naming("hold_test.yaml"),
		a.changing("scripts/hold_test.yaml", "steps:", "simulate: {load: {trace: ../private.yaml}}\n    steps:"),
	} {
		a.expectFault(draft, "only an administrator's tests may name")
		a.expect(http.StatusOK, "POST /test", draft, "only an administrator's tests may name")
	}
	a.expect(http.StatusOK, "POST /save", naming("testdata/other.yaml"))
	a.expect(http.StatusUnprocessableEntity, "POST /save", a.changing("scripts/hold.lua", "node, 2", "node, 3"), "test_gate")

	// A module can change what a saved spec names.
	p.write("scripts/lib/where.lua", `return "../qm.yaml"`)
	p.write("scripts/spec_test.lua", `require("qm").test "t" { model = require "lib.where", steps = { { never = "shed" } } }`)
	a.expect(http.StatusUnprocessableEntity, "POST /save", a.changing("scripts/lib/where.lua", "qm.yaml", "private.yaml"), "only an administrator's")
	if p.read("scripts/hold.lua") != holdScript {
		t.Error("a refused draft was written")
	}
}

func TestAChangeToAShippedScriptMeetsItsTests(t *testing.T) {
	p := newProject(t, "qm.yaml", switchModel("{}", 10))
	p.start("")
	a := p.author()
	if results := ask[[]api.ScriptTest](a, "POST /test", api.ScriptDraft{Edits: []api.ScriptEdit{}}); len(results) > 0 {
		t.Errorf("nothing is replaced, yet %d tests ran", len(results))
	}
	same := a.changing("(shipped)/requests.lua", "", "-- ours\n")
	if answer := a.expect(http.StatusOK, "POST /test", same, `"file":"(shipped)/requests_test.yaml"`); strings.Contains(answer, `"passed":false`) {
		t.Error(answer)
	}
	a.expect(http.StatusOK, "POST /test", adding("requests.lua", ""), `"passed":false`)
	a.expect(http.StatusOK, "POST /save", same)
	p.expectText(p.read("scripts/requests.lua"), "-- ours")
}
