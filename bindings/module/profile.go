package module

import (
	"cmp"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/spec"
)

const (
	predictionSteps = 500
	// Scores are rounded to this, so that noise does not reorder algorithms that are alike.
	scoreUnit = 0.001
)

// situation is the node as it is. Until its input rate is measured, the profile's usual one stands in.
func (r *Runtime) situation(n *node) profile.Situation {
	rate, known := n.Values[observe.InputRate]
	if !known || !finite(rate) {
		rate = r.scene.profiles[n.id].UsualRate()
	}
	return profile.Situation{Parameters: n.Parameters, Rate: rate, Tasks: n.Parallelism, SeenOnly: r.scene.seenOnly}
}

func (r *Runtime) scores(n *node) []float64 {
	if n.scores == nil {
		n.scores = r.scene.profiles[n.id].Scores(n.Algorithms, r.scene.weights, r.situation(n))
		for i, score := range n.scores {
			n.scores[i] = float64(int(math.Round(score/scoreUnit))) * scoreUnit // the int has no minus zero
		}
	}
	return n.scores
}

var rankingField = cached(field("ranking", algorithmClass+"[]", "Its algorithms by `score`, the highest first; equal ones keep the family's order.", func(r *Runtime, n *node) lua.LValue {
	places, scores := make([]int, len(n.Algorithms)), r.scores(n)
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return list(r, places, func(i int) lua.LValue { return r.object(algorithmClass, algorithm{n.Algorithms[i], n}) })
}))

var bestMethod = method("best", []param{{"wanted?", "fun(algorithm: " + algorithmClass + "): any"}}, algorithmClass+"?",
	"The first algorithm of its `ranking` that is wanted and meets no `objection`; nil if there is none.",
	func(r *Runtime, l *lua.LState, n *node) int {
		wanted, ranking := l.OptFunction(2, nil), rankingField.get(r, l, n).(*lua.LTable)
		dialect.Charge(l, ranking.Len())
		for i := 1; i <= ranking.Len(); i++ {
			a := ranking.RawGetInt(i).(*lua.LUserData)
			if (wanted == nil || lua.LVAsBool(dialect.Apply(l, wanted, a))) && objectionField.get(r, l, a.Value) == lua.LNil {
				return dialect.Return(l, a)
			}
		}
		return dialect.Return(l, lua.LNil)
	})

func (a algorithm) index() (i int) {
	for a.node.Algorithms[i].Name != a.Name {
		i++
	}
	return i
}

var profileMembers = []member{
	intField("place", "Its place in the family's order, from 1.", func(a algorithm) int { return a.index() + 1 }),
	field("score", "number", "How well its [profile](profiles.md#ranking) suits `qm.weights`, from -1 to 1; 0 is average, and all are 0 without weights.", func(r *Runtime, a algorithm) lua.LValue {
		return lua.LNumber(r.scores(a.node)[a.index()])
	}),
	field("preferred", "boolean", "Whether it comes before the algorithm in use in the node's `ranking`.", func(r *Runtime, a algorithm) lua.LValue {
		scores, at, present := r.scores(a.node), a.index(), algorithm{a.node.Member(), a.node}.index()
		return lua.LBool(cmp.Or(cmp.Compare(scores[present], scores[at]), cmp.Compare(at, present)) < 0)
	}),
	method("predict", []param{{"observable", "string"}, {"rate", "number?"}}, "number?",
		"What its [profile](profiles.md) expects of an observable at an input rate, by default the present one, with the node's tasks and parameters; nil if that is unknown.",
		func(r *Runtime, l *lua.LState, a algorithm) int {
			name := l.CheckString(2)
			if !r.observes(l, a.node, name) {
				misspelt(l, "node has no observable", name, r.observableNames(a.node))
			}
			s := r.situation(a.node)
			if s.Rate = float64(l.OptNumber(3, lua.LNumber(s.Rate))); s.Rate < 0 || !finite(s.Rate) {
				l.RaiseError("the rate to predict for must be 0 or more, not %v", s.Rate)
			}
			dialect.Charge(l, predictionSteps)
			if value, known := r.scene.profiles[a.node.id].Predict(a.Name, name, s); known {
				return dialect.Return(l, lua.LNumber(value))
			}
			return dialect.Return(l, lua.LNil)
		}),
	method("threshold", []param{{"growth", "number"}}, "number?",
		"The load at which a switch to it must start if the load grows by so much a second, as [reflection](profiles.md#reflection) has learned; else nil.",
		func(r *Runtime, l *lua.LState, a algorithm) int {
			growth := float64(l.CheckNumber(2))
			if p := r.scene.profiles[a.node.id]; p != nil {
				if t, known := p.Thresholds[a.Name]; known {
					return dialect.Return(l, lua.LNumber(t.At(growth)))
				}
			}
			return dialect.Return(l, lua.LNil)
		}),
}

var climbField = field("climb", "number?", "The growth of its `input_rate` per second, as far as that has lasted for 9 s: 0 after a step, or once it levels off. It is nil unless an algorithm has a `threshold`.", func(r *Runtime, n *node) lua.LValue {
	if slope, known := r.scene.climbs[n.id]; known {
		return lua.LNumber(slope)
	}
	return lua.LNil
})

var memberMethod = method("member", []param{{"name", "string?"}}, algorithmClass,
	"One of its `algorithms`, by default that in use; nil if it has no such one.",
	func(r *Runtime, l *lua.LState, n *node) int {
		name := l.OptString(2, n.Algorithm)
		if at := slices.IndexFunc(n.Algorithms, func(m spec.Member) bool { return m.Name == name }); at >= 0 {
			return dialect.Return(l, r.object(algorithmClass, algorithm{n.Algorithms[at], n}))
		}
		return dialect.Return(l, lua.LNil)
	})
