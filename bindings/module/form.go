package module

import (
	"fmt"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/bindings/dialect"
	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/event"
	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/observe"
)

// form declares the table that a declaration takes.
type form struct {
	name, doc string
	keys      []key
}

type key struct {
	name, typ, doc string
	required       bool
	// read stores the value in the declaration, or says what is wrong with it.
	read func(d *declaration, value lua.LValue)
}

// declaration is a setting, tactic or strategy. Only the fields that its form has are used.
type declaration struct {
	engine.Strategy
	kind     string
	complete bool
	hooks    map[engine.Hook]*lua.LFunction
	numbers  map[string]float64
	settle   time.Duration
	needs    []string

	loader *loader
	key    string // being read
}

var docKey = key{name: "doc", typ: "string", doc: "What it is for, as `qmctl` shows it.", read: func(d *declaration, v lua.LValue) {
	text, _ := typed[lua.LString](d, v, "a string")
	d.Doc = dialect.Clip(string(text), MaxText)
}}

const defaultSettle = 5 * time.Second

const subjectParams = "subject: qm.Subject, event: " + eventClass

var whenKey = hookKey(engine.WhenHook, false, "fun("+subjectParams+"): any, string?", "Whether it applies, and optionally why not. Absent, it holds.")

var settingForm = form{name: "qm.Setting", doc: "A number for tuning. Its name is unique in the policy.", keys: []key{
	numberKey("default", true, "The value unless another is set."),
	numberKey("min", false, "The lowest value allowed."),
	numberKey("max", false, "The highest value allowed."),
	docKey,
}}

var tacticForm = form{name: "qm.Tactic", doc: "One way to act. Tactics and strategies share one set of names.", keys: []key{
	docKey,
	whenKey,
	hookKey(engine.PlanHook, true, "fun(plan: "+planClass+", "+subjectParams+"): string?", "Writes the draft. A string that it returns is the reason."),
	{name: "needs", typ: "string[]", doc: "Operations, such as `switch`. It is skipped, and shown so, in a pipeline whose target cannot carry them out.", read: readNeeds},
	{name: "settle", typ: "string|number", doc: "How long its plan is given to work before it is judged; " + defaultSettle.String() + " by default.", read: func(d *declaration, v lua.LValue) { d.settle = d.duration(v) }},
	hookKey(engine.AfterHook, false, "fun("+subjectParams+"): boolean?, string?", "Runs with the `settled` event, once the plan has settled or failed. It may return whether it helped, and why."),
}}

var strategyForm = form{name: "qm.Strategy", doc: "When to act, and which tactics to try.", keys: []key{
	docKey,
	{name: "on", typ: "qm.EventKind|qm.EventKind[]", doc: "The events that set it off. Absent, it is a sub-strategy, which runs where another lists it.", read: readOn},
	{name: "each", typ: `"node"|"pipeline"|"cluster"`, doc: "Its subject; `cluster` by default. A sub-strategy takes its caller's.", read: readEach},
	{name: "kinds", typ: `("` + strings.Join(nodeKinds, `"|"`) + `")[]`, doc: "With `each = \"node\"`, the kinds of node that it is for; no hook is called for the others. Absent, it is for all.", read: readKinds},
	whenKey,
	{name: "sustained", typ: "string|number", doc: "How long `when` must hold first, as in `\"2s\"`; a number is seconds.", read: func(d *declaration, v lua.LValue) { d.Sustained = d.duration(v) }},
	{name: "cooldown", typ: "string|number", doc: "How long it rests after acting on a subject.", read: func(d *declaration, v lua.LValue) { d.Cooldown = d.duration(v) }},
	{name: "tactics", typ: "string[]", required: true, doc: "Tactics and sub-strategies, in order of preference.", read: func(d *declaration, v lua.LValue) { d.Tactics = d.names(v) }},
	hookKey(engine.RankHook, false, "fun(draft: "+draftClass+", "+subjectParams+"): number", "Scores each valid draft; the highest wins. Absent, the first wins."),
}}

var forms = []*form{&settingForm, &tacticForm, &strategyForm, &testForm, &whatIfForm}

// fill reads a table into the declaration, and reports every fault in it.
func (d *declaration) fill(f *form, table lua.LValue) {
	d.complete = true
	t, ok := table.(*lua.LTable)
	if !ok {
		d.fault(d.Name, "expected a table { ... }, but got %s", describe(table))
		return
	}
	names := make([]string, len(f.keys))
	for i, k := range f.keys {
		names[i] = k.name
	}
	for name, value := t.Next(lua.LNil); name != lua.LNil; name, value = t.Next(name) {
		d.key = dialect.Clip(lua.LVAsString(name), maxName)
		switch at := slices.Index(names, d.key); {
		case name.Type() != lua.LTString:
			d.fault("", "%s has no key; write key = value", describe(value))
		case at < 0:
			d.fault(d.key, "unknown key %q%s", d.key, fault.Suggest(d.key, names))
		default:
			f.keys[at].read(d, value)
		}
	}
	for _, k := range f.keys {
		if k.required && t.RawGetString(k.name) == lua.LNil {
			d.fault(d.Name, "%s is missing", k.name)
		}
	}
}

