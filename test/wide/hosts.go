package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// restingTime has room for a checkpoint of every pipeline.
var restingTime = 5 * time.Second

// lifeOfHost times a host with so many pipelines, whose memory is that of all its processes.
func lifeOfHost(group, step, steep string) (jobs []job) {
	furnish := func(s *site) error { return s.write("qm.yaml", "pipelines:"+manyPipelines(s.size, step)) }
	running := func(s *site) error { return s.start() }
	for _, phase := range []struct {
		name   string
		before func(*site) error
		timed  func(*site) (measure.Cost, error)
	}{
		{"start", (*site).stop, func(s *site) (measure.Cost, error) { return s.timeStart("--fresh") }},
		{"rest for 5 s", running, func(s *site) (measure.Cost, error) {
			return s.timeWhileRunning(func() error { time.Sleep(restingTime); return nil })
		}},
		{"apply a change to each", running, func(s *site) (measure.Cost, error) {
			return s.timeWhileRunning(func() error {
				_, err := s.time(request{line: "qmctl apply", prepare: editAll, each: "is changed, and resumes"})
				return err
			})
		}},
		{"stop", running, (*site).timeStop},
		{"resume", func(s *site) error { return cmp.Or(running(s), s.stop()) }, func(s *site) (measure.Cost, error) { return s.timeStart() }},
	} {
		jobs = append(jobs, job{
			group: group, name: phase.name, unit: "pipelines", usual: 50, steep: steep, holds: "each pipeline has its tasks",
			run: func(t trial) (measure.Cost, error) {
				s, err := siteOf(t, furnish)
				if err == nil {
					err = phase.before(s)
				}
				if err != nil {
					return measure.Cost{}, err
				}
				return phase.timed(s)
			},
		})
	}
	return jobs
}

func (s *site) timeStart(flags ...string) (measure.Cost, error) {
	began := time.Now()
	if err := s.start(flags...); err != nil {
		return measure.Cost{}, err
	}
	wall, processor := time.Since(began), s.hostTime()
	cost, err := s.timeWhileRunning(func() error { return nil })
	cost.Wall, cost.Processor = wall, processor
	return cost, err
}

// timeWhileRunning fails unless every pipeline runs afterwards.
func (s *site) timeWhileRunning(work func() error) (measure.Cost, error) {
	cost, err := measure.During(s.hostPID, work)
	if err != nil {
		return cost, err
	}
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.hostPID))
	if err != nil {
		return cost, err
	}
	cost.Descriptors = len(descriptors)
	status, err := s.status()
	for i := 0; err == nil && i < s.size; i++ {
		if p := status.Pipelines[fmt.Sprint("p", i+1)]; p.State != observe.Started {
			err = fmt.Errorf("pipeline p%d is %s: %s", i+1, p.State, p.Reason)
		}
	}
	return cost, err
}

func (s *site) timeStop() (measure.Cost, error) {
	host, before, began := s.host, s.hostTime(), time.Now()
	if err := s.stop(); err != nil {
		return measure.Cost{}, err
	}
	cost := measure.Cost{Wall: time.Since(began), Processor: host.ProcessState.UserTime() + host.ProcessState.SystemTime() - before}
	return cost, s.check(request{each: "the next run resumes"}, []byte(s.read("host.log")))
}
