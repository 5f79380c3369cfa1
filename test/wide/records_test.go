package main

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The first job of each group, and that of each shipped part, is run.
func TestEveryShippedPartHasAJobThatWorks(t *testing.T) {
	jobs := recordJobs()
	var beginnings []string
	for _, group := range groupsOf(jobs) {
		beginnings = append(beginnings, jobs[slices.IndexFunc(jobs, func(j job) bool { return j.group == group })].name)
	}
	beginnings = append(beginnings, shippedParts(t)...)
	slices.Sort(beginnings)
	for _, part := range slices.Compact(beginnings) {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			at := slices.IndexFunc(jobs, func(j job) bool { return strings.Contains(j.name, part) })
			if at < 0 {
				t.Fatal("no job has this in its name")
			}
			if _, err := jobs[at].run(trial{bin: bin, dir: t.TempDir(), size: jobs[at].usual / 20}); errors.Is(err, errSkipped) {
				t.Skip(err)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

// shippedParts reads them from the schema of a model, as in "file source", "kafka sink" and "hubs/walks".
func shippedParts(t *testing.T) (parts []string) {
	type choice struct {
		Enum  []string
		AnyOf []choice
	}
	type keys struct{ Properties map[string]choice }
	var schema struct {
		Definitions struct {
			Node struct {
				AllOf []struct {
					keys
					If, Then keys
				}
			}
		}
	}
	text, err := exec.Command(filepath.Join(bin, "qmctl"), "schema").Output()
	if err = errors.Join(err, json.Unmarshal(text, &schema)); err != nil {
		t.Fatal(err)
	}
	add := func(before string, names choice, after string) {
		for _, option := range names.AnyOf {
			for _, name := range option.Enum {
				parts = append(parts, before+name+after)
			}
		}
	}
	for _, rule := range schema.Definitions.Node.AllOf {
		add("", rule.Properties["source"], " source")
		add("", rule.Properties["sink"], " sink")
		for _, family := range rule.If.Properties["family"].Enum {
			add(family+"/", rule.Then.Properties["algorithm"], "")
		}
	}
	for _, known := range []string{"store source", "kafka sink", "hubs/walks"} {
		if !slices.Contains(parts, known) {
			t.Fatalf("the schema has been misread: %v lacks %s", parts, known)
		}
	}
	return parts
}
