package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/data/account"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// onePipeline is the model of the scenes in which something else than the pipelines piles up.
const onePipeline = `
families: {tally: {members: {fast: {handover: warm_up, warm_up: 20s}}}}
pipelines:
  main:
    objectives: {latency_p99: 250ms}
    nodes:
      src:  {source: sequence, with: {rate: 100, keys: 50}}
      work: {from: src, family: tally, key: key, parallelism: {min: 1, max: 4}}
      out:  {from: work, sink: discard}
`

const loggedDecision = `{"version":1,"id":%d,"time":"2025-03-07T09:00:00Z","verdict":"acted","trigger":"tick","subject":"main/work","strategy":"overload",` +
	`"policy_revision":"3f9c1a","read":[{"subject":"main/work","name":"load","value":1.4}],"candidates":[{"name":"add_tasks","strategy":"overload"}],` +
	`"tactic":"add_tasks","reason":"a load of 1.4 needs 2 tasks","commands":["scale main/work 2"],"outcome":{"result":"applied"}}` + "\n"

var decisionPile = scene{
	group: "decisions", unit: "decisions", usual: 490,
	furnish: func(s *site) error {
		return cmp.Or(s.write(".qm/decisions.jsonl", numbered(s.size, loggedDecision)), s.serve(onePipeline))
	},
	requests: []request{
		{line: "qmctl decisions -n 10000", each: "scale main/work 2: applied", slow: "it lists all"},
		{line: "qmctl decisions -n 10000 --json", each: `"scale main/work 2"`, slow: "it lists all"},
		{line: "qmctl decisions main/work", want: "#SIZE scale"},
		{line: "qmctl explain main/work", want: "#SIZE scale"},
		{line: "qmctl top", want: "#SIZE scale"},
		{line: "GET /api/v1/decisions?limit=10000", each: `"scale main/work 2"`},
		{line: "GET /api/v1/decisions?limit=5", want: `"id":SIZE,`},
		{line: "qmctl set main/work delay=RUNus", want: "applied"},
	},
}

var letterPile = scene{
	group: "letters", unit: "dead letters", usual: 1000,
	furnish: func(s *site) error {
		if err := s.serve(onePipeline + fmt.Sprintf(faultyPipeline, s.size)); err != nil {
			return err
		}
		return s.awaitLetters(s.size)
	},
	requests: []request{
		{line: "qmctl dead", want: "(?m)^SIZE waiting"},
		{line: "qmctl dead main", want: "^0 waiting"},
		{line: "qmctl dead -n 0", each: "faulty/fail", holds: listsThem},
		{line: "qmctl dead -n 0 --json", each: `"node": "fail"`, holds: listsThem},
		{line: "GET /api/v1/dead", want: `"waiting":SIZE,`},
		{line: "GET /api/v1/dead?limit=0", each: `"node":"fail"`},
		{line: "qmctl resend faulty/fail", want: "^SIZE sent", slow: "each goes through its node again", prepare: func(s *site, _ *request) error {
			return s.await("the letters are dead again", func() bool {
				answer, _, err := s.send(request{line: "GET /api/v1/dead?limit=1"})
				return err == nil && s.check(request{want: `"waiting":SIZE,`}, answer) == nil
			})
		}},
	},
}

const (
	piledScript = `local qm = require "qm"
local settings = qm.settings { above_N = { default = 1000N, min = 0, max = 1e9, doc = "The rate to act at." } }
qm.tactic "grow_N" { plan = function(plan, node) plan:scale(node, 4) end }
qm.strategy "watch_N" {
  on = "tick", each = "node", tactics = { "grow_N" },
  when = function(node) return node.kind == "family" and node.input_rate > settings.above_N end,
}
`
	piledTest = `model: ../qm.yaml
tests:
  - name: script N leaves a calm node alone
    steps: [{observe: {main/work: {input_rate: 100, service_time: 2ms}}, for: 5s, never: [scale]}]
`
)

