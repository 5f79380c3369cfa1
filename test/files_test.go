package test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/data"
)

func TestFromStandardInputToStandardOutput(t *testing.T) {
	p := newProject(t, "qm.yaml", `
pipelines:
  pipe:
    nodes:
      in: {source: file, type: {id: int, size: float}, defaults: {size: 0.5}, with: {path: "-", format: csv}}
      out: {from: in, sink: file, with: {path: "-", format: jsonl}}
`)
	var reports bytes.Buffer
	cmd := p.command("qmd run")
	cmd.Stdin, cmd.Stderr = strings.NewReader("id,size\n1,2\n2,"), &reports
	output, err := cmd.Output()
	if want := `{"id":1,"size":2}` + "\n" + `{"id":2,"size":0.5}` + "\n"; err != nil || string(output) != want {
		t.Errorf("got %q and %v, want %q\n%s", output, err, want, &reports)
	}
	p.expectText(reports.String(), "2 read, 2 delivered")
}

func TestClosedStandardOutputEndsTheRun(t *testing.T) {
	p := newProject(t, "qm.yaml", `
pipelines:
  pipe:
    nodes:
      in: {source: sequence}
      out: {from: in, sink: file, with: {path: "-", format: jsonl}}
`)
	var reports bytes.Buffer
	cmd := p.command("qmd run --sink-patience 1h")
	cmd.Stderr = &reports
	output, err := cmd.StdoutPipe()
	p.must(errors.Join(err, cmd.Start()))
	p.must(output.Close())
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v", cmd.ProcessState)
	}
	p.expectText(reports.String(), "broken pipe")
}

func TestFaultsOfPathsAndDefaults(t *testing.T) {
	newProject(t, "qm.yaml", `
types:
  t: {n: int, time: timestamp}
pipelines:
  p:
    nodes:
      a: {source: file, type: t, defaults: {n: 1.5, m: 0, time: 2030-01-01T00:00:00Z}, with: {path: "*.csv"}}
      x: {from: a, sink: file, with: {path: out.csv}}
      y: {from: a, sink: file, with: {path: "-", format: csv}}
      z: {from: a, sink: file, with: {path: "-", format: csv}}
`).run(2, "qmctl validate", `"1.5" is not of type int`, `no field "m"`, "is the event time", "matches the pattern of p/a", "standard output is taken")
}

func (p project) deadLetters(subject string) (letters []data.Letter) {
	p.Helper()
	p.must(json.Unmarshal([]byte(p.run(0, "qmctl dead --json "+subject)), &letters))
	return letters
}

func (p project) mend(subject, record string) {
	p.Helper()
	letters := p.deadLetters(subject)
	letters[0].Record = json.RawMessage(record)
	text, err := json.Marshal(letters)
	p.must(err)
	p.write("mended.json", string(text))
}

func TestDeadLettersAreSentAgainExactlyOnce(t *testing.T) {
	p := newProject(t, "in.csv", "id,text\n1,10\ntwo,20\n3,thirty\n4,40\n", "qm.yaml", `
pipelines:
  p:
    nodes:
      in: {source: file, type: {id: int, text: string}, with: {path: in.csv, follow: true}}
      parse: {from: in, map: {n: int(text)}}
      out: {from: parse, sink: file, with: {path: out.csv}}
`)
	h := p.launch("--checkpoint-interval 1h")
	p.awaitText("out.csv", "4,40")
	p.await("both letters are stored", func() bool { return len(p.deadLetters("p")) == 2 })
	p.run(0, "qmctl dead p/in", "in.csv:3: two,20", "1 waiting")
	p.run(1, "qmctl resend p/in", "mend it")

	first := p.deadLetters("p/parse")[0].ID
	p.run(0, "qmctl resend p/parse", "1 sent")
	p.run(1, "qmctl resend p/parse "+first, "has been sent")
	p.mend("p/parse", `{"id": 3, "text": 30}`)
	p.run(1, "qmctl resend p/parse --mended mended.json", "not a JSON string")
	p.mend("p/parse", `{"id": 3, "text": "30"}`)
	p.run(0, "qmctl resend p/parse --mended mended.json", "1 sent")
	p.mend("p/in", `{"id": 2, "text": "20"}`)
	p.run(0, "qmctl resend p/in --mended mended.json", "1 sent")
	h.end(syscall.SIGKILL, -1)
	p.run(0, "qmctl dead", "0 waiting")

	h = p.launch("")
	p.write("in.csv.new", "id,text\n5,50\n")
	p.await("the host refuses a second sending", func() bool {
		output, _ := p.command("qmctl resend p/in --mended mended.json").CombinedOutput()
		return bytes.Contains(output, []byte("has been sent"))
	})
	p.awaitStart("p")
	p.must(os.Rename(filepath.Join(p.dir, "in.csv.new"), filepath.Join(p.dir, "in.csv")))
	p.awaitText("out.csv", "5,50")
	p.expectText(h.end(syscall.SIGTERM, 3), "6 read, 5 delivered, 0 shed, 3 dead, 0 pending")
	if got, want := p.read("out.csv"), "id,text,n\n1,10,10\n4,40,40\n3,30,30\n2,20,20\n5,50,50\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheManualsSourceAndSinkSurviveCrashes(t *testing.T) {
	p := newProject(t)
	manual := p.follow("docs/sdk.md")
	manual.says("## Your own sources and sinks")
	p.write("main.go", manual.block("go"))
	model := manual.block("yaml")
	p.finish(0, exec.Command("go", "build", "-o", filepath.Join(p.dir, "bin/market"), filepath.Join(p.dir, "main.go")))
	p.write("qm.yaml", strings.Replace(model, "symbols:", "symbol:", 1)+"  other:\n    nodes: {}\n")
	p.run(2, "qmctl validate", `did you mean "symbols"?`)
	p.write("qm.yaml", strings.Replace(model, "quotes:", "quote:", 1))
	p.run(2, "qmctl validate", "serves none of this name", `did you mean "quotes"?`)
	p.write("qm.yaml", model)

	const account = "QM_ACCOUNT_BROKER_TOKEN=hush"
	h := p.launch("--checkpoint-interval 50ms", account)
	p.awaitText("ledger.txt", "IBM")
	subscribe := func(symbols, last string) {
		p.await("the subscription has changed", func() bool { return p.command("qmctl set market/feed symbols="+symbols).Run() == nil })
		p.awaitText("ledger.txt", last)
	}
	subscribe("SAP", "SAP")
	for _, plugin := range []string{"quotes", "ledger"} {
		ids := h.children("plugin " + plugin)
		if len(ids) != 1 {
			t.Fatalf("%s has the processes %v", plugin, ids)
		}
		p.must(syscall.Kill(ids[0], syscall.SIGKILL))
		size := len(p.read("ledger.txt"))
		p.await("records flow again", func() bool { return len(p.read("ledger.txt")) > size+200 })
	}
	h.end(syscall.SIGKILL, -1)
	h = p.launch("", account)
	subscribe("SAP,ARM", "ARM")
	h.end(syscall.SIGTERM, 0)

	changed := false
	for i, line := range strings.Split(strings.TrimSpace(p.read("ledger.txt")), "\n") {
		number, symbol, _ := strings.Cut(line, " ")
		if changed = changed || symbol == "SAP"; number != strconv.Itoa(i) || changed && symbol == "IBM" {
			t.Fatalf("line %d is %q", i, line)
		}
	}
}
