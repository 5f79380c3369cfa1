package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/qualimaster/qualimaster/layers/api"
)

// A fleet is a project with many pipelines, beside the few that requests are about.
const fleetHead = `
types:
  numbered: {id: int, key: string, time: timestamp}
families:
  witness: {input: numbered, output: numbered, parameters: {book: {type: string, default: /dev/null}}}
performance: {pipelines: {main: {nodes: {work: {demand: 2ms}}}}}
pipelines:
  main:
    nodes:
      src:  {source: sequence, with: {rate: 20, keys: 10}}
      work: {from: src, family: tally, key: key, parallelism: {min: 1, max: 4}, offer: [delay]}
      out:  {from: work, sink: discard}
  seen:
    nodes:
      src:  {source: sequence, with: {rate: 100}}
      work: {from: src, family: witness, key: key}
      out:  {from: work, sink: discard}
`

// storedPipeline ends once it has stored so many records.
const storedPipeline = `
  stored:
    nodes:
      src:  {source: sequence, with: {count: %d}}
      kept: {from: src, sink: store}
`

// faultyPipeline makes so many dead letters, and runs on.
const faultyPipeline = `
  faulty:
    nodes:
      src:  {source: sequence, with: {count: %d}}
      idle: {source: sequence, with: {rate: 1}}
      fail: {from: src, map: {rest: "1 %% (id - id)"}}
      out:  {from: fail, sink: discard}
      rest: {from: idle, sink: discard}
`

// What each of the many pipelines does with a record a second.
const (
	windowStep = "key: key, window: 10s, aggregate: {n: count()}"
	familyStep = "key: key, family: tally, algorithm: fast"
)

func manyPipelines(n int, step string) string {
	return numbered(n, `
  p%d:
    nodes:
      src:  {source: sequence, with: {rate: 1}}
      step: {from: src, `+step+`}
      out:  {from: step, sink: discard}
`)
}

const fleetTest = `
model: ../qm.yaml
tests:
  - name: a calm node is left alone
    steps: [{observe: {main/work: {input_rate: 100, service_time: 2ms}}, for: 10s, never: [scale]}]
`

const fleetScript = `local qm = require "qm"
qm.settings { knob = { default = 1, min = 0, max = 1000000, doc = "Has no effect." } }
`

// furnishFleet also puts two versions of a plugin into the repository, of which the first is in use.
func furnishFleet(s *site) error {
	model := fleetHead + fmt.Sprintf(storedPipeline+faultyPipeline, 100, 10) + manyPipelines(s.size, windowStep)
	err := errors.Join(
		s.write("qm.yaml", model), s.write("scripts/own.lua", fleetScript), s.write("scripts/own_test.yaml", fleetTest),
		s.write("lesson.yaml", profileOf(5)),
	)
	for _, version := range []string{"2", "1"} {
		err = cmp.Or(err, s.writePlugin(version), s.do("qmctl plugin add witness --version "+version))
	}
	return err
}

func serveFleet(s *site) error {
	if err := furnishFleet(s); err != nil {
		return err
	}
	if err := s.start(); err != nil {
		return err
	}
	return cmp.Or(s.awaitEnd("stored"), s.awaitLetters(10))
}

func (s *site) awaitLetters(n int) error {
	return s.awaitPipeline("faulty", "has made its dead letters", func(p api.PipelineStatus) bool { return p.Nodes["fail"].Dead >= int64(n) })
}

var witnessProgram = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "witness")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-ldflags=-w", "-o", dir, "github.com/qualimaster/qualimaster/test/cluster/witness")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build: %w\n%s", err, output)
	}
	return os.ReadFile(filepath.Join(dir, "witness"))
})

// writePlugin writes a program that differs from those of other versions by the bytes at its end.
func (s *site) writePlugin(version string) error {
	program, err := witnessProgram()
	if err != nil {
		return err
	}
	return os.WriteFile(s.path("witness"), slices.Concat(program, []byte(version)), 0o755)
}

func newPluginVersion(s *site, _ *request) error { return s.writePlugin(s.spell("new RUN")) }

// prioritising returns what gives the pipelines whose names match a new priority.
func prioritising(names string) func(*site, *request) error {
	head := regexp.MustCompile(`(?m)^(  ` + names + `:\n)(    priority: \d+\n)?`)
	return func(s *site, _ *request) error {
		return s.write("qm.yaml", head.ReplaceAllString(s.read("qm.yaml"), s.spell("${1}    priority: RUN\n"))+"\n")
	}
}

var editMain, editAll = prioritising("main"), prioritising(`p\d+`)

func profileOf(points int) string {
	return "version: 1\npoints:\n" + numbered(points, "  - {algorithm: slow, with: {delay: %dms}, input_rate: 300, service_time: %[1]dms}\n")
}
