package console

import (
	"encoding/json"
	"fmt"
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

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/layers/api"
	"github.com/qualimaster/qualimaster/layers/monitoring"
)

// largeModel has 200 nodes: ten chains of a source, 18 filters and a sink.
func largeModel() string {
	text := "adaptation: {shipped: false}\nresources: {devices: {board: {address: DEVICE}}}\npipelines:\n  large:\n    nodes:\n"
	for first := 0; first < 200; first += 20 {
		text += fmt.Sprintf("      n%d: {source: sequence, with: {rate: %d}}\n", first, 2+first/20)
		for n := first + 1; n < first+19; n++ {
			text += fmt.Sprintf("      n%d: {from: n%d, filter: id >= 0}\n", n, n-1)
		}
		text += fmt.Sprintf("      n%d: {from: n%d, sink: file, with: {path: out/%d.csv}}\n", first+19, first+18, first)
	}
	return text
}

// aged stands before a host that has just started, and answers as if it had an hour of history, with a decision each second.
type aged struct {
	archive   monitoring.Archive
	decisions []engine.Decision
	// given counts the points and decisions in its answers.
	given atomic.Int64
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
	mux.Handle("/", httputil.NewSingleHostReverseProxy(address))
	mux.HandleFunc("/api/v1/history", func(w http.ResponseWriter, r *http.Request) {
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

// With -v it prints how long the frames took.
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

	before := front.given.Load()
	watched := evaluate[struct{ Frames, Median, Longest, Remade float64 }](b, `async () => {
		const cards = [...document.querySelectorAll(".node-card, .run-flow, canvas")], times = [];
		for (let last = await new Promise(requestAnimationFrame), end = last + 3000; last < end;) {
			const now = await new Promise(requestAnimationFrame);
			times.push(now - last);
			last = now;
		}
		times.sort((a, b) => a - b);
		return {Frames: times.length, Median: times[times.length >> 1], Longest: times.at(-1), Remade: cards.filter(e => !e.isConnected).length};
	}`)
	t.Logf("%.0f frames in 3 s; the median took %.0f ms, and the longest %.0f ms", watched.Frames, watched.Median, watched.Longest)
	if again := front.given.Load() - before; watched.Remade > 0 || again >= 3600 {
		t.Errorf("to stay up to date, the page made %.0f elements anew and fetched %d items", watched.Remade, again)
	}

	b.choose("Go to a node", "n157")
	b.see(".run-inspector", "large/n157")
	b.photograph("large-node")
	b.click("Decisions")
	b.see(".decide-timeline", "#3558")
	if got := b.count(".decide-timeline li"); got != 18 {
		t.Errorf("%d decisions are about one node of 200, among 3600", got)
	}
	b.choose("About", "")
	b.see(".decide-more", "of 3600")
}
