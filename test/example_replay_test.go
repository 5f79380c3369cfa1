package test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestReplayExample(t *testing.T) {
	p := copyOfExample(t, "replay")
	p.edit("qm.yaml", "rate: 6000", "rate: 0")
	h := p.launch("--stay")
	p.awaitEnd("replay")

	const windows, pairs = 120, 66
	live, means := slices.Collect(strings.Lines(p.read("out/correlations.jsonl"))), map[[2]byte]float64{}
	var chosen []string
	for _, line := range live {
		var r struct {
			A, B, Time  string
			Correlation float64
		}
		p.must(json.Unmarshal([]byte(line), &r))
		means[[2]byte{r.A[2], r.B[2]}] += r.Correlation / windows
		if r.A == "AAA" && slices.Contains([]string{"AAD", "AAG", "AAJ"}, r.B) && r.Time >= "2025-03-07T09:32" && r.Time < "2025-03-07T09:35" {
			chosen = append(chosen, line)
		}
	}
	if len(live) != windows*pairs {
		t.Fatalf("%d results, want %d", len(live), windows*pairs)
	}
	for pair, mean := range means {
		if planted := map[bool]float64{true: 0.8}[(pair[1]-pair[0])%3 == 0]; math.Abs(mean-planted) > 0.1 {
			t.Errorf("the pair %c correlates at %.2f, want %v", pair, mean, planted)
		}
	}
	p.expectLines("the replay", p.run(0, "qmctl replay replay/history all --json"), live)
	p.expectLines("a part", p.run(0, `qmctl replay replay/history mine from=2025-03-07T09:32 to=2025-03-07T09:35 query=a == "AAA" && correlation > 0.5 --json`), chosen)
	h.end(syscall.SIGTERM, 0)
}
