package observe

import (
	"math"
	"slices"
	"time"
)

// bucketsPerDoubling puts a quantile within 4.5% of the true value.
const bucketsPerDoubling = 8

// Histogram counts durations in buckets of equal ratio. The zero value is empty.
type Histogram struct {
	// Counts is by bucket, from First on.
	First   int     `json:"first,omitempty"`
	Counts  []int64 `json:"counts,omitempty"`
	Seconds float64 `json:"seconds,omitempty"` // the sum
}

func bucketOf(seconds float64) int { return int(math.Round(math.Log2(seconds) * bucketsPerDoubling)) }

func secondsOf(bucket int) float64 { return math.Exp2(float64(bucket) / bucketsPerDoubling) }

// Bucketed returns seconds as a quantile would give them.
func Bucketed(seconds float64) float64 {
	return secondsOf(bucketOf(max(seconds, time.Microsecond.Seconds())))
}

// Add counts a duration several times.
func (h *Histogram) Add(d time.Duration, times int64) {
	d = max(d, time.Microsecond)
	*h.bucket(bucketOf(d.Seconds())) += times
	h.Seconds += d.Seconds() * float64(times)
}

// bucket makes room for a count.
func (h *Histogram) bucket(number int) *int64 {
	if len(h.Counts) == 0 {
		h.First = number
	}
	if number < h.First {
		h.First, h.Counts = number, append(make([]int64, h.First-number), h.Counts...)
	}
	if lacking := number - h.First + 1 - len(h.Counts); lacking > 0 {
		h.Counts = append(h.Counts, make([]int64, lacking)...)
	}
	return &h.Counts[number-h.First]
}

// AddSince adds what another histogram has counted since an earlier copy of it was taken.
func (h *Histogram) AddSince(now, earlier Histogram) {
	for i, added := range now.Counts {
		if at := now.First + i - earlier.First; at >= 0 && at < len(earlier.Counts) {
			added -= earlier.Counts[at]
		}
		if added > 0 {
			*h.bucket(now.First + i) += added
		}
	}
	h.Seconds += now.Seconds - earlier.Seconds
}

// Clone returns a copy.
func (h *Histogram) Clone() Histogram {
	return Histogram{First: h.First, Counts: slices.Clone(h.Counts), Seconds: h.Seconds}
}

// Count returns the number of durations.
func (h *Histogram) Count() int64 {
	var total int64
	for _, count := range h.Counts {
		total += count
	}
	return total
}

// Quantile returns the seconds that the fraction q of the durations do not exceed; 0 if empty.
func (h *Histogram) Quantile(q float64) float64 {
	left := int64(math.Ceil(q * float64(h.Count())))
	for i, count := range h.Counts {
		if left -= count; left <= 0 {
			return secondsOf(h.First + i)
		}
	}
	return 0
}
