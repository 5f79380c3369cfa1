package hubs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/qualimaster/qualimaster/plugins/internal/edges"
)

const maxSymbols = 4096

// graph holds the symbols that have an edge, by name.
type graph map[string]*vertex

type vertex struct {
	name       string
	neighbours []string // sorted
	touched    bool     // since the last ranking
}

func (g graph) names() []string { return slices.Sorted(maps.Keys(g)) }

// admit returns why an edge cannot be added or removed, if it cannot.
func (g graph) admit(a, b string, present bool) error {
	if err := edges.CheckPair(a, b); err != nil {
		return err
	}
	symbols := len(g)
	for _, name := range []string{a, b} {
		if present && g[name] == nil {
			symbols++
		}
	}
	if symbols > maxSymbols {
		return fmt.Errorf("the edge of %q and %q is past the limit of %d symbols with edges; raise the graph's threshold", a, b, maxSymbols)
	}
	return nil
}

// set adds or removes an edge, and reports whether that changed anything.
func (g graph) set(a, b string, present bool) bool {
	if g.has(a, b) == present {
		return false
	}
	u, v := g.touch(a), g.touch(b)
	g.toggle(u, v.name)
	g.toggle(v, u.name)
	return true
}

func (g graph) has(a, b string) (found bool) {
	if v := g[a]; v != nil {
		_, found = slices.BinarySearch(v.neighbours, b)
	}
	return found
}

func (g graph) touch(name string) *vertex {
	if g[name] == nil {
		g[name] = &vertex{name: name}
	}
	g[name].touched = true
	return g[name]
}

func (g graph) toggle(v *vertex, neighbour string) {
	switch at, found := slices.BinarySearch(v.neighbours, neighbour); {
	case !found:
		v.neighbours = slices.Insert(v.neighbours, at, neighbour)
	case len(v.neighbours) > 1:
		v.neighbours = slices.Delete(v.neighbours, at, at+1)
	default:
		delete(g, v.name)
	}
}
