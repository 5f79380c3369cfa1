package store

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

var ticks = sdk.Port{Time: "time", Schema: record.Schema{
	{Name: "id", Type: record.Int}, {Name: "time", Type: record.Timestamp}, {Name: "text", Type: record.String},
}}

type rig struct {
	testing.TB
	*Storage
	folder Embedded
}

// newRig has a folder whose path is too long for a socket.
func newRig(t testing.TB) rig {
	folder := Embedded(filepath.Join(t.TempDir(), strings.Repeat("long", 30)))
	r := rig{t, &Storage{Prefix: "qm", Dial: folder.Serve}, folder}
	t.Cleanup(r.Close)
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// opening takes the name and value of each parameter in turn.
func opening(port sdk.Port, from sdk.Position, with ...string) sdk.Opening {
	o := sdk.Opening{Pipeline: "p", Node: "kept", Records: port, From: from, Log: slog.New(slog.DiscardHandler), With: sdk.Values{}}
	with = append([]string{"max_age", "1h", "max_size", "1GiB", "of", "p/kept"}, with...)
	for i := 0; i < len(with); i += 2 {
		o.With[with[i]] = spec.Value{Text: with[i+1]}
	}
	return o
}

func (r rig) sink(from sdk.Position, with ...string) sdk.Committer {
	r.Helper()
	sink, err := r.Sink().Open(opening(ticks, from, with...))
	r.must(err)
	return sink.(sdk.Committer)
}

func (r rig) commit(sink sdk.Committer, b *record.Batch) []sdk.Refusal {
	r.Helper()
	r.must(sink.Write(b))
	refusals, err := sink.Commit(r.Context())
	r.must(err)
	return refusals
}

// numbered has the ids from, up to but not including to, each as its time too.
func numbered(from, to int64, text string) *record.Batch {
	b := record.NewBatch(ticks.Schema)
	for id := from; id < to; id++ {
		b.AppendRow(id, time.Unix(0, id), text)
	}
	return b
}

func (r rig) reader(period record.Period) *Reader {
	r.Helper()
	reader, err := r.Read(r.Context(), "p/kept", ticks.Schema[:1], period)
	r.must(err)
	return reader
}

func (r rig) drain(reader *Reader) (ids []int64, missed int64) {
	r.Helper()
	for {
		b, _, gap, err := reader.Next(r.Context())
		if errors.Is(err, io.EOF) {
			return ids, missed
		}
		r.must(err)
		ids, missed = append(ids, b.Columns[0].Ints...), missed+gap
	}
}

func (r rig) expect(period record.Period, want []int64) {
	r.Helper()
	if got, missed := r.drain(r.reader(period)); !slices.Equal(got, want) || missed > 0 {
		r.Fatalf("in %v it missed %d, and differs:\n%s", period, missed, cmp.Diff(want, got))
	}
}

func ids(from, to int64) []int64 { return numbered(from, to, "").Columns[0].Ints }

func TestFindingAWholeStoreTakesNoSearch(t *testing.T) {
	r := newRig(t)
	sink := r.sink(nil)
	for id := range int64(32) {
		r.commit(sink, numbered(id, id+1, ""))
	}
	before := r.js.Conn().Stats().OutMsgs
	r.reader(record.Always)
	if requests := r.js.Conn().Stats().OutMsgs - before; requests > 4 {
		t.Errorf("it took %d requests, not two about the stream and one for each end", requests)
	}
}

func TestAPeriodGivesWhatAScanWould(t *testing.T) {
	for _, disorder := range []int64{1, 40, 5000} {
		r, random := newRig(t), rand.New(rand.NewPCG(1, uint64(disorder)))
		sink, all := r.sink(nil), numbered(0, 2000, "")
		times := all.Column("time").Ints
		for i := range times {
			times[i] = times[i]/3 - random.Int64N(disorder)
		}
		for at, to := 0, 0; at < all.Len(); at = to {
			to = min(all.Len(), at+1+random.IntN(150))
			r.commit(sink, part(all, at, to))
		}
		r.expect(record.Always, ids(0, 2000))
		for range 40 {
			from := random.Int64N(900) - 100
			period := record.Period{From: from, To: from + 1 + random.Int64N(200)}
			r.expect(period, slices.DeleteFunc(ids(0, 2000), func(id int64) bool { return times[id] < period.From || times[id] >= period.To }))
		}
	}
}

func TestAShortPeriodIsNotScannedFor(t *testing.T) {
	r := newRig(t)
	sink := r.sink(nil)
	for at := int64(0); at < 500; at += 10 {
		r.commit(sink, numbered(at, at+10, ""))
	}
	if at := r.reader(record.Period{From: 200, To: 220}).at; at.End-at.Next > 30 {
		t.Errorf("for 20 records, it reads those from %d to %d", at.Next, at.End)
	}
}

func TestAResumeStoresEachRecordOnce(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(2, 2))
	position, safe := r.sink(nil).Position(), int64(0)
	for range 30 {
		// Each run gets further than its last checkpoint, and cuts its batches otherwise than the one before.
		sink := r.sink(position)
		for at := safe; at < 1000 && random.IntN(4) > 0; {
			to := min(1000, at+1+random.Int64N(40))
			r.commit(sink, numbered(at, to, ""))
			if at = to; random.IntN(3) == 0 {
				position, safe = sink.Position(), at
			}
		}
	}
	r.commit(r.sink(position), numbered(safe, 1001, ""))
	r.expect(record.Always, ids(0, 1001))
}

