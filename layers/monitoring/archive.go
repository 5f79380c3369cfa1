package monitoring

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/qualimaster/qualimaster/engine/observe"
)

const (
	archiveSpan = time.Hour
	// archiveValues is how many values an hour may take, of 4 bytes each. A large model is kept at longer steps.
	archiveValues = 8 << 20
	// columnsLifetime is how soon a series that has ended stops taking room in new rows.
	columnsLifetime = 10 * time.Minute
)

// Archive keeps every observable of the last hour, once a second at most. The zero value is ready.
type Archive struct {
	mu   sync.Mutex
	rows []row // oldest first
}

type row struct {
	time time.Time
	// columns is shared by many rows, and may have grown since this one was made.
	columns map[string]int
	values  []float32 // NaN is unknown
}

// Add keeps a snapshot's values, unless it has some from the same step.
func (a *Archive) Add(s *observe.Snapshot) {
	a.mu.Lock()
	defer a.mu.Unlock()
	added := row{time: s.Time.Truncate(time.Millisecond), columns: map[string]int{}}
	if len(a.rows) > 0 {
		last := a.rows[len(a.rows)-1]
		within := func(span time.Duration) bool { return !added.time.Truncate(span).After(last.time) }
		if within(stepFor(len(last.values))) {
			return
		}
		if within(columnsLifetime) {
			added.columns = last.columns
		}
	}
	added.fill(s)
	a.rows = append(slices.Delete(a.rows, 0, a.after(added.time.Add(-archiveSpan))), added)
}

// stepFor returns the whole seconds between rows of so many values at which an hour of them fits.
func stepFor(values int) time.Duration {
	return (archiveSpan * time.Duration(values) / archiveValues).Truncate(time.Second) + time.Second
}

func (r *row) fill(s *observe.Snapshot) {
	r.values = slices.Repeat([]float32{float32(math.NaN())}, len(r.columns))
	for series, value := range s.Series() {
		if column, known := r.columns[series]; known {
			r.values[column] = float32(value)
		} else {
			r.columns[series], r.values = len(r.values), append(r.values, float32(value))
		}
	}
}

// after returns the index of the first row that is later than a time.
func (a *Archive) after(t time.Time) int {
	at, _ := slices.BinarySearchFunc(a.rows, t.Add(1), func(r row, t time.Time) int { return r.time.Compare(t) })
	return at
}

// Past answers a query. A series that it has never seen is unknown throughout.
func (a *Archive) Past(_ context.Context, q observe.PastQuery) (observe.Past, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	rows := a.rows[a.after(q.After):]
	past := observe.Past{Times: make([]float64, len(rows)), Values: make([][]*float32, len(q.Series))}
	for i, r := range rows {
		past.Times[i] = float64(r.time.UnixMilli()) / 1000
	}
	for s, series := range q.Series {
		past.Values[s] = make([]*float32, len(rows))
		for i, r := range rows {
			past.Values[s][i] = r.value(series)
		}
	}
	return past, nil
}

func (r row) value(series string) *float32 {
	column, known := r.columns[series]
	if !known || column >= len(r.values) {
		return nil
	}
	if value := float64(r.values[column]); math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &r.values[column]
}
