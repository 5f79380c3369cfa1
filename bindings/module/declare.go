package module

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/fault"
)

// The kinds of declaration.
const (
	settingKind  = "setting"
	tacticKind   = "tactic"
	strategyKind = "strategy"
)

var validName = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*$`)

// setting is a declared setting with the table through which its script reads it.
type setting struct {
	engine.Setting
	table   *lua.LTable
	inForce float64
}

// declare starts a declaration under a name that must be new among its peers.
func (r *Runtime) declare(l *lua.LState, kind string, name lua.LValue, peers map[string]*declaration) *declaration {
	r.needLoading(l, "declaring a "+kind)
	text, ok := name.(lua.LString)
	if !ok || len(text) > maxName || !validName.MatchString(string(text)) {
		l.RaiseError("a %s needs a name of up to %d letters, digits and underscores, not %q", kind, maxName, dialect.Clip(dialect.ToString(l, name), maxName))
	}
	if len(r.loader.declared) == MaxDeclarations {
		l.RaiseError("the policy has more than %d settings, tactics and strategies", MaxDeclarations)
	}
	d := &declaration{
		Strategy: engine.Strategy{Name: string(text), Place: dialect.Where(l)}, kind: kind, settle: defaultSettle,
		hooks: map[engine.Hook]*lua.LFunction{}, numbers: map[string]float64{}, loader: r.loader,
	}
	r.loader.declared = append(r.loader.declared, d)
	if first := peers[d.Name]; first != nil {
		d.fault(d.Name, "the name is taken by the %s at %s", first.kind, r.loader.narrow(first.Place, first.Name))
	} else {
		peers[d.Name] = d
	}
	return d
}

func (r *Runtime) declareTactic(l *lua.LState) int { return r.declareNamed(l, tacticKind, &tacticForm) }

func (r *Runtime) declareStrategy(l *lua.LState) int {
	return r.declareNamed(l, strategyKind, &strategyForm)
}

func (r *Runtime) declareNamed(l *lua.LState, kind string, f *form) int {
	d := r.declare(l, kind, l.Get(1), r.named)
	return dialect.Return(l, l.NewFunction(func(l *lua.LState) int {
		if r.needLoading(l, "declaring a "+kind); d.complete {
			l.RaiseError("%s %s already has its table", kind, d.Name)
		}
		d.fill(f, l.Get(1))
		return 0
	}))
}

func (r *Runtime) declareSettings(l *lua.LState) int {
	r.needLoading(l, "declaring a setting")
	given, table := l.CheckTable(1), l.CreateTable(0, 0)
	var names []string
	for name, value := given.Next(lua.LNil); name != lua.LNil; name, value = given.Next(name) {
		d := r.declare(l, settingKind, name, r.loader.settings)
		d.fill(&settingForm, value)
		names = append(names, d.Name)
		r.settings = append(r.settings, setting{Setting: d.setting(), table: table})
	}
	// The table stays empty while the scripts load, so that no default is copied out of it.
	table.Metatable = readOnly(l, func(l *lua.LState, name string) {
		if !slices.Contains(names, name) {
			misspelt(l, "there is no setting", name, names)
		}
		r.needCall(l, "reading the setting "+name)
	})
	return dialect.Return(l, table)
}

func (d *declaration) setting() engine.Setting {
	s := engine.Setting{Name: d.Name, Doc: d.Doc, Place: d.loader.narrow(d.Place, d.Name)}
	value, given := d.numbers["default"]
	s.Default = value
	if low, ok := d.numbers["min"]; ok {
		if s.Min = &low; given && value < low {
			d.fault(d.Name, "the default %v is below the minimum of %v", value, low)
		}
	}
	if high, ok := d.numbers["max"]; ok {
		if s.Max = &high; given && value > high {
			d.fault(d.Name, "the default %v is above the maximum of %v", value, high)
		}
	}
	return s
}

// link checks what needs all declarations, and returns the manifest without its revision.
func (r *Runtime) link() *engine.Manifest {
	m := &engine.Manifest{}
	for _, s := range r.settings {
		m.Settings = append(m.Settings, s.Setting)
	}
	cleared := map[*declaration]bool{}
	for _, d := range r.loader.declared {
		m.StrangeNames = append(m.StrangeNames, d.strangeNames()...)
		switch {
		case !d.complete:
			if !r.loader.brokenMentions(d.Name) {
				d.fault("", "its table is missing; write qm.%s %q { ... }", d.kind, d.Name)
			}
		case d.kind == tacticKind:
			m.Tactics = append(m.Tactics, engine.Tactic{Name: d.Name, Doc: d.Doc, Place: d.Place, Settle: d.settle, Needs: d.needs})
		case d.kind == strategyKind:
			r.checkTactics(d)
			r.checkCycles([]*declaration{d}, cleared)
			if len(d.Kinds) > 0 && d.Each != engine.EachNode {
				d.fault("kinds", `kinds needs each = "node"`)
			}
			s := d.Strategy
			s.Each, s.Ranked = cmp.Or(s.Each, engine.EachCluster), d.hooks[engine.RankHook] != nil
			if len(s.On) > 0 {
				r.checkSubjects(d, s.Each, map[*declaration]bool{})
			}
			m.Strategies = append(m.Strategies, s)
		}
	}
	return m
}

func (r *Runtime) checkTactics(d *declaration) {
	for _, name := range d.Tactics {
		if r.named[name] == nil && !r.loader.full() && !r.loader.brokenMentions(name) {
			others := slices.DeleteFunc(slices.Collect(maps.Keys(r.named)), func(other string) bool { return other == d.Name })
			d.fault(name, "unknown tactic %q%s", dialect.Clip(name, maxName), fault.Suggest(name, others))
		}
	}
}

// checkCycles searches below the last strategy of a path, once for each strategy.
func (r *Runtime) checkCycles(path []*declaration, cleared map[*declaration]bool) {
	d := path[len(path)-1]
	if cleared[d] {
		return
	}
	for _, name := range d.Tactics {
		sub := r.named[name]
		if at := slices.Index(path, sub); at >= 0 {
			var names []string
			for _, step := range path[at:] {
				names = append(names, step.Name)
			}
			d.fault(name, "strategies list each other in a cycle: %s → %s", strings.Join(names, " → "), name)
		} else if sub != nil {
			r.checkCycles(append(path, sub), cleared)
		}
	}
	cleared[d] = true
}

// checkSubjects refuses a sub-strategy whose each says something other than what it will get.
func (r *Runtime) checkSubjects(d *declaration, each engine.Scope, seen map[*declaration]bool) {
	for _, name := range d.Tactics {
		sub := r.named[name]
		if sub == nil || seen[sub] {
			continue
		}
		if seen[sub] = true; sub.Each != "" && sub.Each != each {
			d.fault(name, "%s is for each %s, but here it would get a %s", name, sub.Each, each)
		} else {
			r.checkSubjects(sub, each, seen)
		}
	}
}
