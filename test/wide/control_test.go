package main

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/layers/api"
)

func TestEveryRouteHasAJob(t *testing.T) {
	routes, untimed := http.NewServeMux(), map[string]bool{}
	for path, item := range api.Description().Paths {
		for method, is := range map[string]bool{
			"GET": item.Get != nil, "POST": item.Post != nil, "PUT": item.Put != nil, "DELETE": item.Delete != nil, "PATCH": item.Patch != nil,
		} {
			if is {
				routes.Handle(method+" "+path, http.NotFoundHandler())
				untimed[method+" "+path] = true
			}
		}
	}
	if !untimed["GET /metrics"] || !untimed["PUT /api/v1/design"] {
		t.Fatalf("the description has been misread: %v", untimed)
	}
	for _, j := range controlJobs() {
		if method, path, _ := strings.Cut(j.name, " "); strings.HasPrefix(path, "/") {
			_, route := routes.Handler(httptest.NewRequest(method, path, nil))
			delete(untimed, route)
		}
	}
	for route := range untimed {
		t.Errorf("%s has no job", route)
	}
}

// Every fourth job of each group is run, but none of the cluster's, whose servers alone take longer to start.
func TestEveryCommandHasAJobAndTheJobsWork(t *testing.T) {
	jobs, commands := controlJobs(), commandsBelow(t, "qmctl")
	if !slices.Contains(commands, "qmctl plugin add") {
		t.Fatalf("the help has been misread: %v", commands)
	}
	for _, command := range commands {
		if !slices.ContainsFunc(jobs, func(j job) bool { return strings.HasPrefix(j.name+" ", command+" ") }) {
			t.Errorf("%s has no job", command)
		}
	}
	mostRepeats, restingTime = 1, 0
	for _, group := range slices.DeleteFunc(groupsOf(jobs), func(group string) bool { return group == inCluster.group }) {
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			var rows []row
			for four := range slices.Chunk(slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return j.group != group }), 4) {
				rows = append(rows, row{job: four[0], sizes: [3]int{small: 2}})
			}
			if measured, err := (survey{bin: bin}).measureAt(small, rows); err != nil || len(measured) != len(rows) {
				t.Errorf("%d of %d jobs work: %v", len(measured), len(rows), err)
			}
		})
	}
}

// commandsBelow reads from the help which commands do something.
func commandsBelow(t *testing.T, command string) (commands []string) {
	help, err := exec.Command(filepath.Join(bin, "qmctl"), append(strings.Fields(command)[1:], "--help")...).Output()
	if err != nil {
		t.Fatal(err)
	}
	_, lists, has := strings.Cut(string(help), command+" [command]\n")
	if !has {
		return []string{command}
	}
	lists, _, _ = strings.Cut(lists, "\nFlags:")
	for line := range strings.Lines(lists) {
		if strings.HasPrefix(line, "  ") {
			commands = append(commands, commandsBelow(t, command+" "+strings.Fields(line)[0])...)
		}
	}
	return commands
}
