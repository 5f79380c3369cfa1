package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

// desk is an operator at the one host that has the project in its folder.
type desk struct {
	*cluster
	at *process
}

// The operator's host stands by for most of this, so what they ask goes through the leader's.
func TestAProjectIsPublishedAndFollowsTheLeadership(t *testing.T) {
	c := newCluster(t, clustertest.NewNATS)
	c.addHost("empty", nil)
	sink, out := c.inFile("pinned", "w1")
	model := "adaptation: {shipped: false, tick: 250ms}\npipelines:" + tallyPipeline("pinned", 1, sink)
	c.write("qm.yaml", model)
	c.write("scripts/mine.lua", "-- as first published\n")
	d := desk{c, c.addHost("desk", nil)}
	c.addWorker("w1", settings{"slots": 4})

	empty := c.named("empty")
	c.must(empty.Start())
	c.await("a host without a project says so", func() bool { return strings.Contains(empty.Log(), "this host has no project") })
	c.start()
	d.succeeds("freeze --reason rehearsal", "")
	d.put("scripts/mine.lua", "-- edited while the host was away\n")
	if status := d.at.Stop(); status != 0 {
		t.Errorf("the leader has ended with status %d", status)
	}
	c.awaitFlow("after the leader has been stopped", out)
	if s := c.start(); s.Cluster.Leader != "empty" {
		t.Fatalf("%s leads", s.Cluster.Leader)
	}
	c.await("the host tells what differs", func() bool {
		return strings.Contains(d.at.Log(), "scripts/mine.lua is changed; qmctl apply publishes it")
	})
	d.succeeds("status", "rehearsal")

	d.checkTokens()
	fresh := exec.Command(c.QMD, "run", d.at.Dir, "--fresh")
	if output, _ := fresh.CombinedOutput(); fresh.ProcessState.ExitCode() != 2 || !bytes.Contains(output, []byte("qmctl start PIPELINE afresh")) {
		t.Errorf("--fresh: %v: %s", fresh.ProcessState, output)
	}
	d.checkRefusals(model)
	model = d.publishPluginAndInput(model)
	d.saveThroughTheConsole()

	// Another tick needs a new term, which falls to the standby.
	d.put("qm.yaml", strings.Replace(model, "tick: 250ms", "tick: 200ms", 1))
	d.succeeds("apply --overwrite", "published")
	c.awaitStatus("the other host leads", func(s api.Status) bool { return s.Cluster.Leader == "desk" })
	d.succeeds("apply", "runs this model already")
	d.overtakeFrom(empty)
	d.succeeds("decisions", "a second pipeline")
	d.succeeds("dead prices/src", "1 waiting")
	if _, err := c.qmctl(c.named("w1"), "dead"); err == nil || !strings.Contains(err.Error(), "name a running host's folder") {
		t.Errorf("in a worker's folder: %v", err)
	}
	c.expectExactlyOnce(out)
}

func (d desk) put(name, text string) {
	d.Helper()
	d.must(os.WriteFile(filepath.Join(d.at.Dir, name), []byte(text), 0o644))
}

func (d desk) succeeds(line, want string) string {
	d.Helper()
	output, err := d.qmctl(d.at, line)
	if err != nil || !strings.Contains(output, want) {
		d.Fatalf("qmctl %s should say %q: %v\n%s", line, want, err, output)
	}
	return output
}

func (d desk) fails(line, want string) {
	d.Helper()
	if output, err := d.qmctl(d.at, line); err == nil || !strings.Contains(output, want) {
		d.Fatalf("qmctl %s should fail with %q: %v\n%s", line, want, err, output)
	}
}

func (d desk) read(p *process, name string) string {
	d.Helper()
	text, err := os.ReadFile(filepath.Join(p.Dir, name))
	d.must(err)
	return strings.TrimSpace(string(text))
}

// call returns the status and the body of the answer.
func (d desk) call(token, method, path string, content any) (int, string) {
	d.Helper()
	data, err := json.Marshal(content)
	d.must(err)
	request, err := http.NewRequestWithContext(d.Context(), method, d.read(d.at, ".qm/address")+"/api/v1/"+path, bytes.NewReader(data))
	d.must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	d.must(err)
	defer response.Body.Close()
	var answer bytes.Buffer
	_, err = answer.ReadFrom(response.Body)
	d.must(err)
	return response.StatusCode, answer.String()
}

