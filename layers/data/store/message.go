package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/qualimaster/qualimaster/engine/record"
)

// A message is this version, a header, the length and JSON of its layout, and then each column,
// packed.
const version = 1

var (
	order      = binary.LittleEndian
	errDamaged = errors.New("it is damaged")
)

// header places a message in its store.
type header struct {
	// Writer tells apart the runs that started afresh.
	Writer uint64
	// Before counts the records that the store was given before the Rows of this message.
	Before, Rows int64
	// Latest is the highest event time so far, and Lag the most that any record so far lay behind
	// the Latest of its message. Neither ever falls, so a period is found by bisection.
	Latest int64
	Lag    uint64
}

func (h header) end() int64 { return h.Before + h.Rows }

// then returns the header of the next message, given its event times.
func (h header) then(writer uint64, before int64, times []int64) header {
	latest := max(h.Latest, slices.Max(times))
	return header{Writer: writer, Before: before, Rows: int64(len(times)), Latest: latest, Lag: max(h.Lag, uint64(latest-slices.Min(times)))}
}

// layout names the columns of a message.
type layout struct {
	Schema record.Schema `json:"schema"`
	Time   string        `json:"time"`
}

func appendVersioned(dst []byte, fields any) []byte {
	return appendValues(append(dst, version), fields)
}

func appendValues(dst []byte, values any) []byte {
	dst, _ = binary.Append(dst, order, values) // only a wrong type fails
	return dst
}

func decodeVersioned(data []byte, fields any) (rest []byte, err error) {
	if len(data) == 0 {
		return nil, errDamaged
	}
	if data[0] != version {
		return nil, fmt.Errorf("it has version %d, and this host reads version %d", data[0], version)
	}
	n, err := binary.Decode(data[1:], order, fields)
	if err != nil {
		return nil, errDamaged
	}
	return data[1+n:], nil
}

func appendMessage(dst []byte, h header, layoutJSON []byte, b *record.Batch) []byte {
	dst = append(order.AppendUint32(appendVersioned(dst, h), uint32(len(layoutJSON))), layoutJSON...)
	return b.Pack(dst)
}

// decoder holds the records of the last message that it was given.
type decoder struct {
	layoutJSON []byte
	layout     layout
	batch      *record.Batch
}

// decode reads what follows the header.
func (d *decoder) decode(body []byte, rows int64) error {
	var size uint32
	n, err := binary.Decode(body, order, &size)
	if body = body[n:]; err != nil || rows < 1 || int(size) > len(body) || !d.adopt(body[:size]) || !d.batch.Unpack(body[size:], int(rows)) {
		return errDamaged
	}
	return nil
}

func (d *decoder) adopt(layoutJSON []byte) bool {
	if d.batch != nil && bytes.Equal(layoutJSON, d.layoutJSON) {
		return true
	}
	var l layout
	if json.Unmarshal(layoutJSON, &l) != nil {
		return false
	}
	if at := l.Schema.Index(l.Time); at < 0 || l.Schema[at].Type != record.Timestamp {
		return false
	}
	d.layoutJSON, d.layout, d.batch = bytes.Clone(layoutJSON), l, record.NewBatch(l.Schema)
	return true
}
