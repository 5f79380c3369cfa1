package flink

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// cost is what the job's last restart or rescale took.
type cost struct {
	// down is when the job was first seen not to run, if it has not run since.
	down time.Time
	// asked is when a rescale that is under way began, by the host's clock.
	asked        time.Time
	pause, delay time.Duration
	// outdated says that pause is not that of the present run.
	outdated bool
}

func (c *cost) restarted() {
	if c.outdated = true; !c.asked.IsZero() {
		c.delay = time.Since(c.asked)
	}
}

// learn finds how long the job stood still before its present run: as far as that was seen, and at
// least from when the adaptive scheduler made its tasks until the last of them ran.
func (c *cost) learn(s *sight) {
	made, up := s.Timestamps["CREATED"], s.listing.Modified
	if !c.outdated || s.listing.Tasks.Running < s.listing.Tasks.Total || up < made {
		return
	}
	if c.pause, c.outdated = 0, false; s.rigid == "" && made > 0 {
		c.pause = time.Duration(up-made) * time.Millisecond
	}
	if !c.down.IsZero() {
		c.pause, c.down = max(c.pause, time.UnixMilli(up).Sub(c.down)), time.Time{}
	}
}

func (c *cost) report(v observe.Values) {
	if c.pause > 0 {
		v[observe.EnactmentPause] = c.pause.Seconds()
	}
	if c.delay > 0 {
		v[observe.EnactmentDelay] = max(c.delay, c.pause).Seconds()
	}
}
