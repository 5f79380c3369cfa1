package main

// Why some requests take many times as long as their neighbours.
const (
	ticksAll    = "it runs the policy for many ticks over all pipelines"
	savesAll    = "a new segment of the recording begins, with every node's forecaster"
	copiesAll   = "it copies every node's forecaster"
	readsModel  = "it reads and checks the whole model"
	listsThem   = "it holds what it lists"
	bySquare    = "(so time goes by the square)"
	wholePolicy = "each test loads and runs every script"
)

// withoutHost is the commands that read a project with so many pipelines.
var withoutHost = scene{group: "project", unit: "pipelines", usual: 50, furnish: furnishFleet, requests: []request{
	{line: "qmctl version", want: "qmctl version "},
	{line: "qmctl help", want: "Steer a host"},
	{line: "qmctl completion bash", want: "__start_qmctl"},
	{line: "qmctl completion zsh", want: "#compdef qmctl"},
	{line: "qmctl completion fish", want: "complete -c qmctl"},
	{line: "qmctl completion powershell", want: "Register-ArgumentCompleter"},
	{line: "qmctl schema", want: `"pipelines"`},
	{line: "qmctl init newRUN", want: "newRUN/scripts/keep_up_test.yaml"},
	{line: "qmctl validate", want: "^valid: pipelines"},
	{line: "qmctl graph", each: "step (window"},
	{line: "qmctl graph main", want: `^main\n.*src.*\n.*work \(tally`},
	{line: "qmctl test", want: "1 passed", slow: ticksAll},
	{line: "qmctl simulate --duration 1m --load 10 --with seen/work.service_time=1ms", each: "- p", slow: ticksAll, holds: "each node has a forecaster"},
	{line: "qmctl predict main", want: `bottleneck +node work, at a load of 4\.0%`},
	{line: "qmctl predict main --estimate", want: `bottleneck +node work, at a load of 4\.0%`},
	{line: "qmctl predict main --estimate --rate 10:400:10 --chart sweep.svg", want: "wrote sweep.svg"},
	{line: "qmctl dead", want: "0 waiting"},
	{line: "qmctl profile main/work --import lesson.yaml", want: "delay=5ms"},
	{line: "qmctl profile main/work --algorithms fast --rates 1000 --for 300ms", want: "fast +delay=2ms"},
	{line: "qmctl generate family tally memberRUN", want: "model_gen.go"},
	{line: "qmctl generate source sourceRUN numbered", want: "model_gen.go"},
	{line: "qmctl generate sink sinkRUN numbered", want: "model_gen.go"},
	{line: "qmctl plugin list", want: "witness +1 .*in use"},
	{line: "qmctl plugin use witness 2", want: "^witness@2 ", after: []string{"qmctl plugin use witness 1"}},
	{
		line: "qmctl plugin add witness --version vRUN", prepare: newPluginVersion, want: "^witness@vRUN .* serves member witness/plain",
		after: []string{"qmctl plugin use witness 1"},
	},
	{line: "qmctl plugin remove witness vRUN", want: "removed witness@vRUN", before: []string{"qmctl plugin add witness --version vRUN", "qmctl plugin use witness 1"}},
}}

// overviews is the commands and calls that tell of all of a host's pipelines.
var overviews = scene{group: "overviews", unit: "pipelines", usual: 50, furnish: serveFleet, requests: []request{
	{line: "qmctl status", each: ": started"},
	{line: "qmctl status --json", each: `"step": {`},
	{line: "qmctl top", each: "/step "},
	{line: "qmctl describe", each: "/out "},
	{line: "qmctl forecast", each: "/src\n"},
	{line: "qmctl replay", want: "no replay is under way"},
	{line: "GET /readyz", want: "^ok"},
	{line: "GET /metrics", each: `qm_node_records_in_total{node="step"`},
	{line: "GET /api/v1/status", each: `"step":{`},
	{line: "GET /api/v1/pipelines", each: `"state":"started"`},
	{line: "GET /api/v1/forecasts", each: `/src"`},
	{line: "GET /api/v1/replays", want: `^\[\]`},
}}

// readingCommands is the commands that ask that host about one pipeline, or about the policy.
var readingCommands = []request{
	{line: "qmctl describe main", want: "offers +main/work +delay=2ms"},
	{line: "qmctl explain main/work", want: "Why nothing more is"},
	{line: "qmctl decisions", want: "."},
	{line: "qmctl decisions main --all", want: "main/work: no action", prepare: awaitTick},
	{line: "qmctl forecast main", want: `^main/src\n.*\n.*\(all\)`},
	{line: "qmctl tactics", want: "cut_back"},
	{line: "qmctl revisions", want: "in force"},
	{line: "qmctl settings", want: "knob"},
	{line: "qmctl console", want: "/console/#code="},
	{line: "qmctl tap main/work -n 1", want: `^id=\d+ .* by=`},
	{line: "qmctl dead faulty", want: "10 waiting", slow: readsModel},
	{line: "qmctl profile main/work --show", want: "delay=5ms", before: []string{"qmctl profile main/work --import lesson.yaml"}, slow: readsModel},
}

