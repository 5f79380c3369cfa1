package test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"

	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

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

// launch returns at once.
func (p project) launch(flags string, variables ...string) *host {
	p.Helper()
	return p.spawn(p.command("qmd run "+flags, variables...))
}

// spawn is launch for a prepared command.
func (p project) spawn(cmd *exec.Cmd) *host {
	p.Helper()
	h := &host{project: p, cmd: cmd}
	cmd.Stdout, cmd.Stderr = &h.output, &h.output
	p.must(cmd.Start())
	p.Cleanup(func() {
		_ = cmd.Wait()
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

// children returns the ids of a host's processes whose command line has a text.
func (h *host) children(text string) []int {
	return slices.DeleteFunc(measure.Children(h.cmd.Process.Pid), func(pid int) bool {
		process, err := procfs.NewProc(pid)
		if err != nil {
			return true
		}
		words, _ := process.CmdLine()
		return !strings.Contains(strings.Join(words, " "), text)
	})
}

func runs(pid int) bool {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	stat, err := process.Stat()
	return err == nil && stat.State != "Z"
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

// awaitWork is awaitStatus for the node switch/work.
func (p project) awaitWork(what string, holds func(api.NodeStatus) bool) api.NodeStatus {
	p.Helper()
	return work(p.awaitStatus(what, func(s api.Status) bool { return s.Pipelines["switch"].State == "started" && holds(work(s)) }))
}

func work(s api.Status) api.NodeStatus { return s.Pipelines["switch"].Nodes["work"] }

func (p project) awaitStart(pipeline string) {
	p.Helper()
	p.awaitStatus(pipeline+" has started", func(s api.Status) bool { return s.Pipelines[pipeline].State == "started" })
}

func (p project) awaitEnd(pipeline string) {
	p.Helper()
	p.awaitStatus(pipeline+" has ended", func(s api.Status) bool { return s.Pipelines[pipeline].Reason == "its sources have ended" })
}

func (p project) status() (status api.Status) {
	p.Helper()
	p.await("the host answers", func() bool {
		var err error
		status, err = p.statusByQmctl()
		return err == nil
	})
	return status
}

// statusByAPI costs far less than starting qmctl, which it leaves only a host with TLS to.
func (p project) statusByAPI() (api.Status, error) {
	if strings.HasPrefix(p.soFar(".qm/address"), "https:") {
		return p.statusByQmctl()
	}
	client, err := measure.ClientOf(p.dir)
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

// url returns that of a path on the host.
func (p project) url(path string) string { return strings.TrimSpace(p.read(".qm/address")) + path }

// request has a token, unless that is empty.
func (p project) request(method, url, token string, body io.Reader) *http.Request {
	p.Helper()
	request, err := http.NewRequestWithContext(p.Context(), method, strings.TrimSpace(url), body)
	p.must(err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	}
	return request
}

// open sends a request, expects a status, and returns the answer as it comes.
func (p project) open(status int, request *http.Request) io.Reader {
	p.Helper()
	response, err := http.DefaultClient.Do(request)
	p.must(err)
	p.Cleanup(func() { _ = response.Body.Close() })
	if response.StatusCode != status {
		text, _ := io.ReadAll(response.Body)
		p.Fatalf("%s %s: %s, want %d\n%.999s", request.Method, request.URL, response.Status, status, text)
	}
	return response.Body
}

// fetch is open for a whole answer.
func (p project) fetch(status int, request *http.Request) string {
	p.Helper()
	text, err := io.ReadAll(p.open(status, request))
	p.must(err)
	return string(text)
}
