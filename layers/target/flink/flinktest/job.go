package flinktest

import (
	"math"
	"strconv"
)

// buffered is the records that fit between the two vertices.
const buffered = 500

// job is records as a fluid. Times are seconds.
type job struct {
	now, began, upAt int
	tasks            int
	pending          float64
	source, work     counters
	// fetched will be served once the next fetch is due.
	fetched, served map[string]map[string]float64
}

// counters are those of each task of a vertex, since it was deployed.
type counters struct{ records, idle, blocked, unbooked float64 }

func millis(second int) int { return 1_800_000_000_000 + 1000*second }

// Tasks returns how many the working vertex has.
func (c *Cluster) Tasks() int { return c.tasks }

// Restart takes the job down, for its Downtime.
func (c *Cluster) Restart() { c.State, c.upAt = "RESTARTING", c.now+c.Downtime }

func (c *Cluster) reachable() int { return min(c.Asked[Work], c.Slots-c.OtherJobs) }

func (c *Cluster) deploy() {
	c.pending += c.source.records - c.work.records*float64(c.tasks)
	c.State, c.began, c.tasks, c.source, c.work = "RUNNING", c.now, c.reachable(), counters{}, counters{}
}

func (c *Cluster) pass() {
	c.now++
	c.pending += c.Rate
	switch {
	case c.State == "RESTARTING" && c.now >= c.upAt:
		c.deploy()
	case c.State == "RUNNING":
		c.flow()
		if !c.Deaf && c.reachable() != c.tasks {
			c.Restart()
		}
	}
	if c.Refresh > 0 && c.now%c.Refresh == 0 && c.State == "RUNNING" {
		c.served, c.fetched = c.fetched, map[string]map[string]float64{Source: c.ofSource(), Work: c.ofWork()}
	}
}

func (c *Cluster) flow() {
	tasks := float64(c.tasks)
	able, between := tasks/c.Cost, c.source.records-c.work.records*tasks
	read := min(c.pending, able+buffered-between)
	handled := min(able, between+read)
	c.pending -= read
	c.source.records, c.work.records = c.source.records+read, c.work.records+handled/tasks
	if c.pending > 0 {
		c.source.blocked += 0.99
	} else {
		c.source.idle += 0.99
	}
	// A wait that has not ended is booked only every five seconds.
	if c.work.unbooked += 1 - handled/able; handled > 0 || c.now%5 == 0 {
		c.work.idle, c.work.unbooked = c.work.idle+c.work.unbooked, 0
	}
}

func (c *Cluster) ofTask(into map[string]float64, task int, own counters, in, out float64) map[string]float64 {
	for name, value := range map[string]float64{
		"accumulateBusyTimeMs": 1000 * (float64(c.now-c.began) - own.idle - own.blocked), "accumulateIdleTimeMs": 1000 * own.idle,
		"accumulateBackPressuredTimeMs": 1000 * own.blocked, "numRecordsIn": in, "numRecordsOut": out, "numBytesIn": 8 * in,
	} {
		into[strconv.Itoa(task)+"."+name] = math.Round(value)
	}
	return into
}

func (c *Cluster) ofSource() map[string]float64 {
	all := c.ofTask(map[string]float64{"0.Source__incoming.numRecordsOut": math.Round(c.source.records)}, 0, c.source, 0, c.source.records)
	if !c.NoPending {
		all["0.Source__incoming.pendingRecords"] = math.Round(c.pending)
	}
	if c.NoBusyTime {
		all["0.accumulateBusyTimeMs"] = math.NaN()
	}
	return all
}

func (c *Cluster) ofWork() map[string]float64 {
	all := map[string]float64{}
	for task := range c.tasks {
		c.ofTask(all, task, c.work, c.work.records, 0)
	}
	return all
}
