package module

import (
	"maps"
	"math"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/engine/petri"
	"github.com/qualimaster/qualimaster/engine/profile"
	"github.com/qualimaster/qualimaster/engine/volume"
)

// scene is an engine.Scene with the Lua values that have been made of it so far. They are
// shared between calls, which is safe as none can be changed, and they cost no instructions,
// so that no call can tell what ran before it.
type scene struct {
	*observe.Snapshot
	standing  map[string]engine.Standing
	outlooks  map[string]*engine.Outlook
	interval  time.Duration
	weights   map[string]float64
	profiles  profile.Book
	climbs    map[string]float64
	seenOnly  bool
	pipelines map[string]*pipeline
	cache     map[cacheKey]lua.LValue
	names     map[string]bool // see reported

	performance map[string]*petri.Pipeline
	volumes     map[string]*volume.Outlook
	alarmLoads  map[string]float64

	workerAsked time.Time
	machines    []*machine // see Runtime.machines
}

type cacheKey struct {
	owner any
	field string
}

// Show makes the following calls see another scene, unless that is nil, and changes to the scene.
func (r *Runtime) Show(shown *engine.Scene, changes []engine.SceneChange) {
	if shown != nil {
		r.replaceScene(shown)
	}
	for _, change := range changes {
		r.scene.Values[observe.FreeSlots] = float64(change.FreeSlots)
		r.scene.workerAsked = change.WorkerAsked
		r.memory.amend(change.Memory)
	}
}

func (r *Runtime) replaceScene(shown *engine.Scene) {
	snapshot := shown.Snapshot
	if snapshot == nil {
		snapshot = &observe.Snapshot{}
	}
	first := r.scene == nil
	r.scene = &scene{
		Snapshot: snapshot, standing: shown.Standing, outlooks: shown.Outlooks, weights: shown.Weights, interval: shown.Interval,
		pipelines: map[string]*pipeline{}, cache: map[cacheKey]lua.LValue{}, performance: shown.Performance,
		profiles: shown.Profiles, seenOnly: shown.SeenOnly, climbs: shown.Climbs,
		volumes: shown.Volumes, alarmLoads: shown.AlarmLoads, workerAsked: shown.WorkerAsked,
	}
	for i := range snapshot.Pipelines {
		p := &pipeline{Pipeline: &snapshot.Pipelines[i]}
		p.object = r.object(pipelineClass, p)
		r.scene.pipelines[p.Name] = p
	}
	r.memory.show(shown.Memory)
	for i := range r.settings {
		s := &r.settings[i]
		value, given := shown.Settings[s.Name]
		if !given {
			value = s.Default
		}
		if first || math.Float64bits(value) != math.Float64bits(s.inForce) {
			s.inForce = value
			s.table.RawSetString(s.Name, lua.LNumber(value))
		}
	}
}

// reported returns the observables that any algorithm reports.
func (s *scene) reported() map[string]bool {
	if s.names != nil {
		return s.names
	}
	names := map[string]bool{}
	for i := range s.Pipelines {
		for j := range s.Pipelines[i].Nodes {
			n := &s.Pipelines[i].Nodes[j]
			for name := range n.Values {
				names[name] = true
			}
			for _, member := range n.Algorithms {
				for _, name := range member.Reports {
					names[name] = true
				}
			}
		}
	}
	s.names = names
	return names
}

// cached makes a field's value once for each scene.
func cached(m member) member {
	return keptIn(m, func(r *Runtime) map[cacheKey]lua.LValue { return r.scene.cache })
}

// perCall makes a field's value once for each call, as its owner does not outlast that.
func perCall(m member) member {
	return keptIn(m, func(r *Runtime) map[cacheKey]lua.LValue { return r.call.cache })
}

func keptIn(m member, store func(*Runtime) map[cacheKey]lua.LValue) member {
	build, reading := m.get, "reading the "+m.name
	m.get = func(r *Runtime, l *lua.LState, self any) lua.LValue {
		r.needCall(l, reading)
		cache, key := store(r), cacheKey{self, m.name}
		value := cache[key]
		if value == nil {
			value = build(r, l, self)
			cache[key] = value
		}
		return value
	}
	return m
}

// find returns the node or pipeline that a subject names, or nil.
func (r *Runtime) find(subject string) *lua.LUserData {
	pipelineName, nodeName := observe.SplitSubject(subject)
	p := r.scene.pipelines[pipelineName]
	switch {
	case p == nil:
		return nil
	case nodeName == "":
		return p.object
	}
	if n := r.nodesOf(p)[nodeName]; n != nil {
		return n.object
	}
	return nil
}

func (r *Runtime) numbers(values map[string]float64, meta lua.LValue) *lua.LTable {
	return sortedTable(r.state.Main(), values, meta, func(n float64) lua.LValue { return lua.LNumber(n) })
}

// sortedTable returns a table whose pairs come in the order of their keys.
func sortedTable[V any](l *lua.LState, values map[string]V, meta lua.LValue, convert func(V) lua.LValue) *lua.LTable {
	t := l.CreateTable(0, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		t.RawSetString(key, convert(values[key]))
	}
	t.Metatable = meta
	return t
}
