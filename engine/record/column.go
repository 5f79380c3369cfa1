package record

import (
	"slices"
	"time"
)

// Column holds one field of many records. Only the slices that its type names are used.
type Column struct {
	Type   Type
	Bools  []bool    // bool
	Ints   []int64   // int, timestamp
	Floats []float64 // float

	// Row i of a string or bytes column is Data[Offsets[i]:Offsets[i+1]], and row i of a
	// list is the same range of Items. Offsets starts with 0.
	Offsets []uint32
	Data    []byte
	Items   *Column
}

// NewColumn returns an empty column.
func NewColumn(t Type) Column {
	c := Column{Type: t}
	if item, ok := t.Item(); ok {
		c.Items = new(NewColumn(item))
	}
	if t == String || t == Bytes || c.Items != nil {
		c.Offsets = []uint32{0}
	}
	return c
}

// Len returns the number of rows.
func (c *Column) Len() int {
	if c.Offsets != nil {
		return len(c.Offsets) - 1
	}
	return len(c.Bools) + len(c.Ints) + len(c.Floats)
}

// Size returns the bytes that the rows take.
func (c *Column) Size() int {
	size := len(c.Bools) + 8*len(c.Ints) + 8*len(c.Floats) + 4*max(0, len(c.Offsets)-1) + len(c.Data)
	if c.Items != nil {
		size += c.Items.Size()
	}
	return size
}

// Text returns a row of a string or bytes column. The bytes belong to the column.
func (c *Column) Text(row int) []byte { return c.Data[c.Offsets[row]:c.Offsets[row+1]] }

// AppendText adds a row to a string or bytes column.
func (c *Column) AppendText(text []byte) {
	c.Data = append(c.Data, text...)
	c.Offsets = append(c.Offsets, uint32(len(c.Data)))
}

// AppendString adds a row to a string or bytes column.
func (c *Column) AppendString(text string) {
	c.Data = append(c.Data, text...)
	c.Offsets = append(c.Offsets, uint32(len(c.Data)))
}

// EndList adds a row to a list column, holding the items appended since the last one.
func (c *Column) EndList() { c.Offsets = append(c.Offsets, uint32(c.Items.Len())) }

// Truncate keeps the first rows, or all of them if there are fewer, and keeps the memory.
func (c *Column) Truncate(rows int) {
	rows = min(rows, c.Len())
	switch {
	case c.Items != nil:
		c.Offsets = c.Offsets[:rows+1]
		c.Items.Truncate(int(c.Offsets[rows]))
	case c.Offsets != nil:
		c.Offsets = c.Offsets[:rows+1]
		c.Data = c.Data[:c.Offsets[rows]]
	case c.Type == Float:
		c.Floats = c.Floats[:rows]
	case c.Type == Bool:
		c.Bools = c.Bools[:rows]
	default:
		c.Ints = c.Ints[:rows]
	}
}

// AppendRange copies src's rows from, up to but not including to.
func (c *Column) AppendRange(src *Column, from, to int) {
	switch {
	case c.Offsets != nil:
		first, last := src.Offsets[from], src.Offsets[to]
		old := len(c.Offsets)
		shift := c.Offsets[old-1] - first
		c.Offsets = append(c.Offsets, src.Offsets[from+1:to+1]...)
		if added := c.Offsets[old:]; shift != 0 {
			for i := range added {
				added[i] += shift
			}
		}
		if c.Items != nil {
			c.Items.AppendRange(src.Items, int(first), int(last))
		} else {
			c.Data = append(c.Data, src.Data[first:last]...)
		}
	case c.Type == Float:
		c.Floats = append(c.Floats, src.Floats[from:to]...)
	case c.Type == Bool:
		c.Bools = append(c.Bools, src.Bools[from:to]...)
	default:
		c.Ints = append(c.Ints, src.Ints[from:to]...)
	}
}

// AppendRows copies the given rows of src, in the order given.
func (c *Column) AppendRows(src *Column, rows []int32) {
	switch {
	case c.Items != nil:
		for _, row := range rows {
			c.AppendRange(src, int(row), int(row)+1)
		}
	case c.Offsets != nil:
		c.gatherTexts(src, rows)
	case c.Type == Float:
		c.Floats = gather(c.Floats, src.Floats, rows)
	case c.Type == Bool:
		c.Bools = gather(c.Bools, src.Bools, rows)
	default:
		c.Ints = gather(c.Ints, src.Ints, rows)
	}
}

// shortText is the length up to which one move of a fixed size beats a call to copy.
const shortText = 16

func (c *Column) gatherTexts(src *Column, rows []int32) {
	old := len(c.Offsets)
	c.Offsets = slices.Grow(c.Offsets, len(rows))[:old+len(rows)]
	ends, data, offsets, texts := c.Offsets[old:][:len(rows)], c.Data, src.Offsets, src.Data
	for i, row := range rows {
		from, to, at := int(offsets[row]), int(offsets[row+1]), len(data)
		if to-from <= shortText && from+shortText <= len(texts) && at+shortText <= cap(data) {
			*(*[shortText]byte)(data[at : at+shortText]) = [shortText]byte(texts[from : from+shortText])
			data = data[:at+to-from]
		} else {
			data = append(data, texts[from:to]...)
		}
		ends[i] = uint32(len(data))
	}
	c.Data = data
}

func gather[T any](dst, src []T, rows []int32) []T {
	old := len(dst)
	dst = slices.Grow(dst, len(rows))[:old+len(rows)]
	added := dst[old:][:len(rows)]
	for i, row := range rows {
		added[i] = src[row]
	}
	return dst
}

// Value returns a copy of one row as bool, int64, float64, string, []byte, time.Time or []any.
// It allocates: use it for messages and tests, not per record.
func (c *Column) Value(row int) any {
	switch c.Type {
	case Bool:
		return c.Bools[row]
	case Int:
		return c.Ints[row]
	case Float:
		return c.Floats[row]
	case String:
		return string(c.Text(row))
	case Bytes:
		return append([]byte{}, c.Text(row)...)
	case Timestamp:
		return time.Unix(0, c.Ints[row]).UTC()
	}
	items := []any{}
	for i := c.Offsets[row]; i < c.Offsets[row+1]; i++ {
		items = append(items, c.Items.Value(int(i)))
	}
	return items
}

// AppendValue adds a row, given in the form that Value returns. It panics on another type.
func (c *Column) AppendValue(value any) {
	switch c.Type {
	case Bool:
		c.Bools = append(c.Bools, value.(bool))
	case Int:
		c.Ints = append(c.Ints, value.(int64))
	case Float:
		c.Floats = append(c.Floats, value.(float64))
	case String:
		c.AppendString(value.(string))
	case Bytes:
		c.AppendText(value.([]byte))
	case Timestamp:
		c.Ints = append(c.Ints, value.(time.Time).UnixNano())
	default:
		for _, item := range value.([]any) {
			c.Items.AppendValue(item)
		}
		c.EndList()
	}
}
