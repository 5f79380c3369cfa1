package trends

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
)

// maxCounts limits the counts that a partition keeps.
const maxCounts = 2_000_000

// counter keeps rolling counts.
type counter struct {
	settings *settings
	Panes    []*pane // those with records, oldest first
	Kept     int     // their counts
}

// pane holds the counts of one advance. None is too high, and none is more than Lost too low.
type pane struct {
	End    int64
	Counts map[string]int64
	Lost   int64
}

func (c *counter) checkRoom(end int64) error {
	if c.forget(end); c.Kept >= maxCounts {
		return fmt.Errorf("the windows hold %d counts, which is the limit; use the member sketch with fewer counters, or shorten history", maxCounts)
	}
	return nil
}

func (c *counter) add(end int64, terms ...string) {
	if len(c.Panes) == 0 || c.Panes[len(c.Panes)-1].End != end {
		c.Panes = append(c.Panes, &pane{End: end, Counts: map[string]int64{}})
	}
	p := c.Panes[len(c.Panes)-1]
	c.Kept -= len(p.Counts)
	for _, term := range terms {
		if c.settings.sketch && len(p.Counts) >= c.settings.counters && p.Counts[term] == 0 {
			p.takeOneFromEach()
		} else {
			p.Counts[term]++
		}
	}
	c.Kept += len(p.Counts)
}

// takeOneFromEach is the step of Misra and Gries. It takes away as much as it costs, so a term costs O(1) on average.
func (p *pane) takeOneFromEach() {
	p.Lost++
	for term := range p.Counts {
		p.Counts[term]--
	}
	maps.DeleteFunc(p.Counts, func(_ string, count int64) bool { return count == 0 })
}

// age returns 0 for a pane in the window that ends at end, 1 for one in the window before, and so on.
func (c *counter) age(p *pane, end int64) int {
	return int(uint64(end-p.End) / uint64(c.settings.window))
}

// rising returns, in no order, the terms of the window that are above their mean in the earlier
// windows. It also says whether the next window has any records already.
func (c *counter) rising(end int64) (rising []trend, more bool) {
	s := c.settings
	c.forget(end)
	first := slices.IndexFunc(c.Panes, func(p *pane) bool { return c.age(p, end) == 0 })
	earlier, present := c.Panes[:first], c.Panes[first:]
	more = c.age(present[len(present)-1], end+int64(s.advance)) == 0
	windows := float64(len(slices.CompactFunc(slices.Clone(earlier), func(a, b *pane) bool { return c.age(a, end) == c.age(b, end) })))
	if windows == 0 {
		return nil, more
	}
	bound := max(lost(present), lost(earlier)/windows)
	for term, count := range sum(present) {
		if count < s.minCount {
			continue
		}
		t := trend{Start: time.Unix(0, end).Add(-s.window).UnixNano(), Term: term, Count: count, Error: bound}
		for _, p := range earlier {
			t.Expected += float64(p.Counts[term])
		}
		t.Expected /= windows
		if t.Rise = (float64(count) - t.Expected) / math.Sqrt(t.Expected+1); t.Rise > 0 {
			rising = append(rising, t)
		}
	}
	return rising, more
}

func (c *counter) forget(end int64) {
	for len(c.Panes) > 0 && c.age(c.Panes[0], end) > c.settings.history {
		c.Kept -= len(c.Panes[0].Counts)
		c.Panes = slices.Delete(c.Panes, 0, 1)
	}
}

// sum returns counts that are not to be changed.
func sum(panes []*pane) map[string]int64 {
	if len(panes) == 1 {
		return panes[0].Counts
	}
	counts := maps.Clone(panes[0].Counts)
	for _, p := range panes[1:] {
		for term, count := range p.Counts {
			counts[term] += count
		}
	}
	return counts
}

func lost(panes []*pane) (all float64) {
	for _, p := range panes {
		all += float64(p.Lost)
	}
	return all
}

// report tells the least share of its true count that any of the results is sure to have.
func (c *counter) report(results []trend) {
	accuracy := 1.0
	if len(results) == 0 && c.Panes[len(c.Panes)-1].Lost >= c.settings.minCount {
		accuracy = 0 // it may have lost them all
	}
	for _, t := range results {
		accuracy = min(accuracy, float64(t.Count)/(float64(t.Count)+t.Error))
	}
	c.settings.host.Report("accuracy", accuracy)
}
