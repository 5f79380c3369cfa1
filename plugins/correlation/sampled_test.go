package correlation_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	generator "github.com/qualimaster/qualimaster/layers/data/market"
	"github.com/qualimaster/qualimaster/plugins/internal/tasktest"
)

// onGrid moves each tick on to the next time at which a cell ends, or a window begins or ends.
func onGrid(ticks []tick, p params, samples int) []tick {
	window, step := int64(p.window), int64(p.advance)
	ticks = slices.Clone(ticks)
	for i := range ticks {
		for at := &ticks[i].at; *at%max(1, window/int64(samples)) != 0 && *at%step != 0 && (*at+window)%step != 0; {
			*at++
		}
	}
	return ticks
}

func TestSampledEqualsTheOracleOnItsGridHoweverTheNodeIsDisturbed(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 2))
			p, samples := params{time.Duration(10 + random.IntN(60)), time.Duration(4 + random.IntN(30)), []string{"log", "raw"}[seed%2]}, 3+random.IntN(20)
			if seed < 2 {
				p.window, p.advance, samples = 400, 400, 400 // more cells in a pane than wait at once
			}
			ticks := market(random, 2+random.IntN(22), 300)
			n := newMember(t, p, samples, false)
			n.process(ticks...)
			plain := n.finish()
			assertClose(t, plain, oracle(onGrid(ticks, p, samples), p))
			if len(plain) == 0 || !slices.Equal(newMember(t, p, samples, false).runDisturbed(ticks, random, 25), plain) {
				t.Fatalf("the %d results depend on batches, watermarks or tasks", len(plain))
			}
		})
	}
}

var sectors = generator.Plan{Seed: 1, Symbols: 6, Sectors: 2, Within: 0.8, Across: 0.3}

// planted returns so many seconds of ticks, at a rate for each symbol.
func planted(seconds, rate int64) []tick {
	m, ticks := generator.New(sectors, 0), make([]tick, seconds*rate*sectors.Symbols)
	for i := range ticks {
		next := m.Next()
		ticks[i] = tick{generator.Name(next.Symbol), 1 + int64(i)*second/(rate*sectors.Symbols), next.Price}
	}
	return ticks
}

func TestBothMembersRecoverThePlantedCorrelations(t *testing.T) {
	ticks := planted(100, 200)
	for samples, tolerance := range map[int]float64{0: 0.03, 1000: 0.1} {
		n := newMember(t, params{100 * time.Second, 100 * time.Second, "log"}, samples, false)
		n.process(ticks...)
		results := n.finish()
		for _, r := range results {
			want := sectors.Across
			if int64(r.b[2]-r.a[2])%sectors.Sectors == 0 {
				want = sectors.Within
			}
			if math.Abs(r.correlation-want) > tolerance {
				t.Errorf("%s gives %+v, want %v", n.setup.Member, r, want)
			}
		}
		if len(results) != 15 {
			t.Errorf("%s gives %d pairs", n.setup.Member, len(results))
		}
	}
}

// errorsOf gives ticks to a node, and returns the error that it reports with each window.
// Before the ticks of each window it calls between.
func errorsOf(n *node, ticks []tick, between func(due int64)) map[int64]float64 {
	step, reported := int64(n.params.advance), map[int64]float64{}
	for due := (ticks[0].at + step - 1) / step * step; len(ticks) > 0; due += step {
		rows, _ := slices.BinarySearchFunc(ticks, tick{at: due + 1}, byTime)
		n.process(ticks[:rows/2]...)
		between(due)
		n.process(ticks[rows/2 : rows]...)
		n.advance(due + 1)
		told := tasktest.ToldBy(n.setup).Qualities
		if told["accuracy"] != max(0, 1-told["error"]) && len(n.results) > 0 {
			n.t.Fatalf("it reports %v", told)
		}
		ticks, reported[due] = ticks[rows:], told["error"]
	}
	return reported
}

// share returns the greatest share of its reported error by which a result is off.
func share(t *testing.T, got, exact []result, reported map[int64]float64) (most float64) {
	t.Helper()
	if len(got) != len(exact) {
		t.Fatalf("got %d results, want %d", len(got), len(exact))
	}
	for i, r := range got {
		most = max(most, math.Abs(r.correlation-exact[i].correlation)/(reported[r.at]+1e-9))
	}
	return most
}

func TestSampledStaysWithinTheErrorThatItReports(t *testing.T) {
	p := params{30 * time.Second, 5 * time.Second, "log"}
	for _, rate := range []int64{4, 30, 200} {
		ticks, n := planted(60, rate), newMember(t, p, 600, false)
		reported := errorsOf(n, ticks, func(int64) {})
		most := share(t, n.finish(), runPlain(t, ticks, p), reported)
		t.Logf("%d ticks/s: it reports %.3f, and is off by up to %.2f of that", rate, reported[60*second], most)
		if most > 1 || most < 0.2 {
			t.Errorf("at %d ticks a second it is off by up to %.2f of its error, which should be neither passed nor far too wide", rate, most)
		}
	}
}

func TestEitherMemberGoesOnFromTheOthersState(t *testing.T) {
	p, ticks := params{10 * time.Second, 2 * time.Second, "log"}, planted(50, 40)
	n := newNode(t, p, false)
	reported := errorsOf(n, ticks, func(due int64) {
		if samples, switches := map[int64]int{14 * second: 200, 28 * second: 0}[due]; switches {
			n.samples = samples
			n.rescale(0, 2, func(partition int) int { return partition % 2 })
		}
	})
	if most := share(t, n.finish(), runPlain(t, ticks, p), reported); most > 1 {
		t.Errorf("a result is off by %.2f of the error that was reported", most)
	}
	for due, distance := range reported {
		if blurred := due >= 14*second && due < 38*second; blurred != (distance > 0) {
			t.Errorf("the error at %d s is %v", due/second, distance)
		}
	}
}

func TestMoreSamplesWhileRunningLowerTheError(t *testing.T) {
	p := params{10 * time.Second, 2 * time.Second, "log"}
	n := newMember(t, p, 50, false)
	reported := errorsOf(n, planted(20, 100), func(due int64) {
		if due == 10*second {
			must(t, n.tasks[0].Set(memberSetup(t, p, 10_000).Params))
		}
	})
	if coarse, fine := reported[8*second], reported[20*second]; coarse < 0.5 || fine != 0 {
		t.Errorf("the error went from %v to %v, though no cell now holds two instants", coarse, fine)
	}
}
