package engine

import (
	"fmt"
	"maps"
	"time"
)

// hold is an unbroken run of evaluations in which a strategy's condition held.
type hold struct {
	Since time.Time `json:"since"`
	// Tick is the last tick that confirmed it, or 0 if only other events have.
	Tick int `json:"tick,omitempty"`
}

// timers keeps sustained and cooldown. It stores when things began rather than when they end,
// so that an edited duration applies at once.
type timers struct {
	// slack keeps a tick that comes a moment early from costing a whole one.
	slack time.Duration
	Ticks int `json:"ticks"`
	// Held keeps the runs for different violations apart, by the detail of its keys.
	Held  map[key]hold      `json:"held"`
	Acted map[key]time.Time `json:"acted"`
}

// wait notes that the strategy's condition holds, and says why it may not act yet, if it may not.
func (t *timers) wait(strategy *Strategy, sustained time.Duration, k key, now time.Time, onTick bool) string {
	h, found := t.Held[k]
	if !found {
		h.Since = now
	}
	if onTick {
		h.Tick = t.Ticks
	}
	t.Held[k] = h
	if age := now.Sub(h.Since); sustained > 0 && age+t.slack < sustained {
		return fmt.Sprintf("its condition has held for %s of the %s that it must be sustained", rounded(age), sustained)
	}
	if last, found := t.Acted[k.whole()]; found && strategy.Cooldown > 0 {
		if left := strategy.Cooldown - now.Sub(last); left > t.slack {
			return fmt.Sprintf("its cooldown of %s has %s to go", strategy.Cooldown, rounded(left))
		}
	}
	return ""
}

// restart begins the cooldown. The condition has to be sustained anew, as what was measured
// is about to change.
func (t *timers) restart(k key, now time.Time) {
	t.Acted[k.whole()] = now
	delete(t.Held, k)
}

// sweep ends the runs that this tick did not confirm.
func (t *timers) sweep() {
	maps.DeleteFunc(t.Held, func(_ key, h hold) bool { return h.Tick != 0 && h.Tick != t.Ticks })
}

func rounded(d time.Duration) time.Duration { return d.Round(100 * time.Millisecond) }
