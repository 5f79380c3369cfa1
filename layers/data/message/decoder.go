// Package message turns messages into batches.
// A message holds one JSON object, or JSON Lines.
package message

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync/atomic"
	"time"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/layers/data/format"
	"github.com/qualimaster/qualimaster/layers/data/pace"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// fullText is the number of bytes at which messages are decoded, however few they are.
const fullText = 256 << 10

// SourceParams are the parameters that a Decoder heeds.
var SourceParams = sdk.Params{
	{
		Name: "time_format", Type: sdk.StringParam, Default: "iso8601", Fixed: true,
		Doc: "How timestamps are written: iso8601, unix, unix_ms, unix_us, unix_ns or a strftime pattern.",
	},
	{
		Name: "lateness", Type: sdk.DurationParam, Default: "5s", Min: "0s",
		Doc: "How far a record may lie behind the latest event time.",
	},
}

var errEmpty = errors.New("the message is empty")

// Decoder collects messages, and gives their records as one batch. Only Set may be called
// during another method.
type Decoder struct {
	time     string
	lateness atomic.Int64
	reader   *format.TextReader

	text     []byte
	messages []place

	batch    *sdk.Batch
	onTime   []int32
	rejected []record.DeadLetter
	runs     []run
}

// run is malformed lines in a row, with the cause of the first.
type run struct {
	start, end int
	cause      error
}

// place is where a message lies in the text.
type place struct {
	start, end int
	number     int64
}

// NewDecoder returns a decoder for a source's records, or what is wrong with its SourceParams.
func NewDecoder(records sdk.Port, with sdk.Values) (*Decoder, error) {
	times, err := format.ParseTimeFormat(with["time_format"].Text)
	if err != nil {
		return nil, fmt.Errorf("time_format: %w", err)
	}
	d := &Decoder{time: records.Time, reader: format.NewTextReader(records.Schema, times, records.Defaults), batch: sdk.NewBatch(records.Schema)}
	return d, d.Set(with)
}

// Set takes the lateness from the parameters. It has the form of sdk.Source's, and never fails.
func (d *Decoder) Set(with sdk.Values) error {
	d.lateness.Store(int64(with["lateness"].Duration()))
	return nil
}

// Add copies a message. Its number, such as an offset, is the line of its dead letters.
func (d *Decoder) Add(body []byte, number int64) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	start := len(d.text)
	d.text = append(d.text, body...)
	if bytes.IndexByte(body, '\n') >= 0 && json.Valid(body) { // one value, spread over lines
		for i, b := range body {
			if b == '\n' {
				d.text[start+i] = ' '
			}
		}
	}
	d.messages = append(d.messages, place{start, len(d.text), number})
	d.text = append(d.text, '\n')
}

// Len returns the number of messages that have been added and not taken.
func (d *Decoder) Len() int { return len(d.messages) }

// Full tells whether it is time to take the messages.
func (d *Decoder) Full() bool { return len(d.messages) >= sdk.BatchRows || len(d.text) >= fullText }

// Take decodes the messages, given the watermark before them. It fills in Batch, Rejected and
// Watermark, which are valid until the next Take. Origin is the file of the dead letters.
func (d *Decoder) Take(origin string, watermark int64) sdk.Reading {
	d.batch.Reset()
	d.rejected, d.runs = d.rejected[:0], d.runs[:0]
	for _, m := range d.messages {
		if m.start == m.end {
			d.reject(m.start, m.end, errEmpty)
		}
	}
	d.reader.Reset(d.text)
	for parsed := d.reader.Next(d.malformed); parsed != nil; parsed = d.reader.Next(d.malformed) {
		if d.time == "" {
			d.batch.AppendRange(parsed, 0, parsed.Len())
		} else {
			watermark = d.keepOnTime(parsed, watermark)
		}
	}
	for _, r := range d.runs {
		d.reject(r.start, r.end, r.cause)
	}
	for i := range d.rejected {
		d.rejected[i].File = origin
	}
	slices.SortStableFunc(d.rejected, func(a, b record.DeadLetter) int { return a.Line - b.Line })
	d.text, d.messages = d.text[:0], d.messages[:0]
	return sdk.Reading{Batch: d.batch, Rejected: d.rejected, Watermark: watermark}
}

func (d *Decoder) keepOnTime(parsed *sdk.Batch, watermark int64) int64 {
	lateness := d.lateness.Load()
	d.onTime = d.onTime[:0]
	for row, t := range parsed.Column(d.time).Ints {
		if t < watermark {
			start, end := d.reader.Span(row)
			d.reject(start, end, fmt.Errorf("%s; raise `lateness` from %v", pace.Late(d.time, t, watermark), time.Duration(lateness)))
			continue
		}
		watermark = pace.Trail(watermark, t, lateness)
		d.onTime = append(d.onTime, int32(row))
	}
	d.batch.AppendRows(parsed, d.onTime)
	return watermark
}

// malformed joins the lines of a message once there are many, as a dead letter for each short
// line would take a hundred times the message's memory.
func (d *Decoder) malformed(start, end int, cause error) {
	switch last := len(d.runs) - 1; {
	case len(d.rejected) < sdk.BatchRows:
		d.reject(start, end, cause)
	case last >= 0 && d.runs[last].start >= d.messageAt(start).start && len(bytes.TrimSpace(d.text[d.runs[last].end:start])) == 0:
		d.runs[last].end = end
	default:
		d.runs = append(d.runs, run{start, end, cause})
	}
}

func (d *Decoder) messageAt(offset int) place {
	return d.messages[sort.Search(len(d.messages), func(i int) bool { return d.messages[i].end >= offset })]
}

func (d *Decoder) reject(start, end int, cause error) {
	text := bytes.TrimRight(d.text[start:end], "\r\n")
	d.rejected = append(d.rejected, record.DeadLetter{Cause: cause.Error(), Line: int(d.messageAt(start).number), Text: string(text)})
}
