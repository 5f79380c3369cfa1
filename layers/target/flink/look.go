package flink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
)

// sight is what Flink says of a job at one time, without its metrics.
type sight struct {
	details
	listing listing
	cluster overview
	asked   requirements
	// rigid is why the job has no requirements to change, if it has none.
	rigid string
	// forgetful says that it takes no checkpoints.
	forgetful bool
}

// absence is the error of a cluster that answers, but runs no one job of the name.
type absence struct{ error }

// look finds a job by its name. Of several, it stays with the one that it has followed.
func look(ctx context.Context, c *client, name, followed string) (s sight, err error) {
	all, err := get[struct{ Jobs *[]listing }](ctx, c, "jobs", "overview")
	if err != nil {
		return s, err
	} else if all.Jobs == nil {
		return s, errNotFlink
	}
	if s.listing, err = choose(*all.Jobs, name, followed); err != nil {
		return s, absence{err}
	}
	if s.details, err = get[details](ctx, c, "jobs", s.listing.ID); err != nil || s.whyNotRunning() != "" {
		return s, err
	}
	if s.cluster, err = get[overview](ctx, c, "overview"); err != nil {
		return s, err
	}
	checkpoints, _ := get[struct{ Interval int64 }](ctx, c, "jobs", s.ID, "checkpoints", "config") // it is only for a warning
	s.forgetful = checkpoints.Interval == math.MaxInt64
	s.asked, err = get[requirements](ctx, c, "jobs", s.ID, "resource-requirements")
	if refused, is := errors.AsType[refusal](err); is {
		s.rigid, err = whyRigid(refused), nil
	}
	return s, cmp.Or(err, s.check())
}

func choose(all []listing, name, followed string) (listing, error) {
	var running, ended []listing
	var others []string
	for _, l := range all {
		switch {
		case l.Name != name && !l.ended():
			others = append(others, l.Name)
		case l.Name != name:
		case l.ended():
			ended = append(ended, l)
		case l.ID == followed:
			return l, nil
		default:
			running = append(running, l)
		}
	}
	switch {
	case len(running) == 1:
		return running[0], nil
	case len(running) > 1:
		return listing{}, fmt.Errorf("%d jobs are named %q, and none is followed until only one is", len(running), name)
	case len(ended) > 0:
		last := slices.MaxFunc(ended, func(a, b listing) int { return cmp.Compare(a.Started, b.Started) })
		return last, fmt.Errorf("the job is %s; the next that is named %q will be followed", last.State, name)
	}
	return listing{}, fmt.Errorf("the cluster has no job named %q%s", name, fault.Suggest(name, others))
}

func whyRigid(r refusal) string {
	switch {
	case strings.Contains(r.cause, "AdaptiveScheduler"):
		return "the job is not on the adaptive scheduler, so it cannot be rescaled; start Flink with jobmanager.scheduler: adaptive"
	case r.status == http.StatusNotFound:
		return "the job has no resource requirements, so it cannot be rescaled; that takes Flink 1.18 or later"
	}
	return "the job's resource requirements cannot be read, so it cannot be rescaled: " + r.Error()
}

// shortfall says by how much the job runs below what it asks for, if it does.
func (s *sight) shortfall() string {
	asked := map[string]int{}
	for id, r := range s.asked {
		asked[id] = r.Parallelism.Upper
	}
	_, held := s.slotsByGroup(nil)
	if _, needed := s.slotsByGroup(asked); needed > held+s.spare(s.cluster) {
		return fmt.Sprintf("the cluster is short of slots: the job asks for %d, and has %d", needed, held)
	}
	return ""
}
