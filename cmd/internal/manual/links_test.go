package manual

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)

// anchors spells the headings as GitHub does.
func (p page) anchors() (anchors []string) {
	seen := map[string]int{}
	for _, heading := range p.headings {
		anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprint(anchor, "-", seen[anchor]-1)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}

func TestEveryRelativeLinkResolvesAndEveryPageIsLinked(t *testing.T) {
	all, anchors, linked, checked := pages(t), map[string][]string{}, map[string]bool{}, 0
	for _, p := range all {
		anchors[p.path] = p.anchors()
	}
	for _, p := range all {
		for _, link := range p.links {
			to, target := must(url.Parse(link.text)), p.path
			if to.IsAbs() {
				continue
			}
			if checked++; to.Path != "" {
				target = filepath.Join(filepath.Dir(p.path), to.Path)
				linked[target] = true
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: there is no %s", link.place, to.Path)
			} else if to.Fragment != "" && !slices.Contains(anchors[target], to.Fragment) {
				t.Errorf("%s: %s is none of %v", link.place, link.text, anchors[target])
			}
		}
	}
	for _, p := range all {
		if strings.HasPrefix(p.path, root+"/docs/") && !linked[p.path] {
			t.Errorf("nothing links to %s; add it to the README's table", p.path)
		}
	}
	expectAtLeast(t, 200, checked)
}
