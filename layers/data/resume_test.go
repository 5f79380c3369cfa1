package data

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/position"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

func resume[T any](all []sdk.Connector[T], name string, records sdk.Port, given params, from sdk.Position) (opened T, err error) {
	c, with, err := prepare(all, name, records, given)
	if err == nil {
		err = c.Check(sdk.Opening{Records: records, With: with, From: from})
	}
	if err != nil {
		return opened, err
	}
	return c.Open(sdk.Opening{Records: records, With: with, From: from})
}

type transcript struct {
	Rows      [][]any
	Letters   []record.DeadLetter
	Watermark int64
	position  sdk.Position
}

// readOn opens a source at the transcript's position, and adds up to so many readings.
func (tr *transcript) readOn(t *testing.T, name string, records sdk.Port, given params, readings int) (ended bool) {
	t.Helper()
	source, err := resume(Sources(), name, records, given, tr.position)
	must(t, err)
	defer func() { must(t, source.Close()) }()
	for range readings {
		reading, err := source.Read(t.Context())
		if errors.Is(err, io.EOF) {
			slices.SortFunc(tr.Letters, func(a, b record.DeadLetter) int { return a.Line - b.Line })
			return true
		}
		must(t, err)
		if tr.position != nil && reading.Watermark < tr.Watermark {
			t.Fatalf("the watermark fell from %d to %d", tr.Watermark, reading.Watermark)
		}
		for row := range reading.Batch.Len() {
			tr.Rows = append(tr.Rows, reading.Batch.Row(row))
		}
		tr.Letters, tr.Watermark, tr.position = append(tr.Letters, reading.Rejected...), reading.Watermark, slices.Clone(reading.Position)
	}
	return false
}

const toTheEnd = 1 << 30

// untidyFile has malformed, late and empty lines, and no final newline.
func untidyFile(t *testing.T, random *rand.Rand, name, header, row string) string {
	lines := []string{header}
	for i := range 1200 {
		lines = append(lines, fmt.Sprintf(row, i, 1e6+10*i-random.IntN(5200), strings.Repeat("x", random.IntN(250))))
		if random.IntN(50) == 0 {
			lines = append(lines, []string{"", "bad", `1,"2`}[random.IntN(3)])
		}
	}
	return save(t, name, strings.Join(lines, "\n"))
}

func TestFileResumesAnywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for _, path := range []string{
		untidyFile(t, random, "in.csv", "title\r\nid,time,note", "%d,%d,\"%s\n\"\r"),
		untidyFile(t, random, "in.jsonl", "", `{"id":%d,"time":%d,"note":"%s"}`),
	} {
		for _, pace := range []string{"0", "600x", "10000/s"} {
			synctest.Test(t, func(t *testing.T) {
				given := params{"path": path, "time_format": "unix_ms", "pace": pace}
				var whole, cut transcript
				whole.readOn(t, "file", events, given, toTheEnd)
				cut.readOn(t, "file", events, given, 2)
				if pace == "600x" {
					given["pace"] = "0" // lateness holds all the same
				}
				for !cut.readOn(t, "file", events, given, 1+random.IntN(4)) {
					time.Sleep(time.Hour)
				}
				same(t, fmt.Sprint(whole.Rows), fmt.Sprint(cut.Rows))
				same(t, []any{whole.Letters, whole.Watermark}, []any{cut.Letters, cut.Watermark})
			})
		}
	}
}

func TestResumeAtALateRecordKeepsThePace(t *testing.T) {
	given := params{"path": save(t, "in.csv", "id,time\n0,1000\n1,1010\n2,0\n3,1020\n"), "time_format": "unix", "pace": "1x"}
	synctest.Test(t, func(t *testing.T) {
		var got transcript
		for len(got.Rows) < 2 {
			got.readOn(t, "file", events, given, 2)
		}
		// The late record is due with the one before it, so the cut is made by hand.
		var at filePosition
		must(t, position.DecodeFixed(got.position, &at))
		at.Next.Offset, at.Next.Line = int64(len("id,time\n0,1000\n1,1010\n")), 4
		got.position = position.AppendFixed(nil, at)
		start := time.Now()
		got.readOn(t, "file", events, given, toTheEnd)
		same(t, []any{3, 10 * time.Second}, []any{len(got.Rows), time.Since(start)})
	})
}

func TestChangedInput(t *testing.T) {
	const text = "id,time\n1,1\n2,2"
	given := params{"path": save(t, "in.csv", text), "time_format": "unix"}
	var before transcript
	before.readOn(t, "file", events, given, toTheEnd)
	for changed, want := range map[string]string{
		"id,time\n1,1\n":           "has been shortened",
		"id,time\n7,1\n2,2":        "edited or replaced",
		"id,time\n0,0\n1,1\n2,2\n": "edited or replaced",
		text + "2\n":               "no longer at the start of a line",
	} {
		must(t, os.WriteFile(given["path"], []byte(changed), 0o600))
		_, err := resume(Sources(), "file", events, given, before.position)
		mentions(t, err, want)
	}
	given["path"] = save(t, "moved.csv", text+"\n3,3\nbad\n")
	before.readOn(t, "file", events, given, toTheEnd)
	same(t, []int{3, 5}, []int{len(before.Rows), before.Letters[0].Line})
}

func TestSequenceResumesWithinItsSchedule(t *testing.T) {
	given := params{"count": "7", "keys": "3", "schedule": "0s=1, 2s=0, 10s=2"}
	var got transcript
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		for !got.readOn(t, "sequence", sequenceOutput, given, 1) {
			time.Sleep(time.Hour)
			start = start.Add(time.Hour)
			id := len(got.Rows) - 1
			due := start.Add(-time.Hour + []time.Duration{0, 1000, 10_000, 10_500, 11_000, 11_500, 12_000}[id]*time.Millisecond)
			same(t, []any{int64(id), fmt.Sprint("k", id%3), due}, got.Rows[id])
		}
	})
	same(t, 7, len(got.Rows))
	for want, change := range map[string]params{"keys was 3": {"keys": "4"}, "7 records were made": {"count": "6"}} {
		changed := maps.Clone(given)
		maps.Copy(changed, change)
		_, err := resume(Sources(), "sequence", sequenceOutput, changed, got.position)
		mentions(t, err, want)
	}
	synctest.Test(t, func(t *testing.T) { // whose clock is hours behind the first
		latest := got.Watermark
		got.readOn(t, "sequence", sequenceOutput, params{"count": "9", "keys": "3"}, toTheEnd)
		same(t, []any{9, latest}, []any{len(got.Rows), got.Watermark})
	})
}

func FuzzPosition(f *testing.F) {
	f.Add([]byte{2})
	f.Add([]byte(position.AppendFixed(nil, filePosition{Input: identity{fingerprint: fingerprint{Size: -1}}})))
	f.Add([]byte(position.AppendFixed(nil, sequencePosition{Next: -1, Keys: 100})))
	f.Add([]byte(position.Encode(sinkPosition{{mark: mark{Size: 1, Tail: 9}, HasRecords: true}})))
	f.Fuzz(func(t *testing.T, from []byte) {
		with, err := fileSourceSpec.Params.Resolve(params{"path": save(t, "in.csv", "id,time\n")})
		must(t, err)
		o := sdk.Opening{Records: events, With: with, From: from}
		for _, err := range []error{checkFileSource(o), checkSequence(o), checkFileSink(o)} {
			if len(from) > 0 && from[0] != position.Version {
				mentions(t, err, "version")
			}
		}
	})
}
