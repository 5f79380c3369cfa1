package module

import (
	"cmp"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/observe"
)

const limitType = "fun(node: " + nodeClass + "): number|false|nil"

var growMethod = method("grow", []param{{"nodes", nodeClass + "[]"}, {"slots", "number"}, {"most?", limitType}}, "integer",
	"Share out up to so many slots among family nodes, and return how many. Each goes to the highest priority, and there to the node furthest below its desired size. "+
		"Once all have that, pipelines with `scaling: free` go beyond it. `most` limits a node further, or leaves it out.",
	func(r *Runtime, l *lua.LState, draft *engine.Result) int {
		claims := r.claims(l, draft, func(c *claim, b observe.Bounds) bool {
			if c.limit = b.Desired; c.pipeline.Scaling == observe.ScaleFree {
				c.limit = b.Max
			}
			return c.limit > c.tasks
		}, func(c *claim, most float64) {
			c.limit = int(max(float64(c.tasks), min(float64(c.limit), most+roundingError)))
		})
		return orderShares(l, draft, claims, grow(claims, slotsArgument(l), r.scene.tranche()))
	})

var shrinkMethod = method("shrink", []param{{"nodes", nodeClass + "[]"}, {"slots", "number"}, {"least?", limitType}}, "integer",
	"Free up to so many slots of family nodes, and return how many. Each comes from the lowest priority, and there from the node that is largest for its desired size. "+
		"None goes below its minimum. `least` limits a node further, or leaves it out.",
	func(r *Runtime, l *lua.LState, draft *engine.Result) int {
		claims := r.claims(l, draft, func(c *claim, b observe.Bounds) bool {
			c.limit = b.Min
			return c.limit < c.tasks
		}, func(c *claim, least float64) {
			c.limit = int(min(float64(c.tasks), max(float64(c.limit), math.Ceil(least-roundingError))))
		})
		return orderShares(l, draft, claims, shrink(claims, slotsArgument(l)))
	})

const roundingError = 1e-9

// claim is a node's part in a sharing of slots.
type claim struct {
	*node
	// tasks goes from before towards limit.
	before, tasks, limit int
	// drafted is the draft's command that scales the node already, or -1.
	drafted int
}

// seat is the slot that makes a claim so large.
type seat struct {
	*claim
	size int
}

func (s seat) extra() bool { return s.size > s.Bounds.Desired }

// compareSeats puts the better right to a slot first.
func compareSeats(a, b seat) int {
	return cmp.Or(
		cmp.Compare(b.pipeline.Priority, a.pipeline.Priority),
		cmp.Compare((a.size-1)*b.Bounds.Desired, (b.size-1)*a.Bounds.Desired),
	)
}

// grow gives out slots, of which no pipeline gets more than a tranche beyond its desired size.
func grow(claims []*claim, slots, tranche int) (given int) {
	var desired, extra []seat
	for _, c := range claims {
		for size := c.tasks + 1; size <= min(c.limit, c.tasks+slots); size++ {
			if s := (seat{c, size}); s.extra() {
				extra = append(extra, s)
			} else {
				desired = append(desired, s)
			}
		}
	}
	slices.SortStableFunc(desired, compareSeats)
	slices.SortStableFunc(extra, compareSeats)
	beyond := map[*pipeline]int{}
	for _, s := range slices.Concat(desired, extra) {
		if s.extra() {
			beyond[s.pipeline]++
		}
		if given < slots && beyond[s.pipeline] <= tranche {
			s.tasks++
			given++
		}
	}
	return given
}

// shrink frees the slots to which there is the least right.
func shrink(claims []*claim, slots int) (freed int) {
	var held []seat
	for _, c := range claims {
		for size := max(c.limit, c.tasks-slots) + 1; size <= c.tasks; size++ {
			held = append(held, seat{c, size})
		}
	}
	slices.SortStableFunc(held, compareSeats)
	freed = min(slots, len(held))
	for _, s := range held[len(held)-freed:] {
		s.tasks--
	}
	return freed
}

