package pairwise

import (
	"github.com/qualimaster/qualimaster/plugins/internal/eventtime"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// Windows end at each multiple of Advance since 1970. They are part of the saved state.
type Windows struct{ Window, Advance int64 }

// WindowsOf reads the parameters.
func WindowsOf(params sdk.Values) Windows {
	return Windows{Window: int64(params["window"].Duration()), Advance: int64(params["advance"].Duration())}
}

// Due returns the first time at or after another at which a window ends.
func (w Windows) Due(at int64) int64 { return eventtime.RoundUp(at, w.Advance) }

// Clock is where a task stands in event time. It is part of the saved state.
type Clock struct {
	Instant   int64 // of the last tick
	Watermark int64
	Next      int64 // results before it have been given
}

// NewClock returns a clock before the first tick.
func NewClock() Clock {
	return Clock{Instant: sdk.NoWatermark, Watermark: sdk.NoWatermark, Next: sdk.NoWatermark}
}

// Admit returns why a tick at that time cannot count, if it cannot.
func (c *Clock) Admit(at int64) error {
	if err := eventtime.CheckYears(at); err != nil {
		return err
	}
	return eventtime.CheckNext(at, max(c.Instant, c.Watermark))
}

// idle says that no tick so far falls in the next window, or any after it.
func (c *Clock) idle(w Windows) bool {
	return c.Next == sdk.NoWatermark || c.Instant <= c.Next-w.Window
}

// SkipEmpty moves past all windows that end before a time if none has a tick, and reports whether it did.
func (c *Clock) SkipEmpty(w Windows, before int64) bool {
	idle := c.idle(w)
	if idle {
		c.Next = w.Due(before)
	}
	return idle
}

// Reach notes a watermark, and returns the time before which results are due, if that may have moved.
// Windows after the last tick's are due only if another tick follows.
func (c *Clock) Reach(w Windows, watermark int64) (before int64, moved bool) {
	c.Watermark = max(c.Watermark, watermark)
	return min(c.Watermark, w.Due(c.Instant)+1), c.Instant != sdk.NoWatermark && c.Watermark > c.Instant
}

// Earliest returns the watermark of the results.
func (c *Clock) Earliest(w Windows) int64 {
	if c.idle(w) || c.Watermark == sdk.EndOfTime {
		return max(c.Next, c.Watermark)
	}
	return c.Next
}

// Fits reports whether a saved clock can be that of a task which has had ticks, or has had none.
func (c *Clock) Fits(w Windows, ticked bool) bool {
	if !ticked {
		return c.Instant == sdk.NoWatermark && c.Next == sdk.NoWatermark
	}
	due := w.Due(c.Instant)
	return eventtime.CheckYears(c.Instant) == nil && (c.Next == due || c.Next == due+w.Advance)
}
