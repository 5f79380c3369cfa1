package execution

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/engine/model"
	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
)

var tapped = record.Schema{{Name: "number", Type: record.Int}, {Name: "text", Type: record.String}}

// showNumbered shows records that hold their own numbers.
func showNumbered(at *tap, rows int, text string) {
	b := record.NewBatch(tapped)
	for i := range rows {
		b.AppendRow(at.shown+int64(i)+1, text)
	}
	at.show(b)
}

func TestAListenerGetsOrIsToldOfEveryRecord(t *testing.T) {
	var taps Taps
	at, random, text := taps.at("p/n", 0), rand.New(rand.NewPCG(3, 3)), strings.Repeat("x", listenerBytes/50)
	showNumbered(at, 10, "")
	l, err := taps.Listen("p/n", 0, tapped, 4)
	if err != nil {
		t.Fatal(err)
	}
	accounted, gaps := int64(4), 0
	next := func() error {
		excerpt, err := l.Next(t.Context())
		if err != nil {
			return err
		}
		if excerpt.Missed > 0 {
			gaps++
		}
		if accounted += excerpt.Missed; excerpt.Before != accounted || excerpt.Batch.Size() > 2*listenerBytes {
			t.Fatalf("after %d records, %d bytes are said to follow %d", accounted, excerpt.Batch.Size(), excerpt.Before)
		}
		for _, number := range excerpt.Batch.Columns[0].Ints {
			if accounted++; number != accounted {
				t.Fatalf("record %d comes in place of %d", number, accounted)
			}
		}
		return nil
	}
	for range 300 {
		if showNumbered(at, 1+random.IntN(9), text); random.IntN(10) == 0 {
			err = errors.Join(err, next())
		}
	}
	for taps.Close(); err == nil; {
		err = next()
	}
	if !errors.Is(err, io.EOF) || accounted != at.shown || gaps < 2 {
		t.Errorf("%d of %d records are accounted for, with %d gaps: %v", accounted, at.shown, gaps, err)
	}
}

func TestListenersAreLimitedAndLeaveNothingBehind(t *testing.T) {
	var taps Taps
	var listeners []*Listener
	for l, err := taps.Listen("p/n", 0, tapped, 0); err == nil; l, err = taps.Listen("p/n", 0, tapped, 0) {
		listeners = append(listeners, l)
	}
	for _, l := range listeners {
		l.Close()
	}
	at, b := taps.at("p/n", 0), record.NewBatch(tapped)
	b.AppendRow(int64(1), "")
	if allocations := testing.AllocsPerRun(10, func() { at.show(b) }); len(listeners) != maxListeners || len(at.listeners) > 0 || allocations > 0 {
		t.Errorf("%d listened, %d are left, and showing allocates %v times", len(listeners), len(at.listeners), allocations)
	}
}

func TestAnotherModelEndsOnlyTheListenersThatNoLongerFit(t *testing.T) {
	var taps Taps
	listeners := map[string]*Listener{}
	for _, subject := range []string{"p/same", "p/other", "p/gone"} {
		listeners[subject], _ = taps.Listen(subject, 0, tapped, 0)
	}
	taps.fit(&model.Model{Pipelines: []*model.Pipeline{{Name: "p", Nodes: []*model.Node{
		{Name: "same", Outputs: []spec.Port{{Schema: tapped}}}, {Name: "other", Outputs: []spec.Port{{Schema: tapped[:1]}}},
	}}}})
	for subject, l := range listeners {
		showNumbered(taps.at(subject, 0), 1, "")
		_, ended := l.Next(t.Context())
		_, refused := taps.Listen(subject, 0, tapped, 0)
		if fits := subject == "p/same"; errors.Is(ended, io.EOF) == fits || (refused == nil) != fits {
			t.Errorf("%s: its listener gets %v, and a new one %v", subject, ended, refused)
		}
	}
}
