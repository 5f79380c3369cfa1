package flink

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// The metrics of every task.
const (
	busyMs     = "accumulateBusyTimeMs"
	idleMs     = "accumulateIdleTimeMs"
	blockedMs  = "accumulateBackPressuredTimeMs"
	recordsIn  = "numRecordsIn"
	recordsOut = "numRecordsOut"
	bytesIn    = "numBytesIn"
)

// relistAfter is how often a source is asked for metrics that it lacks. Kafka's registers pendingRecords only once it has read.
const relistAfter = 10 * time.Second

// meter measures one run of a vertex: from when its tasks were deployed until they restart.
type meter struct {
	vertex
	inputs []edge
	tasks  []task
	// reads and pendings name the metrics of the source operators in it, as listed at a time.
	reads, pendings []string
	listed          time.Time
	// unexplained is by how much its senders' counts were ahead of its own when nothing waited for it.
	unexplained float64
	// part is how much of its senders' output it then took, if others read that too.
	part float64
}

func (m *meter) isSource() bool { return len(m.inputs) == 0 }

func (m *meter) finished() bool { return m.Tasks["FINISHED"] == m.Parallelism }

// read fetches the vertex's metrics. A task without a clock of its own is read only if another has shown them to be fresh.
func (m *meter) read(ctx context.Context, c *client, job string, now time.Time, fresh bool) (renewed bool, err error) {
	if m.isSource() && (len(m.reads) == 0 || len(m.pendings) == 0 && now.Sub(m.listed) >= relistAfter) {
		if err := m.list(ctx, c, job, now); err != nil {
			return false, err
		}
	}
	all, err := c.metrics(ctx, job, m.vertex, slices.Concat([]string{busyMs, idleMs, blockedMs, recordsIn, recordsOut, bytesIn}, m.reads, m.pendings))
	running := now.Sub(time.UnixMilli(m.Started))
	for i, values := range all {
		t := &m.tasks[i]
		r, complete := m.readingOf(values)
		if !r.timed {
			r.age, complete = running.Seconds(), complete && (fresh || r.in != t.latest.in || r.idle != t.latest.idle)
		}
		if complete {
			t.add(r, now, running)
			renewed = renewed || t.changed.Equal(now)
		}
	}
	return renewed, err
}

func (m *meter) list(ctx context.Context, c *client, job string, now time.Time) error {
	all, err := get[[]metric](ctx, c, "jobs", job, "vertices", m.ID, "subtasks", "metrics")
	if err != nil {
		return err
	}
	m.reads, m.pendings, m.listed = nil, nil, now
	for _, one := range all {
		switch operator, name, _ := strings.Cut(one.ID, "."); {
		case !strings.HasPrefix(operator, "Source__"):
		case name == recordsOut:
			m.reads = append(m.reads, one.ID)
		case name == "pendingRecords":
			m.pendings = append(m.pendings, one.ID)
		}
	}
	return nil
}

func (m *meter) readingOf(values map[string]float64) (r reading, complete bool) {
	sum := func(names ...string) (total float64, all bool) {
		for _, name := range names {
			value, has := values[name]
			if !has {
				return 0, false
			}
			total += value
		}
		return total, len(names) > 0
	}
	taken := []string{recordsIn}
	if m.isSource() {
		taken = m.reads
	}
	_, complete = sum(append([]string{idleMs, blockedMs, recordsOut}, taken...)...)
	r.in, _ = sum(taken...)
	r.pending, r.says = sum(m.pendings...)
	r.age, r.timed = sum(busyMs, idleMs, blockedMs)
	r.age, r.busy, r.idle, r.blocked = r.age/1000, values[busyMs]/1000, values[idleMs]/1000, values[blockedMs]/1000
	r.out, r.bytes = values[recordsOut], values[bytesIn]
	return r, complete && len(taken) > 0
}

// interrupt keeps only the counts: what was read before a gap says nothing of what comes after it.
func (m *meter) interrupt() {
	for i := range m.tasks {
		m.tasks[i] = task{latest: m.tasks[i].latest}
	}
}

// idles reports whether all of its tasks have just had time to spare, so that nothing waits for them.
func (m *meter) idles() bool {
	return !slices.ContainsFunc(m.tasks, func(t task) bool { return !t.idles })
}

// counts returns the records that its tasks have taken and given.
func (m *meter) counts() (c observe.Counts) {
	for i := range m.tasks {
		c.In, c.Out = c.In+int64(m.tasks[i].latest.in), c.Out+int64(m.tasks[i].latest.out)
	}
	return c
}

// work is the usage of all of a vertex's tasks together.
type work struct {
	usage
	busiest, pending float64
	// timed says that the busy time is known, and says that pending is.
	timed, says bool
}

// Why a vertex has no observables.
const (
	notYet = "not measured yet"
	stale  = "its metrics are stale"
)

// work returns what the vertex has lately done, or why that is not known.
func (m *meter) work(now time.Time) (w work, unknown string) {
	const longestSilence = time.Minute // well above the 10 s between two of Flink's fetches
	w.timed, w.says = true, m.finished()
	silent := m.Tasks["FINISHED"]
	for i := range m.tasks {
		t := &m.tasks[i]
		u, known := t.usage()
		switch {
		case known && !t.stale(now):
		case silent > 0:
			silent--
			continue
		case known, !t.changed.IsZero() && now.Sub(t.changed) > longestSilence:
			return work{}, stale
		default:
			return work{}, notYet
		}
		w.in, w.out, w.bytes, w.growth = w.in+u.in, w.out+u.out, w.bytes+u.bytes, w.growth+u.growth
		w.busy, w.blocked, w.busiest = w.busy+u.busy, w.blocked+u.blocked, max(w.busiest, u.busy)
		w.seconds, w.pending = max(w.seconds, u.seconds), w.pending+t.latest.pending
		w.timed, w.says = w.timed && t.latest.timed, w.says || t.latest.says
	}
	return w, ""
}
