package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

// provisioner starts workers on this machine. They end when they are drained.
const provisioner = `#!/bin/sh
[ "$1" = stop ] || { mkdir -p "../$2" && "$QMD" worker "../$2" --name "$2" --slots 4 >>"../$2/log" 2>&1 & }
`

const newScript = "-- RUN\n"

var inCluster = scene{group: "cluster", unit: "pipelines", usual: 5, furnish: serveCluster, requests: []request{
	{line: "qmctl status", each: ": started"},
	{line: "qmctl explain main/work", want: "Why nothing more is"},
	{line: "qmctl set main/work delay=1.RUN1ms", shows: `"delay":"1.RUN1ms"`},
	{line: "qmctl migrate main/work w2", shows: `"machines":\["w2"\]`, after: []string{"qmctl migrate main/work w1"}},
	{line: "qmctl dead", want: "0 waiting"},
	{line: "qmctl apply", prepare: editMain, want: "main is changed.*\nthe project is published"},
	{line: "qmctl apply --reason all", prepare: editAll, each: "is changed, and resumes", slow: "every pipeline stops and resumes"},
	{line: "POST /api/v1/publication/missing", prepare: listFiles, body: "FILES", want: `^\["[0-9a-f]{64}"\]`},
	{line: "PUT /api/v1/publication/files/SUM", body: newScript, want: `"sha256":"[0-9a-f]{64}"`, prepare: func(s *site, r *request) error {
		r.line = strings.Replace(r.line, "SUM", sumOf(s.spell(newScript)), 1)
		return nil
	}},
	{line: "POST /api/v1/publication", body: `{"files": FILES}`, want: `"path":"scripts/new.lua"`, prepare: func(s *site, r *request) error {
		_, _, err := s.send(request{line: "PUT /api/v1/publication/files/" + sumOf(s.spell(newScript)), body: newScript})
		return cmp.Or(err, listFiles(s, r))
	}},
	{line: "qmctl provision", want: "worker burst-1 has joined", after: []string{"qmctl drain burst-1"}},
	{line: "qmctl drain burst-1", want: "worker burst-1 has left", before: []string{"qmctl provision", "qmctl migrate main/work burst-1"}},
}}

func sumOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// listFiles puts the published model and a new script in the place of FILES.
func listFiles(s *site, r *request) error {
	model, err := os.ReadFile(s.path(".qm/published/qm.yaml"))
	files := fmt.Sprintf(`{"qm.yaml": {"sha256": %q}, "scripts/new.lua": {"sha256": %q}}`, sumOf(string(model)), sumOf(s.spell(newScript)))
	r.body = strings.Replace(r.body, "FILES", files, 1)
	return err
}

// serveCluster makes the site the folder of a leader with two workers.
func serveCluster(s *site) (err error) {
	if err := cmp.Or(
		s.write("qm.yaml", onePipeline+manyPipelines(s.size, windowStep)), s.write("provision", provisioner), os.Chmod(s.path("provision"), 0o755),
	); err != nil {
		return err
	}
	c := &clustertest.Cluster{Dir: filepath.Dir(s.dir), QMD: filepath.Join(s.bin, "qmd")}
	if c.ZooKeeper, err = clustertest.StartZooKeeper(c.Dir); errors.Is(err, clustertest.ErrNoZooKeeper) {
		return fmt.Errorf("%w: %w", errSkipped, err)
	} else if err != nil {
		return err
	}
	s.later(c.ZooKeeper.Close)
	if c.NATS, err = clustertest.StartNATS(c.Dir, nil); err != nil {
		return err
	}
	s.later(c.NATS.Close)
	for _, name := range []string{"w1", "w2"} {
		if _, err := c.AddWorker(name, "", clustertest.Settings{"slots": 4}); err != nil {
			return err
		}
	}
	leader, err := c.AddHost("leader", s.dir, clustertest.Settings{"provisioner": "./provision"})
	if err != nil {
		return err
	}
	for _, member := range c.Members() {
		if err := member.Start(); err != nil {
			return err
		}
		s.later(member.Kill)
	}
	s.dir, s.hostPID = leader.Dir, leader.PID()
	return cmp.Or(s.awaitReady(), s.do("qmctl disable strategy release_workers"))
}
