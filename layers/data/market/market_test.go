package market

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
)

var plan = Plan{Seed: 5, Symbols: 5, Sectors: 2, Within: 0.7, Across: 0.2}

// Returns over 100 ticks hardly feel that the symbols tick at different times.
func TestReturnsHaveThePlantedCorrelationsAndVolatility(t *testing.T) {
	const steps, ticks = 2000, 100
	m, returns := New(plan, 0), make([][]float64, plan.Symbols)
	prices, before := make([]float64, plan.Symbols), make([]float64, plan.Symbols)
	for step := range steps {
		for range ticks {
			tick := m.Next()
			prices[tick.Symbol] = tick.Price
		}
		for s := 0; step > 0 && s < len(prices); s++ {
			returns[s] = append(returns[s], math.Log(prices[s]/before[s]))
		}
		copy(before, prices)
	}
	for a := range returns {
		if got, want := stat.StdDev(returns[a], nil), 1e-4*math.Sqrt(ticks/5); math.Abs(got/want-1) > 0.06 {
			t.Errorf("%s has a volatility of %g, want %g", Name(a), got, want)
		}
		for b := range a {
			if got, want := stat.Correlation(returns[a], returns[b], nil), []float64{plan.Within, plan.Across}[(a-b)%2]; math.Abs(got-want) > 0.08 {
				t.Errorf("%s and %s correlate at %.3f, want %v", Name(a), Name(b), got, want)
			}
		}
	}
}

func TestASeekGivesTheSameTicksAndAnEpochLeavesNoJump(t *testing.T) {
	m, prices := New(plan, epoch-50), map[int]float64{}
	for number := int64(epoch - 50); number < epoch+50; number++ {
		tick := m.Next()
		if before, known := prices[tick.Symbol]; known && math.Abs(tick.Price/before-1) > 10*volatility {
			t.Errorf("tick %d leaps from %v to %v", number, before, tick.Price)
		}
		prices[tick.Symbol] = tick.Price
		if number >= epoch && New(plan, number).Next() != tick {
			t.Fatalf("tick %d is another after a seek", number)
		}
	}
}

func TestNames(t *testing.T) {
	for symbol, want := range map[int]string{0: "AAA", 1: "AAB", 26: "ABA", 17575: "ZZZ", 17576: "BAAA"} {
		if got := Name(symbol); got != want {
			t.Errorf("symbol %d is %s, want %s", symbol, got, want)
		}
	}
}

func BenchmarkNext(b *testing.B) {
	for m := New(plan, 0); b.Loop(); {
		m.Next()
	}
}
