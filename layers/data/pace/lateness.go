package pace

import (
	"fmt"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
)

// Trail returns the watermark after a record that is on time: it trails the latest by the lateness.
func Trail(watermark, at, lateness int64) int64 {
	if at < record.NoWatermark+lateness {
		return watermark
	}
	return max(watermark, min(at-lateness, record.EndOfTime-1))
}

// Late says how far the time in a field lies behind the watermark.
func Late(field string, at, watermark int64) string {
	when := time.Unix(0, at).UTC()
	return fmt.Sprintf("late: %s: %s is %v before the watermark", field, when.Format(time.RFC3339Nano), time.Unix(0, watermark).Sub(when))
}
