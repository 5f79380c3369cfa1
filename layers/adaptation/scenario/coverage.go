package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/qualimaster/qualimaster/engine"
	"github.com/qualimaster/qualimaster/layers/adaptation"
)

// Cover says which scripts a report gives the coverage of.
type Cover int

// The choices.
const (
	CoverNone Cover = iota
	CoverOwn        // those in the folders of the test files
	CoverAll        // the shipped ones beneath them too
)

// Coverage is how far the tests have exercised one script.
type Coverage struct {
	File string `json:"file"`
	// Lines counts those on which a statement begins; Missed lists those of them that never ran.
	Lines   int     `json:"lines"`
	Missed  []int   `json:"missed"`
	Percent float64 `json:"percent"`
	// Untested marks a script at the top of a tested folder that has no NAME_test file beside it.
	Untested bool     `json:"untested"`
	Choices  []Choice `json:"choices"`
}

// Choice is a tactic or strategy, with the number of decisions that it has won.
type Choice struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Wins int    `json:"wins"`
}

// source tells scripts apart. One that is both shipped and on disk is the same script.
type source struct{ name, text string }

// coverer gathers the coverage of a run.
type coverer struct {
	// shown holds the scripts to report on, by file.
	shown    map[string]source
	untested map[string]bool
	lines    map[source]map[int]bool
	wins     map[source]map[Choice]int
}

func newCoverer() *coverer {
	return &coverer{shown: map[string]source{}, untested: map[string]bool{}, lines: map[source]map[int]bool{}, wins: map[source]map[Choice]int{}}
}

// show puts a folder's scripts in the report.
func (c *coverer) show(folder adaptation.Folder, cover Cover) {
	if cover == CoverOwn {
		folder.Shipped = nil
	}
	scripts, _ := folder.Read() // the tests report what cannot be read
	for _, s := range scripts {
		// A folder of tests below another is the one that runs its scripts.
		if shown, found := c.shown[s.File]; !found || len(s.Name) < len(shown.name) {
			c.shown[s.File] = source{s.Name, s.Text}
		}
		if s.File == filepath.Join(folder.Dir, s.Name) && !strings.Contains(s.Name, "/") {
			c.untested[s.File] = len(testsBeside(s.File)) == 0
		}
	}
}

// measured is a policy that adds its coverage to the run's when it is closed.
type measured struct {
	adaptation.Policy
	coverer *coverer
	scripts []engine.Script
	wins    map[string]int
}

func (c *coverer) measuring(compile adaptation.Compiler) adaptation.Compiler {
	return func(scripts []engine.Script) (adaptation.Policy, error) {
		policy, err := compile(scripts)
		if err != nil {
			return nil, err
		}
		return &measured{policy, c, scripts, map[string]int{}}, nil
	}
}

// count notes the winners of a step: those that gave a plan, or turned an event down.
func (m *measured) count(out engine.Output) {
	refusals := slices.DeleteFunc(out.Real(), func(d engine.Decision) bool { return d.Verdict != engine.Refused })
	for _, d := range slices.Concat(out.Begun, refusals) {
		if d.Tactic == "" {
			continue
		}
		m.wins[d.Strategy]++
		for _, c := range d.Candidates {
			if c.Lost == "" {
				m.wins[c.Name]++
			}
		}
	}
}

func (m *measured) Close() error {
	var ran map[string]map[int]bool
	if covered, is := m.Policy.(interface {
		Coverage() map[string]map[int]bool
	}); is {
		ran = covered.Coverage()
	}
	c, sources := m.coverer, map[string]source{}
	for _, script := range m.scripts {
		s := source{script.Name, script.Text}
		if sources[script.File] = s; c.lines[s] == nil {
			c.lines[s], c.wins[s] = map[int]bool{}, map[Choice]int{}
		}
		for line, has := range ran[script.File] {
			c.lines[s][line] = c.lines[s][line] || has
		}
	}
	add := func(kind, name, file string) {
		if s, known := sources[file]; known {
			c.wins[s][Choice{Kind: kind, Name: name}] += m.wins[name]
		}
	}
	for _, s := range m.Manifest().Strategies {
		add(engine.StrategyKind, s.Name, s.Place.File)
	}
	for _, t := range m.Manifest().Tactics {
		add(engine.TacticKind, t.Name, t.Place.File)
	}
	return m.Policy.Close()
}

func (c *coverer) report() (all []Coverage) {
	for _, file := range slices.Sorted(maps.Keys(c.shown)) {
		lines, compiled := c.lines[c.shown[file]]
		if !compiled {
			continue
		}
		script := Coverage{File: file, Lines: len(lines), Missed: []int{}, Percent: 100, Untested: c.untested[file], Choices: []Choice{}}
		for _, line := range slices.Sorted(maps.Keys(lines)) {
			if !lines[line] {
				script.Missed = append(script.Missed, line)
				// It is rounded down, so that it reaches no threshold early.
				script.Percent = float64(1000*(len(lines)-len(script.Missed))/len(lines)) / 10
			}
		}
		for choice, wins := range c.wins[c.shown[file]] {
			choice.Wins = wins
			script.Choices = append(script.Choices, choice)
		}
		slices.SortFunc(script.Choices, func(a, b Choice) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
		all = append(all, script)
	}
	return all
}

func coverageText(scripts []Coverage) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, s := range scripts {
		fmt.Fprintf(w, "cover %s: %.1f%% of %d lines\n", s.File, s.Percent, s.Lines)
		var missed, won, lost []string
		for _, line := range s.Missed {
			missed = append(missed, fmt.Sprint(line))
		}
		for _, c := range s.Choices {
			if c.Wins > 0 {
				won = append(won, fmt.Sprintf("%s %s (%d)", c.Kind, c.Name, c.Wins))
			} else {
				lost = append(lost, c.Kind+" "+c.Name)
			}
		}
		row := func(label string, items ...string) {
			if len(items) > 0 {
				fmt.Fprintf(w, "      %s\t%s\n", label, strings.Join(items, ", "))
			}
		}
		row("not run", missed...)
		row("won", won...)
		row("never won", lost...)
		if s.Untested {
			row("tests", "none beside it")
		}
	}
	_ = w.Flush() // a Builder does not fail
	return text.String()
}
