package test

import (
	"bufio"
	"compress/gzip"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

const offering = `
pipelines:
  switch:
    nodes:
      src: {source: sequence, with: {rate: 20}}
      work: {from: src, family: tally, key: key, offer: {delay: {max: 5ms, doc: How long to think.}}}
      out: {from: work, sink: discard}
`

func TestAnApplicationAsksOverTLS(t *testing.T) {
	p := newProject(t, "qm.yaml", offering, "qmd.yaml", "tls_cert: cert.pem\ntls_key: key.pem\n")
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	p.must(err)
	p.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	p.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	h := p.start("")

	address := p.url("")
	token := strings.TrimSpace(p.run(0, "qmctl token create shop application"))
	shop := func(status int, line string, texts ...string) {
		t.Helper()
		p.finish(status, p.command("qmctl --ca cert.pem --server "+address+" "+line, "QM_TOKEN="+token), texts...)
	}
	p.run(1, "qmctl status --server "+address, "certificate")
	shop(1, "status", "shop has the role application")
	shop(0, "request switch/work delay=3ms --reason slower", "accepted")
	shop(0, "describe switch", "switch/out", "n: int", "delay=3ms (duration from 0s up to 5ms) How long to think.")
	shop(0, "request switch/work delay=3ms", "accepted")
	shop(1, "request switch/work delay=6ms", "above the maximum of 5ms")
	shop(1, "request switch/src rate=1", "offers no parameters")
	if pins := p.status().Policy.Pins; len(pins) > 0 {
		t.Errorf("the request has pinned %v", pins)
	}
	manager := strings.TrimSpace(p.run(0, "qmctl token create ann manager"))
	p.finish(0, p.command("qmctl set switch/work delay=1ms", "QM_TOKEN="+manager))
	shop(1, "request switch/work delay=2ms", "not accepted: an operator has pinned its delay")
	p.run(0, "qmctl decisions", "shop asks for set switch/work delay=3ms: slower", "operator ann")

	results, err := donor.Client().Do(p.request(http.MethodGet, address+"/api/v1/pipelines/switch/results/out", token, nil))
	p.must(err)
	defer results.Body.Close()
	p.expectText(results.Status, "200")
	p.run(0, "qmctl token revoke shop")
	_, _ = io.Copy(io.Discard, results.Body) // the stream ends with its token
	shop(1, "describe", "revoked")
	h.end(syscall.SIGTERM, 0)
}

const relaying = `
pipelines:
  switch:
    nodes:
      src:
        source: http
        type: {id: int, key: string, at: timestamp}
        with: {listen: "127.0.0.1:0", account: senders}
      work: {from: src, family: tally, key: key}
      out: {from: work, sink: http, with: {url: %q, account: partner}}
      copy: {from: work, sink: file, with: {path: copy.csv}}
`

// The secrets of the accounts senders and partner.
const (
	sendersToken    = "heron-quartz-lantern"
	partnerPassword = "walrus-ember-trellis"
)

// partner keeps each record once, by the numbers in the idempotency key. It repeats what it refuses.
type partner struct {
	open atomic.Bool
	mu   sync.Mutex
	ids  []int
}

func (r *partner) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if _, password, _ := request.BasicAuth(); password != partnerPassword || !r.open.Load() {
		http.Error(w, password+request.Header.Get("Authorization"), http.StatusUnauthorized)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var number int
	_, numbers, _ := strings.Cut(request.Header.Get("Idempotency-Key"), "-")
	_, _ = fmt.Sscanf(numbers, "%d-", &number)
	for lines := bufio.NewScanner(request.Body); lines.Scan(); number++ {
		var record struct{ ID int }
		if json.Unmarshal(lines.Bytes(), &record) == nil && number >= len(r.ids) {
			r.ids = append(r.ids, record.ID)
		}
	}
}

func (r *partner) taken() map[int]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	times := map[int]int{}
	for _, id := range r.ids {
		times[id]++
	}
	return times
}

func (p project) postIDs(first, end int) {
	p.Helper()
	for id := first; id < end; id++ {
		body := fmt.Sprintf(`{"id": %d, "key": "k%d", "at": "2026-01-01T00:00:00Z"}`, id, id%3)
		p.fetch(http.StatusAccepted, p.request(http.MethodPost, p.read(".qm/nodes/switch/src/address"), sendersToken, strings.NewReader(body)))
	}
}

func TestRecordsOverHTTPOutlastAKillAndNoSecretShows(t *testing.T) {
	receiver := &partner{}
	server := httptest.NewServer(receiver)
	t.Cleanup(server.Close)
	p := newProject(t, "qm.yaml", fmt.Sprintf(relaying, server.URL), "copy.csv", "precious")
	token := strings.TrimSpace(p.run(0, "qmctl token create ann manager"))
	qmd := func() *exec.Cmd {
		return p.command("qmd run --log-level debug", "QM_ACCOUNT_SENDERS_TOKEN="+sendersToken, "QM_TOKEN="+token)
	}
	var shown []string
	note := func(text string) { shown = append(shown, text) }
	note(p.finish(2, qmd(), "switch/out: there is no account partner"))
	p.expectText(p.read("copy.csv"), "precious")
	note(p.run(2, "qmctl account set partner password="+partnerPassword, "never goes on the command line"))
	set := p.command("qmctl account set partner user password")
	set.Stdin = strings.NewReader("bob\n" + partnerPassword + "\n")
	note(p.finish(0, set))

	h := p.spawn(qmd())
	p.awaitStart("switch")
	p.run(0, "qmctl trace switch/out on")
	p.postIDs(0, 20)
	status := p.awaitStatus("the sink is refused", func(s api.Status) bool { return strings.Contains(s.Pipelines["switch"].Nodes["out"].Trouble, "401") })
	if environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", work(status).PIDs[0])); err == nil {
		note(string(environment))
	}
	for _, line := range []string{"status", "status --json", "decisions --all --json", "explain switch/out", "describe", "account list --json", "token list --json"} {
		note(p.run(0, "qmctl "+line))
	}
	receiver.open.Store(true)
	p.await("the first records are delivered", func() bool { return len(receiver.taken()) == 20 })
	p.postIDs(20, 40)
	note(h.end(syscall.SIGKILL, -1))

	h = p.spawn(qmd())
	p.awaitStart("switch")
	p.postIDs(40, 60)
	p.await("every record is delivered", func() bool { return len(receiver.taken()) == 60 })
	note(h.end(syscall.SIGTERM, 0))
	for id, times := range receiver.taken() {
		if times != 1 {
			t.Errorf("record %d came %d times", id, times)
		}
	}
	if rows := p.expectTally("copy.csv", 3); len(rows) != 60 {
		t.Errorf("the copy has %d records", len(rows))
	}

	p.edit("qm.yaml", "http://", "http://bob:"+partnerPassword+"@")
	note(p.finish(2, qmd(), "under account"))
	p.must(os.Remove(filepath.Join(p.dir, "qm.yaml")))
	p.write("shown", strings.Join(shown, "\n"))
	p.expectNowhere(sendersToken, partnerPassword, token, base64.StdEncoding.EncodeToString([]byte("bob:"+partnerPassword)))
}

// expectNowhere searches every file of the project, also those that are compressed.
func (p project) expectNowhere(secrets ...string) {
	p.must(fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text := p.read(name)
		if unpacked, err := gzip.NewReader(strings.NewReader(text)); err == nil {
			whole, _ := io.ReadAll(unpacked) // a kill may have cut it short
			text = string(whole)
		}
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				p.Errorf("%s shows %s", name, secret)
			}
		}
		return nil
	}))
}