var scriptPile = scene{
	group: "scripts", unit: "scripts with a test", usual: 10,
	furnish: func(s *site) (err error) {
		for i := range s.size {
			own := strings.NewReplacer("N", fmt.Sprint(i+1)).Replace
			err = errors.Join(err, s.write(own("scripts/sN.lua"), own(piledScript)), s.write(own("scripts/sN_test.yaml"), own(piledTest)))
		}
		return cmp.Or(err, s.serve(onePipeline))
	},
	requests: []request{
		{line: "qmctl validate", want: "^valid"},
		{line: "qmctl test", want: "SIZE passed", slow: wholePolicy, steep: bySquare},
		{line: "qmctl test --cover --junit results.xml", want: "SIZE passed", slow: wholePolicy, steep: bySquare},
		{line: "qmctl test scripts/s1_test.yaml", want: "1 passed"},
		{line: "qmctl simulate --duration 1m", want: "6000 records offered"},
		{line: "qmctl tactics", each: "grow_"},
		{line: "qmctl settings", each: "above_"},
		{line: "GET /api/v1/scripts", each: `_test.yaml","shipped":false`},
		{line: "GET /api/v1/scripts/text?path=scripts/s1.lua", want: "watch_1"},
		{line: "POST /api/v1/scripts/check", body: scriptDraft + "}", want: `"faults":\[\]`},
		{line: "POST /api/v1/scripts/test", body: scriptDraft + "}", each: `"passed":true`, slow: wholePolicy, steep: bySquare},
		{line: "qmctl reload", want: "applied"},
		{line: "POST /api/v1/scripts/save", body: scriptDraft + "}", want: `^\{"revision":"[0-9a-f]+"\}`, slow: "the tests begin to run beside it"},
	},
}

func writeTrace(s *site) error {
	rows, began := []string{"timestamp,value"}, time.Date(2025, 3, 7, 0, 0, 0, 0, time.UTC)
	for i := range s.size + 30 {
		rows = append(rows, fmt.Sprint(began.Add(time.Duration(i)*time.Minute).Format(time.RFC3339), ",", 1000+i%600))
	}
	return s.write("trace.csv", strings.Join(rows, "\n"))
}

var forecastPile = scene{group: "forecasts", unit: "rows", usual: 10_000, furnish: writeTrace, requests: []request{
	{line: "qmctl forecast --trace trace.csv", want: "1m0s apart, with 0 missing", holds: "it holds the trace"},
}}

var tracePile = scene{group: "traces", unit: "rows", usual: 100, furnish: writeTrace, requests: []request{
	{line: "qmctl simulate --workload a1 --trace trace.csv", want: `shipped +\d.*\n\n.* simulated; [1-9]\d* records offered`},
	{line: "qmctl simulate --workload a1 --trace trace.csv --policy hpa --chart run.png", want: `hpa +\d.*\n\n.* simulated; [1-9]\d* records offered`},
}}

// stepPile has a simulated run as the recording of a host, which has kept the scripts.
var stepPile = scene{
	group: "recordings", unit: "seconds", usual: 200,
	furnish: func(s *site) error {
		if err := cmp.Or(s.serve(onePipeline), s.stop(), os.RemoveAll(s.path(".qm/recording"))); err != nil {
			return err
		}
		return s.do(fmt.Sprintf("qmctl simulate --load ramp,rate=500,to=3000,for=100s --duration %ds --record .qm/recording", 100+s.size))
	},
	requests: []request{
		{line: "qmctl test --replay", want: `[1-9]\d* actions agree, no difference`, slow: "it decides each step again, in the sandbox"},
		{line: "qmctl incident -o incidents/iRUN_test.yaml", want: "^wrote incidents/iRUN_test.yaml"},
		{line: "qmctl reflect --dry-run", want: "a switch to fast is due"},
		{line: "qmctl predict --calibrate --estimate", want: "estimated from .* of the run"},
		{line: "qmctl simulate --recording .", want: `simulated; [1-9]\d* records offered`},
	},
}

