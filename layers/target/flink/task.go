package flink

import (
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// timerPeriod is how often Flink adds a wait that has not ended to a task's idle or blocked time.
// Until then, that wait counts as busy.
const timerPeriod = 5 * time.Second

// reading is a task's counters at one instant. Its times are seconds since the task began.
type reading struct {
	// age is the sum of the other three, and so tells when Flink took the reading. Without timed, it is an estimate.
	age, busy, idle, blocked float64
	timed                    bool
	in, out, bytes           float64
	// pending is the records that wait before a source, if it says.
	pending float64
	says    bool
}

func (r reading) follows(earlier reading) bool {
	return r.age >= earlier.age && r.in >= earlier.in && r.out >= earlier.out && r.idle >= earlier.idle
}

// task keeps the readings of one attempt of a task that can be trusted.
type task struct {
	// latest is the last that was new. It came at the time changed, by Flink's clock, and gap seconds after the one before.
	latest  reading
	changed time.Time
	gap     float64
	// stirred is the age at which it last took a record or ended a wait.
	stirred float64
	// idles says that it then had time to spare.
	idles  bool
	window []reading // oldest first
}

// add takes a reading of a vertex that began some time ago. Flink answers with what it fetched for
// an earlier request, however long ago that was, so the first reading is only compared with.
func (t *task) add(r reading, now time.Time, running time.Duration) {
	before, first := t.latest, t.changed.IsZero()
	switch {
	case r.age > (running + time.Second).Seconds(): // of the attempt before
		return
	case first || !r.follows(before) || r.says != before.says:
		*t = task{latest: r, changed: now, stirred: r.age}
		return
	case r.age == before.age:
		return
	}
	t.latest, t.changed, t.gap = r, now, r.age-before.age
	if r.in > before.in || r.idle+r.blocked > before.idle+before.blocked {
		t.stirred, t.idles = r.age, r.idle-before.idle > (1-saturatedFrom)*t.gap
	}
	mayBeWaiting := r.timed && t.stirred < r.age && r.age-t.stirred <= (timerPeriod+time.Second).Seconds()
	if mayBeWaiting || r.age < observe.JobWarmUp.Seconds() {
		return
	}
	t.window = append(t.window, r)
	for len(t.window) > 2 && r.age-t.window[1].age >= observe.JobWindow.Seconds() {
		t.window = t.window[1:]
	}
}

// stale reports whether a new reading is overdue.
func (t *task) stale(now time.Time) bool {
	const longestGap = 2 * time.Minute
	expected := min(time.Duration(2*t.gap*float64(time.Second)), longestGap)
	return now.Sub(t.changed) > max(expected, timerPeriod)+2*time.Second
}

// usage is what a task did over its window. All but seconds are per second.
type usage struct {
	seconds                float64
	in, out, bytes, growth float64 // the last is that of pending
	busy, blocked          float64
}

func (t *task) usage() (u usage, known bool) {
	if len(t.window) < 2 {
		return u, false
	}
	then, now := t.window[0], t.window[len(t.window)-1]
	u.seconds = now.age - then.age
	rate := func(then, now float64) float64 { return (now - then) / u.seconds }
	u.in, u.out, u.bytes, u.growth = rate(then.in, now.in), rate(then.out, now.out), rate(then.bytes, now.bytes), rate(then.pending, now.pending)
	u.busy, u.blocked = share(rate(then.busy, now.busy)), share(rate(then.blocked, now.blocked))
	if u.in == 0 && now.idle+now.blocked > then.idle+then.blocked {
		u.busy = 0 // what seems so is a wait that has not been added yet
	}
	return u, u.seconds >= observe.JobWindow.Seconds()
}

func share(x float64) float64 { return max(0, min(x, 1)) }