func TestStartingAfresh(t *testing.T) {
	r := newRig(t)
	r.commit(r.sink(nil), numbered(0, 5, ""))
	r.commit(r.sink(nil), numbered(0, 5, ""))
	r.expect(record.Always, append(ids(0, 5), ids(0, 5)...))
	sink := r.sink(nil, "afresh", replace)
	r.expect(record.Always, nil)
	r.commit(sink, numbered(7, 9, ""))
	r.expect(record.Always, ids(7, 9))
}

func TestASecondWriterIsRefused(t *testing.T) {
	r := newRig(t)
	first, second := r.sink(nil), r.sink(nil)
	r.commit(first, numbered(0, 5, ""))
	r.must(second.Write(numbered(10, 12, "")))
	if _, err := second.Commit(t.Context()); err == nil || !strings.Contains(err.Error(), "another host") {
		t.Errorf("got %v", err)
	}
}

func TestRetentionBySizeTellsTheReaderThatItOvertakes(t *testing.T) {
	r, text := newRig(t), strings.Repeat("x", 1000)
	sink := r.sink(nil, "max_size", "1MiB")
	r.commit(sink, numbered(0, 800, text))
	overtaken := r.reader(record.Always)
	r.commit(sink, numbered(800, 1200, text))
	kept, _ := r.drain(r.reader(record.Always))
	if len(kept) == 0 || len(kept)*len(text) > 1<<20 || !slices.Equal(kept, ids(kept[0], 1200)) {
		t.Fatalf("it keeps %d records", len(kept))
	}
	if got, missed := r.drain(overtaken); missed != kept[0] || !slices.Equal(got, ids(kept[0], 800)) {
		t.Errorf("%d were removed, and it missed %d and got %d", kept[0], missed, len(got))
	}
}

func TestRetentionByAge(t *testing.T) {
	r := newRig(t)
	sink := r.sink(nil, "max_age", "100ms")
	r.commit(sink, numbered(0, 5, ""))
	for deadline := time.Now().Add(time.Minute); r.reader(record.Always).at.End > 0; <-time.After(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the records stay")
		}
	}
	r.commit(r.sink(sink.Position()), numbered(5, 8, ""))
	r.expect(record.Always, ids(5, 8))
}

func TestARecordTooLargeIsRefusedAlone(t *testing.T) {
	r := newRig(t)
	b := numbered(0, 3, "")
	b.AppendRow(int64(3), time.Unix(0, 3), strings.Repeat("x", 2<<20))
	b.AppendRange(numbered(4, 6, ""), 0, 2)
	refusals := r.commit(r.sink(nil, "max_size", "1MiB"), b)
	got, missed := r.drain(r.reader(record.Always))
	if len(refusals) != 1 || refusals[0].Row != 3 || missed != 1 || !slices.Equal(got, []int64{0, 1, 2, 4, 5}) {
		t.Errorf("it refused %v, and gives %v with %d missed", refusals, got, missed)
	}
}

func TestRecordsWithoutAnEventTimeGoByWhenTheyWereStored(t *testing.T) {
	r := newRig(t)
	sink, err := r.Sink().Open(opening(sdk.Port{Schema: ticks.Schema}, nil))
	r.must(err)
	r.commit(sink.(sdk.Committer), numbered(0, 3, ""))
	between := time.Now().UnixNano()
	r.commit(sink.(sdk.Committer), numbered(3, 5, ""))
	r.expect(record.Period{From: between, To: record.EndOfTime}, ids(3, 5))
}

func TestAVisitingSourceResumesAfterAnyReading(t *testing.T) {
	r := newRig(t)
	sink := r.sink(nil)
	r.commit(sink, numbered(0, 2500, ""))
	r.commit(sink, numbered(2500, 2600, ""))
	visitor := &Storage{Prefix: "qm", Dial: r.folder.Visit}
	defer visitor.Close()
	var got []int64
	for position := sdk.Position(nil); ; r.commit(sink, numbered(0, 1, "too late")) {
		source, err := visitor.Source().Open(opening(ticks, position))
		r.must(err)
		reading, err := source.Read(t.Context())
		if errors.Is(err, io.EOF) {
			break
		}
		r.must(err)
		got, position = append(got, reading.Batch.Columns[0].Ints...), reading.Position
	}
	if !slices.Equal(got, ids(0, 2600)) {
		t.Error(cmp.Diff(ids(0, 2600), got))
	}
}

func TestWhatIsNotStoredIsRefused(t *testing.T) {
	r := newRig(t)
	_, absent := r.Read(t.Context(), "p/kept", ticks.Schema, record.Always)
	r.commit(r.sink(nil), numbered(0, 1, ""))
	reader, err := r.Read(t.Context(), "p/kept", record.Schema{{Name: "id", Type: record.Float}}, record.Always)
	r.must(err)
	_, _, _, misfit := reader.Next(t.Context())
	_, future := r.Sink().Open(opening(ticks, sdk.Position{position.Version + 1}))
	for want, err := range map[string]error{"there is no store p/kept": absent, "without {id: float}": misfit, "has version 2": future} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q in %v", want, err)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"1MiB": 1 << 20, "1.5 GB": 15e8, "10GiB": 10 << 30, "1MB": 0, "10": 0, "-1GB": 0, "9999TiB": 0} {
		if got, err := parseSize(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%s is %d, %v", text, got, err)
		}
	}
}
