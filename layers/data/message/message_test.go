package message

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/format"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

var schema = sdk.Schema{{Name: "key", Type: sdk.String}, {Name: "time", Type: sdk.Timestamp}}

func newDecoder(eventTime string, given map[string]string) *Decoder {
	with, err := SourceParams.Resolve(given)
	if err != nil {
		panic(err)
	}
	d, err := NewDecoder(sdk.Port{Schema: schema, Time: eventTime}, with)
	if err != nil {
		panic(err)
	}
	return d
}

func TestEachRecordIsKeptOrHasADeadLetterWithItsMessage(t *testing.T) {
	d := newDecoder("time", map[string]string{"time_format": "unix", "lateness": "2s"})
	for i, body := range []string{
		"\ufeff" + `{"key":"a","time":10}`,
		"{\n  \"key\": \"b\",\n  \"time\": 8\n}\n",
		" ",
		"{\"key\":\"c\",\"time\":20}\r\n{\"key\":\"late\",\"time\":17}\nnonsense\n",
		`{"key":"torn",`,
		`"time":30}`,
	} {
		d.Add([]byte(body), int64(100+i))
	}
	reading := d.Take("S", sdk.NoWatermark)
	var got []string
	for row := range reading.Batch.Len() {
		got = append(got, string(reading.Batch.Columns[0].Text(row)))
	}
	for _, letter := range reading.Rejected {
		got = append(got, fmt.Sprintf("%s:%d %s", letter.File, letter.Line, letter.Text))
	}
	want := []string{"a", "b", "c", "S:102 ", "S:103 nonsense", `S:103 {"key":"late","time":17}`, `S:104 {"key":"torn",`, `S:105 "time":30}`}
	if diff := cmp.Diff(want, got); diff != "" || reading.Watermark != int64(18*time.Second) {
		t.Error(diff, reading.Watermark)
	}
}

func TestAFloodOfMalformedLinesMakesFewDeadLetters(t *testing.T) {
	const lines = 5 * sdk.BatchRows
	d, flood := newDecoder("", nil), bytes.Repeat([]byte("x\n"), lines)
	d.Add(fmt.Appendf(nil, `%s{"key":"a","time":"2025-03-07"}`+"\n%[1]s", flood), 1)
	d.Add(flood, 2)
	reading, kept := d.Take("S", sdk.NoWatermark), map[int]int{}
	for _, letter := range reading.Rejected {
		kept[letter.Line] += len(bytes.Fields([]byte(letter.Text)))
	}
	if reading.Batch.Len() != 1 || len(reading.Rejected) != sdk.BatchRows+3 || kept[1] != 2*lines || kept[2] != lines {
		t.Errorf("%d records, and %d dead letters with the lines %v", reading.Batch.Len(), len(reading.Rejected), kept)
	}
}

func TestRecordsSurviveAnyGroupingIntoMessages(t *testing.T) {
	d, e := newDecoder("", nil), format.NewEncoder(schema, format.Options{Format: format.JSONLines})
	rapid.Check(t, func(t *rapid.T) {
		all := sdk.NewBatch(schema)
		for range rapid.IntRange(1, 8).Draw(t, "messages") {
			b, key := sdk.NewBatch(schema), rapid.String().Draw(t, "key")
			for i := range rapid.SampledFrom([]int{1, 1, 1, 2, 40, sdk.BatchRows + 1}).Draw(t, "records") {
				b.AppendRow(key, time.Unix(int64(i), 5))
			}
			all.AppendRange(b, 0, b.Len())
			d.Add(e.AppendBatch(nil, b), 0)
		}
		got := d.Take("", sdk.NoWatermark)
		if len(got.Rejected) > 0 || !bytes.Equal(e.AppendBatch(nil, got.Batch), e.AppendBatch(nil, all)) {
			t.Fatalf("%d of %d records came back, and %v", got.Batch.Len(), all.Len(), got.Rejected)
		}
	})
}

func FuzzMessageIsAccountedForAndSparesItsNeighbours(f *testing.F) {
	const good = `{"key":"good","time":"2025-03-07T09:30:00Z"}`
	for _, body := range []string{good, good + "\n" + good, "", "{\n}", `{"key":"`, "[1,\n2]", "\xff\n\n\x00"} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		d := newDecoder("", nil)
		for i, body := range []string{good, body, good} {
			d.Add([]byte(body), int64(i))
		}
		got, want := d.Take("", sdk.NoWatermark), 0
		for line := range strings.Lines(strings.TrimSpace(body)) {
			if strings.Trim(line, " \t\r\n") != "" {
				want++
			}
		}
		if want == 0 || json.Valid([]byte(strings.TrimSpace(body))) {
			want = 1
		}
		if got.Batch.Len()+len(got.Rejected) != want+2 || slices.ContainsFunc(got.Rejected, func(l record.DeadLetter) bool { return l.Line != 1 }) {
			t.Errorf("%d records and %v, want %d in all", got.Batch.Len(), got.Rejected, want+2)
		}
	})
}
