package splice

import (
	"cmp"
	"slices"
	"strings"
)

// pairing is a value that is wanted, with the entry that it is written over, if any, and what that holds.
type pairing struct {
	want, had Tree
	entry     *entry
}

func (s *splicer) pair(v span, had, want Tree) []pairing {
	pairs := make([]pairing, len(want.Children))
	for i, child := range want.Children {
		pairs[i].want = child
	}
	if v.shape == List {
		pairItems(v, had, pairs)
		return pairs
	}
	free, held := map[string]*entry{}, map[string]Tree{}
	for i, e := range v.entries {
		if !e.merges {
			free[e.key] = &v.entries[i]
		}
	}
	for _, child := range had.Children {
		held[child.Key] = child
	}
	// A renamed entry comes first, as a new one may have taken its name.
	for _, renamed := range []bool{true, false} {
		for i := range pairs {
			p := &pairs[i]
			if key := cmp.Or(p.want.Was, p.want.Key); (p.want.Was != "") == renamed && free[key] != nil {
				p.entry, p.had = free[key], held[key]
				delete(free, key)
			}
		}
	}
	for i, e := range v.entries {
		if e.merges {
			pairs = s.keepMerge(&v.entries[i], pairs)
		}
	}
	return pairs
}

// pairItems finds the items that stay, and writes the others over those that were in their positions.
func pairItems(v span, had Tree, pairs []pairing) {
	count := min(len(v.entries), len(had.Children))
	taken := make([]bool, count)
	take := func(p *pairing, at int) { p.entry, p.had, taken[at] = &v.entries[at], had.Children[at], true }
	positions := map[string][]int{}
	for at, item := range had.Children[:count] {
		positions[spellInline(item)] = append(positions[spellInline(item)], at)
	}
	for i := range pairs {
		if text := spellInline(pairs[i].want); len(positions[text]) > 0 {
			take(&pairs[i], positions[text][0])
			positions[text] = positions[text][1:]
		}
	}
	for i := range min(len(pairs), count) {
		if pairs[i].entry == nil && !taken[i] {
			take(&pairs[i], i)
		}
	}
}

// keepMerge puts a merge key in the place of the entries that it gives, if those are all still wanted, in a row.
func (s *splicer) keepMerge(merge *entry, pairs []pairing) []pairing {
	sources := []span{merge.value}
	if merge.value.shape == List {
		sources = nil
		for _, item := range merge.value.entries {
			sources = append(sources, item.value)
		}
	}
	written := map[string]bool{}
	for _, p := range pairs {
		written[p.want.Key] = p.entry != nil
	}
	var given []Tree
	for _, source := range sources {
		if source.form != alias || s.anchors[s.text[source.start+1:source.end]].Shape != Mapping {
			return pairs
		}
		for _, child := range s.anchors[s.text[source.start+1:source.end]].Children {
			if !written[child.Key] {
				given, written[child.Key] = append(given, child), true
			}
		}
	}
	at := slices.IndexFunc(pairs, func(p pairing) bool { return len(given) == 0 || p.entry == nil && sameEntry(p.want, given[0]) })
	if at < 0 || !slices.EqualFunc(pairs[at:min(at+len(given), len(pairs))], given, func(p pairing, v Tree) bool { return sameEntry(p.want, v) }) {
		return pairs
	}
	return slices.Replace(pairs, at, at+len(given), pairing{entry: merge})
}

// gapsOf returns what goes before each pairing. Gaps stay where they are, whatever the order of the
// entries. That of an entry which goes is kept if it has a comment: orphan gives the part to keep,
// and left is what no entry follows.
func gapsOf(v span, pairs []pairing, orphan func(gap string) string) (gaps []string, left string) {
	stays := map[*entry]bool{}
	for _, p := range pairs {
		stays[p.entry] = true
	}
	var slots []string
	usual := " "
	for i, e := range v.entries {
		hasComment := strings.Contains(e.gap, "#")
		switch {
		case stays[&v.entries[i]] && len(slots) == 0 && left == "" && !hasComment:
			slots = append(slots, v.entries[0].gap)
		case stays[&v.entries[i]]:
			slots, left = append(slots, left+e.gap), ""
		case hasComment:
			left += orphan(e.gap)
		}
		if at := strings.LastIndexByte(e.gap, '\n'); at >= 0 {
			usual = e.gap[at:]
		}
	}
	for i, p := range pairs {
		switch {
		case p.entry != nil:
			gaps, slots = append(gaps, slots[0]), slots[1:]
		case i == 0 && len(slots) > 0:
			gaps, slots[0] = append(gaps, slots[0]), usual
		case i == 0:
			gaps, left = append(gaps, left+strings.TrimPrefix(usual, " ")), ""
		case v.form == block && v.shape == Mapping && (v.column == 0 || needsLines(p.want) && v.column <= indentation):
			gaps = append(gaps, "\n"+usual)
		default:
			gaps = append(gaps, usual)
		}
	}
	return gaps, left
}
