package format

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestTimesAreSpeltAsTheStandardLibraryDoes(t *testing.T) {
	random, e := rand.New(rand.NewPCG(1, 2)), new(Encoder)
	times := []int64{0, -1, 1, 60e9, -60e9, math.MinInt64, math.MaxInt64}
	for range 2000 {
		at, unit := int64(random.Uint64()), int64(powersOfTen[random.IntN(12)])
		times = append(times, at, at/unit*unit, at/unit*unit-random.Int64N(90e9))
	}
	for _, at := range times {
		want := "0" + time.Unix(0, at).UTC().Format(time.RFC3339Nano)
		if got := e.appendTime([]byte("0"), time.Unix(0, at)); string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestACellGetsQuotesForItsSpecialByteAtAnyPlace(t *testing.T) {
	e := &Encoder{separator: ','}
	for b := range 256 {
		for at := 1; at < 19; at++ {
			text := []byte("a\x01bcdefghijklmnopqrs")
			text[at] = byte(b)
			if got, want := e.needsQuotes(text), strings.IndexByte(",;\"\t\r\n", byte(b)) >= 0; got != want {
				t.Fatalf("%q: got %v", text, got)
			}
		}
	}
}
