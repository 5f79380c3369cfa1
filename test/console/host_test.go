package console

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/layers/api"
)

// host is a qmd in a project of its own. It is killed at the end of its test.
type host struct {
	*testing.T
	dir string
	qmd *exec.Cmd
}

// newHost takes the name and the text of each file in turn, and returns once the host answers.
func newHost(t *testing.T, files ...string) *host {
	if lacking != nil {
		t.Skipf("the console's tests need Chromium and Node.js: %v", lacking)
	}
	t.Parallel()
	h := &host{T: t, dir: t.TempDir()}
	for i := 0; i < len(files); i += 2 {
		h.write(files[i], files[i+1])
	}
	h.start()
	return h
}

func (h *host) start(flags ...string) {
	h.Helper()
	var output bytes.Buffer
	qmd := h.command("qmd", append([]string{"run", "--stay"}, flags...)...)
	qmd.Stdout, qmd.Stderr = &output, &output
	h.must(qmd.Start())
	h.qmd = qmd
	h.Cleanup(func() {
		if _ = qmd.Wait(); h.Failed() {
			h.Logf("qmd printed:\n%s", &output)
		}
	})
	h.await("the host answers", func() bool { return h.command("qmctl", "status").Run() == nil })
}

func (h *host) kill() {
	h.must(h.qmd.Process.Kill())
	_ = h.qmd.Wait()
}

func (h *host) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.Context(), filepath.Join(binaries, program), args...)
	cmd.Dir = h.dir
	return cmd
}

func (h *host) output(cmd *exec.Cmd) string {
	h.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		h.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output))
}

// qmctl runs a command that must succeed, and returns what it prints.
func (h *host) qmctl(args ...string) string {
	h.Helper()
	return h.output(h.command("qmctl", args...))
}

func (h *host) status() (status api.Status) {
	h.Helper()
	h.must(json.Unmarshal([]byte(h.qmctl("status", "--json")), &status))
	return status
}

// link returns a sign-in link. For a role other than the administrator it makes the token of "our-ROLE", which it can do once.
func (h *host) link(role api.Role) string {
	h.Helper()
	cmd := h.command("qmctl", "console", "--json")
	if role != api.Administrator {
		cmd.Env = append(os.Environ(), "QM_TOKEN="+h.qmctl("token", "create", "our-"+string(role), string(role)))
	}
	var link struct{ URL string }
	h.must(json.Unmarshal([]byte(h.output(cmd)), &link))
	return link.URL
}

func (h *host) write(name, text string) {
	h.Helper()
	path := filepath.Join(h.dir, name)
	h.must(os.MkdirAll(filepath.Dir(path), 0o755))
	h.must(os.WriteFile(path, []byte(text), 0o644))
}

func (h *host) read(name string) string {
	h.Helper()
	text, err := os.ReadFile(filepath.Join(h.dir, name))
	h.must(err)
	return string(text)
}

func (h *host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) await(what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("still waiting until %s", what)
		}
	}
}
