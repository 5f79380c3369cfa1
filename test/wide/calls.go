package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

const (
	scriptDraft = `{"edits": [{"name": "draftRUN.lua", "text": "-- RUN"}]`
	cockpit     = `{"name": "mine", "minutes": 5, "charts": [{"series": ["main/work:load"]}]}`
	replayPath  = "/api/v1/pipelines/stored/replays/kept/tRUN"
)

// readingCalls is the calls that ask a host with so many pipelines about one, or about the policy.
var readingCalls = []request{
	{line: "GET /healthz", want: "^ok"},
	{line: "GET /api/v1/openapi.json", want: `"/api/v1/status"`},
	{line: "GET /api/v1/pipelines/main", want: `"name":"delay"`},
	{line: "GET /api/v1/policy", want: `"name":"knob"`},
	{line: "GET /api/v1/tactics", want: `"cut_back"`},
	{line: "GET /api/v1/decisions?subject=main&all=true", prepare: awaitTick, want: `"subject":"main/work"`},
	{line: "GET /api/v1/explain?subject=main/work", want: `"non_actions":\[\{`},
	{line: "GET /api/v1/forecasts?subject=main", want: `"source":"main/src"`},
	{line: "GET /api/v1/history?series=main/work:parallelism", prepare: awaitTick, want: `"values":\[\[(null,)*1`},
	{line: "GET /api/v1/observables", want: `"name":"latency"`},
	{line: "GET /api/v1/dead?subject=faulty", want: `"waiting":10,`},
	{line: "GET /api/v1/profile?subject=main/work", want: `"slow"`, before: []string{"qmctl profile main/work --import lesson.yaml"}},
	{line: "GET /api/v1/session", want: `"role":"administrator"`},
	{line: "GET /api/v1/cockpits", prepare: saveCockpit, want: `"name":"mine"`},
	{line: "GET /api/v1/scripts", want: `"name":"own.lua"`},
	{line: "GET /api/v1/scripts/vocabulary", want: `"name":"tactic"`},
}

// changingCalls is those that change something there.
var changingCalls = []request{
	{line: "POST /api/v1/pipelines/main/requests", body: `{"node": "work", "parameter": "delay", "value": "1.RUN1ms"}`, shows: `"delay":"1.RUN1ms"`},
	{line: "POST /api/v1/commands", body: `{"command": ["set", "main/work", "delay=1.RUN1ms"]}`, shows: `"delay":"1.RUN1ms"`},
	{line: "POST /api/v1/resend", body: `{"subject": "faulty/fail"}`, want: `"sent":10`},
	{line: "POST /api/v1/profile", body: fmt.Sprintf(`{"subject": "main/work", "profile": %q}`, profileOf(5)), want: `"slow"`},
	{line: "POST /api/v1/plugins", body: `{"name": "witness", "version": "2"}`, want: `"moved":\["seen/work"\]`, after: []string{"qmctl plugin use witness 1"}, slow: readsModel},
	{line: "POST /api/v1/apply", body: "{}", prepare: editMain, want: `"pipeline":"main","change":"changed"`, slow: savesAll},
	{line: "PUT " + replayPath, body: "{}", want: "applied", after: []string{"DELETE " + replayPath}},
	{line: "POST " + replayPath + "/pause", prepare: beginReplay, want: "applied", after: []string{"DELETE " + replayPath}},
	{line: "POST " + replayPath + "/resume", prepare: beginReplay, want: "applied", after: []string{"DELETE " + replayPath}},
	{line: "DELETE " + replayPath, prepare: beginReplay, want: "applied"},
	{line: "POST /api/v1/links", want: "#code="},
	{line: "POST /console/session", prepare: askForLink, want: `"token":"qms1\.`},
	{line: "PUT /api/v1/cockpits", body: cockpit, want: `"name":"mine"`},
	{line: "DELETE /api/v1/cockpits?name=mine", prepare: saveCockpit, want: `^\[\]`},
	{line: "PUT /api/v1/scripts/shadow", body: scriptDraft + "}", want: `^"[0-9a-f]+"`, after: []string{"qmctl shadow off"}, slow: copiesAll},
	{line: "DELETE /api/v1/scripts/shadow", before: []string{"qmctl shadow scripts"}, want: "applied"},
}

// draftCalls is what the console's editors ask of that host.
var draftCalls = scene{group: "drafts", unit: "pipelines", usual: 50, furnish: serveFleet, requests: []request{
	{line: "POST /api/v1/scripts/check", body: scriptDraft + "}", want: `"faults":\[\]`},
	{line: "POST /api/v1/scripts/test", body: scriptDraft + "}", want: `"passed":true`},
	{line: "POST /api/v1/scripts/compare", body: scriptDraft + `, "minutes": 1, "load": "10"}`, prepare: awaitTick, want: `"replay":\{.*"draft":\{"revision"`, slow: ticksAll},
	{line: "GET /api/v1/design", each: `"key":"step"`},
	{line: "POST /api/v1/design/review", body: "DRAFT", prepare: editDesign, want: `^\{"faults":\[\]`, each: `/step":`},
	{line: "POST /api/v1/design/prediction", body: `{"draft": DRAFT, "pipeline": "main"}`, prepare: editDesign, want: `"bottleneck":"work"`},
	{line: "PUT /api/v1/design", body: "DRAFT", prepare: editDesign, want: `"text":"RUNms"`},
	{line: "POST /api/v1/scripts/save", body: scriptDraft + "}", want: `^\{"revision":"[0-9a-f]+"\}`},
}}

func saveCockpit(s *site, _ *request) error {
	_, _, err := s.send(request{line: "PUT /api/v1/cockpits", body: cockpit})
	return err
}

// beginReplay leaves it paused for a request that resumes it.
func beginReplay(s *site, r *request) error {
	if _, _, err := s.send(request{line: "PUT " + replayPath, body: "{}"}); err != nil || !strings.HasSuffix(r.line, "/resume") {
		return err
	}
	return s.do("POST " + replayPath + "/pause")
}

func askForLink(s *site, r *request) error {
	link, _, err := s.send(request{line: "qmctl console"})
	_, r.token, _ = strings.Cut(strings.TrimSpace(string(link)), "#code=")
	return err
}

var statedDemand = regexp.MustCompile(`("key":"demand","shape":"text","text":)"\w+"`)

// editDesign puts the model's files, with another demand for main/work, in the place of DRAFT.
func editDesign(s *site, r *request) error {
	var design struct {
		Revision string          `json:"revision"`
		Files    json.RawMessage `json:"files"`
	}
	text, _, err := s.send(request{line: "GET /api/v1/design"})
	if err != nil {
		return err
	}
	if err := json.Unmarshal(statedDemand.ReplaceAll(text, []byte(`$1"RUNms"`)), &design); err != nil {
		return err
	}
	draft, err := json.Marshal(design)
	r.body = strings.Replace(r.body, "DRAFT", string(draft), 1)
	return err
}
