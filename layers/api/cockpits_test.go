package api

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCockpitsAreReplacedByNameUpToTheirLimit(t *testing.T) {
	c := &cockpits{file: filepath.Join(t.TempDir(), "cockpits.json")}
	many := make([]Cockpit, maxCockpits)
	for i := range many {
		many[i].Name = fmt.Sprint(i)
	}
	if _, err := c.replace(t.Context(), "", many...); err != nil {
		t.Fatal(err)
	}
	if _, err := c.save(t.Context(), &body[Cockpit]{Cockpit{Name: "one more"}}); err == nil || !strings.Contains(err.Error(), "delete one first") {
		t.Errorf("past the limit: %v", err)
	}
	if _, err := c.save(t.Context(), &body[Cockpit]{Cockpit{Name: "1", Minutes: 7}}); err != nil {
		t.Fatal(err)
	}
	left, err := c.remove(t.Context(), &cockpitRequest{"0"})
	if err != nil || len(left.Body) != maxCockpits-1 || left.Body[0].Minutes != 7 {
		t.Errorf("got %+v, %v", left, err)
	}
}

func TestCockpitsOfAnotherVersionAreLeftAlone(t *testing.T) {
	c := &cockpits{file: filepath.Join(t.TempDir(), "cockpits.json")}
	for _, text := range []string{`{"version": 2}`, `{"version": 1, "cock`, ""} {
		if err := os.WriteFile(c.file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := c.save(t.Context(), &body[Cockpit]{Cockpit{Name: "new"}})
		if after, _ := os.ReadFile(c.file); err == nil || !strings.Contains(err.Error(), "not of version 1") || string(after) != text {
			t.Errorf("%q became %q, with %v", text, after, err)
		}
	}
}