var pointPile = scene{
	group: "profiles", unit: "points", usual: 25,
	furnish: func(s *site) error {
		return cmp.Or(s.write("lesson.yaml", profileOf(s.size+1)), s.serve(onePipeline), s.do("qmctl profile main/work --import lesson.yaml"))
	},
	requests: []request{
		{line: "qmctl profile main/work --import lesson.yaml", each: "delay="},
		{line: "qmctl profile main/work --show", each: "delay="},
		{line: "qmctl profile main/work --predict 100:10000:100", want: `slow +10000/s +\d`},
		{line: "qmctl profile main/work --export known.yaml", want: "wrote known.yaml"},
		{line: "GET /api/v1/profile?subject=main/work", each: `"algorithm":"slow"`},
	},
}

var secretPile = scene{
	group: "secrets", unit: "tokens and accounts", usual: 20,
	furnish: func(s *site) error {
		err := s.serve(onePipeline)
		tokens, accounts := api.Tokens{File: s.path(".qm/tokens.json")}, account.Vault{File: s.path(".qm/accounts.age"), KeyFile: s.path("../key")}
		for i := 0; err == nil && i < s.size; i++ {
			name := fmt.Sprint("piled_", i)
			_, err = tokens.Create(api.Holder{Name: name, Role: api.Application}, 0)
			err = errors.Join(err, accounts.Set(name, sdk.Account{"token": "made up"}))
		}
		return err
	},
	requests: []request{
		{line: "qmctl token list", each: "piled_"},
		{line: "qmctl token create tRUN manager", want: `^qm_\w+`},
		{line: "qmctl token revoke tRUN", want: "revoked tRUN", before: []string{"qmctl token create tRUN manager"}},
		{line: "qmctl account list", each: "piled_"},
		{line: "qmctl account set aRUN token", body: "made up", want: "stored aRUN"},
		{line: "qmctl account remove aRUN", want: "removed aRUN", before: []string{"qmctl account set aRUN token=@qm.yaml"}},
		{line: "GET /api/v1/session", want: `"name":"tRUN"`, prepare: func(s *site, r *request) error {
			token, _, err := s.send(request{line: "qmctl token create tRUN manager"})
			r.token = strings.TrimSpace(string(token))
			return err
		}},
	},
}

// flowing gives records faster than a listener takes them, and is started only for those.
const flowing = `
  flowing:
    nodes:
      src: {source: sequence, with: {rate: 2000000}}
      out: {from: src, sink: discard}
`

var startFlow, stopFlow = []string{"qmctl start flowing"}, []string{"qmctl stop flowing"}

var recordPile = scene{
	group: "listening", unit: "records", usual: 20_000,
	furnish: func(s *site) error {
		if err := s.serve("pipelines:" + flowing + fmt.Sprintf(storedPipeline, s.size)); err != nil {
			return err
		}
		return cmp.Or(s.do(stopFlow...), s.awaitEnd("stored"))
	},
	requests: []request{
		{line: "qmctl replay stored/kept tRUN", each: "  key="},
		{line: "qmctl replay stored/kept tRUN --json", each: `"key":`},
		{line: "GET " + replayPath, prepare: beginReplay, each: `"key":`},
		{line: "qmctl tap flowing/src -n SIZE", each: "  key=", before: startFlow, after: stopFlow},
		{line: "qmctl tap flowing/src -n SIZE --json", each: `"key":`, before: startFlow, after: stopFlow},
		{line: "GET /api/v1/pipelines/flowing/taps/src", each: `"key":`, before: startFlow, after: stopFlow},
		{line: "GET /api/v1/pipelines/flowing/results/out", each: `"key":`, before: startFlow, after: stopFlow},
	},
}
