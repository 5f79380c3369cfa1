package format

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/qualimaster/qualimaster/engine/record"
)

var (
	errNull      = errors.New("is not allowed, as the field has no default")
	errNotArray  = errors.New("is not a JSON array")
	errNotString = errors.New("is not a JSON string")
	errNotScalar = errors.New("is not a single value")
)

// jsonDecoder reads lines that each hold an object.
type jsonDecoder struct {
	values
	fields []field
	byKey  map[string]*field
	// optional has such fields by their loosened names, as the first records need not show their keys.
	optional map[string]*field

	// seen holds, for each field, the number of the last object that had it.
	seen   []int
	object int
}

var (
	ignoredField field
	null         = []byte("null")
)

func (d *jsonDecoder) clone() decoder {
	return &jsonDecoder{
		values: values{time: d.time, point: '.'},
		fields: d.fields, byKey: d.byKey, optional: d.optional, seen: make([]int, len(d.fields)),
	}
}

func (d *jsonDecoder) parts() (v *values, filler *byteSet) { return &d.values, jsonSpace }

func (d *jsonDecoder) decode(data []byte, start int, batch *record.Batch, layout *template) (next int, err error) {
	next = lineAfter(data, start)
	at := skipSpace(data, start)
	if data[at] != '{' {
		return next, expected("an object", data, at)
	}
	d.object++
	var last *field
	members, lastEnd := 0, start
	for ; ; members++ {
		var f *field
		if f, at, err = d.nextMember(data, at, members == 0); err != nil {
			return next, err
		} else if f == nil {
			break
		}
		if members == 0 {
			layout.begin(data[start:at])
		} else {
			layout.add(last, data[lastEnd:at])
		}
		if lastEnd, err = d.decodeValue(f, &batch.Columns[f.column], data, at); err != nil {
			return next, d.blame(f, data, at, err)
		}
		last, at = f, lastEnd
	}
	if at = skipSpace(data, at); data[at] != '\n' {
		return next, expected("the end of the line", data, at)
	}
	if members == 0 {
		layout.begin(nil) // and leave it incomplete
	}
	if err := d.fillAbsent(batch, layout); err != nil || members == 0 {
		return next, err
	}
	layout.add(last, data[lastEnd:next])
	layout.end()
	return next, nil
}

// fillAbsent gives their defaults to the fields that the object lacks.
func (d *jsonDecoder) fillAbsent(batch *record.Batch, layout *template) error {
	for i := range d.fields {
		switch f := &d.fields[i]; {
		case d.seen[i] == d.object:
		case f.otherwise == nil:
			return fmt.Errorf("%s: the key is missing", f.name)
		default:
			batch.Columns[i].AppendValue(f.otherwise)
			layout.absent = append(layout.absent, f)
		}
	}
	return nil
}

// nextMember moves to the next value of the object. After the last it returns no field, and
// the end of the object.
func (d *jsonDecoder) nextMember(data []byte, at int, first bool) (f *field, value int, err error) {
	at, more, err := nextElement(data, at, first, '}')
	if !more {
		return nil, at, err
	}
	key, value, err := d.cutKey(data, at)
	if err != nil {
		return nil, value, err
	}
	if f = d.byKey[string(key)]; f == nil && len(d.optional) > 0 {
		f = d.optional[loosen(string(key))]
	}
	switch {
	case f == nil:
		return &ignoredField, value, nil
	case d.seen[f.column] == d.object:
		return nil, value, fmt.Errorf("%s: the key is given twice", f.name)
	}
	d.seen[f.column] = d.object
	return f, value, nil
}

func (d *jsonDecoder) decodeValue(f *field, c *record.Column, data []byte, at int) (end int, err error) {
	if f.kind == ignoredKind {
		return d.skipValue(data, at, 1)
	}
	if f.otherwise != nil && bytes.HasPrefix(data[at:], null) {
		c.AppendValue(f.otherwise)
		return at + len(null), nil
	}
	return d.decodeJSON(f, c, data, at)
}

func (d *jsonDecoder) blame(f *field, data []byte, at int, cause error) error {
	if f.kind == ignoredKind {
		return cause
	}
	end, err := d.skipValue(data, at, 1)
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return fmt.Errorf("%s: %s %w", f.name, excerpt(data[at:end]), cause)
}

// decodeJSON appends the value at data[at], and returns its end.
func (v *values) decodeJSON(f *field, c *record.Column, data []byte, at int) (end int, err error) {
	if f.kind == listKind {
		return v.decodeArray(f, c, data, at)
	}
	var text []byte
	switch data[at] {
	case '"':
		text, end, err = v.cutString(data, at)
	case '[', '{':
		return at, errNotScalar
	case 'n':
		return at, errNull
	default:
		if f.kind == stringKind || f.kind == bytesKind {
			return at, errNotString
		}
		end, err = v.skipValue(data, at, 0)
		text = data[at:end]
	}
	if err != nil {
		return at, err
	}
	return end, v.parse(f, c, text)
}

func (v *values) decodeArray(f *field, c *record.Column, data []byte, at int) (end int, err error) {
	if data[at] != '[' {
		return at, errNotArray
	}
	for item := 1; ; item++ {
		var more bool
		if at, more, err = nextElement(data, at, item == 1, ']'); err != nil {
			return at, errNotArray
		} else if !more {
			c.EndList()
			return at, nil
		}
		if at, err = v.decodeJSON(f.item, c.Items, data, at); errors.Is(err, errSyntax) {
			return at, errNotArray
		} else if err != nil {
			return at, fmt.Errorf("has an item, number %d, that %w", item, err)
		}
	}
}
