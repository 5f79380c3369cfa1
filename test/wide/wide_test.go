package main

import (
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/qualimaster/qualimaster/test/internal/built"
	"github.com/qualimaster/qualimaster/test/internal/measure"
)

// bin is the folder of the programs under test.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "wide-bin"); err == nil {
		defer os.RemoveAll(bin)
		err = built.Binaries(bin)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func TestARowIsMarkedUnlessItHasAReason(t *testing.T) {
	costing := func(j job, atUsual, atLarge time.Duration, memory uint64) row {
		j.group, j.name = "g", "odd"
		return row{job: j, sizes: [3]int{1, 100, 1000}, costs: [3]measure.Cost{
			{Wall: noise, Memory: 50}, {Wall: noise + atUsual, Memory: 50}, {Wall: noise + atLarge, Memory: memory},
		}}
	}
	plain := costing(job{}, time.Second, 10*time.Second, 60)
	for _, c := range []struct {
		odd  row
		want string
	}{
		{plain, "<nil>"},
		{costing(job{}, 6*time.Second, time.Minute, 60), "g/odd: SLOW"},
		{costing(job{slow: "why"}, 6*time.Second, time.Minute, 60), "<nil>"},
		{costing(job{}, time.Second/10, 10*time.Second, 60), "g/odd: STEEP"},
		{costing(job{steep: "why"}, time.Second/10, 10*time.Second, 60), "<nil>"},
		{costing(job{}, time.Second, 10*time.Second, 300), "g/odd: SWELLS"},
		{costing(job{holds: "why"}, time.Second, 10*time.Second, 300), "<nil>"},
		{costing(job{holds: "why"}, time.Second, 10*time.Second, 5000), "g/odd: SWELLS"},
	} {
		if got := fmt.Sprint(printGroup(io.Discard, []row{plain, plain, c.odd})); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.odd, got, c.want)
		}
	}
}
