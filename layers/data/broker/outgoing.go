package broker

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/qualimaster/qualimaster/engine/fault"
	"github.com/qualimaster/qualimaster/layers/data/format"
	"github.com/qualimaster/qualimaster/plugins/sdk"
)

// ErrAhead says that a sink cannot tell which of its records the server has.
var ErrAhead = errors.New("the server has records of this run that the checkpoint does not know; " +
	"the checkpoint is not the latest, or another host runs from a copy of it; qmd run --fresh starts a new run")

// Progress is the part of a sink's position that numbers its records.
type Progress struct {
	// Run tells the sink's records from those of other sinks, and of earlier starts from the beginning.
	Run string
	// Committed is the number of the first record that may not have been delivered.
	Committed int64
}

// NewProgress begins a run.
func NewProgress() Progress { return Progress{Run: rand.Text()[:16]} }

// Outgoing holds the messages of one commit, a record each. A sink embeds it for Write, Sync and Set.
type Outgoing struct {
	encoder *format.Encoder
	address func(dst []byte, b *sdk.Batch, row int) []byte

	text []byte
	// bounds are where each address and body starts, and where the last ends.
	bounds   []int
	refusals []sdk.Refusal
}

// NewOutgoing takes a function that appends a record's address, such as its subject or key.
func NewOutgoing(schema sdk.Schema, address func(dst []byte, b *sdk.Batch, row int) []byte) *Outgoing {
	return &Outgoing{encoder: format.NewEncoder(schema, format.Options{Format: format.JSONLines}), address: address, bounds: []int{0}}
}

// Write implements sdk.Sink.
func (o *Outgoing) Write(b *sdk.Batch) error {
	for row := range b.Len() {
		o.text = o.address(o.text, b, row)
		o.bounds = append(o.bounds, len(o.text))
		o.text = bytes.TrimSuffix(o.encoder.AppendRecord(o.text, b, row), []byte("\n"))
		o.bounds = append(o.bounds, len(o.text))
	}
	return nil
}

// Sync implements sdk.Sink. What has been committed is in the server's care.
func (*Outgoing) Sync() error { return nil }

// Set implements sdk.Sink, for one whose parameters are all fixed.
func (*Outgoing) Set(sdk.Values) error { return nil }

// Len returns the number of messages.
func (o *Outgoing) Len() int { return len(o.bounds) / 2 }

// Message returns a message, which is valid until Finish.
func (o *Outgoing) Message(row int) (address, body []byte) {
	at := o.bounds[2*row:]
	return o.text[at[0]:at[1]], o.text[at[1]:at[2]]
}

// Refuse notes that a message can never be delivered. Doing so again changes nothing.
func (o *Outgoing) Refuse(row int, cause error) {
	at, found := slices.BinarySearchFunc(o.refusals, row, func(r sdk.Refusal, row int) int { return r.Row - row })
	if !found {
		o.refusals = slices.Insert(o.refusals, at, sdk.Refusal{Row: row, Cause: cause})
	}
}

// Finish ends the commit.
func (o *Outgoing) Finish() (refusals []sdk.Refusal) {
	refusals, o.refusals, o.text, o.bounds = o.refusals, nil, o.text[:0], o.bounds[:1]
	return refusals
}

// TooLarge is the cause for refusing a message by its size.
func TooLarge(size, limit int) error {
	return fmt.Errorf("its message has %d bytes, and at most %d fit; make the record smaller, or raise the server's limit", size, limit)
}

// FieldText returns a function that appends the text of a string, bytes, int or bool field.
func FieldText(schema sdk.Schema, name string) (func(dst []byte, b *sdk.Batch, row int) []byte, error) {
	column := schema.Index(name)
	if column < 0 {
		return nil, fmt.Errorf("the records have no field %q%s", name, fault.Suggest(name, schema.Names()))
	}
	switch schema[column].Type {
	case sdk.String, sdk.Bytes:
		return func(dst []byte, b *sdk.Batch, row int) []byte { return append(dst, b.Columns[column].Text(row)...) }, nil
	case sdk.Int:
		return func(dst []byte, b *sdk.Batch, row int) []byte {
			return strconv.AppendInt(dst, b.Columns[column].Ints[row], 10)
		}, nil
	case sdk.Bool:
		return func(dst []byte, b *sdk.Batch, row int) []byte {
			return strconv.AppendBool(dst, b.Columns[column].Bools[row])
		}, nil
	}
	return nil, fmt.Errorf("%s is a %s; name a string, bytes, int or bool field", name, schema[column].Type)
}
