package monitoring

import (
	"slices"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// span is one node's meter at the two ends of the window.
type span struct {
	then, now observe.Meter
	seconds   float64

	// A change to the node begins a new epoch, and so a shorter window for its work.
	epochThen    observe.Epoch
	epochSeconds float64
}

// spansOf returns a span for each node of a running pipeline. One that the history does not
// reach back to starts at zero, when its run or epoch began.
func spansOf(pipeline string, now reading, history []reading) []span {
	run := now.runs[pipeline]
	spans := make([]span, len(run.Meters))
	for i, meter := range run.Meters {
		spans[i] = span{
			now:     meter,
			seconds: now.time.Sub(run.Began).Seconds(), epochSeconds: now.time.Sub(meter.Epoch.Began).Seconds(),
		}
	}
	at := slices.IndexFunc(history, func(r reading) bool { return !r.runs[pipeline].Stale })
	if at < 0 {
		return spans
	}
	then := history[at]
	earlier := then.runs[pipeline]
	if !earlier.Began.Equal(run.Began) || now.time.Sub(run.Began) <= observe.Lookback {
		return spans
	}
	seconds := now.time.Sub(then.time).Seconds()
	for i := range spans {
		s := &spans[i]
		s.then, s.seconds = earlier.Meters[i], seconds
		if s.then.Epoch.Began.Equal(s.now.Epoch.Began) {
			s.epochThen, s.epochSeconds = s.then.Epoch, seconds
		}
	}
	return spans
}

func (s *span) rate(count func(*observe.Meter) int64) float64 {
	return float64(count(&s.now)-count(&s.then)) / s.seconds
}

func (s *span) received(flow int) int64 {
	if s.then.Received == nil {
		return s.now.Received[flow]
	}
	return s.now.Received[flow] - s.then.Received[flow]
}

// taskTimes returns how each task spent the window. A filter or map has no task of its own,
// and counts as one that was busy for the time that its records took.
func (s *span) taskTimes() []observe.TaskTime {
	now, then := s.now.Epoch, s.epochThen
	if len(now.Tasks) == 0 {
		return []observe.TaskTime{{Busy: now.Busy - then.Busy}}
	}
	times := make([]observe.TaskTime, len(now.Tasks))
	for i, spent := range now.Tasks {
		if i < len(then.Tasks) {
			spent.Busy -= then.Tasks[i].Busy
			spent.Blocked -= then.Tasks[i].Blocked
		}
		times[i] = spent
	}
	return times
}