// fault reports a fault at the line of a word in the declaration.
func (d *declaration) fault(word, format string, args ...any) {
	d.loader.report(fault.At(d.loader.narrow(d.Place, word), "%s %s: %s", d.kind, d.Name, fmt.Sprintf(format, args...)))
}

func typed[T lua.LValue](d *declaration, value lua.LValue, want string) (T, bool) {
	result, ok := value.(T)
	if !ok {
		d.fault(d.key, "%s must be %s, not %s", d.key, want, describe(value))
	}
	return result, ok
}

func hookKey(hook engine.Hook, required bool, typ, doc string) key {
	return key{name: string(hook), typ: typ, doc: doc, required: required, read: func(d *declaration, v lua.LValue) {
		if fn, ok := typed[*lua.LFunction](d, v, "a function"); ok {
			d.hooks[hook] = fn
		}
	}}
}

func numberKey(name string, required bool, doc string) key {
	return key{name: name, typ: "number", doc: doc, required: required, read: func(d *declaration, v lua.LValue) {
		if n, ok := v.(lua.LNumber); ok && finite(float64(n)) {
			d.numbers[name] = float64(n)
		} else {
			d.fault(d.Name, "%s must be a finite number", name)
		}
	}}
}

func readOn(d *declaration, value lua.LValue) {
	known := make([]string, len(triggers))
	for i, t := range triggers {
		known[i] = string(t.kind)
	}
	names := []string{lua.LVAsString(value)}
	if value.Type() != lua.LTString {
		names = d.names(value)
	}
	for _, name := range names {
		if d.oneOf(name, "event", known) {
			d.On = append(d.On, event.Kind(name))
		}
	}
}

func readEach(d *declaration, value lua.LValue) {
	scopes := []string{string(engine.EachNode), string(engine.EachPipeline), string(engine.EachCluster)}
	if name, ok := typed[lua.LString](d, value, "a string"); ok && d.oneOf(string(name), "subject", scopes) {
		d.Each = engine.Scope(name)
	}
}

var nodeKinds = []string{
	string(observe.Source), string(observe.Filter), string(observe.Map), string(observe.Window), string(observe.Family), string(observe.Sink),
	string(observe.Vertex),
}

func readKinds(d *declaration, value lua.LValue) {
	for _, name := range d.names(value) {
		if d.oneOf(name, "kind of node", nodeKinds) {
			d.Kinds = append(d.Kinds, observe.Kind(name))
		}
	}
}

func readNeeds(d *declaration, value lua.LValue) {
	var operations []string
	for _, syntax := range command.Syntaxes {
		if syntax.Op.ChangesNode() {
			operations = append(operations, string(syntax.Op))
		}
	}
	for _, name := range d.names(value) {
		if d.oneOf(name, "operation", operations) {
			d.needs = append(d.needs, name)
		}
	}
}

func (d *declaration) oneOf(name, what string, known []string) bool {
	found := slices.Contains(known, name)
	if !found {
		d.fault(name, "unknown %s %q%s", what, dialect.Clip(name, maxName), fault.Suggest(name, known))
	}
	return found
}

// names reads a list of distinct strings that is not empty.
func (d *declaration) names(value lua.LValue) []string {
	t, ok := typed[*lua.LTable](d, value, "a list of names")
	if !ok {
		return nil
	}
	var names []string
	for index, item := t.Next(lua.LNil); index != lua.LNil; index, item = t.Next(index) {
		name, ok := item.(lua.LString)
		switch {
		case !ok || index != lua.LNumber(len(names)+1) || len(names) == MaxDeclarations:
			d.fault(d.key, `%s must be a list of at most %d names in quotes, as in { "a", "b" }`, d.key, MaxDeclarations)
			return nil
		case slices.Contains(names, string(name)):
			d.fault(d.key, "%s lists %q twice", d.key, dialect.Clip(string(name), maxName))
			return nil
		}
		names = append(names, string(name))
	}
	if len(names) == 0 {
		d.fault(d.key, "%s is empty", d.key)
	}
	return names
}

func (d *declaration) duration(value lua.LValue) time.Duration {
	var duration time.Duration
	var ok bool
	switch value := value.(type) {
	case lua.LNumber:
		duration, ok = seconds(float64(value))
	case lua.LString:
		parsed, err := time.ParseDuration(string(value))
		duration, ok = parsed, err == nil
	}
	if !ok || duration < 0 {
		d.fault(d.key, `%s must be a duration such as "250ms", "30s" or "5m", or a number of seconds, and not negative`, d.key)
	}
	return duration
}
