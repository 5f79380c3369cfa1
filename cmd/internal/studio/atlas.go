package studio

import (
	"cmp"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/yamldoc"
	"github.com/qualimaster/qualimaster/layers/api"
)

// maxFindings is how many faults a review tells of.
const maxFindings = 500

// atlas tells which part of a model is written at a place.
type atlas []mark

// mark is where a key or a value begins. One behind an alias has the place of its anchor.
type mark struct {
	place fault.Place
	*part
}

type part struct {
	*yamldoc.Node
	within *part
}

func comparePlaces(a, b fault.Place) int {
	return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
}

func newAtlas(survey model.Survey) (a atlas) {
	for _, name := range survey.Files {
		if root := yamldoc.NewReader().Parse(name, []byte(survey.Text[name])); root != nil {
			a.add(&part{Node: root})
		}
	}
	slices.SortStableFunc(a, func(x, y mark) int { return comparePlaces(x.place, y.place) })
	return a
}

func (a *atlas) add(p *part) {
	for _, child := range p.Children {
		inner := &part{child, p}
		if p.Is(yamldoc.Mapping) {
			*a = append(*a, mark{child.KeyPlace, inner})
		}
		*a = append(*a, mark{child.Place, inner})
		a.add(inner)
	}
}

func (a atlas) locate(faults fault.List) []api.Finding {
	findings := []api.Finding{}
	for _, f := range faults[:min(len(faults), maxFindings)] {
		findings = append(findings, a.find(f))
	}
	return findings
}

// find takes the last mark up to the fault. Of several at one place, it takes the one that the message
// names, or else the innermost of those written first.
func (a atlas) find(f fault.Fault) api.Finding {
	behind, _ := slices.BinarySearchFunc(a, f.Place, func(m mark, place fault.Place) int { return cmp.Or(comparePlaces(m.place, place), -1) })
	found := api.Finding{Fault: f, Path: []string{}}
	for i := behind - 1; i >= 0 && a[i].place == a[behind-1].place && a[i].place.File == f.Place.File; i-- {
		next := a[i].finding(f)
		if subject, _, _ := strings.Cut(f.Message, ": "); subject == next.Graph || subject == next.Graph+"/"+next.Node {
			return next
		}
		if i == behind-1 || a[i].part != a[i+1].within {
			found = next
		}
	}
	return found
}

func (p *part) finding(f fault.Fault) api.Finding {
	found := api.Finding{Fault: f}
	for at := p; at.within != nil; at = at.within {
		if at.within.Is(yamldoc.Mapping) {
			found.Path = append(found.Path, at.Key)
		}
	}
	slices.Reverse(found.Path)
	var rest []string
	switch path := found.Path; {
	case len(path) >= 2 && path[0] == "pipelines":
		found.Graph, rest = path[1], path[2:]
	case len(path) >= 5 && path[0] == "families" && path[2] == "members" && path[4] == "pipeline":
		found.Graph, rest = "family "+path[1]+"/"+path[3], path[5:]
	}
	if len(rest) >= 2 && rest[0] == "nodes" {
		found.Node = rest[1]
	}
	if len(rest) >= 3 && rest[0] == "nodes" && rest[2] == "from" && !p.Is(yamldoc.Mapping) {
		for _, from := range yamldoc.NewReader().OneOrMany(p.Node) {
			found.Flows = append(found.Flows, api.FlowEntry{From: from.Text, Input: strings.Join(rest[3:], "")})
		}
	}
	return found
}
