package pace

import (
	"context"
	"math"
	"sync"
	"time"
)

const (
	// maxSpan is the most due time that one Take covers, so that latency counted from its first
	// record is fair to its last.
	maxSpan = 10 * time.Millisecond
	// minSleep lets records gather once the reader has caught up.
	minSleep = time.Millisecond

	// Endless is the total of a stream without end.
	Endless = math.MaxInt64
)

// Pacer releases a source's records as they fall due. Its clock starts at the first Take.
// Take and Expect are called from one goroutine; the other methods from any.
type Pacer struct {
	changed chan struct{}

	mu    sync.Mutex
	start time.Time
	// elapsed is what the clock shows at the first Take.
	elapsed time.Duration
	// timeline is nil when flat out. Its positions are those of ahead if eventTime is set, and
	// otherwise count records.
	timeline  timeline
	eventTime bool
	ahead     lookahead
	// anchored is false until the timeline has been moved to the first record that it paces.
	anchored     bool
	taken, total int64
	restUntil    time.Duration
}

// New returns a pacer for a stream of total records.
func New(pace Pace, total int64) *Pacer {
	p := &Pacer{changed: make(chan struct{}, 1), total: total, ahead: lookahead{origin: math.MinInt64}}
	p.Set(pace)
	return p
}

// NewScheduled returns a pacer that follows steps until Set replaces them.
func NewScheduled(steps []Step, total int64) *Pacer {
	p := New(Pace{}, total)
	p.timeline, p.anchored = timeline{{rate: steps[0].Rate}}, true
	for _, step := range steps[1:] {
		last := p.timeline[len(p.timeline)-1]
		p.timeline = append(p.timeline, leg{from: step.From, position: last.positionAt(step.From), rate: step.Rate})
	}
	return p
}

// Resume makes a new pacer go on after so many records, whose latest event time is given.
// The time in between does not count: a schedule goes on from when the last of them was due.
func (p *Pacer) Resume(taken, latest int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken, p.ahead.origin = taken, latest
	if p.anchored && taken > 0 {
		if p.elapsed = p.timeline.due(float64(taken - 1)); p.elapsed >= never {
			p.elapsed = p.timeline[len(p.timeline)-1].from
		}
	}
}

// Set changes the pace from now on. Records that are due stay due.
func (p *Pacer) Set(pace Pace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch now := p.now(); {
	case pace.Rate == 0:
		p.timeline = nil
	case p.timeline == nil || p.start.IsZero() || !p.anchored:
		p.timeline, p.anchored = timeline{{rate: pace.Rate}}, false
	case pace.EventTime == p.eventTime:
		p.timeline = p.timeline.then(now, pace.Rate)
	default:
		p.changeUnit(now, pace)
	}
	p.eventTime = pace.EventTime
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// changeUnit starts a timeline in which the backlog is spread over the time it took to build up.
func (p *Pacer) changeUnit(now time.Duration, pace Pace) {
	backlog, since := int(p.backlog(now)), p.timeline.due(p.position(0))
	p.eventTime = pace.EventTime
	first, frontier := p.position(0), p.position(max(0, backlog-1))
	p.timeline = timeline{{from: now, position: frontier, rate: pace.Rate}}
	if since < now && first < frontier {
		built := leg{from: since, position: first, rate: (frontier - first) / (now - since).Seconds()}
		p.timeline = timeline{built, p.timeline[0]}
	}
}

// Expect gives the event times of the records that are to be taken next, if they have any, and
// an estimate of how many records are left, these included.
func (p *Pacer) Expect(times []int64, left int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ahead.load(times)
	p.total = p.taken + left
}

// Paced tells whether records wait until they are due.
func (p *Pacer) Paced() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.timeline != nil
}

// Backlog returns the number of records that are due but not taken.
func (p *Pacer) Backlog() (records int64, paced bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timeline == nil || !p.anchored || p.start.IsZero() {
		return 0, p.timeline != nil
	}
	return p.backlog(p.now()), true
}

func (p *Pacer) backlog(now time.Duration) int64 {
	var due float64
	if p.eventTime {
		due = p.ahead.recordsUpTo(p.timeline[p.timeline.current(now)].positionAt(now))
	} else {
		due = p.timeline.recordsDue(now) - float64(p.taken)
	}
	return min(int64(min(max(0, due), Endless/2)), p.total-p.taken)
}

// Take waits until the next record is due, and takes up to len(dues) that are. It notes in dues
// when each was due, in nanoseconds since 1970, and returns their number and the first's time.
func (p *Pacer) Take(ctx context.Context, dues []int64) (n int, first time.Time, err error) {
	for ctx.Err() == nil {
		n, first, wait := p.takeDue(dues)
		if n > 0 {
			return n, first, nil
		}
		select {
		case <-time.After(wait):
		case <-p.changed:
		case <-ctx.Done():
		}
	}
	return 0, time.Time{}, ctx.Err()
}

func (p *Pacer) takeDue(dues []int64) (n int, first time.Time, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.start.IsZero() {
		p.start = time.Now().Add(-p.elapsed)
	}
	now, epoch := p.now(), p.start.UnixNano()
	if p.timeline == nil {
		for i := range dues {
			dues[i] = epoch + int64(now)
		}
		p.advance(len(dues))
		return len(dues), p.start.Add(now), 0
	}
	if !p.anchored {
		p.timeline[0].from, p.timeline[0].position, p.anchored = now, p.position(0), true
	}
	// Legs that are over, and whose records have all been taken, are of no more use.
	p.timeline = p.timeline[min(p.timeline.current(now), len(p.timeline)-len(p.timeline.from(p.position(0)))):]
	earliest := p.timeline.due(p.position(0))
	if wake := max(earliest, p.restUntil); wake > now {
		return 0, time.Time{}, wake - now
	}
	for ; n < len(dues); n++ {
		due := p.timeline.due(p.position(n))
		if due > now {
			p.restUntil = now + minSleep
		}
		if due > min(now, earliest+maxSpan) {
			break
		}
		dues[n] = epoch + int64(due)
	}
	p.advance(n)
	return n, p.start.Add(earliest), 0
}

func (p *Pacer) advance(n int) {
	p.taken += int64(n)
	p.ahead.positions = p.ahead.positions[min(n, len(p.ahead.positions)):]
}

// position returns where the i-th record that is not yet taken lies on the timeline.
func (p *Pacer) position(i int) float64 {
	if p.eventTime {
		return p.ahead.next(i)
	}
	return float64(p.taken + int64(i))
}

func (p *Pacer) now() time.Duration { return time.Since(p.start) }
