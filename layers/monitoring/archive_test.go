package monitoring

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/qualimaster/qualimaster/engine/observe"
)

func TestTheArchiveHasTheFirstSnapshotOfEachSecondOfTheLastHour(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var archive Archive
		var kept []*observe.Snapshot
		names, now := []string{"a", "b", "c"}, time.Unix(1e9, 0)
		steps := rapid.SampledFrom([]time.Duration{0, 300 * time.Millisecond, time.Second, 7 * time.Minute, 30 * time.Minute})
		values := rapid.MapOf(rapid.SampledFrom(names), rapid.SampledFrom([]float64{0, 1, -2.5, 1e300}))
		for _, step := range rapid.SliceOfN(steps, 1, 60).Draw(t, "steps") {
			now = now.Add(step)
			s := &observe.Snapshot{Time: now, Pipelines: []observe.Pipeline{{Name: "p", Nodes: []observe.Node{{Name: "n", Values: values.Draw(t, "values")}}}}}
			if archive.Add(s); len(kept) == 0 || kept[len(kept)-1].Time.Unix() < now.Unix() {
				kept = append(kept, s)
			}
		}
		after := rapid.SampledFrom(kept).Draw(t, "after").Time.Add(-steps.Draw(t, "before"))
		want := observe.Past{Times: []float64{}, Values: [][]*float32{{}, {}, {}}}
		for _, s := range kept {
			if !s.Time.After(after) || kept[len(kept)-1].Time.Sub(s.Time) >= time.Hour {
				continue
			}
			want.Times = append(want.Times, float64(s.Time.UnixMilli())/1000)
			for i, name := range names {
				var point *float32
				if value, known := s.Pipelines[0].Nodes[0].Values[name]; known && value < math.MaxFloat32 {
					point = new(float32(value))
				}
				want.Values[i] = append(want.Values[i], point)
			}
		}
		got, _ := archive.Past(t.Context(), observe.PastQuery{Series: []string{"p/n:a", "p/n:b", "p/n:c"}, After: after})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestALargeModelIsKeptAtLongerSteps(t *testing.T) {
	var archive Archive
	values := observe.Values{}
	for i := range 5000 {
		values[fmt.Sprint(i)] = 1
	}
	for second := range int64(30) {
		archive.Add(&observe.Snapshot{Time: time.Unix(1.2e9+second, 0), Values: values})
	}
	// An hour of these is 72 MB at each second, and fits 32 MiB at every third.
	if past, _ := archive.Past(t.Context(), observe.PastQuery{}); len(past.Times) != 10 {
		t.Errorf("it kept %v", past.Times)
	}
}
