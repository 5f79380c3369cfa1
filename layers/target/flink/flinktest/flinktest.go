// Package flinktest imitates the REST API of Flink 2.2, with the habits that mislead a client.
// Its one job has a source and a vertex that works. A second passes with each list of the jobs.
package flinktest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The IDs of the vertices.
const (
	Source = "bc764cd8ddf7a0cff126f51c16239658"
	Work   = "20ba6b65f97481d5570070de90e4e791"
)

// Cluster is what a test may read and change.
type Cluster struct {
	Slots, OtherJobs int
	// Rate is the records offered in a second, and Cost the seconds that each takes.
	Rate, Cost float64
	// Names has a job for each; the first is the one that is imitated.
	Names     []string
	ID, State string
	// Refresh is the seconds between two fetches of metrics, and Downtime those of a restart.
	Refresh, Downtime int
	// Away drops connections. Deaf takes requirements and never acts on them.
	Away, Deaf, NotAdaptive, NoPending, NoBusyTime bool
	// NoCheckpoints turns periodic checkpoints off, and NoneCompleted has the first still to come.
	NoCheckpoints, NoneCompleted bool
	// Forbidden ends the paths that a proxy refuses, if any.
	Forbidden string
	// Authorization is the header that it asks for, if any.
	Authorization string
	// Asked holds the upper bound of each vertex, and Puts counts the requests to change them.
	Asked map[string]int
	Puts  int

	job
}

// Server serves a cluster on loopback until its test ends.
type Server struct {
	URL     string
	mu      sync.Mutex
	cluster Cluster
}

// New starts a cluster whose job has run for a minute, with one task half busy.
func New(t testing.TB) *Server {
	s := &Server{cluster: Cluster{
		Slots: 6, Rate: 50, Cost: 0.01, Names: []string{"orders"}, ID: strings.Repeat("a", 32), Refresh: 1, Downtime: 2,
		Asked: map[string]int{Source: 1, Work: 1},
	}}
	s.cluster.deploy()
	for range 60 {
		s.cluster.pass()
	}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// With calls a function between two requests.
func (s *Server) With(do func(*Cluster)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do(&s.cluster)
}

type object = map[string]any

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cluster.Away {
		panic(http.ErrAbortHandler)
	}
	status, answer := s.cluster.answer(r)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}

func failure(status int, errors ...string) (int, any) { return status, object{"errors": errors} }

func (c *Cluster) answer(r *http.Request) (status int, answer any) {
	path, aboutJob := strings.CutPrefix(r.URL.Path, "/jobs/"+c.ID)
	switch {
	case r.Header.Get("Authorization") != c.Authorization:
		return http.StatusUnauthorized, "a proxy's page"
	case c.Forbidden != "" && strings.HasSuffix(path, c.Forbidden):
		return http.StatusForbidden, "a proxy's page"
	case len(r.RequestURI) > 4096:
		return failure(http.StatusNotFound, "Unable to load requested file /bad-request.")
	case path == "/overview":
		return http.StatusOK, object{"slots-total": c.Slots, "slots-available": c.free(), "jobs-running": 1 + c.OtherJobs}
	case path == "/jobs/overview":
		c.pass()
		return http.StatusOK, object{"jobs": c.listings()}
	case !aboutJob:
		return failure(http.StatusNotFound, "org.apache.flink.runtime.rest.NotFoundException: Job not found\n\tat org.apache.flink")
	case path == "":
		return http.StatusOK, c.details()
	case path == "/checkpoints/config" && c.NoCheckpoints:
		return http.StatusOK, object{"interval": int64(math.MaxInt64)}
	case path == "/checkpoints/config":
		return http.StatusOK, object{"interval": 1000}
	case path == "/checkpoints" && c.NoneCompleted:
		return http.StatusOK, object{"latest": object{"completed": nil}}
	case path == "/checkpoints":
		return http.StatusOK, object{"latest": object{"completed": object{"status": "COMPLETED"}}}
	case path == "/resource-requirements":
		return c.requirements(r)
	}
	return http.StatusOK, c.metrics(path, r.URL.Query().Get("get"))
}

// free leaves a slot to each other job.
func (c *Cluster) free() int { return c.Slots - c.OtherJobs - c.tasks }

func (c *Cluster) running(tasks int) int {
	if c.State != "RUNNING" {
		return 0
	}
	return tasks
}

func (c *Cluster) listings() (all []object) {
	for i, name := range c.Names {
		all = append(all, object{
			"jid": c.ID + strings.Repeat("0", i), "name": name, "state": c.State, "start-time": millis(0), "last-modification": millis(c.began) + 500,
			"tasks": object{"total": 1 + c.tasks, "running": c.running(1 + c.tasks)},
		})
	}
	return append([]object{}, all...)
}

func (c *Cluster) details() object {
	vertex := func(id, name string, tasks, most int) object {
		return object{
			"id": id, "name": name, "slotSharingGroupId": "shared", "parallelism": tasks, "maxParallelism": most,
			"start-time": millis(c.began), "tasks": object{"RUNNING": c.running(tasks), "FINISHED": 0},
		}
	}
	return object{
		"jid": c.ID, "state": c.State, "now": millis(c.now), "timestamps": object{"CREATED": millis(c.began)},
		"vertices": []object{vertex(Source, "Source: incoming", 1, 1), vertex(Work, "price -> ledger: Writer", c.tasks, 128)},
		"plan":     object{"nodes": []object{{"id": Source}, {"id": Work, "inputs": []object{{"id": Source, "ship_strategy": "HASH"}}}}},
	}
}

func (c *Cluster) requirements(r *http.Request) (int, any) {
	if c.NotAdaptive {
		return failure(http.StatusInternalServerError, "Internal server error.", "<Exception on server side:\njava.lang.UnsupportedOperationException: "+
			"The DefaultScheduler does not support changing the parallelism without a job restart. "+
			"This feature is currently only expected to work with the AdaptiveScheduler.\n\tat org.apache.flink\n\nEnd of exception on server side>")
	}
	all := map[string]map[string]map[string]int{}
	if r.Method == http.MethodGet {
		for id, tasks := range c.Asked {
			all[id] = map[string]map[string]int{"parallelism": {"lowerBound": 1, "upperBound": tasks}}
		}
		return http.StatusOK, all
	}
	if c.Puts++; json.NewDecoder(r.Body).Decode(&all) != nil || len(all) != len(c.Asked) {
		return failure(http.StatusBadRequest, "org.apache.flink.runtime.rest.handler.RestHandlerException: The request is incomplete")
	}
	for id := range c.Asked {
		c.Asked[id] = all[id]["parallelism"]["upperBound"]
	}
	return http.StatusOK, object{}
}

// metrics answers from the fetch before, and leaves out what it does not know.
func (c *Cluster) metrics(path, wanted string) []object {
	id, rest, _ := strings.Cut(strings.TrimPrefix(path, "/vertices/"), "/")
	all, names := []object{}, strings.Split(wanted, ",")
	for _, name := range slices.Sorted(maps.Keys(c.served[id])) {
		if plain, first := strings.CutPrefix(name, "0."); first && rest == "subtasks/metrics" {
			all = append(all, object{"id": plain})
		} else if slices.Contains(names, name) {
			all = append(all, object{"id": name, "value": fmt.Sprint(c.served[id][name])})
		}
	}
	return all
}
