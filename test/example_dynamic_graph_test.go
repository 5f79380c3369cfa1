package test

import (
	"math"
	"regexp"
	"testing"
	"time"
)

// graphAt plays the rows of a graph's changes up to a time, and returns each symbol's neighbours.
func graphAt(p project, changes []map[string]string, at time.Time) map[string]map[string]bool {
	neighbours := map[string]map[string]bool{}
	for _, row := range changes {
		if timeIn(p, row["time"]).After(at) {
			continue
		}
		for from, to := range map[string]string{row["a"]: row["b"], row["b"]: row["a"]} {
			if neighbours[from] == nil {
				neighbours[from] = map[string]bool{}
			}
			if neighbours[from][to] == (row["change"] == "added") {
				p.Fatalf("%v changes nothing", row)
			}
			if neighbours[from][to] = true; row["change"] != "added" {
				delete(neighbours[from], to)
			}
			if len(neighbours[from]) == 0 {
				delete(neighbours, from)
			}
		}
	}
	return neighbours
}

func timeIn(p project, text string) time.Time {
	at, err := time.Parse(time.RFC3339Nano, text)
	p.must(err)
	return at
}

func plainPageRank(neighbours map[string]map[string]bool) map[string]float64 {
	scores := map[string]float64{}
	for range 150 {
		for symbol, around := range neighbours {
			score := 0.15 / float64(len(neighbours))
			for other := range around {
				score += 0.85 * scores[other] / float64(len(neighbours[other]))
			}
			scores[symbol] = score
		}
	}
	return scores
}

// awaitLine waits until a file that is being written has a line that matches.
func awaitLine(p project, name, pattern string) {
	line := regexp.MustCompile("(?m)" + pattern + "$")
	p.await(name+" has "+pattern, func() bool { return line.MatchString(p.soFar(name)) })
}

func TestDynamicGraphExample(t *testing.T) {
	p := copyOfExample(t, "dynamic-graph")
	p.edit("qm.yaml", "rate: 3000", "rate: 500") // slow enough for the commands on any machine
	h := p.launch("")
	awaitLine(p, "out/hubs.csv", `,0(\.0)?`)
	p.run(0, "qmctl switch dynamic-graph/hubs walks")
	awaitLine(p, "out/hubs.csv", `,0\.0\d+`)
	p.run(0, "qmctl switch dynamic-graph/hubs exact")
	p.run(0, "qmctl set dynamic-graph/ticks rate=100000")
	p.expectText(h.end(0, 0), "0 shed, 0 dead, 0 pending")

	changes, settled := p.rows("out/edges.csv"), timeIn(p, "2025-03-07T09:31:00Z")
	for _, row := range changes {
		if row["change"] == "added" && timeIn(p, row["time"]).After(settled) && row["a"][2]%3 != row["b"][2]%3 {
			t.Errorf("%v joins two sectors", row)
		}
	}
	var scores map[string]float64
	var walked []bool // for each stretch of rankings by one member
	rows := p.rows("out/hubs.csv")
	for _, row := range rows {
		if row["rank"] == "1" {
			scores = plainPageRank(graphAt(p, changes, timeIn(p, row["time"])))
		}
		score, bound := p.number(row["score"]), p.number(row["error"])
		if want := scores[row["symbol"]]; math.Abs(score-want) > bound+1e-8 {
			t.Fatalf("got %v, want the score %v", row, want)
		}
		delete(scores, row["symbol"])
		for symbol, other := range scores {
			if bound == 0 && other > score+1e-8 {
				t.Fatalf("%v ranks above %s, which scores %v", row, symbol, other)
			}
		}
		if len(walked) == 0 || walked[len(walked)-1] != (bound > 0) {
			walked = append(walked, bound > 0)
		}
	}
	if len(rows) < 5*55 || len(walked) != 3 {
		t.Errorf("%d rows, in stretches by random walks or not: %v", len(rows), walked)
	}
}