func (d desk) ask(method, path string, content any) string {
	d.Helper()
	status, answer := d.call(d.read(d.at, ".qm/token"), method, path, content)
	if status != http.StatusOK {
		d.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	return answer
}

func (d desk) checkTokens() {
	var made struct{ Token string }
	d.must(json.Unmarshal([]byte(d.succeeds("token create ann designer --json", "")), &made))
	if status, answer := d.call(made.Token, "POST", "commands", api.CommandRequest{Command: []string{"scale", "pinned/work", "2"}}); status != http.StatusOK {
		d.Errorf("a standby's token: %d %s", status, answer)
	}
	d.succeeds("decisions", "ann")
	if status, answer := d.call(made.Token, "POST", "publication", api.PublishRequest{}); status != http.StatusForbidden {
		d.Errorf("a designer publishes: %d %s", status, answer)
	}
	if status, _ := d.call(d.read(d.leader(), ".qm/token"), "GET", "status", nil); status != http.StatusUnauthorized {
		d.Errorf("the leader's token at a standby: %d", status)
	}
}

// checkRefusals leaves the folder with a script that is not published.
func (d desk) checkRefusals(model string) {
	d.put("scripts/mine.lua", "this is no Lua\n")
	d.fails("apply", "scripts/mine.lua:1")
	d.put("scripts/mine.lua", "-- the second\n")
	d.succeeds("apply --dry-run", "scripts/mine.lua is changed")
	d.put("qm.yaml", model+"\n  more: {nodes: {src: {source: file, type: {n: int}, with: {path: absent.csv}}, out: {from: src, sink: discard}}}\n")
	d.fails("apply", "absent.csv")
	if text := d.ask("GET", "scripts/text?path=scripts/mine.lua", nil); !strings.Contains(text, "as first published") {
		d.Errorf("after what was refused or only tried, the script is %s", text)
	}
	if published := d.read(d.leader(), ".qm/published/qm.yaml"); published != model {
		d.Errorf("and the model:\n%s", published)
	}
}

const pricesPipeline = `
  prices:
    nodes:
      src: {source: file, type: numbered, with: {path: prices.csv}}
      seen: {from: src, family: witness, key: key}
      out: {from: seen, sink: file, with: {path: seen.csv}}
types:
  numbered: {id: int, key: string, time: timestamp}
families:
  witness: {input: numbered, output: numbered, parameters: {book: {type: string, default: %q}}}
`

// publishPluginAndInput adds a pipeline whose plugin only the operator has, and whose input only the worker.
func (d desk) publishPluginAndInput(model string) string {
	program, w1 := filepath.Join(d.TempDir(), "witness"), d.named("w1")
	if output, err := exec.Command("go", "build", "-o", program, "./witness").CombinedOutput(); err != nil {
		d.Fatalf("%v\n%s", err, output)
	}
	input := "id,key,time\n1,a,2020-01-01T00:00:00Z\ntwo,a,2020-01-01T00:00:01Z\n3,b,2020-01-01T00:00:02Z\n"
	d.must(os.WriteFile(filepath.Join(w1.Dir, "prices.csv"), []byte(input), 0o644))
	model += fmt.Sprintf(pricesPipeline, os.DevNull)
	d.put("qm.yaml", model)
	d.succeeds("plugin add "+program, "qmctl apply")

	before, _ := d.status()
	output, err := exec.Command(filepath.Join(binaries, "qmctl"), "-C", d.at.Dir, "apply", "--reason", "a second pipeline").CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte("prices is added")) {
		d.Fatalf("%v\n%s", err, output)
	}
	after := d.awaitStatus("the file has been read", func(s api.Status) bool { return s.Pipelines["prices"].State == observe.Stopped })
	if rows := strings.Count(d.read(w1, "seen.csv"), "\n"); rows != 2 {
		d.Errorf("%d records have passed the plugin", rows)
	}
	if after.Policy.Revision == before.Policy.Revision || !slices.Equal(work(after, "pinned").PIDs, work(before, "pinned").PIDs) {
		d.Errorf("the scripts should be others, and the first pipeline untouched:\n%+v\n%+v", before, after)
	}
	d.succeeds("dead", "two,a")
	return model
}

func (d desk) saveThroughTheConsole() {
	edit := api.ScriptEdit{Name: "theirs.lua", Text: new("-- saved in the console\n")}
	d.ask("POST", "scripts/save", api.SaveRequest{ScriptDraft: api.ScriptDraft{Edits: []api.ScriptEdit{edit}}})

	var design api.Design
	d.must(json.Unmarshal([]byte(strings.Replace(d.ask("GET", "design", nil), `"max","shape":"text","text":"6"`, `"max","shape":"text","text":"5"`, 1)), &design))
	d.ask("PUT", "design", design.ModelDraft)
	if published := d.read(d.leader(), ".qm/published/qm.yaml"); !strings.Contains(published, "max: 6") {
		d.Errorf("a model that is only saved has been published:\n%s", published)
	}

	// Both outlast the leader, and the one after it.
	for range 2 {
		d.leader().Kill()
		d.awaitStatus("another host leads", func(api.Status) bool { return true })
		for _, host := range d.Hosts {
			d.must(host.Start())
		}
		d.awaitStatus("both are there", func(s api.Status) bool { return len(s.Cluster.Standbys) == 1 })
	}
	d.ask("POST", "apply", api.ApplyRequest{})
	d.awaitStatus("the saved model is in force", func(s api.Status) bool { return work(s, "pinned").Bounds.Max == 5 })
	d.fails("apply", "published/scripts/theirs.lua")
	d.fails("apply", "published/qm.yaml")
}

// overtakeFrom publishes one more script from another host's folder, which leaves this one behind.
func (d desk) overtakeFrom(other *process) {
	d.put("scripts/mine.lua", "-- the third\n")
	if output := d.succeeds("apply --dry-run", "scripts/mine.lua is changed"); strings.Contains(output, "elsewhere") {
		d.Errorf("a folder that is in step is warned:\n%s", output)
	}
	d.must(os.CopyFS(filepath.Join(other.Dir, "scripts"), os.DirFS(filepath.Join(d.at.Dir, "scripts"))))
	d.must(os.CopyFS(filepath.Join(other.Dir, "plugins"), os.DirFS(filepath.Join(d.at.Dir, "plugins"))))
	colleague := desk{d.cluster, other}
	colleague.put("qm.yaml", d.read(d.at, "qm.yaml"))
	colleague.put("scripts/more.lua", "-- a colleague's\n")
	colleague.succeeds("apply", "scripts/more.lua is added")
	d.succeeds("apply --dry-run", "warning: scripts/more.lua has been published from elsewhere")
}
