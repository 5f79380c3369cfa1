package test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/test/internal/tally"
)

// project is a project's folder, with the means to run the binaries in it.
type project struct {
	*testing.T
	dir string
	// leisurely makes it look less often and wait longer, for what takes many seconds.
	leisurely bool
}

// newProject takes the name and the text of each file in turn. Its test runs beside the others.
func newProject(t *testing.T, files ...string) project {
	t.Parallel()
	p := project{T: t, dir: t.TempDir()}
	for i := 0; i < len(files); i += 2 {
		p.write(files[i], files[i+1])
	}
	return p
}

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) write(name, text string) {
	p.Helper()
	path := filepath.Join(p.dir, name)
	p.must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.must(os.WriteFile(path, []byte(text), 0o644))
}

func (p project) read(name string) string {
	p.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	p.must(err)
	return string(text)
}

func (p project) edit(name, old, replacement string) {
	p.Helper()
	text := p.read(name)
	p.expectText(text, old)
	p.write(name, strings.Replace(text, old, replacement, 1))
}

// rows returns a CSV file's records by column name.
func (p project) rows(name string) []map[string]string {
	p.Helper()
	lines, err := csv.NewReader(strings.NewReader(p.read(name))).ReadAll()
	p.must(err)
	return tally.Rows(lines)
}

func (p project) command(line string) *exec.Cmd {
	words := strings.Fields(line)
	cmd := exec.CommandContext(p.Context(), filepath.Join(binaries, words[0]), words[1:]...)
	cmd.Dir = p.dir
	return cmd
}

// run runs a command line, expects its exit status and some texts in its output, and returns that.
func (p project) run(status int, line string, texts ...string) string {
	p.Helper()
	cmd := p.command(line)
	output, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		p.Fatalf("%s: exit status %d, want %d\n%s", line, got, status, output)
	}
	p.expectText(string(output), texts...)
	return string(output)
}

func (p project) expectText(text string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func (p project) await(what string, holds func() bool) {
	p.Helper()
	patience, rest := time.Minute, 50*time.Millisecond
	if p.leisurely {
		patience, rest = 3*time.Minute, 700*time.Millisecond
	}
	deadline := time.Now().Add(patience)
	for asked := time.Now(); !holds(); asked = time.Now() {
		if time.Now().After(deadline) {
			status, _ := p.command("qmctl status").CombinedOutput()
			decisions, _ := p.command("qmctl decisions --all").CombinedOutput()
			p.Fatalf("still waiting until %s\n%s\n%s", what, status, decisions)
		}
		// A condition that starts a program must not take a core from what it waits for.
		time.Sleep(rest + min(2*time.Since(asked), 500*time.Millisecond))
	}
}

// awaitStatus waits for a host that answers with a status for which the condition holds.
func (p project) awaitStatus(what string, holds func(api.Status) bool) (status api.Status) {
	p.Helper()
	p.await(what, func() bool {
		var err error
		status, err = p.statusByAPI()
		return err == nil && holds(status)
	})
	return status
}

// statusByAPI costs far less than starting qmctl, which it leaves only a host with TLS to.
func (p project) statusByAPI() (api.Status, error) {
	address, noAddress := os.ReadFile(filepath.Join(p.dir, ".qm/address"))
	token, noToken := os.ReadFile(filepath.Join(p.dir, ".qm/token"))
	if err := cmp.Or(noAddress, noToken); err != nil {
		return api.Status{}, err
	}
	if bytes.HasPrefix(address, []byte("https:")) {
		return p.statusByQmctl()
	}
	client, err := api.NewClient(strings.TrimSpace(string(address)), strings.TrimSpace(string(token)))
	if err != nil {
		return api.Status{}, err
	}
	return client.Status(p.Context())
}

func (p project) statusByQmctl() (status api.Status, err error) {
	output, err := p.command("qmctl status --json").Output()
	if err == nil {
		err = json.Unmarshal(output, &status)
	}
	return status, err
}

// awaitWork is awaitStatus for the node switch/work.
func (p project) awaitWork(what string, holds func(api.NodeStatus) bool) api.NodeStatus {
	p.Helper()
	return work(p.awaitStatus(what, func(s api.Status) bool { return s.Pipelines["switch"].State == "started" && holds(work(s)) }))
}

func work(s api.Status) api.NodeStatus { return s.Pipelines["switch"].Nodes["work"] }

func (p project) status() (status api.Status) {
	p.Helper()
	p.await("the host answers", func() bool {
		var err error
		status, err = p.statusByQmctl()
		return err == nil
	})
	return status
}

// host is a qmd in the background. It is killed at the end of its test.
type host struct {
	project
	cmd    *exec.Cmd
	output bytes.Buffer
}

// start returns once the pipeline "switch" has handled a record.
func (p project) start(flags string) *host {
	p.Helper()
	h := p.launch(flags)
	p.awaitWork("records flow", func(n api.NodeStatus) bool { return n.Out > 0 })
	return h
}

func (p project) launch(flags string, environment ...string) *host {
	p.Helper()
	h := &host{project: p, cmd: p.command("qmd run " + flags)}
	h.cmd.Env = append(h.cmd.Environ(), environment...)
	h.cmd.Stdout, h.cmd.Stderr = &h.output, &h.output
	p.must(h.cmd.Start())
	p.Cleanup(func() {
		_ = h.cmd.Wait()
		if p.Failed() {
			p.Logf("qmd printed:\n%s", &h.output)
		}
	})
	return h
}

// end sends a signal, unless it is 0, and expects an exit status.
func (h *host) end(signal syscall.Signal, status int) string {
	h.Helper()
	if signal != 0 {
		h.must(h.cmd.Process.Signal(signal))
	}
	_ = h.cmd.Wait()
	if got := h.cmd.ProcessState.ExitCode(); got != status {
		h.Fatalf("qmd: exit status %d, want %d", got, status)
	}
	return h.output.String()
}

// expectTally wants the ids from 0 on, each once and in order within its key, with n right.
func (p project) expectTally(name string, keys int) []map[string]string {
	p.Helper()
	rows := p.rows(name)
	if err := tally.Check(rows, keys); err != nil {
		p.Fatalf("%s: %v", name, err)
	}
	return rows
}