// tranche returns how many slots beyond its desired size a pipeline may get at once: one for each machine that has one to give.
func (s *scene) tranche() (slots int) {
	if s.Allocation != observe.OnePerMachine {
		return math.MaxInt
	}
	for _, m := range s.Machines {
		if m.Open() && (s.Cluster == nil || m.Used < m.Slots) {
			slots++
		}
	}
	return slots
}

// claims reads the nodes of a call, at the sizes that the draft gives them so far. bound sets a claim's
// limit and reports whether it can move; narrow applies what the script's own function says of it.
func (r *Runtime) claims(l *lua.LState, draft *engine.Result, bound func(*claim, observe.Bounds) bool, narrow func(*claim, float64)) (claims []*claim) {
	nodes, slots, own := l.CheckTable(2), slotsArgument(l), l.OptFunction(4, nil)
	dialect.Charge(l, nodes.Len()+len(draft.Commands))
	drafted, seen := map[string]int{}, map[*node]bool{}
	for i, c := range draft.Commands {
		if c.Op == command.Scale {
			drafted[c.Subject] = i
		}
	}
	for i := 1; i <= nodes.Len() && slots > 0; i++ {
		n := nodeAt(l, nodes, i)
		c := &claim{node: n, tasks: n.Parallelism, drafted: -1}
		if at, scaled := drafted[n.id]; scaled {
			c.tasks, c.drafted = draft.Commands[at].Tasks, at
		}
		b := r.scene.bounds(n.pipeline.Pipeline, n.Node)
		if seen[n] || n.Kind != observe.Family || b.Min == b.Max || !bound(c, b) {
			continue
		}
		if own != nil {
			limit, takesPart := askLimit(l, own, n)
			if !takesPart {
				continue
			}
			narrow(c, limit)
		}
		dialect.Charge(l, min(slots, max(c.limit-c.tasks, c.tasks-c.limit)))
		seen[n], c.before, claims = true, c.tasks, append(claims, c)
	}
	return claims
}

func nodeAt(l *lua.LState, nodes *lua.LTable, i int) *node {
	if object, ok := nodes.RawGetInt(i).(*lua.LUserData); ok {
		if n, ok := object.Value.(*node); ok {
			return n
		}
	}
	l.RaiseError("expected a list of nodes, such as pipeline.nodes, but item %d is %s", i, describe(nodes.RawGetInt(i)))
	return nil
}

func askLimit(l *lua.LState, own *lua.LFunction, n *node) (limit float64, takesPart bool) {
	answer := dialect.Apply(l, own, n.object)
	number, isNumber := answer.(lua.LNumber)
	if lua.LVAsBool(answer) && (!isNumber || math.IsNaN(float64(number))) {
		l.RaiseError("the limit for %s must be a number of tasks, false or nil, not %s", n.id, dialect.Clip(dialect.ToString(l, answer), maxName))
	}
	return float64(number), isNumber
}

// slotsArgument rounds down, and takes what is below 0 as 0.
func slotsArgument(l *lua.LState) int {
	slots, ok := l.Get(3).(lua.LNumber)
	if !ok || math.IsNaN(float64(slots)) {
		l.RaiseError("the slots must be a number, not %s", dialect.Clip(dialect.ToString(l, l.Get(3)), maxName))
	}
	return int(max(0, min(float64(slots), math.MaxInt32)))
}

// orderShares leaves the draft with one command for each node that has changed.
func orderShares(l *lua.LState, draft *engine.Result, claims []*claim, moved int) int {
	for _, c := range claims {
		switch {
		case c.tasks == c.before:
		case c.drafted >= 0:
			draft.Commands[c.drafted].Tasks = c.tasks
		default:
			order(l, draft, command.Command{Op: command.Scale, Subject: c.id, Tasks: c.tasks})
		}
	}
	return dialect.Return(l, lua.LNumber(moved))
}
