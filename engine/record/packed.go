package record

import (
	"encoding/binary"
	"math"
	"slices"
)

var packing = binary.LittleEndian

// Pack appends each column to data: its values, or else its offsets and what they span.
// Stores and checkpoints depend on the form: it never changes.
func (b *Batch) Pack(data []byte) []byte {
	data = slices.Grow(data, b.Size()+8*len(b.Columns))
	for i := range b.Columns {
		data = b.Columns[i].pack(data)
	}
	return data
}

// Unpack replaces the batch's records with those that Pack wrote. It reports whether data holds
// just so many; if not, the batch is left in no useful state.
func (b *Batch) Unpack(data []byte, rows int) (ok bool) {
	for i := range b.Columns {
		if data, ok = b.Columns[i].unpack(data, rows); !ok {
			return false
		}
	}
	return len(data) == 0
}

func (c *Column) pack(data []byte) []byte {
	data, _ = binary.Append(data, packing, c.Bools) // only a wrong type fails
	for _, n := range c.Ints {
		data = packing.AppendUint64(data, uint64(n))
	}
	for _, x := range c.Floats {
		data = packing.AppendUint64(data, math.Float64bits(x))
	}
	for _, offset := range c.Offsets {
		data = packing.AppendUint32(data, offset)
	}
	if c.Items != nil {
		return c.Items.pack(data)
	}
	return append(data, c.Data...)
}

func (c *Column) unpack(data []byte, rows int) (rest []byte, ok bool) {
	switch {
	case rows < 0 || rows > len(data):
		return nil, false
	case c.Type == Bool:
		return unpackValues(data, &c.Bools, rows, 1, func(b []byte) bool { return b[0] != 0 })
	case c.Type == Float:
		return unpackValues(data, &c.Floats, rows, 8, func(b []byte) float64 { return math.Float64frombits(packing.Uint64(b)) })
	case c.Offsets == nil:
		return unpackValues(data, &c.Ints, rows, 8, func(b []byte) int64 { return int64(packing.Uint64(b)) })
	}
	data, ok = unpackValues(data, &c.Offsets, rows+1, 4, packing.Uint32)
	if !ok || c.Offsets[0] != 0 || !slices.IsSorted(c.Offsets) || int(c.Offsets[rows]) > len(data) {
		return nil, false
	}
	spanned := int(c.Offsets[rows])
	if c.Items != nil {
		return c.Items.unpack(data, spanned)
	}
	c.Data = append(c.Data[:0], data[:spanned]...)
	return data[spanned:], true
}

func unpackValues[T any](data []byte, values *[]T, count, width int, read func([]byte) T) (rest []byte, ok bool) {
	if count*width > len(data) {
		return nil, false
	}
	all := slices.Grow((*values)[:0], count)[:count]
	for i := range all {
		all[i] = read(data[i*width:])
	}
	*values = all
	return data[count*width:], true
}
