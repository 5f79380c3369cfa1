package flink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/engine/model"
)

// sight is what Flink says of a job at one time, without its metrics.
type sight struct {
	details
	listing listing
	cluster overview
	asked   requirements
	// rigid is why the job has no requirements to change, and unsaved why a restart would lose its state. Either may be "".
	rigid, unsaved string
}

// The errors of a cluster that answers: it runs no one job of the name, or that job's tasks do not all run.
type (
	absence    struct{ error }
	standstill struct{ error }
)

// look finds a job by its name. Of several, it stays with the one that it has followed. It is an error unless the job runs.
func look(ctx context.Context, c *client, job *model.Job, followed string) (s sight, err error) {
	all, err := get[struct{ Jobs *[]listing }](ctx, c, "jobs", "overview")
	if isNotFound(err) || err == nil && all.Jobs == nil {
		return s, errNotFlink
	} else if err != nil {
		return s, err
	}
	if s.listing, err = choose(*all.Jobs, job.Name, followed); err != nil {
		return s, absence{err}
	}
	if s.details, err = get[details](ctx, c, "jobs", s.listing.ID); err != nil {
		return s, err
	}
	if err := s.checkRunning(); err != nil {
		return s, standstill{err}
	}
	if s.cluster, err = get[overview](ctx, c, "overview"); err != nil {
		return s, err
	}
	s.asked, err = get[requirements](ctx, c, "jobs", s.ID, "resource-requirements")
	if refused, is := errors.AsType[refusal](err); is {
		s.rigid, err = whyRigid(refused), nil
	} else if err == nil && !job.Stateless {
		s.unsaved, err = whyUnsaved(ctx, c, s.ID)
	}
	return s, cmp.Or(err, s.checkSize())
}

func choose(all []listing, name, followed string) (listing, error) {
	var running, ended []listing
	var others []string
	for _, l := range all {
		switch {
		case l.ID == name:
			return listing{}, fmt.Errorf("job must be a name, which outlasts an ID; write job: %q", l.Name)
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
		return listing{}, fmt.Errorf("%d jobs are named %q, and none is followed until only one is; cancel the others, or give them another pipeline.name", len(running), name)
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
	case isNotFound(r):
		return "the job has no resource requirements, so it cannot be rescaled; that takes Flink 1.18 or later"
	}
	return "the job's resource requirements cannot be read, so it cannot be rescaled: " + r.Error()
}

// whyUnsaved is "" only if the job is known to have a checkpoint to restart from, and to take more.
func whyUnsaved(ctx context.Context, c *client, job string) (string, error) {
	const wayOut = "or say stateless: true if it has nothing to lose"
	var taken checkpoints
	config, err := get[struct{ Interval int64 }](ctx, c, "jobs", job, "checkpoints", "config")
	if err == nil {
		taken, err = get[checkpoints](ctx, c, "jobs", job, "checkpoints")
	}
	switch _, refused := errors.AsType[refusal](err); {
	case config.Interval == math.MaxInt64:
		return "the job takes no checkpoints, so a rescale would lose its state; set execution.checkpointing.interval, " + wayOut, nil
	case refused:
		return fmt.Sprintf("the job's checkpoints cannot be read (%v), so a rescale might lose its state; let the host read them, %s", err, wayOut), nil
	case err == nil && taken.Latest.Completed == nil:
		return "the job has completed no checkpoint yet, so a rescale could lose its state; wait for one, " + wayOut, nil
	}
	return "", err
}
