package model_test

import (
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/observe"
)

func job(keys string) model.Environment { return single("pipelines: {p: {" + keys + "}}") }

const onFlink = "target: flink, address: 'http://flink:8081/', "

func TestAJobOnlyAdvisesAndKeepsTheSizeThatItIsFoundAt(t *testing.T) {
	p := load(t, job(onFlink+"parallelism: {min: 2, max: 16}, nodes: {a: {parallelism: {max: 4}}, b: {from: a}}")).Pipeline("p")
	if p.Job.Act || p.Job.Name != "p" || p.Job.Address != "http://flink:8081" {
		t.Errorf("%+v", p.Job)
	}
	for got, want := range map[observe.Bounds]observe.Bounds{
		p.VertexBounds("a", 3, 128): {Min: 1, Desired: 3, Max: 4}, p.VertexBounds("a", 9, 128): {Min: 1, Desired: 9, Max: 9},
		p.VertexBounds("b", 3, 8): {Min: 2, Desired: 3, Max: 8}, p.VertexBounds("other", 1, 128): {Min: 1, Desired: 1, Max: 16},
	} {
		if got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestFaultsOfAJob(t *testing.T) {
	for keys, cause := range map[string]string{
		"target: flnk, address: 'http://f'":                          `did you mean "flink"`,
		"target: flink":                                              "needs the address",
		"target: flink, address: 'flink:8081'":                       "must begin with http://",
		"target: flink, address: 'http://f/#/job'":                   "leave out the #",
		"target: flink, address: 'http://f:80x'":                     "perhaps a port",
		"target: flink, address: 'http://a:secret@f'":                "holds credentials",
		onFlink + "ca: ca.pem":                                       "https://",
		onFlink + "objectives: {latency_p99: 1s}":                    "bound backlog or load",
		onFlink + "nodes: {b: {from: a}}":                            `no node "a" above`,
		onFlink + "nodes: {b: {family: tally}}":                      `unknown key "family"`,
		onFlink + "parallelism: {min: 3, max: 2}":                    "min ≤ desired ≤ max",
		onFlink + "allow_shedding: true":                             `unknown key "allow_shedding"`,
		onFlink + "act: true}, q: {" + onFlink + "job: p, act: true": `pipeline p rescales the job "p" too`,
		"address: 'http://f', job: x":                                "add target: flink",
	} {
		_, err := model.Load("qm.yaml", job(keys))
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want only %q", keys, err, cause)
		}
	}
}
