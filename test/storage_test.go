package test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/data/broker/brokertest"
)

const storedBars = `
pipelines:
  switch:
    nodes:
      src:  {source: file, type: {key: string, time: timestamp, volume: int}, with: {path: ticks.jsonl, pace: 120x}}
      raw:  {from: src, sink: store}
      work: {from: src, key: key, window: 1m, aggregate: {volume: sum(volume)}}
      out:  {from: work, sink: file, with: {path: out.jsonl}}
      kept: {from: work, sink: store, with: {max_age: 1h, max_size: 10MiB}}
`

// anHour has a tick for each second from 09:00, as a sink would spell it.
func anHour() (lines []string) {
	for i := range 3600 {
		lines = append(lines, fmt.Sprintf(`{"key":"k%d","time":"2025-03-07T09:%02d:%02dZ","volume":%d}`+"\n", i%3, i/60, i%60, i))
	}
	return lines
}

func (p project) expectLines(what, got string, want []string) {
	p.Helper()
	if diff := cmp.Diff(want, slices.Collect(strings.Lines(got))); diff != "" || len(want) == 0 {
		p.Fatalf("%s differs from the %d lines expected:\n%.3000s", what, len(want), diff)
	}
}

func TestAStoredHourReplaysAsItWasDelivered(t *testing.T) {
	for name, crash := range map[string]bool{"undisturbed": false, "killed": true} {
		t.Run(name, func(t *testing.T) {
			ticks := anHour()
			p := newProject(t, "qm.yaml", storedBars, "ticks.jsonl", strings.Join(ticks, ""))
			h := p.start("--stay")
			if crash {
				p.awaitStatus("some results are stored", func(s api.Status) bool { return s.Pipelines["switch"].Nodes["kept"].Out > 10 })
				h.end(syscall.SIGKILL, -1)
				h = p.start("--stay")
			}
			p.run(0, "qmctl set switch/src pace=0")
			p.awaitEnd("switch")
			live := slices.Collect(strings.Lines(p.read("out.jsonl")))
			if len(live) != 3*60 {
				t.Fatalf("%d results were delivered", len(live))
			}
			p.expectLines("the replay", p.run(0, "qmctl replay switch/kept all --json"), live)
			p.expectLines("the input's replay", p.run(0, "qmctl replay switch/raw all --json"), ticks)
			p.expectLines("a part", p.run(0, "qmctl replay switch/raw part from=2025-03-07T09:10 to=2025-03-07T09:20 speed=6000 query=volume >= 900 --json"), ticks[900:1200])

			sorted := func(name string) string { return strings.Join(slices.Sorted(strings.Lines(p.read(name))), "") }
			p.run(0, "qmd batch switch --out beside")
			p.expectLines("a batch beside the host", sorted("beside/out.jsonl"), slices.Sorted(slices.Values(live)))
			h.end(syscall.SIGTERM, 0)
			p.run(0, "qmd batch switch --out alone --from 2025-03-07T09:30")
			p.expectLines("a batch without a host", sorted("alone/kept.jsonl"), slices.Sorted(slices.Values(live[3*30:])))
			p.expectLines("the live output", p.read("out.jsonl"), live)
			p.run(2, "qmd batch switch --out alone", "name a new or empty folder")
		})
	}
}

