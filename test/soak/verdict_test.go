package main

import (
	"io"
	"math/rand/v2"
	"testing"
)

func TestTheVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		name, measure string
		at            func(cycle float64) float64
		passes        bool
	}{
		{"noise", heap, func(float64) float64 { return (20 + 2*random.Float64()) * miB }, true},
		{"a warm-up", heap, func(cycle float64) float64 { return min(cycle, 6) * 5 * miB }, true},
		{"one odd cycle", goroutines, func(cycle float64) float64 { return map[bool]float64{false: 100, true: 150}[cycle == 29] }, true},
		{"a slow leak under noise", heap, func(cycle float64) float64 { return (20 + 2*random.Float64() + cycle/4) * miB }, false},
		{"a descriptor in every third cycle", descriptors, func(cycle float64) float64 { return float64(50 + int(cycle)/3) }, false},
		{"a folder that nobody thought of", ".qm/new", func(cycle float64) float64 { return cycle * 10 * kiB }, false},
		{"filling up", ".qm/recording", func(cycle float64) float64 { return min(3*cycle, 64) * miB }, true},
		{"running over", ".qm/recording", func(cycle float64) float64 { return 3 * cycle * miB }, false},
	} {
		var cycles []sample
		for cycle := range 30 {
			cycles = append(cycles, sample{c.measure: c.at(float64(cycle))})
		}
		if err := judge(io.Discard, cycles); (err == nil) != c.passes {
			t.Errorf("%s: the verdict is %v", c.name, err)
		}
	}
}
