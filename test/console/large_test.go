package console

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/monitoring"
)

// largeModel has 200 nodes: ten chains of a source, 18 filters and a sink.
func largeModel() string {
	var text strings.Builder
	text.WriteString("adaptation: {shipped: false}\nresources: {devices: {board: {address: DEVICE}}}\npipelines:\n  large:\n    nodes:\n")
	for first := 0; first < 200; first += 20 {
		fmt.Fprintf(&text, "      n%d: {source: sequence, with: {rate: %d}}\n", first, 2+first/20)
		for n := first + 1; n < first+19; n++ {
			fmt.Fprintf(&text, "      n%d: {from: n%d, filter: id >= 0}\n", n, n-1)
		}
		fmt.Fprintf(&text, "      n%d: {from: n%d, sink: file, with: {path: out/%d.csv}}\n", first+19, first+18, first)
	}
	return text.String()
}

// aged stands before a host that has just started, and answers as if it had an hour of history, with a decision each second.
type aged struct {
	archive   monitoring.Archive
	decisions []engine.Decision
	// asked counts the requests for history, and given the points and decisions in all answers.
	asked, given atomic.Int64
}

func (a *aged) serve(h *host, address *url.URL) *httptest.Server {
	for second := range 3600 {
		at, wave := time.Now().Add(time.Duration(second-3600)*time.Second), 1.2+math.Sin(float64(second)/200)
		values := observe.Values{"input_rate": 50 * wave, "output_rate": 45 * wave, "load": wave / 3, "latency_p99": wave / 50}
		a.archive.Add(&observe.Snapshot{Time: at, Pipelines: []observe.Pipeline{{Name: "large", Values: values}}})
		a.decisions = append(a.decisions, engine.Decision{
			ID: int64(second + 1), Time: at.Add(-time.Minute), Verdict: engine.Acted, Strategy: "restless", Subject: fmt.Sprint("large/n", second%200),
			Commands: []string{fmt.Sprintf("migrate large/n%d", second%200)}, Outcome: &command.Outcome{Result: command.Applied},
		})
	}
	answer := func(w http.ResponseWriter, items int, body any) {
		a.given.Add(int64(items))
		_ = json.NewEncoder(w).Encode(body) // the tab may have closed
	}
	mux := http.NewServeMux()
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ErrorLog = log.New(io.Discard, "", 0) // the host ends before the tab
	mux.Handle("/", proxy)
	mux.HandleFunc("/api/v1/history", func(w http.ResponseWriter, r *http.Request) {
		a.asked.Add(1)
		after, _ := strconv.ParseInt(r.FormValue("after"), 10, 64)
		past, _ := a.archive.Past(r.Context(), observe.PastQuery{Series: r.Form["series"], After: time.UnixMilli(after)})
		answer(w, len(past.Times), past)
	})
	mux.HandleFunc("/api/v1/decisions", func(w http.ResponseWriter, r *http.Request) {
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		latest := a.decisions[max(0, len(a.decisions)-limit):]
		answer(w, len(latest), latest)
	})
	server := httptest.NewServer(mux)
	h.Cleanup(server.Close)
	return server
}

func TestTwoHundredNodesAndAnHourOfHistory(t *testing.T) {
	notADevice := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(notADevice.Close)
	h := newHost(t, "qm.yaml", strings.Replace(largeModel(), "DEVICE", notADevice.Listener.Addr().String(), 1))
	link, err := url.Parse(h.link(api.Manager))
	h.must(err)
	var front aged
	b := h.open(front.serve(h, &url.URL{Scheme: "http", Host: link.Host}).URL + link.Path + "#" + link.Fragment)
	b.choose("Time span", "60")
	h.await("all is drawn", func() bool {
		return b.count(".node-card.good") == 200 && b.count(".run-flow") == 190 && b.count(`.run-chart[data-points="3600"][data-marks="3600"]`) == 3
	})
	b.see("[aria-label=Devices]", "board", "away")
	b.see("[aria-label=Machines]", "local", "available")
	b.photograph("large")

	b.watch(&front)

	b.choose("Go to a node", "n157")
	b.see(".run-inspector", "large/n157")
	b.see(`.react-flow__node[data-id=n157]`, "filter")
	b.photograph("large-node")
	b.click("Decisions")
	b.see(".decide-timeline", "#3558")
	if got := b.count(".decide-timeline li"); got != 18 {
		t.Errorf("%d decisions are about one node of 200, among 3600", got)
	}
	b.choose("About", "")
	b.see(".decide-more", "of 3600")
}

// watch lets the page bring itself up to date three times, and wants it to keep its elements and what it has fetched.
// With -v it prints what that costs.
func (b tab) watch(front *aged) {
	b.Helper()
	_, err := chromedp.Call(b.ctx, performance.Enable, performance.EnableParams{TimeDomain: "threadTicks"})
	b.must(err)
	given, asked := front.given.Load(), front.asked.Load()
	evaluate[int](b, `() => (window.drawn = [...document.querySelectorAll(".node-card, .run-flow, canvas")]).length`)
	b.await("the three charts have asked three times", func() bool { return front.asked.Load() >= asked+9 })
	remade := evaluate[int](b, `() => drawn.filter(e => !e.isConnected).length`)
	if again := front.given.Load() - given; remade > 0 || again >= 3600 {
		b.Errorf("to stay up to date, the page made %d elements anew and fetched %d items", remade, again)
	}
	measured, err := chromedp.Call(b.ctx, performance.GetMetrics, cdp.Empty{})
	b.must(err)
	for _, metric := range measured.Metrics {
		if metric.Name == "TaskDuration" {
			b.Logf("an update takes the page's main thread %.0f ms of processor time", 1000*metric.Value/3)
		}
	}
}
