package test

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

// memoryCap is about twice what an idle host maps.
const memoryCap = 160 << 20

const exposed = `
pipelines:
  switch:
    nodes:
      piped:  {source: file, type: {id: int}, with: {path: "-", format: jsonl}}
      posted: {source: http, type: {id: int}, with: {account: senders, listen: "127.0.0.1:0"}}
      work:   {from: [piped, posted], filter: id > 0}
      out:    {from: work, sink: discard}
`

// repeated is a text without end.
type repeated string

func (r repeated) Read(p []byte) (int, error) { return copy(p, r), nil }

func spell(before, letter string, times int64, after string) io.Reader {
	return io.MultiReader(strings.NewReader(before), io.LimitReader(repeated(strings.Repeat(letter, 32<<10)), times), strings.NewReader(after))
}

// capped returns a qmd that dies if it maps more than memoryCap. It is built without the race
// detector, whose shadow memory would count.
func (p project) capped() *exec.Cmd {
	qmd := p.TempDir() + "/qmd"
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", qmd, "../cmd/qmd")
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	p.finish(0, build)
	cmd := exec.CommandContext(p.Context(), "sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$0" run`, memoryCap>>10), qmd)
	cmd.Dir, cmd.Env = p.dir, append(cmd.Environ(), "QM_ACCOUNT_SENDERS_TOKEN="+sendersToken)
	return cmd
}

func TestOversizedInputIsRefusedUnderAMemoryCap(t *testing.T) {
	p := newProject(t, "qm.yaml", exposed)
	lines := []io.Reader{strings.NewReader(`{"id":1}` + "\n"), spell(`{"id":2,"x":"`, "x", memoryCap, "\"}\n")}
	for range 10 {
		lines = append(lines, spell(`{"id":2,"x":"`, "x", 20e6, "\"}\n"), spell(`{"id":2,"x":`, "[", 15e6, "\n"))
	}
	qmd := p.capped()
	qmd.Stdin = io.MultiReader(append(lines, strings.NewReader(`{"id":3}`))...)
	h := p.spawn(qmd)
	p.awaitStart("switch")

	targets := map[string]string{".qm/nodes/switch/posted/address": sendersToken, ".qm/address": p.read(".qm/token")}
	for address, token := range targets {
		for status, body := range map[int]io.Reader{413: spell("", " ", memoryCap, ""), 400: spell(`{"id":`, "[", 60_000, "")} {
			p.open(status, p.request(http.MethodPost, strings.TrimSpace(p.read(address))+"/api/v1/commands", token, body))
		}
	}
	p.awaitWork("the sound records come through", func(n api.NodeStatus) bool { return n.Out == 2 })
	p.expectText(h.end(syscall.SIGTERM, 3), "2 delivered, 0 shed, 21 dead")
	letters := p.read(".qm/dead/switch.jsonl")
	if strings.Count(letters, "longer than 16 MiB") != 11 || strings.Count(letters, "nested more than 256") != 10 || len(letters) > 1<<20 {
		t.Errorf("the dead letters have %d bytes:\n%.5000s", len(letters), letters)
	}
}