// send calls the API with a token, and expects a status.
func (p project) send(token string, status int, method, path, body string, header ...string) *bufio.Scanner {
	p.Helper()
	request := p.request(method, p.url("/api/v1"+path), token, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	return bufio.NewScanner(p.open(status, request))
}

// nextEvent returns the fields of a server-sent event by name.
func (p project) nextEvent(lines *bufio.Scanner) map[string]string {
	p.Helper()
	for event := map[string]string{}; lines.Scan(); {
		if name, value, _ := strings.Cut(lines.Text(), ": "); name != "" {
			event[name] = value
		} else if len(event) > 0 {
			return event
		}
	}
	p.Fatalf("the events break off: %v", lines.Err())
	return nil
}

const storedSequence = `
pipelines:
  switch:
    nodes:
      src:  {source: sequence, with: {rate: 100, count: 60000}}
      work: {from: src, map: {id: id, time: time, padding: '"PADDING"'}}
      out:  {from: work, sink: discard}
      kept: {from: src, sink: store}
`

func TestSlowAndVanishedClientsAreToldWhatTheyMissed(t *testing.T) {
	const count, results = 60000, "/pipelines/switch/results/out"
	p := newProject(t, "qm.yaml", strings.Replace(storedSequence, "PADDING", strings.Repeat("x", 1000), 1))
	h := p.start("--stay")
	token := p.read(".qm/token")
	slow := p.send(token, 200, "GET", results, "")
	first := p.nextEvent(slow)
	// The client now takes nothing until the pipeline has ended, with far more than all buffers hold.
	p.run(0, "qmctl set switch/src rate=0")
	p.awaitEnd("switch")

	accounted, _ := strconv.Atoi(first["id"])
	returned := p.nextEvent(p.send(token, 200, "GET", results, "", "Last-Event-ID", first["id"]))
	p.expectText(returned["event"]+returned["data"], fmt.Sprintf(`missed{"missed":%d}`, count-accounted))
	gaps := 0
	for accounted < count {
		var data struct{ ID, Missed int }
		event := p.nextEvent(slow)
		p.must(json.Unmarshal([]byte(event["data"]), &data))
		if event["event"] == "missed" {
			gaps++
		} else if data.ID != accounted {
			t.Fatalf("after %d records comes the id %d", accounted, data.ID)
		}
		if accounted += max(1, data.Missed); event["id"] != strconv.Itoa(accounted) {
			t.Fatalf("after %d records, the event's id is %s", accounted, event["id"])
		}
	}
	h.end(syscall.SIGTERM, 0)
	if last := p.nextEvent(slow); gaps == 0 || last["event"] != "end" {
		t.Errorf("it was told of %d gaps, and then %v", gaps, last)
	}
}

func TestTappingAndSteeringAReplay(t *testing.T) {
	const ticket = "/pipelines/switch/replays/kept/mine"
	p := newProject(t, "qm.yaml", storedSequence)
	p.start("")
	for line := range strings.Lines(p.run(0, `qmctl tap switch/work -n 3 --filter id%10==7`, `padding="PADDING"`)) {
		p.expectText(line, "7  key=")
	}
	p.run(1, "qmctl tap switch/wrok", `did you mean "work"`)
	p.run(1, "qmctl tap switch/work --filter idd>1", `did you mean "id"`)
	p.run(1, "qmctl replay switch/out t", "sink: store")
	p.run(1, "qmctl replay switch/kept t via=nats", "results_url")
	p.run(2, "qmd batch swich --out b", `did you mean "switch"`)

	var made struct{ Token string }
	p.must(json.Unmarshal([]byte(p.run(0, "qmctl token create app application --json")), &made))
	app := made.Token
	p.send(app, 403, "GET", "/pipelines/switch/taps/work", "")
	p.send(app, 404, "GET", "/pipelines/switch/results/work", "")
	p.awaitStatus("records are stored", func(s api.Status) bool { return s.Pipelines["switch"].Nodes["kept"].Out > 1 })
	// At this speed, the second record is hours away, unless a pause moves it up.
	p.send(app, 200, "PUT", ticket, `{"speed": 0.000001}`, "Content-Type", "application/x-www-form-urlencoded")
	replayed := p.send(app, 200, "GET", ticket, "")
	p.send(app, 409, "GET", ticket, "")
	p.expectText(p.nextEvent(replayed)["data"], `{"id":0,`)
	p.send(app, 200, "POST", ticket+"/pause", "")
	p.expectText(strings.Join(strings.Fields(p.run(0, "qmctl replay")), " "), "switch/kept mine paused 1 speed=1e-06")
	p.run(0, "qmctl replay switch/kept mine resume")
	p.expectText(p.nextEvent(replayed)["data"], `{"id":1,`)
	p.send(app, 200, "DELETE", ticket, "")
	p.expectText(p.nextEvent(replayed)["data"], "cancelled")
	p.run(0, "qmctl replay", "no replay")
}

func (p project) startNATS(options *server.Options) *server.Server {
	options.Host, options.Port, options.JetStream, options.StoreDir, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true, p.TempDir(), true
	external, err := server.NewServer(options)
	p.must(err)
	external.Start()
	p.Cleanup(external.WaitForShutdown)
	p.Cleanup(external.Shutdown)
	p.await("the server is ready", func() bool { return external.ReadyForConnections(time.Second) })
	return external
}

func TestResultsAndStoresOnAnotherServer(t *testing.T) {
	p := newProject(t, "qm.yaml", strings.Replace(storedSequence, "rate: 100, count: 60000", "rate: 0.01, count: 50", 1))
	external := p.startNATS(&server.Options{})
	conn, err := nats.Connect(external.ClientURL())
	p.must(err)
	defer conn.Close()
	subscribe := func(subject string) func(want int) {
		subscription, err := conn.SubscribeSync(subject)
		p.must(err)
		p.must(conn.Flush())
		return func(want int) {
			var m *nats.Msg
			for i := range want + 1 {
				m, err = subscription.NextMsg(time.Minute)
				if p.must(err); i < want {
					p.expectText(m.Header.Get("Qm-Number")+string(m.Data), fmt.Sprintf(`%d{"id":%d,`, i+1, i))
				}
			}
			p.expectText(m.Header.Get("Qm-End"), "complete")
		}
	}
	expectResults, expectReplay := subscribe("desk.results.switch.out"), subscribe("desk.replay.switch.kept.mine")
	p.write("qmd.yaml", fmt.Sprintf("{store_url: %q, results_url: %[1]q, nats_prefix: desk}", external.ClientURL()))
	h := p.start("--stay")
	p.run(0, "qmctl set switch/src rate=0")
	p.awaitEnd("switch")
	p.run(0, "qmctl replay switch/kept mine via=nats query=id < 20")
	expectReplay(20)
	h.end(syscall.SIGTERM, 0)
	expectResults(50)
	if external.GlobalAccount().JetStreamUsage().Streams != 1 {
		t.Error("the store is not on the server")
	}
	if output := p.run(2, "qmd run --results-url "+strings.Replace(external.ClientURL(), "//", "//ann:hunter2@", 1), "nats_account"); strings.Contains(output, "hunter2") {
		t.Error(output)
	}
}

func TestTheHostSignsInToItsNATSServers(t *testing.T) {
	const password = "a-password-for-nats"
	p := newProject(t, "qm.yaml", storedBars, "ticks.jsonl", strings.Join(anHour()[:60], ""), "out.jsonl", "precious")
	config, ca, identity := brokertest.MutualTLS(t)
	_, strangers, _ := brokertest.MutualTLS(t)
	external := p.startNATS(&server.Options{TLSConfig: config, TLSVerify: true, TLSTimeout: 60, AuthTimeout: 60, Username: "ann", Password: password})
	config = config.Clone()
	config.RootCAs = config.ClientCAs
	conn, err := nats.Connect(external.ClientURL(), nats.Secure(config), nats.UserInfo("ann", password))
	p.must(err)
	defer conn.Close()
	results, err := conn.SubscribeSync("qm.results.switch.out")
	p.must(errors.Join(err, conn.Flush()))

	var variables []string
	for name, word := range map[string]string{"RIGHT": password, "WRONG": password + "!"} {
		for field, value := range map[string]string{"USER": "ann", "PASSWORD": word, "CERT": identity["cert"].Reveal(), "KEY": identity["key"].Reveal()} {
			variables = append(variables, fmt.Sprintf("QM_ACCOUNT_%s_%s=%s", name, field, value))
		}
	}
	var shown []string
	for _, setting := range []string{"store", "results"} {
		for flags, cause := range map[string]string{
			"--nats-account absent --nats-ca " + ca:       "there is no account absent",
			"--nats-account wrong --nats-ca " + ca:        "Authorization Violation",
			"--nats-account right --nats-ca " + strangers: "certificate",
		} {
			qmd := p.command(fmt.Sprintf("qmd run --%s-url %s %s", setting, external.ClientURL(), flags), variables...)
			shown = append(shown, p.finish(1, qmd, setting+"_url", cause))
			p.expectText(p.read("out.jsonl"), "precious")
		}
	}
	p.write("qmd.yaml", fmt.Sprintf("{store_url: %q, results_url: %[1]q, nats_account: right, nats_ca: %q}", external.ClientURL(), ca))
	shown = append(shown, p.finish(0, p.command("qmd run --log-level debug", variables...)))
	result, err := results.NextMsg(time.Minute)
	p.must(err)
	p.expectText(p.read("out.jsonl"), "volume", string(result.Data))
	p.finish(0, p.command("qmd batch switch --out again", variables...), "60 read")
	p.finish(0, p.command("qmd run", variables...), "the store keeps the records of earlier runs")
	p.write("shown", strings.Join(shown, "\n"))
	p.expectNowhere(password, "PRIVATE KEY")
}

func TestThePolicyPausesAReplayUnderLoad(t *testing.T) {
	p := newProject(t, "qm.yaml", `
pipelines:
  switch:
    nodes:
      src:  {source: sequence, with: {rate: 2000}}
      work: {from: src, family: tally, algorithm: slow, parallelism: 1}
      kept: {from: work, sink: store}
`)
	p.start("")
	p.run(0, "qmctl disable strategy relieve_overload")
	p.send(p.read(".qm/token"), 200, "PUT", "/pipelines/switch/replays/kept/mine", "{}")
	p.awaitStatus("the replay is paused", func(s api.Status) bool {
		replays := s.Pipelines["switch"].Nodes["kept"].Replays
		return len(replays) == 1 && replays[0].Paused
	})
	p.awaitOutput("qmctl decisions", "switch/work is overloaded")
}
