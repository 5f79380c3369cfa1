// Package market makes up ticks whose correlations are known.
package market

import (
	"math"
	"math/rand/v2"
)

const (
	// epoch is the number of ticks whose walks are planned together, and so the most that a seek repeats.
	epoch = 1 << 20
	// volatility is the standard deviation of a log return over the mean gap between a symbol's ticks.
	volatility = 1e-4
)

// Plan describes a market. A symbol's log price is the weighted sum of three random walks:
// the whole market's, its sector's and its own.
type Plan struct {
	Seed             int64
	Symbols, Sectors int64
	// Within and Across are the correlations of two symbols of one sector, and of different ones.
	// They hold 0 ≤ Across ≤ Within ≤ 1.
	Within, Across float64
}

// Name spells a symbol's number: AAA, AAB and so on, with more letters after ZZZ.
func Name(symbol int) string {
	var letters [16]byte
	at := len(letters)
	for ; symbol > 0 || at > len(letters)-3; symbol /= 26 {
		at--
		letters[at] = byte('A' + symbol%26)
	}
	return string(letters[at:])
}

// Tick is one trade.
type Tick struct {
	Symbol int
	Price  float64
	Volume int64
}

// Market gives the ticks of a plan in turn. Each follows from the plan and its number alone.
type Market struct {
	seed   uint64
	source *rand.PCG
	random *rand.Rand
	next   int64

	walks              []walk // the whole market's, then those below
	sectors, symbols   []walk
	whole, sector, own float64 // weights
}

// walk is a Brownian motion in the count of ticks, drawn only when it is looked at. Its value
// at the end of the epoch is drawn first, so that a seek can leap from epoch to epoch.
type walk struct {
	at          int64 // within the epoch
	value, goal float64
}

// New returns a market that goes on with the tick of that number.
func New(p Plan, next int64) *Market {
	scale, sectors := volatility/math.Sqrt(float64(p.Symbols)), min(p.Sectors, p.Symbols)
	m := &Market{
		seed: uint64(p.Seed), source: new(rand.PCG), walks: make([]walk, 1+sectors+p.Symbols),
		whole: scale * math.Sqrt(p.Across), sector: scale * math.Sqrt(p.Within-p.Across), own: scale * math.Sqrt(1-p.Within),
	}
	m.random, m.sectors, m.symbols = rand.New(m.source), m.walks[1:][:sectors], m.walks[1+sectors:]
	for ; m.next+epoch <= next; m.next += epoch {
		m.planEpoch()
	}
	for m.next < next {
		m.Next()
	}
	return m
}

func (m *Market) planEpoch() {
	m.source.Seed(m.seed, uint64(m.next))
	for i, w := range m.walks {
		m.walks[i] = walk{value: w.goal, goal: w.goal + math.Sqrt(epoch)*m.random.NormFloat64()}
	}
}

// Next returns a tick of a symbol that is drawn at random.
func (m *Market) Next() Tick {
	at := m.next % epoch
	if at == 0 {
		m.planEpoch()
	}
	m.next++
	s := m.random.IntN(len(m.symbols))
	moved := m.whole*m.look(&m.walks[0], at) + m.sector*m.look(&m.sectors[s%len(m.sectors)], at) + m.own*m.look(&m.symbols[s], at)
	opening := float64(20 + s*37%180)
	return Tick{Symbol: s, Price: opening * math.Exp(moved), Volume: 1 + int64(100*m.random.ExpFloat64())}
}

// look moves a walk on, along the Brownian bridge to its goal.
func (m *Market) look(w *walk, at int64) float64 {
	part := float64(at-w.at) / float64(epoch-w.at)
	w.value += part*(w.goal-w.value) + math.Sqrt(part*float64(epoch-at))*m.random.NormFloat64()
	w.at = at
	return w.value
}
