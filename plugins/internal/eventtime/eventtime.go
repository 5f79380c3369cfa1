// Package eventtime holds the limits that the shipped families put on event time, which keep sums of times from overflowing.
package eventtime

import (
	"fmt"
	"time"
)

// Longest is the limit for a parameter that is a span of event time: ten years.
const Longest = "87660h"

const firstYear, lastYear = 1700, 2229

var (
	firstTime = time.Date(firstYear, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()
	lastTime  = time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano() - 1
)

// CheckYears refuses a time to which a span cannot be added, or from which none can be taken.
func CheckYears(at int64) error {
	if at < firstTime || at > lastTime {
		return fmt.Errorf("time %s is outside the years %d to %d", Spell(at), firstYear, lastYear)
	}
	return nil
}

// CheckNext refuses a time before the one that a stream has reached, or to which a span cannot be added.
func CheckNext(at, reached int64) error {
	switch {
	case at > lastTime:
		return fmt.Errorf("time %s is after the year %d", Spell(at), lastYear)
	case at < reached:
		return fmt.Errorf("time %s is out of order: the stream has reached %s", Spell(at), Spell(reached))
	}
	return nil
}

// Spell gives a time as in a message.
func Spell(at int64) string { return time.Unix(0, at).UTC().Format(time.RFC3339Nano) }

// RoundUp returns the first multiple of step at or after a time.
func RoundUp(at, step int64) int64 {
	past := at % step
	if past > 0 {
		return at - past + step
	}
	return at - past
}
