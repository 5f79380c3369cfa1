package format

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/qualimaster/qualimaster/engine/record"
)

// kind is a record.Type that is quick to switch on.
type kind uint8

const (
	ignoredKind kind = iota
	stringKind
	bytesKind
	boolKind
	listKind
	dateKind
	// The rest are written as numbers.
	timeKind
	intKind
	floatKind
)

var scalarKinds = map[record.Type]kind{
	record.String: stringKind, record.Bytes: bytesKind, record.Bool: boolKind,
	record.Timestamp: dateKind, record.Int: intKind, record.Float: floatKind,
}

// field says where a value goes. The zero field ignores it.
type field struct {
	kind   kind
	column int
	name   string
	item   *field
	// otherwise is the default of an optional field, and nil for any other.
	otherwise any
}

func fieldsOf(schema record.Schema, times TimeFormat, defaults map[string]any) []field {
	fields := make([]field, len(schema))
	for i, f := range schema {
		fields[i] = newField(f.Type, times)
		fields[i].column, fields[i].name, fields[i].otherwise = i, f.Name, defaults[f.Name]
	}
	return fields
}

func newField(t record.Type, times TimeFormat) field {
	if item, ok := t.Item(); ok {
		return field{kind: listKind, item: new(newField(item, times))}
	}
	if t == record.Timestamp && times.unit != 0 {
		return field{kind: timeKind}
	}
	return field{kind: scalarKinds[t]}
}

// isBlank tells whether a cell holds no value. Spaces are a value only as text.
func (f *field) isBlank(cell []byte) bool {
	return len(cell) == 0 || f.kind != stringKind && len(bytes.TrimSpace(cell)) == 0
}

// blame completes a cause such as "is not a number" with the field and the value.
func (f *field) blame(text []byte, cause error) error {
	return fmt.Errorf("%s: %q %w", f.name, excerpt(text), cause)
}

func excerpt(text []byte) string {
	const most = 60
	if len(text) <= most {
		return string(text)
	}
	return string(bytes.ToValidUTF8(text[:most], nil)) + "…"
}

// settingError is a cause that a parameter of the source cures.
type settingError string

func (e settingError) Error() string { return string(e) }

var (
	errEmpty     = errors.New("is empty, and the field has no default")
	errNotUTF8   = errors.New("is not valid UTF-8; save the file as UTF-8")
	errNotBase64 = errors.New("is not base64")
	errNotBool   = errors.New("is neither true nor false")
)

// values reads single values, for either format. It serves one goroutine.
type values struct {
	time TimeFormat
	// decimal is the file's decimal mark, or 0 if that is not known.
	decimal byte
	// point is the mark that may be taken as decimal without a closer look, or noPoint.
	point int
	// validUTF8 says that all the text at hand has been checked.
	validUTF8 bool

	lastMinute         minute
	lastLayout         int // of otherLayouts
	scratch, unescaped []byte
}

// parse appends the scalar that text spells. On error it appends nothing.
func (v *values) parse(f *field, c *record.Column, text []byte) error {
	if f.kind == stringKind {
		if !v.validUTF8 && !utf8.Valid(text) {
			return errNotUTF8
		}
		c.AppendText(text)
		return nil
	}
	text = bytes.TrimSpace(text)
	switch {
	case f.kind == bytesKind:
		return parseBytes(c, text)
	case len(text) == 0:
		return errEmpty
	case f.kind == boolKind:
		return parseBool(c, text)
	case f.kind == dateKind:
		return v.parseDate(c, text)
	}
	return v.parseNumber(f.kind, c, text)
}

func parseBytes(c *record.Column, text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(c.Data, text)
	if err != nil {
		return errNotBase64
	}
	c.Data = data
	c.Offsets = append(c.Offsets, uint32(len(data)))
	return nil
}

var boolWords = []struct {
	word  []byte
	value bool
}{
	{[]byte("true"), true}, {[]byte("false"), false}, {[]byte("1"), true}, {[]byte("0"), false},
	{[]byte("t"), true}, {[]byte("f"), false}, {[]byte("yes"), true}, {[]byte("no"), false},
}

func parseBool(c *record.Column, text []byte) error {
	for _, b := range boolWords {
		if bytes.EqualFold(text, b.word) {
			c.Bools = append(c.Bools, b.value)
			return nil
		}
	}
	return errNotBool
}