// changingCommands is the commands that change something on that host.
var changingCommands = []request{
	{line: "qmctl request main/work delay=1.RUN1ms", shows: `"delay":"1.RUN1ms"`, before: []string{"qmctl release main"}},
	{line: "qmctl set main/work delay=1.RUN1ms", shows: `"delay":"1.RUN1ms"`},
	{line: "qmctl scale main/work 2", shows: `"parallelism":2`, after: []string{"qmctl scale main/work 1"}},
	{line: "qmctl switch main/work fast", shows: `"algorithm":"fast"`, after: []string{"qmctl switch main/work slow"}},
	{line: "qmctl migrate main/work", want: "applied"},
	{line: "qmctl shed main/work nth 10", shows: `"shedder":"nth"`, after: []string{"qmctl shed main/work off"}},
	{line: "qmctl monitor main/work 2s", shows: `"monitoring_seconds":2`, after: []string{"qmctl monitor main/work default"}},
	{line: "qmctl trace main/work on", shows: `"tracing":true`, after: []string{"qmctl trace main/work off"}},
	{line: "qmctl release main", hides: `"pins":[{`, before: []string{"qmctl scale main/work 1"}},
	{line: "qmctl stop main", shows: `"state":"stopped"`, after: []string{"qmctl start main"}},
	{line: "qmctl start main", shows: `"state":"started"`, before: []string{"qmctl stop main"}},
	{line: "qmctl replay stored/kept tRUN", want: `(?m)^id=99 `},
	{line: "qmctl resend faulty/fail", want: "^10 sent"},
	{line: "qmctl slots 1RUN", want: "to 1RUN slots", after: []string{"qmctl slots default"}},
	{line: "qmctl disable tactic cut_back", shows: `"disables":\[[^]]*cut_back`, after: []string{"qmctl enable tactic cut_back"}},
	{line: "qmctl enable tactic cut_back", hides: "cut_back", before: []string{"qmctl disable tactic cut_back"}},
	{line: "qmctl freeze", shows: `"frozen":\[\{`, after: []string{"qmctl thaw"}},
	{line: "qmctl thaw", hides: `"frozen":[{`, before: []string{"qmctl freeze"}},
	{line: "qmctl withdraw local", want: "to 0 slots", before: []string{"qmctl freeze"}, after: []string{"qmctl restore local", "qmctl thaw"}},
	{line: "qmctl restore local", want: "from 0 to", before: []string{"qmctl freeze", "qmctl withdraw local"}, after: []string{"qmctl thaw"}},
	{line: "qmctl settings knob=RUN", shows: `"knob":RUN`},
	{line: "qmctl weights latency=-RUN", shows: `"latency":-RUN`},
	{line: "qmctl shadow scripts", want: "applied", after: []string{"qmctl shadow off"}, slow: copiesAll},
	{line: "qmctl profile main/work --import lesson.yaml", want: "delay=5ms"},
	{line: "qmctl plugin use witness 2", want: "moved to it: seen/work", after: []string{"qmctl plugin use witness 1"}, slow: readsModel + " in qmctl and in the host"},
	{line: "qmctl apply --dry-run", prepare: editMain, want: "^main is changed.*\na dry run"},
	{line: "qmctl apply", prepare: editMain, want: "^main is changed.*\nthe model is in force", slow: savesAll},
	// These come last, as the scripts' tests then run beside whatever follows.
	{line: "qmctl reload", want: "applied"},
	{line: "qmctl rollback", shows: `"rolled_back`, prepare: reviseScript, after: []string{"qmctl reload"}, slow: savesAll},
}

// awaitTick returns once the policy has looked at the pipeline main.
func awaitTick(s *site, _ *request) error {
	return s.await("the policy has had a tick", func() bool {
		answer, _, err := s.send(request{line: "GET /api/v1/decisions?all=true&subject=main/work"})
		return err == nil && s.check(request{want: `"trigger":"tick"`}, answer) == nil
	})
}

// reviseScript puts a new revision in force.
func reviseScript(s *site, _ *request) error {
	if err := s.write("scripts/revised.lua", s.spell("-- RUN\n")); err != nil {
		return err
	}
	return s.do("qmctl reload")
}
