package format

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/qualimaster/qualimaster/engine/record"
)

// Encoder writes records so that a Reader gives them back. Times are in ISO 8601, in UTC.
// It serves one goroutine.
type Encoder struct {
	format         Format
	escapeFormulas bool
	separator      byte
	fields         []field
	// leads are the text before each value of a JSON object.
	leads [][]byte
	cell  []byte
	// lead spells the minute of the last time, which starts so many seconds after 1970.
	lead   []byte
	minute int64
}

// NewEncoder returns an encoder. Of the options, it heeds Format and EscapeFormulas.
func NewEncoder(schema record.Schema, options Options) *Encoder {
	e := &Encoder{format: options.Format, escapeFormulas: options.EscapeFormulas, separator: ',', fields: fieldsOf(schema, TimeFormat{}, nil)}
	if e.format == TSV {
		e.separator = '\t'
	}
	before := byte('{')
	for _, f := range schema {
		e.leads = append(e.leads, append(appendJSONString([]byte{before}, []byte(f.Name)), ':'))
		before = ','
	}
	return e
}

// AppendHeader appends what comes before the first record.
func (e *Encoder) AppendHeader(dst []byte) []byte {
	if e.format == JSONLines {
		return dst
	}
	for _, f := range e.fields {
		dst = append(e.appendCell(dst, []byte(f.name)), e.separator)
	}
	return append(dst[:len(dst)-1], '\n')
}

// AppendBatch appends all its records.
func (e *Encoder) AppendBatch(dst []byte, b *record.Batch) []byte {
	for row := range b.Len() {
		dst = e.AppendRecord(dst, b, row)
	}
	return dst
}

// AppendRecord appends one record and its newline.
func (e *Encoder) AppendRecord(dst []byte, b *record.Batch, row int) []byte {
	if e.format == JSONLines {
		for i := range e.fields {
			dst = e.appendJSON(append(dst, e.leads[i]...), &e.fields[i], &b.Columns[i], row)
		}
		return append(dst, '}', '\n')
	}
	for i := range e.fields {
		switch f, c := &e.fields[i], &b.Columns[i]; {
		case f.kind <= bytesKind && i == 0 && len(c.Text(row)) == 0:
			dst = append(dst, `""`...) // or the row might pass for an empty one
		case f.kind == stringKind && e.escapeFormulas && needsApostrophe(c.Text(row)):
			e.cell = append(append(e.cell[:0], '\''), c.Text(row)...)
			dst = e.appendCell(dst, e.cell)
		case f.kind == stringKind:
			dst = e.appendCell(dst, c.Text(row))
		case f.kind == listKind:
			e.cell = e.appendJSON(e.cell[:0], f, c, row)
			dst = e.appendCell(dst, e.cell)
		default:
			dst = e.appendPlain(dst, f.kind, c, row)
		}
		dst = append(dst, e.separator)
	}
	return append(dst[:len(dst)-1], '\n')
}

func (e *Encoder) appendCell(dst, text []byte) []byte {
	if !e.needsQuotes(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for {
		before, after, found := bytes.Cut(text, quote)
		if dst = append(append(dst, before...), '"'); !found {
			return dst
		}
		dst, text = append(dst, '"'), after
	}
}

func (e *Encoder) needsQuotes(text []byte) bool {
	// Many spreadsheets split at semicolons and tabs, where a formula could then start.
	for at := skipPlain(text, 0, e.separator, ';'); at < len(text); at = skipPlain(text, at+1, e.separator, ';') {
		if b := text[at]; b >= ' ' || b == '\n' || b == '\r' || b == '\t' {
			return true
		}
	}
	return len(text) > 0 && (text[0] == ' ' || text[len(text)-1] == ' ')
}

// appendPlain appends a value whose text never needs escaping.
func (e *Encoder) appendPlain(dst []byte, k kind, c *record.Column, row int) []byte {
	switch k {
	case intKind:
		return strconv.AppendInt(dst, c.Ints[row], 10)
	case floatKind:
		return appendFloat(dst, c.Floats[row])
	case dateKind:
		return e.appendTime(dst, time.Unix(0, c.Ints[row]))
	case boolKind:
		return strconv.AppendBool(dst, c.Bools[row])
	}
	return base64.StdEncoding.AppendEncode(dst, c.Text(row))
}

// appendTime gives what time.RFC3339Nano does, and spells the minute only when that changes.
func (e *Encoder) appendTime(dst []byte, t time.Time) []byte {
	second := (t.Unix()%60 + 60) % 60
	if minute := t.Unix() - second; minute != e.minute || e.lead == nil {
		e.minute, e.lead = minute, t.UTC().AppendFormat(e.lead[:0], time.RFC3339)[:minuteLength]
	}
	dst = append(append(dst, e.lead...), byte('0'+second/10), byte('0'+second%10))
	if nanos := t.Nanosecond(); nanos > 0 {
		point := len(dst)
		dst = strconv.AppendInt(dst, 1e9+int64(nanos), 10)
		dst[point] = '.'
		dst = bytes.TrimRight(dst, "0")
	}
	return append(dst, 'Z')
}

func appendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Inf"...)
	case size != 0 && (size < 1e-7 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

func (e *Encoder) appendJSON(dst []byte, f *field, c *record.Column, row int) []byte {
	switch f.kind {
	case stringKind:
		return appendJSONString(dst, c.Text(row))
	case dateKind, bytesKind:
		return append(e.appendPlain(append(dst, '"'), f.kind, c, row), '"')
	case floatKind:
		if math.IsNaN(c.Floats[row]) || math.IsInf(c.Floats[row], 0) {
			return append(dst, "null"...)
		}
	case listKind:
		dst = append(dst, '[')
		for i := c.Offsets[row]; i < c.Offsets[row+1]; i++ {
			if i > c.Offsets[row] {
				dst = append(dst, ',')
			}
			dst = e.appendJSON(dst, f.item, c.Items, int(i))
		}
		return append(dst, ']')
	}
	return e.appendPlain(dst, f.kind, c, row)
}

func appendJSONString(dst, text []byte) []byte {
	const hexDigits = "0123456789abcdef"
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))
	}
	dst = append(dst, '"')
	copied := 0
	for i := skipPlain(text, 0, '\\', '\\'); i < len(text); i = skipPlain(text, copied, '\\', '\\') {
		b := text[i]
		dst, copied = append(dst, text[copied:i]...), i+1
		if short := bytes.IndexByte([]byte("\"\\\n\r\t"), b); short >= 0 {
			dst = append(dst, '\\', `"\nrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[b>>4], hexDigits[b&0xf])
		}
	}
	return append(append(dst, text[copied:]...), '"')
}
